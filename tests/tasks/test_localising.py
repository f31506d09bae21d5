"""Memories, glossaries, accelerators and outputs, as a localiser meets them. The model is scripted."""

import json
import subprocess
from pathlib import Path

import pytest
from commands import COMMAND

import wordferry
from wordferry import InputError, OutputError, translate_file
from wordferry.corpus import read_corpus
from wordferry.documents.messages import Message, accelerator_for, as_messages
from wordferry.tasks.translate.guard.accelerators import as_label

pytestmark = pytest.mark.filterwarnings("ignore:The translation of")
HEADER = 'msgid ""\nmsgstr "Language: en\\n"\n\n'
XLIFF = """<xliff version="1.2"><file source-language="{}"><body>
<trans-unit id="1"><source>Hund</source>{}</trans-unit></body></file></xliff>"""
WORDS = {"Datei laden": "Load file", "Ende": "Quit", "Offen": "Opened", "Hund": "dog", "Ein Hund": "A dog"}


@pytest.fixture(scope="module")
def scripted(model_folder):
    model = wordferry.load(model_folder)
    model.passes.translate = lambda texts, *_: [
        [wordferry.Translation(new := WORDS.get(text, text), -1.0, (), [0.5] * len(new))] for text in texts
    ]
    return model


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda name, text: (Path(name).write_text(text, "utf-8"), name)[1]


def catalogue(*entries):
    lines = (f'msgctxt "{c}"\n' * bool(c) + f'msgid "{a}"\nmsgstr "{b}"\n\n' for c, a, b in entries)
    return HEADER + "".join(lines)


def records(model, file, **options):
    translate_file(model, file, "out.jsonl", json=True, **options)
    return [(x["translation"], x["flags"]) for x in map(json.loads, Path("out.jsonl").read_text("utf-8").splitlines())]


def test_a_memory_is_matched_by_context_and_keeps_line_breaks(scripted, write):
    old = [("verb", "Auf", "Open"), ("state", "Auf", "On"), ("", "Eins\\nZwei", "One\\nTwo"), ("", "&Ende", "E&xit")]
    memory = write("old.po", catalogue(*old))
    new = write("new.po", catalogue(*((c, a, "") for c, a, _ in [*old, ("other", "Auf", "")])))
    sure, unsure = [(x, ["memory"]) for x in ("Open", "On", "One\nTwo", "E&xit")], ("On", ["memory", "ambiguous"])
    assert records(scripted, new, memory=memory) == [*sure, unsure]
    assert records(scripted, write("a.txt", "Auf\nEins Zwei\n"), memory=memory) == [unsure, ("One Two", ["memory"])]


def test_a_memory_matches_with_its_placeholders_or_not_at_all(scripted, write):
    unit = '<tu><tuv xml:lang="de"><seg>{0} {1}</seg></tuv><tuv xml:lang="en"><seg>{1} is here</seg></tuv></tu>'
    units = unit.format("Hund", "<ph>%s</ph>") + unit.format("Ende", "<ph/>")
    memory = write("a.tmx", f'<tmx><header srclang="de"/><body>{units}</body></tmx>')
    assert scripted.translate(["Hund", "Hund %s", "Ende"], memory=memory) == ["dog", "%s is here", "Quit"]
    assert read_corpus([memory]).pairs[0] == ("Hund ", " is here")


def test_a_term_that_only_another_language_translates_is_skipped(scripted, write):
    terms = write("terms.csv", "German,English,French\nHund,,chien\nEnde,,\nOffen,,Offen\nHaus,home,maison\n")
    assert scripted.translate(["Hund", "Ende", "Offen"], glossary=terms) == ["dog", "Ende", "Offen"]


@pytest.mark.parametrize("terms", ["hound,Hund\nfinish,Ende\n", "Term,Definition\nHund,pet\n", "Hund,pet,hound\n"])
def test_an_unclear_glossary_asks_for_a_header(scripted, write, terms):
    with pytest.raises(InputError, match=r"terms\.csv: .* Head the column to look for with `de`"):
        translate_file(scripted, write("a.txt", "Hund\nEnde\n"), "b.txt", glossary=write("terms.csv", terms))


def test_a_reversed_glossary_is_caught_in_python_until_it_has_shown_itself_right(scripted, write):
    terms = write("terms.csv", "hound,Hund\nfinish,Ende\n")
    with pytest.raises(InputError, match="the wrong way round"):
        scripted.translate(["Hund", "Ende"], glossary=terms)
    assert scripted.translate("finish", glossary=terms) == "Ende"
    assert scripted.translate(["Hund", "Ende"], glossary=terms) == ["dog", "Quit"]


def test_the_loanwords_of_one_sentence_do_not_stop_a_program(scripted, write):
    terms = write("terms.csv", "Rechner,computer\nKleinkind,baby\n")
    with pytest.warns(wordferry.WordferryWarning, match="the wrong way round"):
        assert scripted.translate("Baby am Computer", glossary=terms) == "Baby am Computer"


def test_a_glossary_in_another_encoding_is_not_sent_to_a_flag_of_the_document(scripted, tmp_path):
    (terms := tmp_path / "terms.csv").write_text("Tür,door\n", "cp1252")
    with pytest.raises(InputError, match=r"terms.csv:1: .*\. Save it as UTF-8\.$"):
        scripted.translate("Hund", glossary=terms)


def test_an_option_of_another_library_lists_ours(scripted):
    with pytest.raises(TypeError, match=r"'beam_size'. Choose among: beam, "):
        scripted.translate("Hund", beam_size=2)


def test_an_accelerator_goes_back_on_a_letter(scripted, write):
    file = write("a.po", catalogue(*(("", text, "") for text in ("Datei &laden", "E&nde", "_Datei laden"))))
    assert [text for text, _ in records(scripted, file)] == ["&Load file", "&Quit", "Loa_d file"]
    assert accelerator_for("%s 開く...", "&", "o") == (5, "(&O)")
    others = ["AT&T", "a &amp; b", "A && b", "Set max_length", "_Very_ good", "See http://a.org/?a=b&c=d", "_id"]
    messages = as_messages([[text] for text in ("&Open", "_Open", *others)])
    assert [message.accelerator for message in messages] == [0, 0, *[None] * len(others)]
    assert as_messages([["Use drag&drop"]])[0].accelerator is None


def test_a_short_copy_is_flagged_unless_it_may_be_a_name(scripted):
    found = scripted.nbest(["Ball holen", "Die", "Berlin", "van Gogh"])
    assert [best.flags for (best,) in found] == [("copy",), ("copy",), (), ()]


def test_translations_are_not_replaced_unasked(scripted, write):
    template = write("a.pot", catalogue(("", "Hund", "")))
    translate_file(scripted, template, "en.po")
    translate_file(scripted, write("a.pot", catalogue(("", "Hund", ""), ("", "Ende", ""))), "en.po")
    edited = Path("en.po").read_text().replace("dog", "hound")
    for file, out, text in [
        (template, "en.po", edited),
        (template, "en.po", catalogue(("", "Hund", "hound"))),
        (write("a.xlf", XLIFF.format("de", "")), "en.xlf", XLIFF.format("de", "<target>hound</target>")),
    ]:
        with pytest.raises(OutputError, match=r"would be lost.*--memory"):
            translate_file(scripted, file, write(out, text))
        assert Path(out).read_text() == text
        translate_file(scripted, file, out, overwrite=True)
        translate_file(scripted, file, out)


@pytest.mark.parametrize(
    ("file", "out", "is_json"),
    [("a.srt", "b.vtt", False), ("a.docx", "b.txt", False), ("a.docx", "b.docx", True), ("a.csv", "b.tsv", False)],
)
def test_an_ending_must_not_belie_the_output(scripted, write, file, out, is_json):
    with pytest.raises(OutputError, match="End the name in"):
        translate_file(scripted, write(file, ""), out, json=is_json)


def test_output_is_not_appended_to_the_input(model_folder, write):
    with Path(write("a.txt", "Hund\n")).open("a") as out:
        done = subprocess.run(
            [*COMMAND, "translate", model_folder, "a.txt"], stdout=out, stderr=subprocess.PIPE, timeout=60
        )
    assert b"both the input and standard output" in done.stderr and Path("a.txt").read_text() == "Hund\n"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_review_that_cannot_be_written_costs_no_translation(scripted, write):
    with pytest.raises(OutputError, match=r"^/dev/full: cannot be written"):
        translate_file(scripted, write("a.txt", "Hund\n"), "b.txt", review="/dev/full")
    assert Path("b.txt").read_text() == "dog\n"


def test_xliff_in_another_language_needs_its_source_named(scripted, write):
    with pytest.raises(InputError, match=r"a\.xlf:1: says that its source is fr.*--source de"):
        translate_file(scripted, write("a.xlf", XLIFF.format("fr", "")), "b.xlf")
    with pytest.warns(wordferry.WordferryWarning, match="its source is fr"):
        translate_file(scripted, "a.xlf", "b.xlf", source="de")


def test_a_clear_accelerator_is_kept_in_plain_text_too(scripted):
    texts = ["E&nde", "&Datei laden", "AT&T", "Datei_laden"]
    assert scripted.translate(texts) == ["&Quit", "Loa&d file", "AT&T", "Datei_laden"]
    assert not isinstance(as_label("Ich mag r&b", scripted.context(0)), Message)
    assert scripted.translate("Ein _Hund") == "_A dog"
    assert scripted.translate("E&nde", glossary={"E&nde": "E&xit"}) == "E&xit"
    assert scripted.translate("Ein _Hund", keep=r"_\w+") == "Ein _Hund"


def test_a_sign_in_prose_is_no_accelerator(scripted):
    prose = ["He eats M&ms.", "my at&t bill", "We shop at Dolce &Gabbana today", "_The dog ran over the field and"]
    labels = ["Select A&ll", "Save _As...", "&Ask me before the window is closed.", " Cu&t\n"]
    context = scripted.context(0)
    assert [text for text in prose + labels if isinstance(as_label(text, context), Message)] == labels
