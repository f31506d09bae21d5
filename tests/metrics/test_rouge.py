import pytest
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from wordferry.metrics.rouge import NAMES, rouge

TEXTS = st.lists(st.sampled_from(["a", "B", "cat", "it's", "3.5", "x_y", ",", "\n"]), max_size=30).map(" ".join)


@given(TEXTS, TEXTS)
def test_ascii_scores_are_those_of_rouge_score(output, reference):
    expected = {name: 100 * score.fmeasure for name, score in RougeScorer(NAMES).score(reference, output).items()}
    assert rouge([output], [reference]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("output", "reference", "score"), [("वह घर गया।", "वह घर आया", 200 / 3), ("我今天回家", "我明天回家", 80)]
)
def test_other_scripts_count(output, reference, score):
    assert rouge([output], [reference])["rouge1"] == pytest.approx(score)
