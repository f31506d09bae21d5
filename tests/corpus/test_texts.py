"""Labelled texts, plain ones and CoNLL columns, as people save them."""

import json

import pytest
import toys

from wordferry import InputError
from wordferry.core.reading import APART
from wordferry.corpus.conll import read_conll
from wordferry.corpus.texts import read_labelled, read_texts
from wordferry.tasks.classify.labels import has_several, labelled

ROWS = toys.labelled(30)
PAIRS = [(text, label) for label, text in ROWS]


@pytest.mark.parametrize(
    ("name", "lines", "columns"),
    [
        ("a.tsv", ROWS, None),
        ("a.txt", PAIRS, None),
        ("a.csv", ["\ufeffMy data", "", "Text;LABEL\r", *(f"{a};{b}\r\n" for a, b in PAIRS)], None),
        ("a.csv", ["Kategorie,Satz", *map(",".join, ROWS)], None),
        ("a.tsv", [(str(number), *row) for number, row in enumerate(ROWS)], None),
        ("a.tsv", [("a", "kind", "body"), *(("x", *row) for row in ROWS)], "label=kind,text=body"),
        (
            "a.csv",
            [
                "date,source,author,headline,label",
                *(f"2024-01-{i} 10:00:00,bbc,Someone No {i},{b},{a}" for i, (a, b) in enumerate(ROWS)),
            ],
            None,
        ),
        ("a.tsv", [("text1", "text2", "label"), *((b, "more words", a) for a, b in ROWS)], "text,-,label"),
        ("a.jsonl", [json.dumps({"id": i, "review": b, "class": a}) for i, (a, b) in enumerate(ROWS)], None),
    ],
)
def test_tables_give_the_same_examples(name, lines, columns, tmp_path):
    assert list(read_labelled([toys.write(tmp_path / name, lines)], columns, None).pairs) == PAIRS


def test_a_label_that_is_a_usual_heading_is_no_header(tmp_path):
    rows = [("other", "It rains."), ("question", "Why?"), ("question", "Who is there?"), ("other", "Not me.")]
    assert [pair[::-1] for pair in read_labelled([toys.write(tmp_path / "a.tsv", rows)], None, None).pairs] == rows


def test_folders_and_files_name_their_labels(tmp_path):
    for number, (label, text) in enumerate(ROWS):
        toys.write(tmp_path / "all" / label / f"{number}.txt", [text])
    toys.write(tmp_path / "all/fruit/.DS_Store", ["\0\0\0\0"])
    files = [toys.write(tmp_path / f"words.{x}.txt", (b for a, b in ROWS if a == x)) for x in toys.TOPICS]
    for given in [tmp_path / "all"], [tmp_path / "all" / label for label in toys.TOPICS], files:
        assert sorted(read_labelled(given, None, None).pairs) == sorted(PAIRS)
    with pytest.raises(InputError, match="has no labels"):
        read_labelled(files[:1], None, None)
    (tmp_path / "all/fruit").rename(tmp_path / "all/train")
    with pytest.raises(InputError, match="names a part of a corpus"):
        read_labelled([tmp_path / "all"], None, None)


def test_pairs_and_scores_are_found(tmp_path):
    rows = [(str(i), a[1], b[1], f"{i % 5}.5") for i, (a, b) in enumerate(zip(ROWS, ROWS[::-1], strict=True))]
    read = read_texts([toys.write(tmp_path / "a.tsv", rows)], None, None)
    assert read.are_pairs and list(read.pairs) == [(a + APART + b, score) for _, a, b, score in rows]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["a", "B", "A; b", "a", "B"], [["a"], ["B"], ["B", "a"], ["a"], ["B"]]),
        (['["a"]', "[]", '["b", "a"]'], [["a"], [], ["a", "b"]]),
        (["['a', 'b']", "['a']", "[0, 1, 1]"], [["a", "b"], ["a"], ["2", "3"]]),
        (["1", "1.0", "0", "1"], [["1"], ["1"], ["0"], ["1"]]),
        (["Arts, Culture", "sport", "Sport ", "sport"], [["Arts, Culture"], *[["sport"]] * 3]),
    ],
)
def test_one_label_or_several(cells, expected, tmp_path):
    rows = [("label", "text"), *((cell, text) for cell, (_, text) in zip(cells, ROWS, strict=False))]
    texts = read_labelled([toys.write(tmp_path / "a.tsv", rows)], None, None)
    corpus = labelled(texts, has_several(texts))
    assert [corpus.labels(side) for _, side in corpus.pairs] == expected


@pytest.mark.parametrize(
    ("name", "lines", "columns"),
    [
        ("a.conll", ["# sent_id = 1", "Bo\tB-PER", "#\tO", "\t", "", '"\tO'], None),
        ("a.txt", ["Bo NNP  B-PER\r", "# SYM O\r", "\r", '" PUNCT O\r'], None),
        ("a.txt", ["1 B-PER Bo", "2 O #", "", '1 O "'], "-,tag,word"),
        ("a.txt", ["# id = 1", "1 Bo _ B-PER", "2 # _ O", "", '1 " _ O'], None),
        ("a.tsv", ["Wort\tEtikett", "Bo\tB-PER", "#\tO", "", '"\tO'], None),
        ("a.csv", ["Sentence #,Word,POS,Tag", "Sentence: 1,Bo,N,B-PER", ",#,S,O", 'Sentence: 2,"""",P,O'], None),
        ("a.csv", ["\ufeffTag;Word", "B-PER;Bo", "O;#", ";", 'O;""""'], None),
    ],
)
def test_conll_files_give_the_same_sentences(name, lines, columns, tmp_path):
    read = read_conll([toys.write(tmp_path / name, lines)], columns, None)
    assert list(read.pairs) == [("Bo\t#", "B-PER\tO"), ('"', "O")]


def test_a_word_without_its_tag_is_refused_with_its_line(tmp_path):
    with pytest.raises(InputError, match=r"a\.conll:3: expected 2 columns, found 1"):
        read_conll([toys.write(tmp_path / "a.conll", ["a O", "b O", "c", "d O"])], None, None)


def test_real_corpora_have_their_published_sizes(shared_data):
    pairs = read_conll([shared_data / "conll2003/eng.testb.gz"], None, None).pairs
    assert (sum(x.count("\n") + 1 for x, _ in pairs), sum(len(x.split()) for x, _ in pairs)) == (3453, 46435)
    assert len(read_conll([shared_data / "wnut17/wnut17train.conll.gz"], None, None).pairs) == 3394
    assert len(read_labelled([shared_data / "sms-spam/SMSSpamCollection.gz"], None, None).pairs) == 5574
    assert len(read_texts([shared_data / "stsb/sts-test.csv.gz"], None, None).pairs) == 1379


def test_in_a_folder_the_encoding_is_for_the_files_that_are_not_utf8(tmp_path):
    for encoding in "utf-8", "windows-1252":
        (tmp_path / f"{encoding}.txt").write_text("£5 café", encoding)
    assert [text for text, _ in read_texts([tmp_path], None, "windows-1252").pairs] == ["£5 café"] * 2
