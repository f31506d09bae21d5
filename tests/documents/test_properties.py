"""What holds for every format, whatever the file and whatever the translation. The samples are model-written."""

import csv
import io
import json
import os
import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
import polib
import pytest
import yaml
from damage import damaged, result_or_refusal
from hypothesis import given, settings
from hypothesis import strategies as st
from segments import mirror, shout, translated

from wordferry.documents import Request, format_of, read_document
from wordferry.documents.cells import inert

pytestmark = pytest.mark.filterwarnings("ignore::wordferry.core.errors.WordferryWarning")
EXAMPLES = settings(max_examples=30)
LANGUAGES = {"source": "en", "target": "ru"}
WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
WORD_TYPES = """<Types><Override PartName="/word/document.xml"
ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>"""
SAMPLES = {
    "md": """---\ntitle: a\n---\n# A *dog* #\n
See **the [big](#a-dog "Go")** `a` ![cat](b) $x$[^n] <b>so</b>.\\\nYes [it].

> - [x] one\n>   two &amp; ~~three~~\n\n| a | b |\n|---|---|\n| c \\| d | _e_ |\n\n<p title="a">\nb\n</p>\n
[it]: /a\n[^n]: A note.\n\n\tcode\n""",
    "html": """<?xml version="1.0" encoding="utf-8"?><!DOCTYPE html><html lang=en dir=ltr><meta charset="utf-8">
<title>A &amp; b</title><p class=x>Go <b>on <a href='a' title="Up">now</a></b><br><img alt=cat> &#233; <i lang=fr>é</i>
<ul><li>One<li translate=no>Two</ul><!-- a --><script>a<b</script>""",
    "srt": """1\n00:00:01,000 --> 00:00:02,000\n{\\an8}<i>We go\n<b>on</b> and</i> on\n
2\n00:00:02,000 --> 00:00:03,000\nto <u>the</u> end.\n- 犬と猫\n""",
    "vtt": """WEBVTT\n\nNOTE a\n\nid\n00:01.000 --> 00:02.000 align:start\n<v Ann>We <00:01.500><c.x>go</c> &amp;\n
00:02.000 --> 00:03.000\n<ruby>on<rt>a</rt></ruby> &#233;. <v Bob>No\n""",
    "po": """msgid ""\nmsgstr "Language: ru\\nContent-Type: text/plain; charset=UTF-8\\n"
"Plural-Forms: nplurals=3; plural=n%10==1 ? 0 : n<5 ? 1 : 2;\\n"\n\n#, c-format\n#| msgid "a"\nmsgctxt "b"
msgid "One \\"%s\\"\\033"\nmsgid_plural "%s %d"\nmsgstr[0] ""\nmsgstr[1] "é"\n\n#, java-format\nmsgid "E&xit {0}"
msgstr ""\n\n#~ msgid "c"\n#~ msgstr "d"\n""",
    "xlf": """<xliff version="1.2"><file source-language="en" target-language="ru"><body><trans-unit id="1">
<source>Go <g id="1">on<x id="2"/></g><bpt id="3">[</bpt>c<!-- a --><ept id="3">]</ept></source></trans-unit>
<trans-unit id="2"><source>a. b.</source><seg-source><mrk mtype="seg" mid="1">a.</mrk></seg-source>
<target state="new" xml:lang="ru"/></trans-unit></body></file></xliff>""",
    "xliff": """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en"><file><unit id="1">
<segment><source>Go <pc id="1">on</pc><sm id="2" translate="no"/>b</source></segment>
<ignorable><source> </source></ignorable><segment state="initial"><source>c<em startRef="2"/> d<ph id="3"/></source>
<target/></segment></unit></file></xliff>""",
    "docx": f"""<w:document xmlns:w="{WORD}"><w:body><w:p><w:pPr/><w:r><w:t>Go </w:t><w:br w:type="page"/></w:r>
<w:ins w:id="1"><w:r><w:rPr><w:b/></w:rPr><w:t>on</w:t><w:tab/></w:r></w:ins><w:sdt><w:sdtContent><w:r><w:t>a</w:t>
</w:r></w:sdtContent></w:sdt><w:r><w:fldChar w:fldCharType="begin"/><w:instrText>HYPERLINK a</w:instrText>
<w:fldChar w:fldCharType="separate"/><w:t>b</w:t><w:fldChar w:fldCharType="end"/></w:r></w:p></w:body></w:document>""",
    "xlsx": """<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><dimension ref="A1:B3"/>
<sheetData><row r="1"><c r="A1" t="inlineStr"><is><t>en</t></is></c><c r="B1" t="str"><v>ru</v></c></row>
<row r="3" spans="1:1"><c r="A3" t="inlineStr"><is><r><t>Go </t></r><r><rPr><b/></rPr><t>on_x000D_</t></r></is></c>
</row><row><c><f>A1</f><v>1</v></c></row></sheetData></worksheet>""",
    "csv": 'sep=;\r\nMy list\r\n\r\nen;ru;note\r\n"Go ""on""\r\nnow";;a\r\n;;\r\nStop\r\n12;;"b"\r\n',
    "tsv": 'en\tru\n"Go," he said\t\nStop\n',
    "json": '{"@@locale": "en", // a\n "a": ["Go \\u00e9", 1.5, null], "b_one": "E&xit", "b_other": "{{count}} %s"}',
    "yml": """en:\n  a: &b Go on  # why\n  c: *b\n  ? [d]\n  : !!str 'It''s'\n  one: |2+\n      Deep\n    so\n
  other: >-\n    Some\n    text\n  e: [One, {one: "é\\t", other: b}]\n---\n- f\n""",
}


def packed(parts):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, part in parts.items():
            archive.writestr(zipfile.ZipInfo(name), part, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def unpacked(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    """From an ending and a text, which for Office's formats is the main part, to a file."""
    folder = tmp_path_factory.mktemp("properties")
    openpyxl.Workbook().save(book := io.BytesIO())
    sheets = {name: part for name, part in unpacked(book.getvalue()).items() if not name.startswith("docProps")}

    def write(ending, data):
        if ending == "docx":
            data = packed({"[Content_Types].xml": WORD_TYPES, "word/document.xml": data})
        elif ending == "xlsx":
            data = packed(sheets | {"xl/worksheets/sheet1.xml": data})
        (path := folder / f"a.{ending}").write_bytes(data)
        return path

    return write


def shuffled(sample):
    """Random damage seldom leaves XML well-formed, and so would test nothing but its parser."""

    def edit(random):
        root = ElementTree.fromstring(sample)
        for _ in range(random.randint(1, 3)):
            parent, other = (random.choice(list(root.iter())) for _ in range(2))
            place = random.randint(0, len(parent))
            if parent.attrib and random.random() < 0.4:
                parent.set(random.choice(list(parent.attrib)), random.choice(["", "0", "-1", "s", "no", "end", "Z9"]))
            else:
                copies = [ElementTree.fromstring(ElementTree.tostring(other).rpartition(b">")[0] + b">")]
                parent[place : place + random.randint(0, 1)] = copies * random.randint(0, 1)
        return ElementTree.tostring(root)

    return st.randoms(use_true_random=True).map(edit)


@pytest.mark.parametrize("ending", SAMPLES)
@EXAMPLES
@given(data=st.data())
def test_a_damaged_file_is_refused_or_gives_one_that_can_be_read(write, ending, data):
    sample = SAMPLES[ending].encode()
    is_xml = ending in ("xlf", "xliff", "docx", "xlsx")
    path = write(ending, data.draw(shuffled(sample) | damaged(sample) if is_xml else damaged(sample)))
    output = None
    with result_or_refusal():
        output = translated(path, lambda segment: shout(mirror(segment)), **LANGUAGES)
    if output is not None and ending not in ("csv", "tsv"):  # whose new texts may look like another header
        path.write_bytes(output)
        read_document(path, Request(**LANGUAGES))


@pytest.mark.parametrize("ending", ["docx", "xlsx"])
@EXAMPLES
@given(data=st.data())
def test_a_damaged_archive_is_refused_or_translated(write, ending, data):
    path = write(ending, SAMPLES[ending].encode())
    path.write_bytes(data.draw(damaged(path.read_bytes())))
    with result_or_refusal():
        translated(path, shout, **LANGUAGES)


@pytest.mark.parametrize("ending", ["md", "html", "srt", "vtt", "csv", "tsv", "json", "yml"])
@EXAMPLES
@given(data=st.data())
def test_what_is_not_translated_stays_byte_for_byte(write, ending, data):
    # Line ends are made alike, and a declared encoding is made true.
    source = data.draw(damaged(SAMPLES[ending].encode()))
    source = re.sub(rb"encoding|charset", b"x", source if ending == "csv" else source.replace(b"\r", b""))
    with result_or_refusal():
        assert translated(write(ending, source), columns="1" if ending in ("csv", "tsv") else None) == source


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/fd")
@pytest.mark.parametrize("ending", SAMPLES)
def test_a_pipe_reads_as_a_file_does(write, ending):
    path, request = write(ending, SAMPLES[ending].encode()), Request(**LANGUAGES)
    reading, writing = os.pipe()
    with os.fdopen(writing, "wb") as pipe:
        pipe.write(path.read_bytes())
    with os.fdopen(reading):
        segments = read_document(Path(f"/dev/fd/{reading}"), request, format_of(path)).segments
    assert segments == read_document(path, request).segments != []


def xml_text(data, name):
    (element,) = ElementTree.fromstring(data).iterfind(f".//{{*}}{name}")
    return "".join(element.itertext())


# A file with one text, and how another program finds that in it.
READERS = {
    "xlf": (
        '<xliff version="1.2"><file><body><trans-unit><source>Go</source></trans-unit></body></file></xliff>',
        lambda data: xml_text(data, "target"),
    ),
    "xliff": (
        '<xliff version="2.0"><file><unit><segment><source>Go</source></segment></unit></file></xliff>',
        lambda data: xml_text(data, "target"),
    ),
    "docx": (
        f'<w:document xmlns:w="{WORD}"><w:p><w:r><w:t>Go</w:t></w:r></w:p></w:document>',
        lambda data: xml_text(unpacked(data)["word/document.xml"], "p"),
    ),
    "po": ('msgid "Go"\nmsgstr ""\n', lambda data: polib.pofile(data.decode())[0].msgstr),
    "json": ('{"one": "1", "other": "Go"}', lambda data: json.loads(data)["few"]),
    "yml": ("- one: 1\n  other: Go\n", lambda data: yaml.safe_load(data)[0]["few"]),
    "csv": ("en,ar\nGo\n", lambda data: list(csv.reader(io.StringIO(data.decode(), newline="")))[1][1]),
}
SYNTAX = [*"<>&\"'\\#:,;%{}[]=| aéب犬😀", "&amp;", "]]>", "<!--", "</target>", "<w:b/>", "msgid", "\\n", "---", ": "]


@pytest.mark.parametrize("ending", READERS)
@EXAMPLES
@given(text=st.lists(st.sampled_from(SYNTAX), min_size=1, max_size=8).map("".join))
def test_another_program_reads_exactly_the_translation(write, ending, text):
    source, find = READERS[ending]
    output = translated(write(ending, source.encode()), lambda _: [text], source="en", target="ar")
    assert find(output) == (inert(text) if ending == "csv" else text)
