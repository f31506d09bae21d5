"""A SentencePiece model in the format of `tokenizers`, against SentencePiece itself."""

import functools

import pytest
import sentencepiece
from hypothesis import given
from hypothesis import strategies as st

from wordferry.importers.checkpoint import local_checkpoint
from wordferry.importers.spm import describe_spm, read_spm
from wordferry.importers.vocabulary import finish
from wordferry.subword.library import LibraryTokenizer

LETTERS = "".join(map(chr, range(32, 127))) + "äöüßéệ  \t\n\u00a0\u200b\u3000ﬁ½…Ａ▁龍"
WORDS = ["the", "dog", "Hund", " ", "  ", "</s>", "<unk>", "Vie\u0323\u0302t", "fu\u0308r"]


@functools.cache
def twins(path):
    spm = read_spm(local_checkpoint(path.parent), path.name)
    ids = {piece.piece: token for token, piece in enumerate(spm.pieces)}
    ours = LibraryTokenizer(finish(describe_spm(spm, ids, {"<s>", "</s>", "<unk>"})).json)
    return ours, sentencepiece.SentencePieceProcessor(str(path))


@pytest.mark.parametrize(("family", "file"), [("marian", "source.spm"), ("m2m_100", "sentencepiece.bpe.model")])
@given(text=st.lists(st.text(LETTERS, max_size=4) | st.sampled_from(WORDS)).map("".join))
def test_any_text_has_the_ids_of_sentencepiece(checkpoint, family, file, text):
    ours, theirs = twins(checkpoint(family) / file)
    assert ours.encode(text) == theirs.encode(text)
