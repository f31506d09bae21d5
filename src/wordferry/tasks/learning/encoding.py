"""Turn a job's pairs into the token ids to train and validate on, as many as its time can use."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from wordferry.backends import Pair as IdPair
from wordferry.bundle.checkpoint import Start
from wordferry.bundle.config import ModelConfig
from wordferry.core.errors import InputError
from wordferry.core.progress import counted
from wordferry.core.spool import sample
from wordferry.corpus import Corpus, Pair
from wordferry.subword import Codec
from wordferry.tasks.learning import planner
from wordferry.tasks.learning.job import Job
from wordferry.training.batching import shares
from wordferry.training.examples import TokenPairs

_REACH = 3  # times the tokens that the planner expects to train on, in case it is wrong
_SCORING_SHARE = 0.02  # the most tokens to validate on, as a share of those trained on
_SCORING_COST = 3.0  # of a token, in tokens of training
_FEWEST_SCORED, _FEWEST_TOKENS = 50, 4000  # examples, unless fewer have so many tokens


class Examples(NamedTuple):
    train: Any  # `TokenPairs`, or what else the task's objective takes
    shares: list[float]  # of the training, for each of its groups
    pairs: int  # how many of those are the corpus's own
    valid: list[Corpus]  # what the run ends by scoring
    valid_ids: list[IdPair]  # of those, if they are held out
    scored_on: str
    config: ModelConfig  # with what was learnt from them
    files: Mapping[str, bytes]  # likewise
    scoring_cost: float  # of `valid`, in tokens of training


def scoring_cost(pairs: Sequence[IdPair]) -> float:
    return _SCORING_COST * sum(len(target) for _, target in pairs)


class Encoder(ABC):
    def __init__(self, job: Job, start: Start, codecs: tuple[Codec, Codec]) -> None:
        self._job, self._say, self._files, self._noun = job, job.request.progress.say, start.files, job.task.noun
        self.config, self.settings, self._tokens = start.origin.config, start.origin.settings, start.origin.tokens
        self.longest, self._limit = min(
            (self.settings.model.max_length, "model.max_length"),
            (self.settings.training.batch_tokens, "training.batch_tokens"),
        )
        self.codecs, self._pairs = codecs, 0

    @abstractmethod
    def framed(self, corpus: Corpus, pairs: Sequence[Pair]) -> Iterator[tuple[Pair, IdPair]]:
        """Those that fit in `longest` tokens, each with its ids."""

    def extras(self, corpus: Corpus, pairs: Sequence[Pair]) -> Iterator[IdPair]:
        """More to train on, made from these."""
        return iter(())

    def examples(self) -> Examples:
        weights = shares([len(x.pairs) for x in self._job.groups], self.settings.data.temperature)
        train = TokenPairs(map(self._group, self._job.groups, weights), self.config.model.vocabulary)
        valid, ids, scored_on = self._validation()
        return Examples(train, weights, self._pairs, valid, ids, scored_on, self.config, self._files, scoring_cost(ids))

    def reach(self, pairs: Sequence[Pair], share: float = 1.0) -> int:
        """How many of them a share of the run may get through."""
        return max(self._count(pairs, _REACH * share), 10_000)

    def affordable(self, pairs: Sequence[Pair], fewest: int, share: float = 1.0) -> int:
        """How many of them there is time to validate on."""
        some = int(_FEWEST_TOKENS / planner.corpus_tokens(pairs, self.config.model.has_encoder) * len(pairs))
        return max(self._count(pairs, _SCORING_SHARE * share), min(fewest, max(some, 10)))

    def _count(self, pairs: Sequence[Pair], share: float) -> int:
        if self._tokens is None:
            return len(pairs)
        tokens = planner.in_units(planner.corpus_tokens(pairs, self.config.model.has_encoder), self.settings)
        return int(share * self._tokens / tokens * len(pairs))

    def _validation(self) -> tuple[list[Corpus], list[IdPair], str]:
        """The pairs to score, which are training pairs if none is held out; the ids of those held out; and which."""
        job, seed = self._job, self.settings.data.split_seed
        if not job.valid:
            some = [c.with_pairs(x for x, _ in islice(self.framed(c, c.pairs), 100)) for c in job.train]
            return (
                some,
                [],
                f"{counted(sum(len(c.pairs) for c in some), f'training {self._noun}')}, as none is held out",
            )
        total = sum(len(corpus.pairs) for corpus in job.valid)
        fewest = job.learner.fewest_compared if job.request.base else _FEWEST_SCORED
        valid: list[Corpus] = []
        ids: list[IdPair] = []
        for corpus in job.valid:
            pairs = sample(corpus.pairs, self.affordable(corpus.pairs, fewest, len(corpus.pairs) / total), seed)
            encoded = list(self.framed(corpus, pairs))
            self._account(len(pairs), len(encoded), "validation")
            valid.append(corpus.with_pairs(pair for pair, _ in encoded))
            ids += (its_ids for _, its_ids in encoded)
        return valid, ids, f"{len(ids):,} of " * (len(ids) < total) + counted(total, f"validation {self._noun}")

    def _group(self, corpus: Corpus, share: float) -> Iterator[IdPair]:
        before = self._pairs
        if len(self._job.train) > 1:
            self._say(f"{corpus.name}: {counted(len(corpus.pairs), self._noun)}, {share:.0%} of the training.")
        most = len(corpus.pairs) if self._tokens is None else self.reach(corpus.pairs, share)
        if len(pairs := sample(corpus.pairs, most, self.settings.training.seed)) < len(corpus.pairs):
            self._say(f"Drew {counted(len(pairs), self._noun)} at random: the time is too short for more.")
        for _, ids in self.framed(corpus, pairs):
            self._pairs += 1
            yield ids
        self._account(len(pairs), self._pairs - before, "training")
        yield from self.extras(corpus, pairs)

    def _account(self, given: int, fitting: int, purpose: str) -> None:
        what = f"{'a side of ' * self.config.model.has_encoder}over {self.longest} tokens"
        if not fitting:
            raise InputError(f"Every {purpose} {self._noun} has {what}. Split them, or raise {self._limit}.")
        if fitting < given:
            self._say(f"Skipped {counted(given - fitting, f'{purpose} {self._noun}')} with {what} ({self._limit}).")
