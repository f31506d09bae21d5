import io
import shutil
import subprocess
import zipfile

import pytest
from lxml import etree
from segments import mirror, shout, translated

from wordferry.core.errors import InputError
from wordferry.documents import Request, read_document

W = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
R = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
PACKAGE = "http://schemas.openxmlformats.org/package/2006"
TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml"
WHO = 'w:author="Ann" w:date="2020-01-01T00:00:00Z"'


def run(text, properties=""):
    content = text if text.startswith("<") else f'<w:t xml:space="preserve">{text}</w:t>'
    return f"<w:r><w:rPr>{properties}</w:rPr>{content}</w:r>"


def p(*content):
    return f"<w:p>{''.join(content)}</w:p>"


def field(code, result, *, ends=True):
    begin, separate, end = (run(f'<w:fldChar w:fldCharType="{sign}"/>') for sign in ("begin", "separate", "end"))
    return begin + run(f"<w:instrText>{code}</w:instrText>") + separate + run(result) + end * ends


@pytest.fixture
def docx(tmp_path):
    def write(body, **others):
        def relations(targets):
            items = (f'<Relationship Id="{k}" Type="{R}/{k}" Target="{v}"/>' for k, v in targets.items())
            return f'<Relationships xmlns="{PACKAGE}/relationships">{"".join(items)}</Relationships>'

        parts = {"document": f"<w:body>{body}</w:body>", **others}
        types = "".join(
            f'<Override PartName="/word/{name}.xml" ContentType="{TYPE}.{name}{".main" * (name == "document")}+xml"/>'
            for name in parts
        )
        types += '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        with zipfile.ZipFile(path := tmp_path / "a.docx", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("[Content_Types].xml", f'<Types xmlns="{PACKAGE}/content-types">{types}</Types>')
            archive.writestr("_rels/.rels", relations({"officeDocument": "word/document.xml"}))
            archive.writestr("word/_rels/document.xml.rels", relations({name: f"{name}.xml" for name in others}))
            for name, content in parts.items():
                tag = "hdr" if name == "header" else name
                spaces = f'xmlns:w="{W}" xmlns:r="{R}" xmlns:v="urn:schemas-microsoft-com:vml"'
                archive.writestr(f"word/{name}.xml", f"<w:{tag} {spaces}>{content}</w:{tag}>")
        return path

    return write


def parts_of(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def find(data, query, part="document"):
    return etree.XML(parts_of(data)[f"word/{part}.xml"]).xpath(query, namespaces={"w": W})


def shown(path):
    signs = {"open": "[", "close": "]", "atom": "@", "point": "^"}
    segments = read_document(path, Request()).segments
    return ["".join(part if isinstance(part, str) else signs[part.kind] for part in segment) for segment in segments]


@pytest.fixture
def rich(docx):
    box = (
        f'<v:shape style="width:99pt;height:40pt"><v:textbox><w:txbxContent>{p(run("box"))}</w:txbxContent></v:textbox>'
    )
    return docx(
        p(
            '<w:pPr><w:jc w:val="center"/></w:pPr>',
            run("Pre") + "<w:proofErr/>" + run("ss the ", '<w:lang w:val="en-GB"/>'),
            run("gr", "<w:b/>") + run("een ", "<w:b/>"),
            f'<w:hyperlink w:anchor="x">{run("button", "<w:i/>")}</w:hyperlink>',
            run('<w:footnoteReference w:id="2"/>') + run(" on page ") + field("PAGE", "1"),
        )
        + f"<w:tbl><w:tblGrid><w:gridCol/></w:tblGrid><w:tr><w:tc>{p(run('cell'))}</w:tc></w:tr></w:tbl>"
        + p(run("see "), run(f"<w:pict>{box}</v:shape></w:pict>"), run("<w:tab/><w:t>a</w:t><w:br/><w:t>b</w:t>"))
        + '<w:sectPr><w:headerReference w:type="default" r:id="header"/></w:sectPr>',
        header=p(run("top")),
        footnotes=f'<w:footnote w:id="2">{p(run("<w:footnoteRef/>"), run(" note"))}</w:footnote>',
        styles="",
    )


def test_all_text_is_found_as_whole_paragraphs(rich):
    assert shown(rich) == ["Press the [green ][button]^ on page @", "cell", "see @\ta\nb", "box", "top", "^ note"]


def test_only_parts_with_new_text_change(rich):
    before = parts_of(rich.read_bytes())
    assert parts_of(translated(rich)) == before
    changed = {name for name, data in parts_of(translated(rich, shout)).items() if data != before[name]}
    assert changed == {"word/document.xml", "word/header.xml", "word/footnotes.xml"}


def test_formats_follow_their_words(rich):
    output = translated(rich, lambda segment: shout(mirror(segment)), target="de-DE")
    assert find(output, "string(//w:p)") == "PAGE1 ON PAGE BUTTONGREEN PRESS THE "
    assert find(output, "//w:r[w:rPr/w:b]/w:t/text()") == ["GREEN "]
    assert find(output, "//w:hyperlink/w:r[w:rPr/w:i]/w:t/text()") == ["BUTTON"]
    assert find(output, "//w:txbxContent//w:t/text()") == ["BOX"]
    assert find(output, "//w:fldChar/@w:fldCharType") == ["begin", "separate", "end"]
    assert find(output, "count(//w:p/*[1]/w:jc | //w:tab | //w:br | //w:footnoteReference)") == 4
    assert set(find(output, "//w:lang/@w:val")) == {"de-DE"}


def test_fields_controls_and_page_breaks(docx):
    path = docx(
        p(run("go "), field('HYPERLINK "x"', "here"))
        + p(field("TOC", "Intro", ends=False))
        + p(run("a"), run('<w:br w:type="page"/>'), run("b"))
        + p(run("c "), f"<w:sdt><w:sdtPr/><w:sdtContent>{run('d')}</w:sdtContent></w:sdt>")
    )
    assert shown(path) == ["go [here]", "^Intro", "a@b", "c [d]"]
    path.write_bytes(translated(path, lambda segment: shout(mirror(segment))))
    assert shown(path) == ["[HERE]GO ", "INTRO^", "B@A", "[D]C "]


def test_tracked_changes_keep_their_content(docx):
    added = f'<w:ins w:id="1" {WHO}>{run("new ")}{run("bold", "<w:b/>")}</w:ins>'
    deleted = f'<w:del w:id="2" {WHO}>{run("<w:delText>old</w:delText>")}</w:del>'
    path = docx(p(run("the first "), added, deleted, run("<w:sym/>")))

    def move_symbol_into_insertion(segment):
        return shout([*segment[:2], segment[-1], *segment[2:-1]])

    output = translated(path, move_symbol_into_insertion)
    assert find(output, "//w:ins[@w:author='Ann']//w:t/text()") == ["NEW ", "BOLD"]
    assert find(output, "//w:p/w:del//w:delText/text()") == ["old"]
    assert find(output, "//w:p/w:r/w:sym")
    assert len(ids := find(output, "//@w:id")) == len(set(ids))


def test_a_translation_stays_text(docx):
    output = translated(docx(p(run("a"))), lambda _: ["<w:b/>&amp;]]>\0\x0bz"])
    assert find(output, "//w:t/text()") == ["<w:b/>&amp;]]> z"]


def test_pictures_are_described_in_translation_and_comments_keep_their_place(docx):
    picture = run('<w:drawing><docPr name="a" title="a.png" descr="A dog"/></w:drawing>')
    start, end = (f'<w:commentRange{side} w:id="1"/>' for side in ("Start", "End"))
    path = docx(p(run("see "), start, run("this"), end, picture), comments=f"<w:comment>{p(run('why'))}</w:comment>")
    output = translated(path, shout)
    assert find(output, "//docPr/@*") == ["a", "a.png", "A DOG"]
    assert find(output, "//w:r[preceding::w:commentRangeStart and following::w:commentRangeEnd]//text()") == ["THIS"]
    assert find(output, "//text()", "comments") == ["why"]


def test_the_direction_of_writing_is_the_new_languages(docx):
    def names(query):
        return " ".join(etree.QName(element).localname for element in find(output, query))

    path = docx(p('<w:pPr><w:keepNext/><w:jc w:val="center"/></w:pPr>', run("a", '<w:b/><w:em w:val="dot"/>')))
    path.write_bytes(output := translated(path, lambda _: ["פתח את Visual Studio 2."], target="he"))
    assert names("//w:pPr/*") == "keepNext bidi jc" and names("//w:r[1]/w:rPr/*") == "b bCs rtl em lang"
    assert find(output, "//w:r[w:rPr/w:rtl]/w:t/text()") == ["פתח את ", "."]
    output = translated(path, lambda _: ["Open it."], target="en")
    assert set(find(output, "//w:bidi/@w:val | //w:rtl/@w:val")) == {"0"}


def test_bad_files_are_refused(docx):
    for body, cause in [("\n<w:p>", "word/document.xml:2: is not well-formed"), (" " * 11_000_000, "200 times")]:
        with pytest.raises(InputError, match=cause):
            translated(docx(body))
    whole = (path := docx(p(run("a")))).read_bytes()
    damaged = whole.replace(b"word/document.xml", b"word/document.xmm", 1)
    for data in (b"", b"\xd0\xcf\x11\xe0", whole[:-30], damaged, whole.replace(b"[Content", b"[Nothing")):
        path.write_bytes(data)
        with pytest.raises(InputError, match=r"a\.docx: is not a readable DOCX"):
            translated(path)


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_reads_the_result(rich, tmp_path):
    (tmp_path / "out.docx").write_bytes(translated(rich, lambda segment: shout(mirror(segment)), target="de"))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--convert-to", "fodt", "out.docx"], cwd=tmp_path, check=True, timeout=120)
    text = "".join(etree.parse(tmp_path / "out.fodt").getroot().itertext())
    assert all(word in text for word in ("GREEN", "BUTTON", "CELL", "BOX", "TOP", "NOTE"))
