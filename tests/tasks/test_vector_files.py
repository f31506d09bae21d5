"""Files in word2vec's and GloVe's text formats."""

import numpy as np
import pytest
from damage import damaged, result_or_refusal
from gensim.models import KeyedVectors
from hypothesis import given, settings
from hypothesis import strategies as st

from wordferry import InputError
from wordferry.tasks.vectors.opening import read_vectors

VECTORS = st.lists(st.floats(-1e6, 1e6, width=32), min_size=2, max_size=2)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("vectors") / "a.vec"


@settings(max_examples=30)
@given(st.dictionaries(st.text("aÄ1.#\u00a0\u2028", min_size=1), VECTORS, min_size=1), st.booleans())
def test_what_gensim_writes_is_read_back(path, rows, has_header):
    (theirs := KeyedVectors(2)).add_vectors(list(rows), list(rows.values()))
    theirs.save_word2vec_format(path, write_header=has_header)
    ours = read_vectors(path)
    assert dict(zip(ours.words, ours.table.tolist(), strict=True)) == rows


@pytest.mark.filterwarnings("error")
@given(damaged(b"3 2\ncat 0.125 -1.500\ndog 2e-03 0.750\n. . . 1 0\n"), st.booleans())
def test_a_damaged_file_gives_vectors_or_an_error(path, content, has_header):
    path.write_bytes(content if has_header else content[4:])
    with result_or_refusal():
        assert np.isfinite(read_vectors(path).table).all()


def test_a_number_too_many_is_no_part_of_the_word(path):
    path.write_text("cat 0.125 0.500\n. . . 0.100 0.200\ndog 0.125 0.500 0.250\n")
    with pytest.raises(InputError, match=":3: expected a word and 2 numbers"):
        read_vectors(path)


@pytest.mark.parametrize("saved", ["windows-1252", "utf-8"])
def test_the_encoding_is_for_a_file_that_is_not_utf8(path, saved):
    path.write_text("café 1 2\n", saved)
    assert read_vectors(path, "windows-1252").words == ["café"]
