"""Nothing is lost, whatever the model does. Most tests put a scripted model in the place of the network."""

import random
import re
from collections import Counter
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

import wordferry
from wordferry.tasks.translate.guard.segments import translate_segments
from wordferry.tasks.translate.stand_ins import STAND_INS
from wordferry.text.segments import Mark, with_marks

pytestmark = pytest.mark.filterwarnings("ignore:The translation of")
STAND_IN = f"[{STAND_INS}]"
KEPT = ["4,100,223", "09:45", "https://example.org/a_b?c=7", "help@example.org", "{name}", "%1$s", "{{a.b}}", "`x y`"]
KEPT += ["\U0001f469\u200d\U0001f52c", "A4", "龍山", "\ufdd0"]
FAULTS = {
    "drops": lambda text: re.sub(rf" ?({STAND_IN}|\S*\d\S*)", "", text) or "so",
    "doubles": lambda text: re.sub(rf"{STAND_IN}|\S*\d+", r"\g<0> und \g<0>", text),
    "changes": lambda text: re.sub(r"\d", "8", text) + f" {STAND_INS[-1]} {{x}}",
    "turns": lambda text: " ".join(text.split()[::-1]),
    "ignores": lambda text: "Nothing here.",
}


@pytest.fixture(scope="module")
def scripted(model_folder):
    """From a function of the text, which gives one translation or several, to a translator."""
    model = wordferry.load(model_folder)

    def with_script(script, chance=0.5):
        def translate(texts, tag, beam, n, wanted):
            model.seen += texts
            found = ([x] if isinstance(x := script(text), str) else x for text in texts)
            return [[wordferry.Translation(x, -1.0, (), [chance] * len(x)) for x in some[: n or 1]] for some in found]

        model.passes.translate, model.seen = translate, []
        return model

    return with_script


def test_a_model_that_translates_only_the_first_sentence_loses_none(scripted):
    model = scripted(lambda text: f"[{re.split('[.?]', text)[0]}]")
    assert (
        model.translate(" Hallo. Der Hund rennt?  Komm mit.\tJa \r\n")
        == " [Hallo] [Der Hund rennt]  [Komm mit]\t[Ja] \r\n"
    )
    assert model.translate("Ein Hund。Ein Haus。") == "[Ein Hund。] [Ein Haus。]"


@pytest.mark.parametrize("fault", FAULTS)
@given(st.lists(st.sampled_from([*KEPT, "Hund", "die", "Frau,", "liest."]), max_size=40))
def test_each_span_comes_out_as_often_as_it_went_in(scripted, fault, words):
    output = scripted(FAULTS[fault]).translate(" ".join(words))
    assert {item: output.count(item) for item in KEPT} == {item: words.count(item) for item in KEPT}
    assert "{x}" not in output and not set(output) & set(STAND_INS[1:])


@given(st.text() | st.text("{}<>/b%sd1. |#,\n&;`\ufffc\ufdd1A", max_size=30), st.sampled_from(list(FAULTS)))
def test_any_text_gives_as_many_lines(scripted, text, fault):
    ((found,),) = scripted(FAULTS[fault]).nbest([text])
    assert found.text.count("\n") == text.count("\n") and 0 <= found.confidence <= 1
    assert all(0 <= word.confidence <= 1 for word in found.words)


def test_a_dropped_span_goes_between_the_translations_of_its_neighbours(scripted):
    ((found,),) = scripted(lambda _: "The woman sees dogs in the garden.").nbest(["Die Frau sieht 12 Hunde im Garten."])
    assert (found.text, found.flags) == ("The woman sees 12 dogs in the garden.", ())
    ((found,),) = scripted(lambda _: "A cat sleeps well.").nbest(["Die Frau sieht 12 Hunde im Garten."])
    assert (found.flags, found.fallbacks) == (("fallback",), 1) and "12" in found.text[:-6]


@pytest.mark.parametrize(
    ("written", "expected"),
    [("1,250.5", "1,250.5"), ("12505", "1.250,5"), ("1,350.5", "1.250,5"), ("1.250.5", "1.250,5")],
)
def test_a_number_takes_the_targets_form_only_with_its_value(scripted, written, expected):
    assert scripted(lambda _: f"It is {written} m.").translate("Es sind 1.250,5 m.") == f"It is {expected} m."


def test_two_numbers_never_run_together(scripted):
    model = scripted(lambda text: " ".join(re.findall(rf"\d+|{STAND_IN}", text)) + " dogs.")
    assert model.translate("Die 50 Frauen sehen 500 Hunde.") == "50, 500 dogs."


def test_arguments_without_numbers_keep_their_order(scripted):
    assert re.findall("%[sd]", scripted(FAULTS["turns"]).translate("Ein %s hat %d Hunde")) == ["%s", "%d"]
    assert re.findall("%[sd]", scripted(FAULTS["drops"]).translate("Ein %s hat %d Hunde")) == ["%s", "%d"]


def test_what_has_no_words_never_reaches_the_model(scripted):
    model, texts = scripted(str.upper), ["17", "\U0001f469\u200d\U0001f52c \u2764\ufe0f", "%s: {a}", "---"]
    assert model.translate(texts) == texts and not model.seen


def test_the_messages_inside_a_plural_are_translated_and_its_syntax_is_not(scripted):
    text = "Du hast {n, plural, one {# Hund} other {# Hunde von {name}}} hier"
    assert scripted(str.upper).translate(text) == "DU HAST {n, plural, one {# HUND} other {# HUNDE VON {name}}} HIER"


def test_a_copy_gives_way_to_a_translation_or_is_flagged(scripted):
    text = "Der Hund rennt jeden Tag."
    assert scripted(lambda x: [x, "The dog runs every day."]).translate(text) == "The dog runs every day."
    model = scripted(lambda x: [x, x.replace("jeden", "jede")])
    assert [found[0][:3:2] for found in model.nbest([text, "Berlin"])] == [(text, ("copy",)), ("Berlin", ())]
    with pytest.warns(wordferry.WordferryWarning, match="text 2 came out as it went in"):
        model.translate(["Berlin", text])


@pytest.mark.parametrize("fault", FAULTS)
def test_a_term_is_there_whatever_the_model_does(scripted, fault):
    output = scripted(FAULTS[fault]).translate("Der Hund sieht 3 Mal den Ball.", glossary={"hund": "hound", "Ball": ""})
    assert [output.lower().count(word) for word in ("hound", "ball", "3")] == [1, 1, 1]


def test_memory_and_patterns(scripted):
    model, memory = scripted(str.upper), {"Ein  Hund.": "One dog.", "Ja. Nein.": "Maybe."}
    texts = [" Ein Hund. ", "Komm mit. Ein Hund.", "Ja. Nein.", "ein Hund."]
    assert model.translate(texts, memory=memory) == [" One dog. ", "KOMM MIT. One dog.", "Maybe.", "EIN HUND."]
    assert model.translate("Ein Hund rennt", keep="H[a-z]+") == "EIN Hund RENNT"
    with pytest.raises(wordferry.SettingsError, match="regular expression"):
        model.translate("Hund", keep="(")


def random_marks(chance, numbers, depth=0):
    segment = []
    for _ in range(chance.randint(0, 5)):
        kind, number = chance.choice(["text"] * 3 + ["atom", "point", "pair" if depth < 3 else "text"]), next(numbers)
        if kind == "pair":
            segment += [Mark("open", number), *random_marks(chance, numbers, depth + 1), Mark("close", number)]
        else:
            words = ["Der Hund ", "rennt. ", " die", "Frau", " 12", "3 ", "\n", " ", "%s", "<i>Ball</i> "]
            segment.append(chance.choice(words) if kind == "text" else Mark(kind, number))
    return segment


def parents(segment):
    found, opened = {}, [None]
    for mark in (part for part in segment if isinstance(part, Mark)):
        if mark.kind == "open":
            found[mark.number] = opened[-1]
            opened.append(mark.number)
        elif mark.kind == "close":
            assert opened.pop() == mark.number
    return found


@pytest.mark.parametrize("fault", [*FAULTS, "identity"])
def test_marks_come_back_once_and_nest_as_they_did(scripted, fault):
    segments = [random_marks(random.Random(seed), iter(range(999))) for seed in range(300)]
    context = scripted(FAULTS.get(fault, str)).context(0, glossary={"Frau": "lady"} if fault == "turns" else None)
    for segment, ((found, places),) in zip(segments, translate_segments(segments, context), strict=True):
        result = with_marks(found.text, places)
        before, after = ([part for part in x if isinstance(part, Mark)] for x in (segment, result))
        assert Counter(before) == Counter(after) and parents(segment) == parents(result)
        assert [x for x in before if x.kind == "point"] == [x for x in after if x.kind == "point"]
        if fault == "identity":
            assert [x for part in result for x in (part if isinstance(part, str) else [part])] == [
                x for part in segment for x in (part if isinstance(part, str) else [part])
            ]


def test_tags_go_round_the_right_words(scripted):
    model = scripted(lambda _: "The woman reads the book in the garden.")
    output = model.translate('<p>Im <b>Garten</b> liest die <a href="/x?a=1&amp;b=2">Frau</a> das Buch.</p>')
    assert output == '<p>The <a href="/x?a=1&amp;b=2">woman</a> reads the book in the <b>garden</b>.</p>'
    assert model.seen == ["Im Garten liest die Frau das Buch."]


def test_a_real_model_has_learnt_to_copy(model, sample_pairs):
    texts = ["Die Frau sieht {name} im Garten.", "Der Hund findet 4,100,223 im Park.", "%1$s liest das Buch."]
    for (found,), item in zip(model.nbest(texts), ["{name}", "4,100,223", "%1$s"], strict=True):
        assert found.text.count(item) == 1 and not found.flags
    stand_in = model.config.generation.stand_ins[0]  # unaided, in the place of each sentence's last noun
    hidden = [re.sub(r"(.* )[A-ZÄÖÜ]\w+", rf"\1{stand_in}", source) for source, _ in sample_pairs]
    hidden = [text for text in hidden if stand_in in text]
    assert sum(stand_in in text for text in model.translate(hidden, protect=False)) > len(hidden) / 2
    ElementTree.fromstring(model.translate("<p>Der <b>Hund</b> rennt, wenn 1 &lt; 2.</p>"))
    assert model.translate("Haus " * 3000 + "7391\nDie Frau liest.").split("\n")[0].count("7391") == 1


def test_capitals_are_translated_as_usual_text_is(model):
    usual = model.translate("Der Hund rennt über die Wiese, sagt {name}.")
    assert model.translate("DER HUND RENNT ÜBER DIE WIESE, SAGT {name}.") == usual.upper().replace("NAME", "name")


def test_confidence_is_lower_for_what_the_model_does_not_know(model):
    (good,), (bad,) = model.nbest(["Ein Hund rennt über die Wiese.", "Steuern werden morgen abgeschafft."])
    assert good.confidence > bad.confidence and [word for word, _ in good.words] == good.text[:-1].split()


@pytest.mark.parametrize(("source", "end"), [("Der Hund rennt", ""), ("Der Hund rennt 3 km", " 3 km")])
def test_a_number_that_the_source_lacks_gives_way_or_is_flagged(scripted, source, end):
    wrong, right, short = (f"The {word}dog runs{end}" for word in ("77 ", "brown ", ""))

    def best(others, certainty):
        ((found,),) = scripted(lambda _: [wrong, *others], certainty).nbest([source])
        return found.text, found.flags

    assert best([short, right], 0.05) == (right, ())
    assert best([short, source], 0.05) == best([short, right], 0.5) == (wrong, ("number",))


def test_a_number_may_stand_for_a_numeral_or_a_month_of_east_asia(scripted):
    def flags(source, output, target):
        return translate_segments([[source]], scripted(lambda _: output).context(0)._replace(target=target))[0][0][0][2]

    assert flags("Im September", "9月に", "ja") == flags("Die 十二 Hunde", f"The {STAND_INS[0]} 12 dogs", "en") == ()
    assert flags("Im September", "9月17日に", "ja") == ("number",)


def test_spans_without_spaces_between_them_cannot_use_up_the_stand_ins(scripted):
    text = "Ein Hund " + "{a}1" * 600 + " rennt."
    assert scripted(str).translate(text) == text


def test_an_apostrophe_does_not_quote_a_placeholder_away(scripted):
    model = scripted(lambda text: text.replace("von ", "d'"))
    assert model.translate("Der Hund von {name}") == "Der Hund d’{name}"
    assert model.translate("Der Hund '{name}' von Ann") == "Der Hund '{name}' d'Ann"


MESSAGES = st.recursive(
    st.sampled_from(["Hund", "die Frau", "{name}", "12", "<b>Ball</b>"]),
    lambda inner: (
        st.lists(inner, min_size=2, max_size=3).map(" ".join)
        | st.tuples(inner, inner).map("{{n, plural, =1 {{{0[0]}}} other {{# {0[1]}}}}}".format)
    ),
    max_leaves=6,
)


@given(MESSAGES, st.sampled_from(["}", "{", "} other {", "{x", "{x}"]))
def test_no_translation_changes_the_syntax_of_a_message(scripted, message, noise):
    def syntax(text):
        return re.findall(r"[{}#]|n, plural, =1|name", text)

    assert scripted(str).translate(message) == message
    assert syntax(scripted(lambda text: f"{text} so{noise}").translate(message)) == syntax(message)
