import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st

from wordferry import SettingsError
from wordferry.api import SAMPLE
from wordferry.subword.extending import Wish, extend_bpe
from wordferry.subword.tokenizer import Tokenizer
from wordferry.subword.vocabulary import learn_tokenizer
from wordferry.text.preparation import Preparation, Steps
from wordferry.text.words import WORD, words_by_sentence


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Mr. O'Neil's U.S.-made car isn't 3,000.50!", "Mr. O'Neil 's U.S. - made car is n't 3,000.50 !"),
        ("(see https://a.org/x?y=1), @bo #tag", "( see https://a.org/x?y=1 ) , @bo #tag"),
        ("वह घर गया। 我家", "वह घर गया । 我 家"),
    ],
)
def test_words(text, words):
    assert WORD.findall(text) == words.split()


@given(st.text(st.sampled_from("aZ1.!' \n\r\t。n-\u0301")))
def test_the_words_of_a_text_hold_all_but_its_white_space(text):
    found = "".join(text[a:b] for sentence in words_by_sentence(text, None) for a, b in sentence)
    assert found == "".join(text.split())


def test_stems_lemmas_and_stop_words():
    steps = {"tokenize": "words", "lowercase": True, "stop_words": ("the",)}
    assert Preparation(Steps(**steps, stem=True), "en", {}).apply("The mice, running") == "mice , run"
    assert Preparation(Steps(**steps, lemmas=True), "de", {}).apply("Häuser gingen") == "haus gehen"
    with pytest.raises(SettingsError, match="does not know the language"):
        Preparation(Steps(stem=True), "mr", {})


@pytest.fixture(scope="module")
def unigram():
    return learn_tokenizer((SAMPLE / "train.de-en.tsv").read_text("utf-8").splitlines(), 600, units="unigram")


@given(st.lists(st.sampled_from(["Der Hund", "<s>", "<0x41>", *"a ▁龍.7\t"])).map("".join))
def test_a_unigram_vocabulary_restores_any_text_as_the_library_would(unigram, text):
    assert unigram.decode(ids := unigram.encode(text)) == text
    assert ids == tokenizers.Tokenizer.from_str(unigram.json).encode(text).ids and min(ids, default=4) > 3


def test_a_unigram_vocabulary_learns_words_and_gains_characters(unigram):
    assert len(unigram) <= 600 and len(unigram.encode("Hund the is")) == 3
    grown = Tokenizer(extend_bpe(unigram.json, Wish(["ɔ"], [], 10, False)).json)
    assert grown.encode("Der Hundɔ") == [*unigram.encode("Der Hund"), len(unigram)]
