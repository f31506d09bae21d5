"""Beam search; greedy search is a beam of one."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from wordferry.core.generation import Generation
from wordferry.decoding.beams import (
    HEADER,
    IS_CUT,
    LENGTH,
    PARENT,
    TOKEN,
    WAS_LOOPING,
    Beams,
    extend,
    new_beams,
)
from wordferry.decoding.constraints import BONUS, Constrained, Guided, Wanted
from wordferry.decoding.state import DecodeState
from wordferry.simd.arrays import Array
from wordferry.simd.compile import brief_kernel

_ODDS = 10  # if only the best is wanted, a hypothesis is dropped at odds of so many times the beam to 1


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
    """`search`, which pauses whenever the state has given scores, and at last fills `found`."""
    (rules, beam, nbest, may_repeat), (sources, limits, wanted, least) = options, zip(*tasks, strict=True)
    end, penalty = rules.end_token, float(rules.length_penalty)
    if any(wanted):
        state = Guided(state, wanted)
    if any(least) or rules.no_repeat:
        state = Constrained(state, end, least, rules.no_repeat)
    may_catch_up = any(wanted) or penalty > 1  # by a bonus, or by growing longer
    margin = math.inf if nbest > 1 or may_catch_up else math.log(_ODDS * beam)
    beams = new_beams(limits, beam, nbest > 0, end, penalty, margin, sources, may_repeat)
    trellis, results, scores = beams.trellis, beams.results, beams.scores

    step, asked = 0, (beam + 1, nbest > 0 or beam > 1)  # a spare token, for one that is refused
    run_ahead = getattr(state, "run_ahead", None)
    while True:
        step, rows = run_ahead(beams, step, *asked) if run_ahead else (step, _extend(beams, step, *state.best(*asked)))
        yield
        if not rows:
            break
        step += 1
        state.advance(trellis[step, PARENT, :rows], trellis[step, TOKEN, :rows])

    order = np.arange(len(tasks))[:, None], np.lexsort((-scores[:, :, 0], results[:, :, IS_CUT]))[:, : nbest or 1]
    chosen = results[order][:, :, : HEADER + step + 1].tolist(), scores[order][:, :, : step + 2].tolist()
    found[:] = [
        [
            Hypothesis(
                entry[HEADER : HEADER + length],
                figures[0],
                entry[IS_CUT] == 1,
                entry[WAS_LOOPING] == 1,
                figures[1 : length + 2 - entry[IS_CUT]],
            )
            for entry, figures in zip(entries, values, strict=True)
            if (length := entry[LENGTH])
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
def _extend(beams: Beams, step: int, log_probabilities: Array, ids: Array) -> int:
    return extend(beams, step, log_probabilities, ids)
