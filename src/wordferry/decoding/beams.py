"""The bookkeeping of a beam search, compiled, so that the engine can take many steps in one call.

A hypothesis that ends takes its place in the beam with it, so a sentence yields at most `beam` results and the last
steps are cheap. Sentences share nothing, so a result never depends on the batch.
"""

from collections.abc import Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from wordferry.decoding.loops import ends_in_loop
from wordferry.simd.arrays import Array
from wordferry.simd.compile import routine

# The planes of the trellis, which has an entry for each step and row.
TOKEN, PARENT, SENTENCE, HAS_LOOPED = range(4)
# The columns that describe a finished hypothesis, before its tokens.
LENGTH, IS_CUT, WAS_LOOPING, HEADER = range(4)


class Beams(NamedTuple):
    end: int  # the token
    length_penalty: float
    margin: float  # a hypothesis is dropped if its log-probability is so far below the best one's
    trellis: Array  # (steps + 1, 4, most rows) int32. A sentence's rows are neighbours.
    totals: Array  # (steps + 1, most rows) float32, the rows' log-probabilities
    counts: Array  # (3, sentences + 1) int32: the length limit, the finished hypotheses, and the start in `known`
    known: Array  # int32: the sources end to end, then the tokens that may repeat. If it is empty, loops are let be.
    results: Array  # (sentences, beam, HEADER + steps) int32, the finished hypotheses
    scores: Array  # (sentences, beam, 1 or 1 + steps) float32: their scores, then those of their tokens
    scratch: Array  # (beam + steps,) int32


def new_beams(
    limits: Sequence[int],
    beam: int,
    has_token_scores: bool,
    end: int,
    penalty: float,
    margin: float,
    sources: Sequence[Sequence[int]],
    may_repeat: Sequence[int] | None,
) -> Beams:
    """With a row for each sentence. See `Task` and `Options` in `search.py`."""
    sentences, steps = len(limits), max(limits, default=0)
    trellis = np.empty((steps + 1, 4, sentences * beam), np.int32)
    trellis[0, SENTENCE, :sentences], trellis[0, HAS_LOOPED] = range(sentences), 0
    totals = np.zeros((steps + 1, sentences * beam), np.float32)
    counts = np.array([[*limits, 0], [0] * (sentences + 1), [0, *accumulate(map(len, sources))]], np.int32)
    known = np.fromiter(chain(*sources, may_repeat or ()) if may_repeat is not None else (), np.int32)
    results = np.zeros((sentences, beam, HEADER + steps), np.int32)
    results[:, :, IS_CUT] = 2  # ranks a place that is never filled last
    scores = np.zeros((sentences, beam, 1 + steps * has_token_scores), np.float32)
    return Beams(
        end, penalty, margin, trellis, totals, counts, known, results, scores, np.empty(beam + steps, np.int32)
    )


NO_BEAMS = new_beams((), 1, False, 0, 0.0, 0.0, (), None)


@routine
def extend(beams: Beams, step: int, log_probabilities: Array, ids: Array) -> int:
    """Fill each sentence's beam with the best extensions of its rows, and return the number of rows that live on.

    Args:
        log_probabilities, ids: (rows, k) from `DecodeState.best`.
    """
    end, length_penalty, margin, trellis, totals, counts, known, results, scores, scratch = beams
    (rows, k), beam, divisor = ids.shape, results.shape[1], (step + 1.0) ** length_penalty
    cursors, tokens = scratch[:beam], scratch[beam:]  # each row's best extension that is not yet taken; a row's past
    first = live = 0
    while first < rows:
        sentence, last = trellis[step, SENTENCE, first], first
        while last < rows and trellis[step, SENTENCE, last] == sentence:
            cursors[last - first] = 0
            last += 1
        room, source = beam - counts[1, sentence], known[counts[2, sentence] : counts[2, sentence + 1]]
        bar = -np.inf
        for place in range(counts[1, sentence]):
            bar = max(bar, scores[sentence, place, 0] * divisor - margin)
        while room:
            parent, total = -1, np.float32(-np.inf)
            for row in range(first, last):
                if cursors[row - first] < k:
                    candidate = totals[step, row] + log_probabilities[row, cursors[row - first]]
                    if candidate > total:
                        parent, total = row, candidate
            if parent < 0 or total < bar:
                break
            rank, row = cursors[parent - first], parent
            tokens[step] = token = ids[parent, rank]
            cursors[parent - first] += 1
            if token == end and step == 0:
                continue
            for earlier in range(step, 0, -1):
                tokens[earlier - 1], row = trellis[earlier, TOKEN, row], trellis[earlier, PARENT, row]
            can_refuse = len(known) > 0 and rank + 1 < k and log_probabilities[parent, rank + 1] > -np.inf
            if can_refuse and ends_in_loop(tokens, step, source, known[counts[2, -1] :]):
                trellis[step, HAS_LOOPED, parent] |= rank == 0
                continue
            room, bar = room - 1, max(bar, float(total) - margin)
            if token != end and step + 1 < counts[0, sentence]:
                trellis[step + 1, TOKEN, live], trellis[step + 1, PARENT, live] = token, parent
                trellis[step + 1, SENTENCE, live], totals[step + 1, live] = sentence, total
                trellis[step + 1, HAS_LOOPED, live] = trellis[step, HAS_LOOPED, parent]
                live += 1
                continue
            result, figures = results[sentence, counts[1, sentence]], scores[sentence, counts[1, sentence]]
            counts[1, sentence] += 1
            result[LENGTH], result[IS_CUT] = step + (token != end), token != end
            result[WAS_LOOPING], figures[0] = trellis[step, HAS_LOOPED, parent], total / divisor
            for place in range(step, -1, -1):
                result[HEADER + place] = tokens[place]
                if len(figures) > 1:
                    figures[1 + place], total = total - totals[place, parent], totals[place, parent]
                    parent = trellis[place, PARENT, parent]
        first = last
    return live
