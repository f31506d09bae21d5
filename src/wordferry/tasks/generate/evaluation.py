"""Score a language model: how well it predicts plain text, or the completions of records."""

import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from wordferry.backends import Pair as IdPair
from wordferry.backends.batches import force_all
from wordferry.bundle.config import ModelConfig
from wordferry.core.errors import InputError, WordferryWarning
from wordferry.core.progress import counted
from wordferry.corpus import Corpus, Pair
from wordferry.corpus.records import clean_records
from wordferry.subword import Codec
from wordferry.tasks.generate.generator import Generator
from wordferry.tasks.generate.prompts import Prompts
from wordferry.tasks.generate.texts import is_plain, read_texts, token_stream

LONGEST_WINDOW = 1024


@dataclass(frozen=True)
class Prediction:
    """Attributes:
    loss, loss_per_character: in nats, for each token and for each character. The second compares tokenizers.
    accuracy: the share of tokens that the model ranks first.
    """

    perplexity: float
    loss: float
    loss_per_character: float
    accuracy: float
    tokens: int

    @property
    def figures(self) -> dict[str, float | None]:
        return {name: getattr(self, name) for name in ("perplexity", "loss", "loss_per_character", "accuracy")}

    @property
    def merit(self) -> float:
        return -self.loss

    @property
    def summary(self) -> str:
        return f"perplexity {self.perplexity:.2f}"

    def table(self) -> list[str]:
        return [
            f"perplexity {self.perplexity:7.2f}  over {counted(self.tokens, 'token')}",
            f"loss       {self.loss:7.3f}  nats a token; {self.loss_per_character:.3f} a character",
            f"accuracy   {self.accuracy:7.3f}",
        ]


def windows(blocks: Iterable[Pair], config: ModelConfig, codec: Codec, size: int) -> Iterator[IdPair]:
    """Plain text in parts of `size` tokens to predict, each after the last token of the one before."""
    rules = config.generation
    stream = token_stream(blocks, codec, Prompts(config, codec), (rules.end_token, *rules.always.source))
    last = list(rules.always.source[-1:] or islice(stream, 1))
    while part := list(islice(stream, size)):
        yield last, part
        last = part[-1:]


def length_of(pair: IdPair, config: ModelConfig) -> int:
    """How many positions a record takes."""
    return max(map(len, pair)) if config.model.has_encoder else sum(map(len, pair)) - 1


def evaluate_files(
    model: Generator, files: Sequence[str | Path], columns: str | None, encoding: str | None
) -> Prediction:
    return evaluate(model, read_texts(files, columns, encoding))


def evaluate(model: Generator, corpus: Corpus) -> Prediction:
    config, texts = model.config, corpus.pairs
    pairs: Sequence[IdPair]
    if not is_plain(corpus):
        texts = [tidy for pair in texts for tidy in clean_records([pair]).pairs]  # one by one, so that repeats count
        encoded = ((text, model.prompts.record(*text)) for text in texts)
        fitting = [x for x in encoded if length_of(x[1], config) <= config.model.max_length]
        if skipped := len(corpus.pairs) - len(fitting):
            message = f"The scores leave out {counted(skipped, 'record')}: empty, or too long for the model."
            warnings.warn(message, WordferryWarning, stacklevel=3)
        texts, pairs = [text for text, _ in fitting], [ids for _, ids in fitting]
    elif config.model.has_encoder:
        raise InputError("This model answers prompts, and does not continue text. Give records of both.")
    else:
        pairs = list(windows(texts, config, model.codec, min(config.model.max_length, LONGEST_WINDOW)))
    if not pairs:
        raise InputError("There is nothing to score. Give more text, or records that fit the model.")
    total, correct = force_all(model.backend, pairs, model.prefix)
    tokens, characters = sum(len(ids) for _, ids in pairs), sum(len(text) for _, text in texts)
    return Prediction(
        math.exp(min(-total / tokens, 700)), -total / tokens, -total / characters, correct / tokens, tokens
    )
