import bz2
import gzip
import io
import lzma
import os
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from types import SimpleNamespace
from unittest import mock

import pytest
from damage import damaged, result_or_refusal
from hypothesis import example, given
from hypothesis import strategies as st

from wordferry.core.errors import InputError
from wordferry.text.compression import unpacked_name
from wordferry.text.lines import MAX_LINE_CHARACTERS, read_lines, stream_lines


@pytest.fixture
def read(tmp_path):
    def read(data, encoding=None):
        path = tmp_path / "in.txt"
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return read_lines(path, encoding)

    return read


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def zip_with_notes(data):
    return zipped({"_about.txt": "A note.", "deu.txt": data, "__MACOSX/._deu.txt": "Litter."})


class Trickle(io.BytesIO):
    """A pipe that delivers a few bytes at a time."""

    def __init__(self, data, size):
        super().__init__(data)
        self.size = size

    def read1(self, _size):
        return super().read1(self.size)

    def seekable(self):
        return False


def read_piped(data, size):
    with mock.patch("sys.stdin", SimpleNamespace(buffer=Trickle(data, size))):
        return list(chain.from_iterable(stream_lines(None)))


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("a\u2028b\nc\rd\ne\x0cf\x85g\r\n", ["a\u2028b", "c\rd", "e\x0cf\x85g"]),
        ("Hello.\n\n \t\nGoodbye.\n", ["Hello.", "", " \t", "Goodbye."]),
        ("old\rMac\rends\r", ["old", "Mac", "ends"]),
        ("a\rb\rc\n", ["a\rb\rc"]),
        ("no\nend", ["no", "end"]),
        ("\n", [""]),
        ("a", ["a"]),
        ("", []),
    ],
)
def test_only_a_line_feed_ends_a_line(read, text, lines):
    assert read(text) == lines


@given(
    lines=st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\n\ufeff\x1f"))),
    end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    size=st.integers(1, 9),
)
@example(lines=[""], end="\n", encoding="utf-16", size=1)
def test_lines_do_not_depend_on_how_the_bytes_arrive(lines, end, encoding, size):
    assert read_piped("".join(line + end for line in lines).encode(encoding), size) == lines


@pytest.mark.parametrize("device", ["pipe", "terminal"])
@pytest.mark.parametrize("first", ["", "a", "Ein Hund läuft."])
def test_each_line_is_yielded_while_the_input_stays_open(monkeypatch, device, first):
    reader, writer = os.pipe() if device == "pipe" else pytest.importorskip("pty").openpty()[::-1]
    with os.fdopen(reader) as stdin, ThreadPoolExecutor(1) as pool:
        monkeypatch.setattr(sys, "stdin", stdin)
        blocks = stream_lines(None)
        try:
            for line in (first, "", "b"):
                os.write(writer, f"{line}\n".encode())
                # The timeout only turns a hang into a failure.
                assert pool.submit(next, blocks).result(timeout=30) == [line]
        finally:
            os.close(writer)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_outranks_the_named_encoding(read, encoding):
    assert read("\ufeffGrüße\r\nपानी\r\n".encode(encoding), "windows-1252") == ["Grüße", "पानी"]


@pytest.mark.parametrize(
    ("encoding", "text"), [("windows-1252", "Grüße €"), ("Shift_JIS", "日本語"), ("cp437", "é"), ("utf-16le", "Grüße")]
)
def test_a_named_encoding_is_used(read, encoding, text):
    assert read(f"{text}\n".encode(encoding), encoding) == [text]


@pytest.mark.parametrize("good_lines", [0, 2, 100_000])
def test_undecodable_bytes_are_located_and_never_guessed(read, good_lines):
    with pytest.raises(InputError, match=rf"in\.txt:{good_lines + 1}: .*not valid utf-8.*--encoding"):
        read(b"good\n" * good_lines + "Grüße\nmore\n".encode("latin-1"))


@pytest.mark.parametrize(
    ("data", "encoding", "message"),
    [
        (b"text\n", "klingon", "unknown encoding 'klingon'"),
        (b"text\n", "hex", "unknown encoding 'hex'"),
        (b"ok\n\xc3", None, ":2: the text is not valid utf-8"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", None, "binary file"),
        ("Hello.\n".encode("utf-16le"), None, "--encoding utf-16le"),
        (gzip.compress(b"text\n" * 100)[:-12], None, "cut short"),
        (zipped({"a.en": "a", "a.de": "b"}), None, "2 data files"),
        (zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""}), None, "Office file"),
    ],
    ids=["unknown", "not-text", "half-character", "image", "utf-16", "cut", "two-members", "workbook"],
)
def test_unreadable_content_is_explained(read, data, encoding, message):
    with pytest.raises(InputError, match=message):
        read(data, encoding)


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.txt: no such file"):
        read_lines(tmp_path / "absent.txt")
    with pytest.raises(InputError, match=f"{tmp_path.name}: (is a folder|cannot be read)"):
        read_lines(tmp_path)


def test_a_line_may_reach_the_limit_but_not_pass_it(read):
    assert [len(line) for line in read("a\n" + "x" * MAX_LINE_CHARACTERS + "\n")] == [1, MAX_LINE_CHARACTERS]
    with pytest.raises(InputError, match=":2: the line has over 5,000,000 characters"):
        read("a\n" + "x" * (MAX_LINE_CHARACTERS + 1) + "\n")


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zip_with_notes])
def test_archives_are_unpacked_whatever_their_name(read, pack):
    data = pack("Grüße\nzwei\n".encode())
    assert read(data) == read_piped(data, 16) == ["Grüße", "zwei"]


@given(st.sampled_from([gzip.compress, bz2.compress, lzma.compress, zip_with_notes, bytes]), st.data())
def test_a_damaged_archive_gives_lines_or_an_error(tmp_path_factory, pack, data):
    path = tmp_path_factory.getbasetemp() / "damaged.zip"
    path.write_bytes(data.draw(damaged(pack("Grüße\nzwei\n".encode("utf-16")))))
    with result_or_refusal():
        unpacked_name(path)
    with result_or_refusal():
        read_lines(path)


def test_text_that_begins_like_an_archive_is_text(read):
    assert read("BZh9 is a code.\n") == ["BZh9 is a code."]


def test_the_start_up_path_imports_nothing_heavy():
    script = (
        "import sys, wordferry.text.lines, wordferry.text.languages as languages;"
        "languages.base_language('pt-BR'); print(*sys.modules)"
    )
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"langcodes", "numpy", "openpyxl", "pydantic", "torch", "wordferry.corpus"} & set(modules)
