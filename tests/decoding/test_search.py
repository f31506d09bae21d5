"""The search, on scripted models."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordferry.core.generation import Generation
from wordferry.core.tokens import END
from wordferry.decoding.search import Options, Task, search

TOKENS = 5


class Scripted:
    """A `DecodeState` whose next-token probabilities are `script(sentence, tokens so far)`."""

    def __init__(self, script, sentences):
        self.script, self.rows = script, [(sentence, ()) for sentence in sentences]

    def best(self, k, is_normalised):
        with np.errstate(divide="ignore"):
            scores = np.log([[*self.script(*row), *[0] * k] for row in self.rows]).astype(np.float32)
        ids = np.argsort(-scores, axis=1, kind="stable")[:, :k]
        return np.take_along_axis(scores, ids, axis=1), ids.astype(np.int32)

    def advance(self, parents, tokens):
        self.rows = [(self.rows[p][0], (*self.rows[p][1], int(t))) for p, t in zip(parents, tokens, strict=True)]


def random_script(sentence, tokens):
    return np.random.default_rng([sentence, len(tokens), *tokens]).dirichlet(np.ones(TOKENS))


def run(script, sentences, limits, beam, nbest=1, source=(7,), may_repeat=None, wanted=(), **rules):
    tasks = [Task(list(source), limit, wanted, rules.get("min_length", 0)) for limit in limits]
    return search(Scripted(script, sentences), tasks, Options(Generation(**rules), beam, nbest, may_repeat))


@given(st.integers(0, 1000))
def test_a_beam_of_one_follows_the_best_token(sentence):
    tokens = ()
    while len(tokens) < 8:
        ranked = np.argsort(-random_script(sentence, tokens)).tolist()
        token = next(token for token in ranked if tokens or token != END)
        if token == END:
            break
        tokens += (token,)
    ((found,),) = run(random_script, [sentence], [8], beam=1)
    assert (tuple(found.tokens), found.is_cut) == (tokens, len(tokens) == 8)


@pytest.mark.parametrize("penalty", [0.0, 1.0])
@pytest.mark.parametrize("sentence", range(5))
def test_a_beam_that_holds_everything_ranks_as_enumeration_does(sentence, penalty):
    def score(tokens):
        path = (*tokens, END)
        return sum(np.log(random_script(sentence, path[:i])[path[i]]) for i in range(len(path))) / len(path) ** penalty

    words = [token for token in range(TOKENS) if token != END]
    expected = sorted((t for n in (1, 2) for t in itertools.product(words, repeat=n)), key=score, reverse=True)
    (found,) = run(random_script, [sentence], [3], beam=100, nbest=len(expected), length_penalty=penalty)
    assert [tuple(hypothesis.tokens) for hypothesis in found] == expected
    assert [hypothesis.score for hypothesis in found] == pytest.approx(list(map(score, expected)), abs=1e-5)


@given(st.lists(st.tuples(st.integers(0, 99), st.integers(1, 12)), min_size=1, max_size=6), st.integers(1, 4))
def test_results_depend_on_neither_the_batch_nor_nbest(batch, beam):
    together = run(random_script, *zip(*batch, strict=True), beam, nbest=beam)
    assert together == [run(random_script, [sentence], [limit], beam, nbest=beam)[0] for sentence, limit in batch]
    assert [found[:1] for found in together] == run(random_script, *zip(*batch, strict=True), beam)


@pytest.mark.parametrize(
    ("nbest", "penalty", "second", "is_followed"),
    [(1, 1, 0.05, True), (1, 1, 0.04, False), (2, 1, 0.04, True), (1, 2, 0.04, True)],
)
def test_a_hopeless_rival_is_dropped_unless_several_are_wanted(nbest, penalty, second, is_followed):
    """With a beam of 2, the odds may be 20 to 1."""
    asked = set()

    def script(_, tokens):
        asked.add(tokens)
        return [0, 0, 0, 1, 0] if tokens else [0.9, second, 0, 0, 0]

    assert run(script, [0], [9], 2, nbest, length_penalty=penalty)[0][0].tokens == [0]
    assert ((1,) in asked) == is_followed


@pytest.mark.parametrize("beam", [1, 3])
def test_a_model_that_wants_to_stop_at_once_still_says_something(beam):
    ((found,),) = run(lambda *_: [0.01, 0.02, 0.01, 0.95, 0.01], [0], [9], beam)
    assert found.tokens == [1]


def test_a_model_that_never_ends_is_cut_at_each_sentences_own_limit():
    found = run(lambda *_: [0.1, 0.9, 0, 0, 0], [0, 1], [4, 9], beam=2)
    assert [(best.tokens, best.is_cut) for (best,) in found] == [([1] * 4, True), ([1] * 9, True)]


@given(st.integers(0, 99), st.integers(1, 3))
def test_constraints_hold(sentence, beam):
    (found,) = run(random_script, [sentence], [14], beam, nbest=beam, min_length=9, no_repeat=3)
    assert len(found) == beam
    for tokens, *_ in found:
        grams = [tuple(tokens[i : i + 3]) for i in range(len(tokens) - 2)]
        assert len(tokens) >= 9 and len(grams) == len(set(grams))


def echo(_, tokens):
    """Prefers its previous token, and then the end."""
    probabilities = [0.01, 0.03, 0.02, 0.04 * bool(tokens), 0.01]
    probabilities[tokens[-1] if tokens else 1] = 0.89
    return probabilities


@pytest.mark.parametrize("beam", [1, 4])
def test_a_loop_is_stopped_and_flagged_unless_the_source_has_it(beam):
    def best(**options):
        return run(echo, [0], [30], beam, **options)[0][0]

    assert best(may_repeat=[])[2:4] == (False, True) and "1, 1, 1, 1" not in str(best(may_repeat=[]).tokens)
    assert 6 <= best(may_repeat=[], source=[9] * 6).tokens.count(1) < 30
    assert run(echo, [0], [30], 1, may_repeat=[1])[0][0].tokens == [1] * 30


def test_a_phrase_may_not_come_twice_in_a_row():
    def circling(_, tokens):
        return [0.9 if token == [0, 1, 2, 4][len(tokens) % 4] else 0.02 + 0.02 * (token == END) for token in range(5)]

    assert run(circling, [0], [30], 1, may_repeat=[])[0][0].tokens == [0, 1, 2, 4, 0, 1, 2]


@given(st.integers(0, 99), st.integers(1, 4), st.sampled_from([(), [[0], [1, 2]]]))
def test_scores_are_the_models_own_and_a_wanted_token_never_comes_twice(sentence, beam, wanted):
    for tokens, score, is_cut, _, token_scores in run(random_script, [sentence], [6], beam, beam, wanted=wanted)[0]:
        path = tokens if is_cut else [*tokens, END]
        expected = [np.log(random_script(sentence, path[:i])[token]) for i, token in enumerate(path)]
        assert [score, *token_scores] == pytest.approx([np.mean(expected), *expected], abs=1e-4)
        assert all(sum(token in group for token in tokens) <= 1 for group in wanted)


def test_a_wanted_token_goes_where_the_model_is_nearest_to_it():
    def script(_, tokens):
        return [[0.001, 0.9, 0.05, 0.01, 0.03], [0.2, 0.05, 0.7, 0.01, 0.04], [0.001, 0, 0, 0.9, 0]][
            min(len(tokens), 2)
        ]

    assert [run(script, [0], [9], 1, wanted=wanted)[0][0].tokens for wanted in ((), [[0]])] == [[1, 2], [1, 0]]
