import gzip
from xml.sax.saxutils import escape

import polib
import pytest
from damage import damaged, result_or_refusal
from hypothesis import given, settings
from hypothesis import strategies as st

from wordferry.core.errors import InputError
from wordferry.corpus import read_corpus
from wordferry.corpus.memories import MEMORIES


def tmx(*units, head=""):
    body = "\n".join(
        "<tu>" + "".join(f'<tuv xml:lang="{key}"><seg>{text}</seg></tuv>' for key, text in unit.items()) + "</tu>"
        for unit in units
    )
    return f'{head}<tmx version="1.4"><header srclang="en-US"/><body>\n{body}</body></tmx>'


GREETING = {"de-DE": "Grüße", "en-US": "Regards"}


@pytest.mark.parametrize(
    ("name", "languages", "count"),
    [
        ("tmx/test-match-stat-en-ca.tmx", ("en", "ca"), 259),
        ("tmx/project_save.tmx", ("en", "fr"), 5),
        ("xliff12/validators.de.xlf", ("en", "de"), 116),
        ("xliff12/validators.ar.xlf", ("en", "ar"), 110),
        ("xliff12/en-xx.xlf", ("en", "xx"), 3),
        ("xliff20/sample1.xlf", ("en", "de"), 1),
    ],
)
def test_real_memories(shared_data, name, languages, count):
    corpus = read_corpus([shared_data / "formats" / name])
    assert (tuple(label[:2] for label in corpus.languages), len(corpus.pairs)) == (languages, count)


def test_real_inline_codes_are_dropped(shared_data):
    pairs = read_corpus([shared_data / "formats/tmx/ImportTest2A.tmx"], source="fr").pairs
    assert ("Première phrase.", "First sentence.") in pairs
    assert pairs[-1] == ("Du texte avec une portion délimitée.", "Some text with a part highlighted.")


def test_two_languages_are_chosen_out_of_many(read):
    content = tmx({**GREETING, "fr-ca": "Salut", "en-GB": "Cheers"}, {"EN-us": "No", "fr-CA": "Non"})
    assert read("a.tmx", content, target="de").pairs == [("Regards", "Grüße")]
    assert read("a.tmx", content, source="fr", target="en").pairs == [("Salut", "Regards"), ("Non", "No")]
    assert read("a.tmx", content, source="en-gb", target="en").pairs == [("Cheers", "Regards")]
    assert read("a.tmx", content, columns="source=de-DE,target=fr-CA").pairs == [("Grüße", "Salut")]
    for options in ({}, {"target": "ja"}):
        with pytest.raises(InputError, match="en-US, fr-CA, de-DE, en-GB"):
            read("a.tmx", content, **options)


@pytest.mark.parametrize(
    ("declared", "saved", "option"),
    [
        ("UTF-16", "utf-16", "latin-1"),
        ("UTF-8", "utf-8-sig", None),
        ("windows-1252", "cp1252", None),
        ("utf-16", "utf-8", None),
        ("UTF-8", "cp1252", "cp1252"),
    ],
)
def test_encodings(read, declared, saved, option):
    content = tmx(GREETING, head=f'<?xml version="1.0" encoding="{declared}"?>\r\n').encode(saved)
    assert read("a.tmx.gz", gzip.compress(content), encoding=option).pairs == [("Regards", "Grüße")]


def test_a_files_own_entities_are_expanded(read):
    content = tmx({"en-US": "&app; runs", "de": "&app; läuft"}, head='<!DOCTYPE tmx [<!ENTITY app "Ferry">]>')
    assert read("a.tmx", content).pairs == [("Ferry runs", "Ferry läuft")]


@pytest.mark.parametrize("name", ["a.tmx", "a.xlf"])
@pytest.mark.parametrize(
    "doctype", ['[<!ENTITY x SYSTEM "{text}">]', 'SYSTEM "{dtd}"', '[<!ENTITY % d SYSTEM "{dtd}"> %d;]']
)
def test_nothing_outside_the_file_is_read(read, write, name, doctype):
    places = {"text": write("x.txt", "outside").as_uri(), "dtd": write("x.dtd", '<!ENTITY x "outside">').as_uri()}
    with pytest.raises(InputError, match=r":\d: the entity .* is not defined in the file"):
        read(name, tmx({"en": "&x;", "de": "b"}, head=f"<!DOCTYPE tmx {doctype.format(**places)}>"))


LAUGHS = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
BAD_XML = {
    "unclosed": (tmx(GREETING, {"en": "<b>a"}), ":3: is not well-formed"),
    "cut": (tmx(GREETING)[:-8], ":2: is not well-formed"),
    "empty": ("", ":1: is not well-formed"),
    "latin": (tmx(GREETING).encode("latin-1"), ":2: .*--encoding"),
    "attribute": (tmx({"e&x;n": "a"}, head='<!DOCTYPE tmx SYSTEM "tmx14.dtd">'), ":2: the entity &x;"),
    "laughs": (tmx({"en": "&e9;"}, head=f"<!DOCTYPE tmx [{LAUGHS}]>"), "entities expand"),
    "long": (tmx({"en": "&e;" * 9999}, head=f'<!DOCTYPE tmx [<!ENTITY e "{"a" * 99999}">]>'), "entities expand"),
    "deep": (tmx({"en": "<hi>" * 201 + "</hi>" * 201}), ":2: .*200 deep"),
    "deeper": (tmx({"en": "<hi>" * 100_000}), ":2: .*200 deep"),
    "other": ("<html/>", "no finished translations|is not XLIFF"),
}


@pytest.mark.parametrize("ending", ["tmx", "xlf"])
@pytest.mark.parametrize("name", BAD_XML)
def test_bad_xml_gets_one_line(read, name, ending):
    content, cause = BAD_XML[name]
    with pytest.raises(InputError, match=f"{name}.*({cause})") as error:
        read(f"{name}.{ending}", content)
    assert "\n" not in str(error.value)


def test_xliff_gives_real_translations_by_sentence(read):
    content = """<xliff version="1.2"><file source-language="en" target-language="de"><body>
    <trans-unit><source>A b. C.</source>
      <seg-source><mrk mtype="seg" mid="1">A <x/> <g>b</g>.</mrk> <mrk mtype="seg" mid="2">C.</mrk></seg-source>
      <target><mrk mtype="seg" mid="1">X<x ctype="lb"/>y.</mrk> <mrk mtype="seg" mid="2"/></target></trans-unit>
    <trans-unit><source>New</source><target state="new">New</target></trans-unit>
    <trans-unit><source>Guess</source>
      <target state="needs-review-translation" state-qualifier="mt-suggestion">Rat</target></trans-unit>
    <group translate="no"><trans-unit><source>id</source><target>id</target></trans-unit></group>
    </body></file></xliff>"""
    assert read("a.sdlxliff", content).pairs == [("A b.", "X y.")]


PO = r"""msgid ""
msgstr ""
"Language: pt_BR\n"
"Content-Type: text/plain; charset=ISO-8859-1\n"
"Plural-Forms: nplurals=3; plural=n==0 ? 0 : n==1 ? 1 : 2;\n"

#no space
msgid"No"
msgstr "Não"

#,fuzzy
msgid "Guess"
msgstr "Palpite"

msgid "Empty"
msgstr ""

msgid "a day"
msgid_plural "%d days"
msgstr[0] "nenhum dia"
msgstr[1] "um dia"
msgstr[2] "%d dias"

#~ msgid "Old"
#~ msgstr "Velho"
"""


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-8-sig"])
def test_po(read, encoding):
    corpus = read("a.po", PO.replace("\n", "\r\n").encode(encoding))
    assert corpus.pairs == [("No", "Não"), ("a day", "um dia"), ("%d days", "%d dias")]
    assert corpus.languages == (None, "pt-BR")


def test_po_can_be_named_by_its_file_and_turned(read):
    corpus = read("de.po", 'msgid "a\u2028b"\nmsgstr "c"\n', source="de", target="en")
    assert corpus.pairs == [("c", "a\u2028b")]


@pytest.mark.parametrize("bad", ['msgid "open\nmsgstr ""', 'msgid "a"', 'msgid "a"\nmsgid "b"', 'msgstr "c"', "text"])
def test_bad_po_names_its_line(read, bad):
    with pytest.raises(InputError, match=r"a\.po:3: is not valid PO"):
        read("a.po", f'msgid "a"\nmsgstr "b"\n{bad}\n')


@pytest.mark.parametrize(
    "names", [("martif", "termEntry", "langSet", "tig"), ("tbx", "conceptEntry", "langSec", "termSec")]
)
def test_a_rejected_term_is_a_source_but_never_a_target(read, names):
    root, entry, section, term = names

    def terms(language, **statuses):
        items = "".join(
            f"<{term}><term>{text}</term>"
            f'<termNote type="administrativeStatus">{status}Term-admn-sts</termNote></{term}>'
            for text, status in statuses.items()
        )
        return f'<{section} xml:lang="{language}">{items}</{section}>'

    first = terms("de", Kiste="deprecated", Computer="admitted", Rechner="preferred") + terms("en", PC="admitted")
    second = terms("en", disk="preferred") + terms("de", Scheibe="superseded")
    content = f'<{root} xml:lang="en" xmlns="urn:x"><{entry}>{first}</{entry}><{entry}>{second}</{entry}></{root}>'
    assert read("a.tbx", content).pairs == [("PC", "Rechner")]
    back = {"Rechner": "PC", "Scheibe": "disk", "Kiste": "PC", "Computer": "PC"}
    assert dict(read("a.tbx", content, source="de").pairs) == back


def saved_as(ending, pairs):
    if ending == "po":
        entries = (polib.POEntry(msgid=a, msgstr=b, msgctxt=str(n)) for n, (a, b) in enumerate(pairs))
        return PO.partition("#")[0].replace("ISO-8859-1", "UTF-8") + "\n".join(map(str, entries))
    frame, unit = {
        "tmx": (tmx({}).replace("<tu></tu>", "{}"), tmx({"en-US": "{}", "de": "{}"}).split("\n")[1][:-13]),
        "xlf": (
            '<xliff version="1.2"><file source-language="en" xml:space="preserve"><body>{}</body></file></xliff>',
            '<trans-unit><source>{}</source><target state="final">{}</target></trans-unit>',
        ),
        "xliff": (
            '<xliff version="2.0" srcLang="en" trgLang="de" xml:space="preserve"><file>{}</file></xliff>',
            '<unit id="1"><segment><source>{}</source><target>{}</target></segment></unit>',
        ),
        "tbx": (
            '<martif xml:lang="en">{}</martif>',
            '<termEntry><langSet xml:lang="en"><tig><term>{}</term></tig></langSet>'
            '<langSet xml:lang="de"><tig><term>{}</term></tig></langSet></termEntry>',
        ),
    }[ending]
    return frame.format("\n".join(unit.format(*map(escape, pair)) for pair in pairs))


ENDINGS = st.sampled_from(["tmx", "xlf", "xliff", "tbx", "po"])
TEXTS = st.text("aä \"'<>&#\\n\n\t%", max_size=9).map("{}.".format)


@given(ENDINGS, st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=4))
def test_a_memory_is_read_back(save, ending, pairs):
    expected = [tuple(" ".join(side.split()) for side in pair) for pair in pairs] if ending == "tbx" else pairs
    assert read_corpus([save(f"a.{ending}", saved_as(ending, pairs))]).pairs == expected


@settings(max_examples=300)
@given(ENDINGS, st.data())
def test_a_damaged_memory_gives_pairs_or_an_error(save, ending, data):
    whole = PO if ending == "po" else saved_as(ending, [("A [] b", "Ä [] b")] * 2).replace("[]", '<ph id="1">%s</ph>')
    path = save(f"a.{ending}", data.draw(damaged(whole.encode())))
    with result_or_refusal():
        read_corpus([path])
        if ending in MEMORIES:
            MEMORIES[ending](path, None, exact=True)
