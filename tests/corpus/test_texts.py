"""Labelled texts, plain ones and CoNLL columns, as people save them."""

import json

import pytest
import toys
from damage import damaged, result_or_refusal
from hypothesis import given, settings
from hypothesis import strategies as st

from wordferry import InputError
from wordferry.core.reading import APART
from wordferry.corpus.conll import read_conll, sentences_of
from wordferry.corpus.records import SUMMARIES, read_records
from wordferry.corpus.sounds import read_spoken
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
    for paths in [tmp_path / "all"], [tmp_path / "all" / label for label in toys.TOPICS], files:
        assert sorted(read_labelled(paths, None, None).pairs) == sorted(PAIRS)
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
        ("a.tsv", ["Word\tNER\tTag", "Bo\tB-PER", "#\tO", "", '"\tO'], None),
        ("a.csv", ["sentence,word,tag", "1,Bo,B-PER", ",,", "1,#,O", '2,"""",O'], None),
        ("a.csv", ["word,tag,sentiment", "Bo,B-PER,good", "#,O,bad", "", '"""",O,bad'], None),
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


def test_a_column_that_is_given_one_role_does_not_get_the_other_from_its_heading(write):
    path = write("a.csv", "title,body\nLong words.,Short.\n")
    assert read_records(path, SUMMARIES, "text").pairs == [("Long words.", "Short.")]


def test_a_missing_recording_is_named_with_its_line(write):
    write("0.wav", "")
    table = write("a.csv", 'My clips\n\naudio,label\n0.wav,"two\nlines"\n 1.wav,b\n')
    for read in read_labelled, read_spoken:
        with pytest.raises(InputError, match=r"a\.csv:6: the recording '1\.wav' is missing"):
            read([table], None, None)
    with pytest.raises(InputError, match=r"8\.trans\.txt:3: the recording '1' is missing"):
        read_spoken([write("8.trans.txt", "0 YES\n\n1 NO\n").parent], None, None)


TAGGED = st.tuples(st.text('aÄ#",;1.-', min_size=1, max_size=3), st.sampled_from(["O", "B-PER", "I-PER"]))


@given(st.lists(st.lists(TAGGED, min_size=1, max_size=4), max_size=4), st.sampled_from(["\t", " ", " NN "]))
def test_tagged_words_are_read_back(save, sentences, gap):
    sentences = [[("We", "O"), ("saw", "O"), ("Bo", "B-PER")], *sentences]
    text = "\n".join("".join(f"{word}{gap}{tag}\n" for word, tag in sentence) for sentence in sentences)
    pairs = read_conll([save("a.conll", text)], None, None).pairs
    assert [list(zip(*sentences_of(a), *sentences_of(b), strict=True)) for a, b in pairs] == sentences


CONLLU = "# sent_id = 1\n" + "".join(f"{n}\tw\tw\tNOUN\t_\t_\t0\troot\t_\t_\n" for n in (1, "2-3", 2, 3, 4, 5)) + "\n"
SAMPLES = [
    (read_conll, "a.conll", "-DOCSTART- -X- O\n\nBo NNP B-PER\nran VBD O\n. . O\n\nGo VB O\n"),
    (read_conll, "a.conllu", CONLLU * 2),
    (read_conll, "a.csv", "Sentence #,Word,POS,Tag\nSentence: 1,Bo,N,B-PER\n,ran,V,O\nSentence: 2,Go,V,O\n"),
    (read_labelled, "a.csv", "id,text,label\n" + "".join(f"{n},{a},{b}\n" for n, (a, b) in enumerate(PAIRS[:4]))),
    (read_labelled, "a.tsv", "".join(f"{a}\t{b}\n" for a, b in PAIRS[:4])),
    (read_texts, "a.tsv", "".join(f"{a}\t{a[::-1]}\t{len(a) / 10}\n" for a, _ in PAIRS[:4])),
    (read_spoken, "a.csv", "audio,text\n0.wav,One\n0,Two\n"),
    (lambda paths, columns, _: read_records(*paths, SUMMARIES, columns), "a.csv", "id,text,summary\n1,Long one.,A\n"),
]
COLUMNS = st.lists(
    st.sampled_from(["-", "text", "label", "word", "tag", "summary", "text=id", "tag=POS", "="]), max_size=3
)


@pytest.mark.filterwarnings("ignore::wordferry.core.errors.WordferryWarning")
@settings(max_examples=300)
@given(st.sampled_from(SAMPLES), st.none() | COLUMNS.map(",".join), st.data())
def test_a_damaged_file_gives_examples_or_an_error(save, sample, columns, data):
    read, name, text = sample
    save("0.wav", "")
    with result_or_refusal():
        read([save(name, data.draw(damaged(text.encode())))], columns, None)
