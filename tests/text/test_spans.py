"""Finding what must be kept, and where sentences end."""

import re
from decimal import Decimal
from itertools import pairwise

import pytest
from babel.numbers import format_decimal
from hypothesis import given
from hypothesis import strategies as st

from wordferry.text.glossary import Glossary
from wordferry.text.messages import choices, lift_tags
from wordferry.text.numbers import has_same_value
from wordferry.text.sentences import split_long, split_sentences
from wordferry.text.spans import find_spans


@pytest.mark.parametrize(
    "marked",
    [
        "Pay ⟦4,100,223⟧ by ⟦09:45⟧, reference ⟦000731⟧.",
        "From ⟦2027-01-05⟧ to ⟦3.4.2027⟧, ⟦10–15⟧ kg at ⟦-5⟧ °C for ⟦1 250,50⟧ € or ⟦1,00,000⟧, ⟦२०⟧ or ⟦٣٫٥⟧.",
        "In ⟦2019⟧ ⟦500⟧ came, ⟦50⟧% of them on the ⟦3⟧rd, on ⟦MH370⟧, with COVID-⟦19⟧.",
        "See ⟦https://example.org/red_house?id=7&x=a%20b⟧, or write to ⟦help@example.org⟧.",
        "(At ⟦https://en.wikipedia.org/wiki/Go_(game)⟧) or ⟦www.example.org⟧! Or ⟦example.org/a⟧.",
        "请看⟦https://example.org/a⟧的说明，写信给⟦a@example.org⟧吧。共⟦3⟧个",
        "Dear ⟦{name}⟧, ⟦%1$s⟧ sent ⟦%d⟧ files to ⟦{{team.lead}}⟧.",
        "⟦%(count)5.2f⟧ of ⟦%{n}⟧, ⟦${a.b}⟧, ⟦%user%⟧, ⟦%1⟧, ⟦:name⟧, ⟦$NAME$⟧, ⟦<%= x %>⟧, ⟦%@⟧, ⟦%lld⟧ or ⟦100⟧⟦%%⟧",
        "Hi ⟦{n, plural, one {# file} other {# files}}⟧ and ⟦{% if a %}⟧more⟦{% endif %}⟧",
        "Run ⟦`ls -l`⟧ with ⟦--dry-run⟧ in ⟦/usr/bin⟧ on ⟦setup.py⟧, set ⟦max_length⟧, call ⟦main()⟧ for ⟦@ann⟧.",
        "Well done ⟦\U0001f469\u200d\U0001f52c⟧ ⟦\u2764\ufe0f⟧ ⟦\U0001f1ee\U0001f1f3⟧ "
        "⟦1\ufe0f\u20e3⟧ ⟦\U0001f44d\U0001f3fd⟧",
        "Yes and/or no, e.g. at a.m. prices: it's well-known (really) in the U.S. today.",
    ],
)
def test_spans_are_found_whole_and_without_the_punctuation_round_them(marked):
    text = found = marked.replace("⟦", "").replace("⟧", "")
    for start, end, _, _ in reversed(find_spans(text)):
        found = f"{found[:start]}⟦{found[start:end]}⟧{found[end:]}"
    assert found == marked


@pytest.mark.parametrize(
    ("number", "other", "language", "is_same"),
    [
        ("4,100.5", "4.100,5", "de", True),
        ("4,100", "4\u202f100", "fr", True),
        ("100,000", "१,००,०००", "mr", True),
        ("4.100", "4100", "de", False),
        ("3.5", "3,5", "de-CH", False),
        ("3.5", "3,5", None, False),
        ("-5", "5", "de", False),
        ("09:45", "09.45", "de", False),
    ],
)
def test_a_number_may_change_its_form_only_if_its_value_surely_stays(number, other, language, is_same):
    assert has_same_value(number, "en", other, language) == is_same


@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("en", "Hi.¦ The shop is shut.¦  Come back on Monday."),
        ("en", 'Dr. Smith of the U.S. Army said: "Go home.¦ It is late."¦ "Why?" he asked.'),
        ("en", "J. K. Rowling paid 3.5 in 1997.¦ It was 2.¦ Then... nothing."),
        ("de", "Am 3. Oktober kam z. B. Prof. Meier als 2. Sieger.¦ Gut."),
        (None, "Er kam am 3. Oktober, z. B. heute.¦ Gut."),
        (None, "the door is open.¦ come in."),
        ("hi", "घर चलो।¦ देर हो गई।"),
        ("zh", "你好。¦“是吗？¦好。”¦他说。"),
        ("ar", "هل أنت بخير؟¦ نعم."),
    ],
)
def test_sentences(language, marked):
    text = marked.replace("¦", "")
    assert [text[a:b] for a, b in split_sentences(text, language)] == [part.strip() for part in marked.split("¦")]


@given(st.text('aB .。?"\t龍😀', max_size=200), st.integers(4, 20))
def test_cutting_leaves_only_white_space_between_the_parts(text, most):
    sentences = split_sentences(text, None)
    parts = [x for range_ in sentences for x in split_long(text, *range_, lambda part: len(part.encode()) / most)]
    assert all(0 < len(text[a:b].encode()) <= most for a, b in parts)
    assert "".join("".join(text[a:b] for a, b in parts).split()) == "".join(text.split())


def test_a_long_sentence_is_cut_after_a_clause():
    text = "Pi is 3.14 or so, and it never ends at all"
    assert next(text[a:b] for a, b in split_long(text, 0, len(text), lambda x: len(x) / 30)) == "Pi is 3.14 or so,"


@pytest.mark.parametrize(
    ("text", "outputs"),
    [
        ("The Invoice, an invoice, no invoices.", ["Rechnung"] * 2),
        ("A red house key", ["rot", "Hausschlüssel"]),
        ("Tell us about the US and an apple from Apple.", ["USA", "Apple"]),
        ("AN APPLE IN C++", ["APPLE", "C++"]),
        ("这是发票吗", ["Rechnung"]),
    ],
)
def test_terms_are_whole_words_and_the_longest_wins(text, outputs):
    entries = {"Invoice": "Rechnung", "red": "rot", "house  key ": "Hausschlüssel"}
    entries |= {"US": "USA", "Apple": "", "C++": "C++", "发票": "Rechnung", "red house key ring": "x"}
    assert [span.output for span in Glossary(entries).find(text)] == outputs
    assert [span.output for span in Glossary({"a red": "1", "red house": "2"}).find("a red house")] == ["2"]


PIECES = [*"<>/{}%$#&;`\"'[]()|\\@.,:-_ \n1٣é龍😀", "<b>", "</b>", "<code>", "</code>", '<i translate="no">', "</i>"]
MARKUP = st.lists(st.sampled_from([*PIECES, "%s", "www.", "ab", "{n, plural, one {", "} other {", "}}"])).map("".join)


@given(MARKUP)
def test_spans_are_parts_of_the_text_in_order(text):
    spans = find_spans(text)
    assert all(span.output and span.output == text[span.start : span.end] for span in spans)
    assert all(a.end <= b.start for a, b in pairwise(spans))
    assert {*re.findall(r"\d", text)} == {digit for span in spans for digit in re.findall(r"\d", span.output)}


@given(MARKUP)
def test_tags_and_choices_put_together_again_give_the_message(text):
    parts = lift_tags(text, tags := {})
    assert "".join(part if isinstance(part, str) else tags[part] for part in parts) == text
    assert "".join(choices(message := "{n, plural, one {" + text + "}}")) == message


@given(st.integers(-(10**12), 10**12), st.integers(0, 3), st.sampled_from(["de", "fr", "hi", "sv", "es", "pl"]))
def test_a_number_as_babel_writes_it_is_one_span_and_keeps_its_value(digits, places, language):
    value = Decimal(digits).scaleb(-places)
    english, other, wrong = map(format_decimal, (value, value, value * 10 + 1), [None] * 3, ("en", language, language))
    assert [span.output for span in find_spans(f"at {other} km")] == [other]
    assert has_same_value(english, "en", other, language) and not has_same_value(english, "en", wrong, language)


PHRASES = st.lists(st.sampled_from(["a", "b", "ab"]), min_size=1, max_size=3).map(" ".join)


@given(st.lists(PHRASES, max_size=5), st.lists(PHRASES, max_size=4).map(" ".join))
def test_a_glossary_finds_what_trying_each_place_finds(terms, text):
    places = [(x.start(), x.start() + len(term)) for term in terms for x in re.finditer(rf"\b(?={term}\b)", text)]
    kept = []
    for start, end in sorted(places, key=lambda place: (place[0] - place[1], place)):
        kept += [(start, end)] * all(end <= a or b <= start for a, b in kept)
    assert [span[:2] for span in Glossary(dict.fromkeys(terms, "x")).find(text)] == sorted(kept)
