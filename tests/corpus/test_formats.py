import csv
import datetime
import gzip
import io
import json
import zipfile

import openpyxl
import pytest
from damage import damaged, result_or_refusal
from hypothesis import given, settings
from hypothesis import strategies as st

from wordferry.core.errors import InputError, WordferryWarning
from wordferry.corpus import read_corpus

PAIRS = [
    ("The dog runs.", "Der Hund läuft."),
    ("Yes, please.", "Ja, bitte."),
    ('He said "no" twice.', "Er sagte zweimal „nein“."),
    ("It's cold; stay in.", "Es ist kalt; bleib drinnen."),
    ("Good morning", "Guten Morgen"),
]
ROWS = [("en", "de"), *PAIRS]
RECORDS = [{"en": en, "de": de} for en, de in PAIRS]

AWKWARD_TEXT = st.text(st.sampled_from("ab ä\"',;|\t\n\\\u2028"), max_size=12).map(lambda text: f"{text}.".lstrip())
AWKWARD_PAIRS = st.lists(st.tuples(AWKWARD_TEXT, AWKWARD_TEXT), min_size=1, max_size=8)
QUOTINGS = [csv.QUOTE_MINIMAL, csv.QUOTE_ALL]


def tsv(rows):
    return "".join("\t".join(row) + "\n" for row in rows)


def delimited(rows, **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows(rows)
    return text.getvalue()


def jsonl(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def xlsx(rows, hidden=(), **other_sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, sheet_rows in {**other_sheets, "Pairs": rows}.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row in sheet_rows:
            sheet.append(row)
    book.active = book["Pairs"]
    book.save(data := io.BytesIO())
    return data.getvalue()


def zipped(name, content):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr(name, content)
    return data.getvalue()


def with_part(part, change):
    whole = zipfile.ZipFile(io.BytesIO(SAVED_FORMS["plain.xlsx"]))
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name in whole.namelist():
            archive.writestr(name, change(whole.read(name)) if name == part else whole.read(name))
    return data.getvalue()


SAVED_FORMS = {
    "plain.tsv": tsv(ROWS),
    "tabs.txt": tsv(ROWS),
    "UPPER.TSV": tsv([("EN", "DE"), *PAIRS]),
    "quoted.tsv": delimited(ROWS, delimiter="\t"),
    "all-quoted.tsv": delimited(ROWS, delimiter="\t", quoting=csv.QUOTE_ALL),
    "semicolons.tsv": delimited(ROWS, delimiter=";"),
    "unicode-text.txt": delimited(ROWS, delimiter="\t").encode("utf-16"),
    "old-mac.tsv": tsv(ROWS).replace("\n", "\r"),
    "joined.tsv": tsv([*ROWS[:3], ROWS[0], *ROWS[3:]]),
    "commas.csv": delimited(ROWS),
    "bom.csv": delimited(ROWS).encode("utf-8-sig"),
    "semicolons.csv": delimited(ROWS, delimiter=";"),
    "pipes.csv": delimited(ROWS, delimiter="|"),
    "tabs.csv": tsv(ROWS),
    "stated.csv": "sep=:\n" + delimited(ROWS, delimiter=":"),
    "titled.csv": delimited([("Phrases for the shop", ""), ("", ""), *ROWS]),
    "comma-title.csv": "Phrases, March 2024\n" + delimited(ROWS),
    "joined-marks.csv": "\ufeff" + delimited(ROWS[:3]) + "\ufeff" + delimited([ROWS[0], *ROWS[3:]]),
    "empty-rows.csv": delimited([(), *ROWS[:3], ("", ""), (), *ROWS[3:], (" ", "")]),
    "empty-columns.csv": delimited([("", *row, "", "") for row in ROWS]),
    "indexed.csv": delimited([("", "English", "German"), *((n, *pair) for n, pair in enumerate(PAIRS))]),
    "packed.csv.gz": gzip.compress(delimited(ROWS).encode()),
    "packed.zip": zipped("inner.csv", delimited(ROWS)),
    "bars.txt": "".join(f"{a} ||| {b}\n" for a, b in ROWS),
    "plain.jsonl": jsonl(RECORDS),
    "records.txt": jsonl(RECORDS),
    "gaps.jsonl": jsonl(RECORDS).replace("\n", "\r\n\r\n"),
    "hub.jsonl": jsonl({"id": n, "translation": record} for n, record in enumerate(RECORDS)),
    "cells.jsonl": jsonl(ROWS),
    "array.json": json.dumps(RECORDS),
    "indented.json": json.dumps(RECORDS, indent=2),
    "rows.json": json.dumps(ROWS, indent=2),
    "plain.xlsx": xlsx(ROWS),
    "titled.xlsx": xlsx([("Phrases",), (), *((None, *row) for row in ROWS)]),
    "cover.xlsx": xlsx(ROWS, Cover=[("Read me",)]),
    "hidden.xlsx": xlsx(ROWS, hidden=["Old"], Old=ROWS * 2),
}


@pytest.mark.filterwarnings("error::wordferry.core.errors.WordferryWarning")
@pytest.mark.parametrize("name", SAVED_FORMS)
def test_every_saved_form_gives_the_same_corpus(read, name):
    corpus = read(name, SAVED_FORMS[name])
    assert (corpus.pairs, corpus.source_language, corpus.target_language) == (PAIRS, "en", "de")


@pytest.fixture(scope="module")
def read_again(save):
    return lambda name, content: read_corpus([save(name, content)]).pairs


@given(pairs=AWKWARD_PAIRS, separator=st.sampled_from(",;|"), quoting=st.sampled_from(QUOTINGS))
def test_what_the_csv_module_writes_is_read_back(read_again, pairs, separator, quoting):
    assert read_again("a.csv", delimited([("en", "de"), *pairs], delimiter=separator, quoting=quoting)) == pairs


@given(pairs=AWKWARD_PAIRS)
def test_what_the_json_module_writes_is_read_back(read_again, pairs):
    assert read_again("a.jsonl", jsonl({"en": en, "de": de} for en, de in pairs)) == pairs


@settings(max_examples=25)
@given(pairs=AWKWARD_PAIRS)
def test_what_openpyxl_writes_is_read_back(read_again, pairs):
    assert read_again("a.xlsx", xlsx([("en", "de"), *pairs])) == pairs


@given(pairs=AWKWARD_PAIRS, mark=st.sampled_from(["\t", " ||| "]))
def test_lines_with_tabs_or_bars_are_read_back(read_again, pairs, mark):
    pairs = [tuple("-" + side.replace("\t", "").replace("\n", "").replace("||", "") for side in pair) for pair in pairs]
    assert read_again("a.txt", "".join(mark.join(pair) + "\n" for pair in pairs)) == pairs


@pytest.mark.filterwarnings("ignore::wordferry.core.errors.WordferryWarning")
@settings(max_examples=300)
@given(st.sampled_from(list(SAVED_FORMS)), st.data())
def test_a_damaged_table_gives_pairs_or_an_error(read_again, name, data):
    content = SAVED_FORMS[name]
    with result_or_refusal():
        read_again(name, data.draw(damaged(content.encode() if isinstance(content, str) else content)))


@settings(max_examples=40)
@given(st.sampled_from(["xl/worksheets/sheet1.xml", "xl/workbook.xml"]), st.data())
def test_a_workbook_with_a_damaged_part_gives_pairs_or_an_error(read_again, part, data):
    content = with_part(part, lambda whole: data.draw(damaged(whole)))
    with result_or_refusal():
        read_again("a.xlsx", content)


def test_commas_in_a_quoted_cell_of_many_lines_are_no_separators(read):
    pairs = [("Yes, you.\n" * 1500 + "Go.", "Geh.")]
    assert read("a.csv", delimited([ROWS[0], *pairs], delimiter=";")).pairs == pairs


def test_a_json_array_may_be_longer_than_a_line(read):
    pairs = [("word " * 10_000, "Wort " * 10_000)] * 51
    assert read("a.json", json.dumps([{"en": a, "de": b} for a, b in pairs])).pairs == pairs


@pytest.mark.parametrize(
    "pairs",
    [
        [('"Why?" he asked.', '"Warum?", fragte er.'), ("Go.", "Geh.")],
        [('"Run!"', '"Lauf!"'), ("Go.", "Geh.")],
        [('"It is late.', "Es ist spät."), ('We leave."', "Wir gehen.")],
        [('"Never closed.', "Nie geschlossen."), ("Go.", "Geh.")],
    ],
)
def test_a_quote_in_a_corpus_tsv_is_text(read, pairs):
    assert read("a.tsv", tsv(pairs)).pairs == pairs


def test_a_spreadsheet_tsv_may_hold_tabs_and_line_breaks(read):
    pairs = [("One\ntwo.", "Eins\tzwei."), ("Go.", "Geh.")]
    assert read("a.tsv", delimited(pairs, delimiter="\t")).pairs == pairs


def test_an_empty_side_is_kept_for_cleaning_to_count(read):
    pairs = read("a.tsv", "Go.\tGeh.\n\tLauf.\nStop.\t\nWait.\n").pairs
    assert pairs == [("Go.", "Geh."), ("", "Lauf."), ("Stop.", ""), ("Wait.", "")]


@pytest.mark.parametrize("first", [{"de": "Ja."}, {"en": None, "de": "Ja."}])
def test_a_gap_in_the_first_record_does_not_turn_the_corpus(read, first):
    assert read("a.jsonl", jsonl([first, *RECORDS])).pairs == [("", "Ja."), *PAIRS]


def test_a_very_long_cell_does_not_stall_the_choice_of_columns(read):
    text = "1" * 1_000_000 + " digits"
    assert read("a.tsv", tsv([("7", text, "Ziffern")])).pairs == [(text, "Ziffern")]


def test_json_numbers_keep_their_spelling(read):
    assert read("a.jsonl", '{"en": 1.50, "de": "1,50"}').pairs == [("1.50", "1,50")]


def test_empty_cells_with_a_style_do_not_count_towards_the_limit(read, monkeypatch):
    monkeypatch.setattr("wordferry.corpus.xlsx.MAX_CELLS", 1000)
    styled = b'<row r="9"><c r="XFD9" s="0"/></row></sheetData>'
    content = with_part("xl/worksheets/sheet1.xml", lambda sheet: sheet.replace(b"</sheetData>", styled))
    assert read("a.xlsx", content).pairs == PAIRS


def test_workbook_values_become_text(read):
    rows = [(17, 0.1 + 0.2), (True, datetime.datetime(2024, 2, 1)), ("a_x000D_b", "#N/A")]
    assert read("a.xlsx", xlsx([*ROWS, *rows])).pairs[-3:] == [("17", "0.3"), ("TRUE", "2024-02-01"), ("a\rb", "")]


def test_sheets_with_one_header_are_joined(read):
    turned = [("Part two",), ("DE", "EN"), PAIRS[1][::-1]]
    corpus = read("a.xlsx", xlsx(ROWS, hidden=["Old"], One=ROWS[:2], Old=ROWS[:2], Two=turned))
    assert corpus.pairs == PAIRS[:2] + PAIRS and "sheets 'One', 'Two', 'Pairs'" in corpus.descriptions[0]


@pytest.mark.parametrize(
    ("title", "header"), [("More", ("en", "fr")), ("Test set", ("source", "target")), ("French", ("source", "target"))]
)
def test_a_sheet_of_something_else_is_left_with_a_warning(read, title, header):
    with pytest.warns(WordferryWarning, match=f"read the sheet 'Pairs' and not '{title}'"):
        assert read("a.xlsx", xlsx([("source", "target"), *PAIRS], **{title: [header, PAIRS[0]]})).pairs == PAIRS


def test_a_rare_misshapen_row_is_skipped_with_a_warning(read):
    with pytest.warns(WordferryWarning, match=r"a\.tsv:101: expected 2 columns, found 3"):
        corpus = read("a.tsv", tsv([*PAIRS * 20, ("One", "stray", "tab")]))
    assert corpus.pairs == PAIRS * 20
    assert "skipped 1 row with too many cells" in corpus.descriptions[0]


BAD_FILES = {
    "empty.tsv": ("", "no rows of data"),
    "empty.txt": ("", "is empty"),
    "header.csv": ("en,de\n", "no rows of data"),
    "alone.txt": ("Go.\nStop.\n", "no file of translations"),
    "narrow.tsv": ("Go.\nStop.\n", "has one column"),
    "sentences.csv": ("Go.\nStop.\nIt's cold; stay in.\n", ":1: expected 2 columns, found 1"),
    "spaces.tsv": ("en\tde\nGo.  Geh.\nStop.  Halt.\n", ":2: expected 2 columns, found 1.*Put a tab"),
    "unquoted.csv": ("en,de\nGo.,Geh.\nYes, please.,Ja.\n", ":3: expected 2 columns, found 3. Put quotes"),
    "unclosed.csv": ('en,de\n"Two\nlines",Zwei\n"Go.,Geh.\nA,B\n', ":4: .*unclosed"),
    "latin.csv": ("en,de\nGreetings,Grüße\n".encode("latin-1"), ":2: .*--encoding"),
    "cut.jsonl": (jsonl(RECORDS[:1]) + '\n{"en": "Go', ":3: is not a valid JSON record"),
    "cut.json": ('[\n{"en": "Go", "de": "Geh"},\n{"en" "No"}]', ":3: is not a valid JSON record"),
    "scalar.jsonl": ('"Go."\n', ":1: .*not an object"),
    "half.jsonl": ('{"en": "\\ud83d", "de": "x"}\n', ":1: .*surrogate"),
    "half-key.jsonl": ('{"\\ud83d": "x", "de": "x"}\n', ":1: .*surrogate"),
    "deep.jsonl": ('{"a":' * 100_000, ":1: .*nested too deeply"),
    "keys.jsonl": (jsonl({f"key {n}": "x"} for n in range(501)), "over 500 different keys"),
    "wide.xlsx": (xlsx([*ROWS, {"XFD": "stray"}]), "16,384 columns, and the limit is 500"),
    "text.xlsx": (tsv(ROWS), "not a readable XLSX"),
    "invalid.xlsx": (
        with_part("docProps/core.xml", lambda data: data.replace(b"Z<", b"?<").replace(b">20", b">x")),
        "not a readable XLSX",
    ),
    "workbook.csv": (xlsx(ROWS), r"name in \.xlsx"),
    "sheet.ods": ("", "ODS files cannot be read"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_gets_one_line_that_names_it_and_the_cause(read, name):
    content, cause = BAD_FILES[name]
    with pytest.raises(InputError, match=f"{name}.*{cause}") as error:
        read(name, content)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_CELLS"])
def test_a_workbook_over_a_limit_is_refused(read, monkeypatch, limit):
    monkeypatch.setattr(f"wordferry.corpus.xlsx.{limit}", 10)
    with pytest.raises(InputError, match="Save it as CSV"):
        read("a.xlsx", xlsx(ROWS))
