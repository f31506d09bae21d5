"""Which columns and files become source and target, and in which languages."""

import pytest
from damage import result_or_refusal
from hypothesis import given
from hypothesis import strategies as st

from wordferry.core.errors import InputError, WordferryWarning
from wordferry.corpus import read_corpus

EN, DE, FR = ["Go away.", "Thank you."], ["Geh weg.", "Danke schön."], ["Va-t'en.", "Merci bien."]
HI = ["चले जाओ।", "धन्यवाद।"]
IDS = ["17", "18"]


def table(header, *columns):
    rows = ["\t".join(row) for row in zip(*columns, strict=True)]
    return lines([header.replace(",", "\t"), *rows] if header else rows)


def lines(texts):
    return "".join(f"{text}\n" for text in texts)


def sides(corpus):
    return *map(list, zip(*corpus.pairs, strict=True)), corpus.source_language, corpus.target_language


@pytest.mark.parametrize(
    ("header", "columns", "expected"),
    [
        ("", (EN, DE), (EN, DE, None, None)),
        ("", (IDS, EN, DE), (EN, DE, None, None)),
        ("English,Deutsch", (EN, DE), (EN, DE, "en", "de")),
        ("pt-BR,pt-PT", (EN, DE), (EN, DE, "pt-BR", "pt-PT")),
        ("en,qzx", (EN, DE), (EN, DE, "en", "qzx")),
        ("en,id", (EN, DE), (EN, DE, "en", "id")),
        ("English,ಕನ್ನಡ", (EN, DE), (EN, DE, "en", "kn")),
        ("Tulu,Konkani", (EN, DE), (EN, DE, None, None)),
        ("id,en,de", (IDS, EN, DE), (EN, DE, "en", "de")),
        ("target,source", (DE, EN), (EN, DE, None, None)),
        ("Target (de),Source (en)", (DE, EN), (EN, DE, "en", "de")),
        ("comment,source_text,target_text", (FR, EN, DE), (EN, DE, None, None)),
        ("English sentence,German sentence", (EN, DE), (EN, DE, "en", "de")),
    ],
)
def test_a_table_is_understood_without_options(read, header, columns, expected):
    assert sides(read("a.tsv", table(header, *columns))) == expected


@pytest.mark.parametrize(
    "first", [("No", "Ne"), ("Hi", "Hallo"), ("German", "Deutsch"), ("Question", "Frage"), ("Ewe", "Aue")]
)
def test_a_first_pair_that_resembles_a_header_is_kept(read, first):
    assert read("a.tsv", "\t".join(first) + "\n" + table("", EN, DE)).pairs[0] == first


@pytest.mark.parametrize(
    ("header", "options", "expected"),
    [
        ("", {"columns": "en,de"}, (EN, DE, "en", "de")),
        ("", {"columns": "en,-,fr"}, (EN, FR, "en", "fr")),
        ("", {"columns": "-,target,source"}, (FR, DE, None, None)),
        ("", {"columns": "Target,SOURCE"}, (DE, EN, None, None)),
        ("Elvish,Orkish,Entish", {"source": "entish", "target": "Elvish"}, (FR, EN, "entish", "Elvish")),
        ("Tulu,Konkani,Bodo", {"source": "brx", "target": "kok"}, (FR, DE, "brx", "kok")),
        ("", {"columns": "en,de", "source": "de"}, (DE, EN, "de", "en")),
        ("", {"columns": "en,de,fr", "source": "fr", "target": "de"}, (FR, DE, "fr", "de")),
        ("", {"columns": "my old,my new", "source": "my new"}, (DE, EN, "my new", "my old")),
        ("en,de,fr", {"source": "French", "target": "eng"}, (FR, EN, "French", "eng")),
        ("pt-PT,pt-BR,en", {"source": "en", "target": "pt-BR"}, (FR, DE, "en", "pt-BR")),
        ("One,Two,Three", {"columns": "source=three,target=One"}, (FR, EN, None, None)),
        ("One,Two,Three", {"columns": "de=Two, en=One"}, (DE, EN, "de", "en")),
    ],
)
def test_options_choose_columns_and_direction(read, header, options, expected):
    assert sides(read("a.tsv", table(header, EN, DE, FR), **options)) == expected


@pytest.mark.parametrize(
    ("header", "columns", "options", "message"),
    [
        ("", (EN, DE, FR), {}, "3 text columns.*--columns source,target,-"),
        ("en,de,fr", (EN, DE, FR), {}, "languages en, de, fr. Choose two with --source and --target"),
        ("en,de,fr", (EN, DE, ["", ""]), {"source": "en", "target": "fr"}, "the column of fr is empty"),
        ("id,text", (IDS, EN), {}, "numbers or ids"),
        ("", ("123", "abc"), {}, "numbers or ids"),
        ("en,de", (EN, DE), {"target": "fr"}, "labelled en to de, but any language to fr"),
        ("en,de", (EN, DE), {"columns": "de,en"}, "column 1 is labelled en, but --columns calls it de"),
        ("en,de", (EN, DE), {"columns": "source=en,target=fr"}, "no column is named 'fr'; the header is en, de"),
        ("", (EN, DE), {"columns": "en,de,fr"}, "has 2 columns, but --columns lists 3"),
        ("", (EN, DE), {"columns": "en,-"}, "does not give a source and a target"),
        ("", (EN, DE), {"columns": "source,source"}, "does not give a source and a target"),
        ("", (EN, DE), {"columns": "source=en,de"}, "does not give a source and a target"),
    ],
)
def test_doubt_and_contradiction_are_errors(read, header, columns, options, message):
    with pytest.raises(InputError, match=message):
        read("a.tsv", table(header, *columns), **options)


def test_a_table_name_gives_languages_unless_the_header_does(read):
    assert sides(read("a.en-de.tsv", table("", EN, DE), source="de")) == (DE, EN, "de", "en")
    assert sides(read("a.en-de.tsv", table("target,source", DE, EN))) == (EN, DE, "en", "de")
    assert sides(read("a.en-de.tsv", table("de,en", DE, EN))) == (DE, EN, "de", "en")


def test_flags_only_label_unlabelled_columns_and_warn_where_that_is_a_trap(read, recwarn):
    assert sides(read("deu.txt", table("", EN, DE), source="en", target="de")) == (EN, DE, "en", "de")
    assert not recwarn
    with pytest.warns(WordferryWarning, match="first is taken to be de.*--columns en,de"):
        read("deu.txt", table("", EN, DE), source="de", target="en")


def test_the_description_says_what_was_read_and_left_out(read):
    corpus = read("a.tsv", "My phrases\n" + table("id,en,de", IDS, EN, DE), source="de")
    assert corpus.descriptions == ["a.tsv: TSV, 2 rows; 'de' -> 'en'; skipped 1 title row, header; ignored 'id'"]


@pytest.mark.parametrize(
    ("names", "options", "expected"),
    [
        (("a.en", "a.de"), {}, (EN, DE, "en", "de")),
        (("a.en", "a.de"), {"target": "en"}, (DE, EN, "de", "en")),
        (("a.src", "a.tgt"), {}, (EN, DE, None, None)),
        (("a.src", "a.tgt"), {"source": "Elvish"}, (EN, DE, "Elvish", None)),
        (("a.txt", "b.txt"), {"columns": "en,de", "source": "de"}, (DE, EN, "de", "en")),
    ],
)
def test_two_files_are_source_then_target_unless_languages_say_otherwise(write, names, options, expected):
    assert sides(read_corpus([write(names[0], lines(EN)), write(names[1], lines(DE))], **options)) == expected


def test_later_parts_are_turned_to_match_the_first(write):
    paths = [write("a.tsv", table("en,de", EN, DE)), write("b.deu", lines(DE)), write("b.eng", lines(EN))]
    assert sides(read_corpus(paths)) == (EN * 2, DE * 2, "en", "de")
    with pytest.raises(InputError, match=r"c\.tsv: labelled en to fr, but en to de"):
        read_corpus([*paths, write("c.tsv", table("en,fr", EN, FR))])


def test_only_line_feeds_align_two_files(write):
    paths = [write("a.en", "a\u2028b\nc\rd\ne\x0cf\x85g\r\n"), write("a.de", "x\ty\n\nz")]
    assert read_corpus(paths).pairs == [("a\u2028b", "x\ty"), ("c\rd", ""), ("e\x0cf\x85g", "z")]


@pytest.mark.parametrize("text", ["x\ny\nz\n", "x\n\nz\n"])
def test_unequal_files_are_refused_with_both_counts(write, text):
    with pytest.raises(InputError, match=r"a\.en has 2 lines but .*a\.de has 3"):
        read_corpus([write("a.en", lines(EN)), write("a.de", text)])


def test_blank_lines_after_the_last_pair_are_skipped(write):
    corpus = read_corpus([write("a.en", lines(EN) + "\n \n"), write("a.de", lines(DE))])
    assert sides(corpus) == (EN, DE, "en", "de")
    assert "skipped 2 blank lines at the end" in corpus.descriptions[0]


def test_a_text_file_needs_a_partner(write):
    with pytest.raises(InputError, match=r"a\.en: is plain text with no file of translations"):
        read_corpus([write("a.en", lines(EN)), write("b.tsv", table("", EN, DE))])


def test_the_encoding_applies_to_every_file(write):
    paths = [write("a.en", lines(EN)), write("a.de", lines(DE).encode("cp1252"))]
    assert sides(read_corpus(paths, encoding="windows-1252")) == (EN, DE, "en", "de")


@pytest.mark.parametrize(
    ("columns", "options", "is_turned"),
    [
        ((EN, FR), {"source": "fr", "target": "en"}, True),
        ((EN, FR), {"source": "fr"}, True),
        ((FR, EN), {"source": "fr", "target": "en"}, False),
        ((EN, FR), {"source": "fr", "target": "en", "columns": "source,target"}, False),
        ((DE, HI), {"source": "hi", "target": "de"}, True),
        ((DE, HI), {"source": "hi-Latn", "target": "hi"}, False),
        ((EN, EN), {"source": "fr", "target": "en"}, False),
    ],
)
def test_unlabelled_columns_are_turned_where_their_text_shows_the_languages(read, columns, options, is_turned):
    corpus = read("a.tsv", table("", *(column * 5 for column in columns)), **options)
    assert corpus.pairs[0][0] == columns[is_turned][0] and ("turned round" in corpus.descriptions[0]) == is_turned


def test_text_that_fits_the_languages_neither_way_is_refused(read):
    with pytest.raises(InputError, match="column 2 is in the Devanagari script, but fr to de is wanted"):
        read("a.tsv", table("", FR, HI), source="fr", target="de")


@pytest.mark.parametrize("name", ["अंग्रेज\u093cी", "अंग्रे\u095bी", "इंग्रजी"])
def test_english_is_known_by_its_hindi_and_marathi_names(read, name):
    assert sides(read("a.tsv", table(f"{name},हिंदी", EN, HI), source="hi")) == (HI, EN, "hi", "en")
    assert len(read("a.tsv", table(f"English,{name}", EN, HI)).pairs) == 3  # a word and its translation


def test_a_definition_is_read_only_if_it_is_one_of_two_texts(read):
    assert sides(read("a.tsv", table("Term,Definition,Translation", EN, FR, DE)))[:2] == (EN, DE)
    for header in "id,title,description", "id,description_en,description_de":
        assert sides(read("a.tsv", table(header, IDS, EN, DE)))[:2] == (EN, DE)


def test_a_language_with_few_translations_can_be_chosen(read):
    content = table("en,de,fr", EN * 300, DE * 300, ["", FR[1], *[""] * 598])
    assert read("a.tsv", content, source="en", target="fr").pairs[1] == (EN[1], FR[1])


@given(st.permutations(["en", "de", "fr"]), st.sampled_from(["{}", "{}={}", " {} = {} "]))
def test_columns_gives_the_languages_in_any_order(save, order, form):
    texts = {"en": EN, "de": DE, "fr": FR}
    path = save("a.tsv", table(",".join(order), *map(texts.get, order)))
    columns = ",".join(form.format(label, label.upper()) for label in order)
    assert sides(read_corpus([path], columns=columns, source="fr", target="de")) == (FR, DE, "fr", "de")


@given(st.lists(st.sampled_from(["en", "de", "source", "Target", "-", ",", ",", "=", " ", "id"])).map("".join))
def test_any_columns_give_two_different_sides_or_an_error(save, columns):
    with result_or_refusal():
        corpus = read_corpus([save("a.tsv", table("id,en,de", IDS, EN, DE))], columns=columns)
        assert all(a != b for a, b in corpus.pairs)


def test_the_short_sentences_at_the_top_of_a_tatoeba_file_are_turned(read):
    content = table("", [EN[0]] * 95 + [EN[1]] * 5, [DE[0]] * 95 + [DE[1]] * 5)
    assert read("deu.txt", content, source="de", target="en").pairs[0] == (DE[0], EN[0])
