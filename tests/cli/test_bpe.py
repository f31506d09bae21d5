"""The command `bpe`, against a naive learner and against subword-nmt."""

import gzip
import io
import unicodedata
from collections import Counter
from itertools import pairwise

import pytest
from commands import refused, run
from damage import damaged, result_or_refusal
from hypothesis import given
from hypothesis import strategies as st
from subword_nmt.apply_bpe import BPE
from subword_nmt.learn_bpe import learn_bpe

from wordferry.api import SAMPLE
from wordferry.subword.styles import Codes, count_words, undo
from wordferry.text.lines import read_lines

TABLE = SAMPLE / "train.de-en.tsv"
TEXT = TABLE.read_text("utf-8").replace("\t", "\n")[:60_000] + " x\n  two  spaces \n\n"
MARKS = st.lists(st.sampled_from(["a", "b", "ab", "é", "ﬁ", "@", "@@", "</w>", " ", " ", "\t", "."]), max_size=12)
LINES = st.lists(MARKS.map("".join), max_size=8)


def marked(lines, merges, style):
    counts = count_words(lines, style)
    return Codes.learn(counts, merges, style).apply(lines, counts)


def naive(lines, merges):
    cells = [[unicodedata.normalize("NFKC", cell).split() for cell in line.split("\t")] for line in lines]
    words = [word for line in cells for cell in line for word in cell]
    pieces = {word: list(word) for word in words}
    for _ in range(merges):
        if not (counts := Counter(pair for word in words for pair in pairwise(pieces[word]))):
            break
        best = max(counts, key=lambda pair: (counts[pair], pair))
        for symbols in pieces.values():
            for i in range(len(symbols)):
                if tuple(symbols[i : i + 2]) == best:
                    symbols[i : i + 2] = ["".join(best)]
    return ["\t".join(" ".join(" ".join([*pieces[w], "</w>"]) for w in cell) for cell in line) for line in cells]


@given(st.lists(st.text("abcﬁ. \t\u00a0", max_size=30), max_size=8), st.integers(0, 20))
def test_word_end_equals_a_naive_learner(lines, merges):
    assert marked(lines, merges, "word-end") == naive(lines, merges)


@given(LINES, st.integers(0, 30), st.sampled_from(["word-end", "joiner"]))
def test_undo_restores_even_text_that_looks_like_the_marks(lines, merges, style):
    def words(line):
        return [cell.split() for cell in line.split("\t")]

    expected = [unicodedata.normalize("NFKC", line) if style == "word-end" else line for line in lines]
    assert [words(undo(line, style)) for line in marked(lines, merges, style)] == list(map(words, expected))


@given(st.lists(st.text("ab#1@ \r\u00a0\u2028", max_size=20)), st.sampled_from(["word-end", "joiner"]))
def test_saved_codes_are_read_back(tmp_path_factory, lines, style):
    codes = Codes.learn(count_words(lines * 2, style), 20, style)
    (path := tmp_path_factory.getbasetemp() / "codes").write_bytes("\n".join([*codes.lines(), ""]).encode())
    assert Codes.parse(read_lines(path), None, "codes") == codes


@given(st.sampled_from(["#version: 0.2\n", "#style: word-end\n", ""]), st.data())
def test_damaged_codes_keep_the_text_or_give_an_error(header, data):
    content = data.draw(damaged(f"{header}t h\nth e</w>\ne </w>\nth e 12\na t</w>\nc at</w>\n".encode()))
    lines = ["the cat\tthe theme e </w>"]
    with result_or_refusal():
        codes = Codes.parse(content.decode(errors="replace").split("\n"), None, "codes")
        assert [undo(line, codes.style) for line in codes.apply(lines, count_words(lines, codes.style))] == lines


def test_the_end_of_a_word_is_a_token_of_its_own():
    assert run("bpe", "--merges", 1, input="Go.\tVa !\n\no.\n").out == "G o. </w>\tV a </w> ! </w>\n\no. </w>\n"


@pytest.mark.parametrize("version", ["0.2", "0.1"])
def test_joiner_reads_and_writes_the_codes_and_text_of_subword_nmt(tmp_path, version):
    learn_bpe(io.StringIO(TEXT), theirs := io.StringIO(), 400)
    ours = run("bpe", "--merges", 400, "--style", "joiner", "--codes", codes := tmp_path / "codes", input=TEXT).out
    assert codes.read_text("utf-8") == theirs.getvalue()
    if version == "0.1":
        codes.write_text("e </w>\nd e\nde r\nder </w>\nt h\nth e</w>\n")
    with codes.open(encoding="utf-8") as stream:
        expected = "".join(map(BPE(stream).process_line, TEXT.splitlines(keepends=True)))
    assert run("bpe", "--codes", codes, input=TEXT).out == expected and (ours == expected or version == "0.1")


@pytest.mark.parametrize("style", ["word-end", "joiner"])
def test_learning_applying_and_undoing_keep_lines_and_tabs(tmp_path, style):
    out, codes = tmp_path / "out", tmp_path / "codes"
    assert run("bpe", TABLE, "--merges", 200, "--style", style, "--codes", codes, "-o", out).status == 0
    assert run("bpe", TABLE, "--codes", codes).out == out.read_text("utf-8")
    assert run("bpe", out, "--undo").out == TABLE.read_text("utf-8")


def test_several_files_are_learnt_jointly_and_a_csv_by_its_cells(tmp_path):
    (first := tmp_path / "a.txt").write_text("xy\n")
    (second := tmp_path / "b.csv").write_text('"ab, xy",yz\n')
    assert run("bpe", first, second, "--merges", 1, "-o", tmp_path / "out").status == 0
    assert (tmp_path / "out" / "a.txt").read_text() == "xy </w>\n"
    assert (tmp_path / "out" / "b.tsv").read_text() == "a b , </w> xy </w>\ty z </w>\n"


def test_the_course_files_undo_to_their_text(shared_data):
    folder = shared_data / "cs1460"
    expected = unicodedata.normalize("NFKC", (folder / "small-no-bpe.txt").read_text("utf-8"))
    assert run("bpe", "--undo", input=gzip.decompress((folder / "small-bpe.txt.gz").read_bytes())).out == expected


def test_mistakes_are_refused_and_nothing_is_lost(tmp_path):
    (text := tmp_path / "text").write_text("one two three\n")
    (codes := tmp_path / "codes").write_text("#version: 0.2\no n\n")
    assert "--merges N" in refused("bpe", text)
    assert "is an input" in refused("bpe", text, "--merges", 1, "-o", text)
    assert "--overwrite" in refused("bpe", text, "--merges", 1, "--codes", codes)
    assert "one name" in refused("bpe", text, "--codes", codes, "-o", codes)
    assert "style joiner" in refused("bpe", text, "--codes", codes, "--style", "word-end")
    assert f"{text}:1: " in refused("bpe", codes, "--codes", text)
    assert (text.read_text(), codes.read_text()) == ("one two three\n", "#version: 0.2\no n\n")
