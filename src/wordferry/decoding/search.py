"""Beam search; greedy search is a beam of one.

A hypothesis that ends takes its place in the beam with it, so a sentence yields `beam` results and the last steps
are cheap. Sentences share nothing, so a result never depends on the batch.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from wordferry.core.generation import Generation
from wordferry.decoding.constraints import BONUS, Constrained, Guided, Wanted
from wordferry.decoding.loops import ends_in_loop
from wordferry.decoding.state import DecodeState
from wordferry.simd.arrays import Array
from wordferry.simd.compile import brief_kernel

# The planes of the trellis, which has an entry for each step and row.
_TOKEN, _PARENT, _SENTENCE, _HAS_LOOPED = range(4)
# The columns that describe a finished hypothesis, before its tokens.
_LENGTH, _IS_CUT, _WAS_LOOPING, _HEADER = range(4)


class Task(NamedTuple):
    source: list[int]
    limit: int  # the most tokens. A hypothesis that is cut there ranks below all that ended.
    wanted: Wanted = ()
    least: int = 0  # tokens


class Options(NamedTuple):
    rules: Generation
    beam: int
    nbest: int  # 0 asks for the best alone; its score may then be meaningless, and its tokens have none
    may_repeat: Sequence[int] | None = None  # the only tokens that may complete a loop; None lets all


class Hypothesis(NamedTuple):
    tokens: list[int]  # without the end token
    score: float  # log-probability / length ** length_penalty, counting the end token
    is_cut: bool  # it reached the length limit
    has_looped: bool  # it was turned away from a loop
    token_scores: Sequence[float] = ()  # the log-probability of each token, and of the end token


def search(state: DecodeState, tasks: Sequence[Task], options: Options) -> list[list[Hypothesis]]:
    """Each task's best hypotheses, best first, each of at least one token."""
    found: list[list[Hypothesis]] = []
    deque(search_steps(state, tasks, options, found), maxlen=0)
    return found


def search_steps(
    state: DecodeState, tasks: Sequence[Task], options: Options, found: list[list[Hypothesis]]
) -> Iterator[None]:
    """`search`, which pauses after each step and at last fills `found`."""
    (rules, beam, nbest, may_repeat), (sources, limits, wanted, least) = options, zip(*tasks, strict=True)
    sentences, steps, end, penalty = len(tasks), max(limits), rules.end_token, rules.length_penalty
    if any(wanted):
        state = Guided(state, wanted)
    if any(least) or rules.no_repeat:
        state = Constrained(state, end, least, rules.no_repeat)
    trellis = np.empty((steps + 1, 4, sentences * beam), np.int32)
    trellis[0, _SENTENCE, :sentences], trellis[0, _HAS_LOOPED] = range(sentences), 0
    totals = np.zeros((steps + 1, sentences * beam), np.float32)
    counts = np.array([[*limits, 0], [0] * (sentences + 1), [0, *accumulate(map(len, sources))]], np.int32)
    known = np.fromiter(chain(*sources, may_repeat or ()) if may_repeat is not None else (), np.int32)
    results = np.zeros((sentences, beam, _HEADER + steps), np.int32)
    results[:, :, _IS_CUT] = 2  # ranks a place that is never filled last
    scores, scratch = np.zeros((sentences, beam, 1 + steps * (nbest > 0)), np.float32), np.empty(beam + steps, np.int32)

    for step in range(steps):
        log_probabilities, ids = state.best(beam + 1, nbest > 0 or beam > 1)  # a spare, for one that is refused
        rows = _extend(
            step, log_probabilities, ids, end, penalty, trellis, totals, counts, known, results, scores, scratch
        )
        yield
        if not rows:
            break
        state.advance(trellis[step + 1, _PARENT, :rows], trellis[step + 1, _TOKEN, :rows])

    order = np.arange(sentences)[:, None], np.lexsort((-scores[:, :, 0], results[:, :, _IS_CUT]))[:, : nbest or 1]
    chosen = results[order][:, :, : _HEADER + step + 1].tolist(), scores[order][:, :, : step + 2].tolist()
    found[:] = [
        [
            Hypothesis(
                entry[_HEADER : _HEADER + length],
                figures[0],
                entry[_IS_CUT] == 1,
                entry[_WAS_LOOPING] == 1,
                figures[1 : length + 2 - entry[_IS_CUT]],
            )
            for entry, figures in zip(entries, values, strict=True)
            if (length := entry[_LENGTH])
        ]
        for entries, values in zip(*chosen, strict=True)
    ]
    if any(wanted):
        for some, groups in zip(found, wanted, strict=True):
            some[:] = sorted((_unguided(x, groups, penalty) for x in some), key=lambda x: (x.is_cut, -x.score))


def _unguided(found: Hypothesis, wanted: Wanted, penalty: float) -> Hypothesis:
    """With the model's own scores."""
    bonuses = [BONUS * any(token in group for group in wanted) for token in found.tokens] + [0] * (not found.is_cut)
    token_scores = [score - bonus for score, bonus in zip(found.token_scores, bonuses, strict=False)]
    return found._replace(score=found.score - sum(bonuses) / len(bonuses) ** penalty, token_scores=token_scores)


@brief_kernel
def _extend(
    step: int,
    log_probabilities: Array,
    ids: Array,
    end: int,
    length_penalty: float,
    trellis: Array,
    totals: Array,
    counts: Array,
    known: Array,
    results: Array,
    scores: Array,
    scratch: Array,
) -> int:
    """Fill each sentence's beam with the best extensions of its rows, and return the number of rows that live on.

    Args:
        log_probabilities, ids: (rows, k) from `DecodeState.best`.
        trellis: (steps + 1, 4, most rows). A sentence's rows are neighbours.
        totals: (steps + 1, most rows) the rows' log-probabilities.
        counts: (3, sentences + 1) each one's length limit, its finished hypotheses, and where it starts in `known`.
        known: the sources end to end, then the tokens that may repeat. If it is empty, loops are let be.
        results: (sentences, beam, _HEADER + steps) the finished hypotheses.
        scores: (sentences, beam, 1 or 1 + steps) their scores, then those of their tokens.
        scratch: (beam + steps,).
    """
    (rows, k), beam = ids.shape, results.shape[1]
    cursors, tokens = scratch[:beam], scratch[beam:]  # each row's best extension that is not yet taken; a row's past
    first = live = 0
    while first < rows:
        sentence, last = trellis[step, _SENTENCE, first], first
        while last < rows and trellis[step, _SENTENCE, last] == sentence:
            cursors[last - first] = 0
            last += 1
        room, source = beam - counts[1, sentence], known[counts[2, sentence] : counts[2, sentence + 1]]
        while room:
            parent, total = -1, np.float32(-np.inf)
            for row in range(first, last):
                if cursors[row - first] < k:
                    candidate = totals[step, row] + log_probabilities[row, cursors[row - first]]
                    if candidate > total:
                        parent, total = row, candidate
            if parent < 0:
                break
            rank, row = cursors[parent - first], parent
            tokens[step] = token = ids[parent, rank]
            cursors[parent - first] += 1
            if token == end and step == 0:
                continue
            for earlier in range(step, 0, -1):
                tokens[earlier - 1], row = trellis[earlier, _TOKEN, row], trellis[earlier, _PARENT, row]
            can_refuse = len(known) > 0 and rank + 1 < k and log_probabilities[parent, rank + 1] > -np.inf
            if can_refuse and ends_in_loop(tokens, step, source, known[counts[2, -1] :]):
                trellis[step, _HAS_LOOPED, parent] |= rank == 0
                continue
            room -= 1
            if token != end and step + 1 < counts[0, sentence]:
                trellis[step + 1, _TOKEN, live], trellis[step + 1, _PARENT, live] = token, parent
                trellis[step + 1, _SENTENCE, live], totals[step + 1, live] = sentence, total
                trellis[step + 1, _HAS_LOOPED, live] = trellis[step, _HAS_LOOPED, parent]
                live += 1
                continue
            result, figures = results[sentence, counts[1, sentence]], scores[sentence, counts[1, sentence]]
            counts[1, sentence] += 1
            result[_LENGTH], result[_IS_CUT] = step + (token != end), token != end
            result[_WAS_LOOPING], figures[0] = (
                trellis[step, _HAS_LOOPED, parent],
                total / (step + 1.0) ** length_penalty,
            )
            for place in range(step, -1, -1):
                result[_HEADER + place] = tokens[place]
                if len(figures) > 1:
                    figures[1 + place], total = total - totals[place, parent], totals[place, parent]
                    parent = trellis[place, _PARENT, parent]
        first = last
    return live
