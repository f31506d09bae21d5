"""CSV, TSV and XLSX files."""

import csv
import io
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font
from openpyxl.utils.escape import unescape
from segments import mirror, shout, translated

from wordferry.core.errors import InputError, WordferryWarning
from wordferry.documents.cells import inert

SHEET = "xl/worksheets/sheet2.xml"

awkward = st.lists(st.sampled_from([*"\"',;|=+-@<& \t\n\r\x01é", "_x0041_"]), min_size=1, max_size=6).map("".join)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


@pytest.fixture(scope="module")
def run(folder):
    def run(text, translate=shout, name="a.csv", **request):
        (folder / name).write_bytes(text.encode())
        return translated(folder / name, translate, **request).decode()

    return run


@pytest.mark.parametrize("columns", ["TEXT", "2", "b"])
def test_only_the_chosen_cells_change(run, columns):
    text = '\ufeffsep=;\r\nMy list\r\n\r\nid;Text;note\r\n1;"%s";"as is"\r\n;;\r\n2;%s;x\n3;=sum(a1);y\r\n4;-5'
    assert run(text % ('a ""b""\r\nc', "d"), columns=columns) == text % ('A ""B""\r\nC', "D")
    assert run(text % ("a", "- d"), list, columns=columns) == text % ("a", "- d")


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("en,de\nno,nein\nyes,\nok\n", {"source": "en", "target": "de"}, "en,de\nno,nein\nyes,YES\nok,OK\n"),
        ("key,English\na,yes\n", {"source": "en", "target": "de"}, "key,English\na,YES\n"),
        ("Name,Blurb\na,yes\n\nb,\nc,12", {"columns": "blurb=DE"}, "Name,Blurb,DE\na,yes,YES\n\nb,,\nc,12,12"),
        ("id,text\n1,yes\n", {"columns": "2=C", "target": "de"}, "id,text,de\n1,yes,YES\n"),
        ("p,q,r\na,b,c\n", {"columns": "p, r"}, "p,q,r\nA,b,C\n"),
        ("text\nwell; so\nyes\n", {}, 'text\n"WELL; SO"\nYES\n'),
        ('"well, so"\nyes\n', {}, '"WELL, SO"\nYES\n'),
        ("Hi\nwell, so\nyes\n", {}, 'HI\n"WELL, SO"\nYES\n'),
        ("well, so.\nyes, sir.\n", {"name": "a.tsv"}, "WELL, SO.\nYES, SIR.\n"),
        ('1\t"so," he said\r2\tno\r', {"name": "a.tsv", "columns": "2"}, '1\t"SO," HE SAID\r2\tNO\r'),
        ("Go on.\nStop.,Halt.\n", {"columns": "1=2"}, "Go on.,GO ON.\nStop.,Halt.\n"),
        ("Go on.\nStop.\n", {"columns": "1=2"}, "Go on.,GO ON.\nStop.,STOP.\n"),
        ("en,de\r\r\nyes\r\r\n", {"columns": "en=de"}, "en,de\r\r\nyes,YES\r\r\n"),  # Python's csv on Windows
        ("", {}, ""),
    ],
)
def test_columns_are_found_and_filled(run, text, options, expected):
    assert run(text, **options) == expected


def test_a_first_row_that_might_be_a_header_is_reported(run):
    with pytest.warns(WordferryWarning, match="found no header"):
        assert run("Name,Blurb\na,b\n", columns="B") == "Name,BLURB\na,B\n"


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("id,text\n1,a\n", None, "cannot tell which column.*A 'id', B 'text'.*--columns"),
        ("id,text\n1,a\n", "body", "no column 'body'"),
        ("id,text\n1,a\n", "3", "no column '3'"),
        ("id,text\n1,a\n", "text,B", "only once"),
        ("id,text\n1,a\n", "text=9999", "cannot have a column"),
        ("id,text,text\n1,a,b\n", "text", "several columns"),
        ("id,text\n1,a\n2,b, c\n", "text", "a.csv:3: the row has 3 cells"),
        ('id,text\n1,"a\n', "text", "a.csv:2: .*quote"),
    ],
)
def test_an_unclear_table_is_refused(run, text, columns, message):
    with pytest.raises(InputError, match=message):
        run(text, columns=columns)


def test_inert_cells():
    for text in ["=1+1", "+a", "-a", "@a", "\ta", "\ra", " =a", '"=a"']:
        assert inert(text) == "'" + text
    assert [inert(text) for text in ("", "a=b", "'=a")] == ["", "a=b", "'=a"]


@given(awkward, st.sampled_from(",;\t"))
def test_csv_holds_any_translation_and_no_formula(run, text, separator):
    result = run("id,text,note\n1,a,b\n2,c,d\n".replace(",", separator), lambda _: [text], columns="text")
    rows = list(csv.reader(io.StringIO(result, newline=""), delimiter=separator))
    cell = inert(text).translate({9: " ", 10: " ", 13: " "} if separator == "\t" else {})
    assert rows[1:] == [["1", cell, "b"], ["2", cell, "d"]]
    assert cell[0] not in "=+-@\t\r"


@pytest.fixture(scope="module")
def workbook(folder):
    book = openpyxl.Workbook()
    book.active.title = "Cover"
    book.active["A1"] = "yes"
    sheet = book.create_sheet("Data")
    rich = CellRichText("a very ", TextBlock(InlineFont(b=True), "big"), " dog")
    rows = [["A title"], [], ["en", "de", "note"], ["yes", None, "yes"], ["no", "nein"], [rich], [12], ["=A4"]]
    for row in rows:
        sheet.append(row)
    sheet["A4"].font = Font(italic=True)
    sheet.add_chart(chart := BarChart())
    chart.add_data(Reference(sheet, 1, 7))
    book.save(folder / "a.xlsx")
    return folder / "a.xlsx"


def parts(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def packed(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, part in files.items():
            archive.writestr(name, part)
    return path


def column(data, index, title="Data"):
    sheet = openpyxl.load_workbook(io.BytesIO(data), read_only=True)[title]
    return [row[index] for row in sheet.values]


def test_a_workbook_changes_in_one_column_only(workbook):
    before = parts(workbook.read_bytes())
    assert parts(translated(workbook, columns="data!en")) == before
    with pytest.warns(WordferryWarning, match="'Data' and not 'Cover'"):
        data = translated(workbook, shout, columns="EN")
    assert [name for name, part in parts(data).items() if part != before[name]] == [SHEET]
    assert column(data, 0) == ["A title", None, "en", "YES", "NO", "A VERY BIG DOG", 12, "=A4"]
    assert column(data, 2)[3] == "yes"
    assert column(translated(workbook, shout, columns="Cover!A"), 0, "Cover") == ["YES"]


@pytest.mark.parametrize("columns", [None, "en=de", "A=B"])
def test_every_sheet_with_the_columns_is_translated(tmp_path, columns):
    book = openpyxl.Workbook()
    for title, header in {"One": ["en", "de"], "Two": ["en", "de"], "Other": ["status", "author"]}.items():
        book.create_sheet(title).append(header)
        book[title].append(["yes"])
    book.save(path := tmp_path / "a.xlsx")
    with pytest.warns(WordferryWarning, match="'One', 'Two' and not 'Other'"):
        data = translated(path, shout, columns=columns, source="en", target="de")
    assert [column(data, 1, title)[1] for title in ("One", "Two", "Other")] == ["YES", "YES", None]


def test_translations_fill_the_gaps_of_another_column(workbook):
    data = translated(workbook, shout, columns="Data!", source="en", target="de")
    assert column(data, 1)[2:] == ["de", "YES", "nein", "A VERY BIG DOG", None, None]
    data = translated(workbook, mirror, columns="Data!en=fr")
    assert column(data, 3)[2:6] == ["fr", "yes", "no", " dogbiga very "]
    sheet = openpyxl.load_workbook(io.BytesIO(data), rich_text=True)["Data"]
    assert sheet["D4"].font.italic
    assert [str(run) for run in sheet["D6"].value if isinstance(run, TextBlock) and run.font.b] == ["big"]


@given(awkward)
def test_a_workbook_holds_any_translation_as_text(workbook, text):
    data = translated(workbook, lambda segment: [text] if len(segment) == 1 else segment, columns="Data!en")
    cell = openpyxl.load_workbook(io.BytesIO(data), read_only=True)["Data"]["A4"]
    assert (unescape(cell.value), cell.data_type) == (text, "s")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [(b"</sheetData>", b"", "sheet2.xml:1: is not well-formed"), (b'<row r="4"', b'<row r="x"', "not a readable XLSX")],
)
def test_a_damaged_workbook_is_refused(workbook, tmp_path, old, new, message):
    files = parts(workbook.read_bytes())
    path = packed(tmp_path / "b.xlsx", files | {SHEET: files[SHEET].replace(old, new)})
    with pytest.raises(InputError, match=message):
        translated(path, columns="en")


def test_a_shared_string_stays_for_the_other_cells(workbook, tmp_path):
    files = parts(workbook.read_bytes())
    main = b'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    cell = b'<c t="s"><v>0</v></c>'  # Addresses are optional.
    files[SHEET] = b"<worksheet %s><sheetData><row>%s<c/>%s</row></sheetData></worksheet>" % (main, cell, cell)
    files["xl/sharedStrings.xml"] = b"<sst %s><si><t>Go on.</t><rPh><t>guide</t></rPh></si></sst>" % main
    if b"sharedStrings" not in files[links := "xl/_rels/workbook.xml.rels"]:
        link = b'<Relationship Id="s" Type="a/sharedStrings" Target="sharedStrings.xml"/></Relationships>'
        files[links] = files[links].replace(b"</Relationships>", link)
    result = parts(translated(packed(tmp_path / "b.xlsx", files), shout, columns="Data!A"))
    assert result["xl/sharedStrings.xml"] == files["xl/sharedStrings.xml"]
    assert b"GO ON.</t></is></c><c/>" + cell in result[SHEET]
