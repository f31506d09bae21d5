"""How a language model is trained: on windows of plain text, or on the completions of records."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, chain, compress
from operator import not_
from typing import Any

from wordferry.backends import Backend
from wordferry.bundle.checkpoint import Start
from wordferry.bundle.config import TOKENIZER, ModelConfig, Side
from wordferry.bundle.reading import ModelFolder
from wordferry.core.errors import InputError, SettingsError
from wordferry.core.generation import Generation
from wordferry.core.progress import counted
from wordferry.core.settings import DataSettings, Settings
from wordferry.core.spool import sample
from wordferry.corpus import Corpus, Pair
from wordferry.corpus.records import clean_records
from wordferry.subword.vocabulary import RESERVED, learn_tokenizer
from wordferry.tasks.generate import evaluation
from wordferry.tasks.generate.generator import Generator
from wordferry.tasks.generate.prompts import SEPARATOR, Prompts
from wordferry.tasks.generate.texts import is_plain, read_texts
from wordferry.tasks.learning.encoding import Encoder, Examples, scoring_cost
from wordferry.tasks.learning.job import Job, Request
from wordferry.tasks.learning.records import only_columns, read_given, split_records
from wordferry.tasks.learning.report import Sample, Scored
from wordferry.tasks.learning.task import Blueprint, Codecs, LoopTask
from wordferry.training.examples import TokenWindows

_HELD_OUT_SHARE, _MOST_HELD_BLOCKS, _HELD_TOGETHER = 0.02, 200, 4
_VOCABULARY_BLOCKS = 20_000
_SAMPLES, _SAMPLE_TOKENS = 2, 60
_WINDOW = 256  # on plain text; a published model's own would make each step too long
_FIXED = {"text.joint": True, "text.lowercase": False, "text.tokenize": "none", "text.normalize": "none"}
_FIXED |= {"model.encoder_layers": 0}


class _RecordEncoder(Encoder):
    def framed(self, corpus: Corpus, pairs: Sequence[Pair]) -> Iterator[tuple[Pair, Any]]:
        prompts = Prompts(self.config, self.codecs[1])
        for pair in pairs:
            if evaluation.length_of(ids := prompts.record(*pair), self.config) <= self.longest:
                yield pair, (ids[0], [*self.config.generation.always.target, *ids[1]])


class LanguageModelling(LoopTask):
    noun, fewest_compared, scores_tokens = "record", 50, True

    def defaults(self, base: ModelFolder | None) -> dict[str, Any]:
        common = {"training.lexicon": False, "training.label_smoothing": 0.0, "data.copying_share": 0.0}
        return common if base else common | {"model.encoder_layers": 0}

    def read(self, request: Request, settings: Settings) -> tuple[Sequence[Corpus], Sequence[Corpus]]:
        for key, value in {} if request.base else _FIXED.items():
            if settings.flat()[key] != value:
                raise SettingsError(f"Setting {key} serves translation. Leave it out, or the recipe that has it.")
        if settings.text.units == "word":
            raise SettingsError("A language model's text.units are bpe, unigram or char.")
        corpus, valid = read_given(request, settings, read_texts)
        if valid and is_plain(valid) != is_plain(corpus):
            raise InputError("One of the corpus and --valid is plain text, and the other is records. Give one kind.")
        if not is_plain(corpus):
            return split_records(corpus, valid, settings, request.progress)
        if settings.model.has_encoder:
            raise SettingsError(
                "The model of --from answers prompts, so it needs records of a prompt and a completion."
            )
        if valid:
            return [corpus], [valid]
        kept, held = map(corpus.with_pairs, _hold_out(corpus.pairs, settings.data))
        request.progress.say(f"Held out {counted(_characters(held), 'character')} for validation.")
        return [kept], [held] * bool(held.pairs)

    def describe(self, job: Job, settings: Settings) -> Blueprint:
        if settings.model.vocabulary <= RESERVED:
            raise SettingsError(f"Setting model.vocabulary must be over {RESERVED}: bytes and controls take that many.")
        separator, text = None if is_plain(job.train[0]) else SEPARATOR, settings.text
        pairs = sample(job.train[0].pairs, _VOCABULARY_BLOCKS, settings.data.split_seed)
        texts = (part for prompt, rest in pairs for part in (prompt + (separator or ""), rest) if part)
        tokenizer = learn_tokenizer(texts, settings.model.vocabulary, text.min_count, units=text.units)
        config = ModelConfig(
            task="generate", source=Side(), target=Side(), generation=Generation(beam=1, separator=separator),
            model=settings.model.model_copy(update={"vocabulary": len(tokenizer)}),
        )  # fmt: skip
        return Blueprint(config, {TOKENIZER: tokenizer.json.encode()})

    def adapt(self, base: ModelFolder, job: Job, settings: Settings) -> Blueprint:
        config, rules = base.config, base.config.generation
        if config.model.has_encoder:  # T5 lacks some characters
            from wordferry.tasks.translate.adapting import adapt

            return adapt(base, job.train, settings)
        separator = None if rules.chat or is_plain(job.train[0]) else SEPARATOR
        config = config.model_copy(update={"generation": rules.model_copy(update={"separator": separator})})
        return Blueprint(config.model_copy(update={"run": {}}), base.files(), base.weights)

    def encode(self, job: Job, start: Start, codecs: Codecs) -> Examples:
        encoder, config = _RecordEncoder(job, start, codecs), start.origin.config
        if not is_plain(corpus := job.train[0]):
            return encoder.examples()
        if not job.request.base and encoder.longest < config.model.max_length:
            raise SettingsError(
                "Setting training.batch_tokens must hold a whole window. Raise it, or lower model.max_length."
            )
        size = min(encoder.longest, _WINDOW) if config.is_published else encoder.longest
        used = corpus.pairs[: encoder.reach(corpus.pairs)]
        if len(used) < len(corpus.pairs):
            job.request.progress.say(
                f"The time is too short for more than {len(used) / len(corpus.pairs):.0%} of the text."
            )
        windows = evaluation.windows(used, config, codecs[1], size)
        if (first := next(windows, None)) is None:
            raise InputError("The text is too short to learn from. Give more.")
        train = TokenWindows([chain([first], windows)], config.model.vocabulary)
        whole = job.valid[0] if job.valid else corpus.with_pairs(corpus.pairs[:10])
        valid = whole.with_pairs(whole.pairs[: encoder.affordable(whole.pairs, fewest=10)])
        ids = list(evaluation.windows(valid.pairs, config, codecs[1], size)) if job.valid else []
        which = counted(_characters(valid), "validation character" if job.valid else "training character")
        return Examples(train, [1.0], len(train.lengths), [valid], ids, which, config, start.files, scoring_cost(ids))

    def model(self, config: ModelConfig, codecs: Codecs, backend: Backend, files: Mapping[str, bytes]) -> Generator:
        return Generator(config, codecs[1], backend)

    def score(self, model: Generator, corpora: Sequence[Corpus], is_final: bool) -> Scored:
        shown = list(corpora[0].pairs[: _SAMPLES * is_final])
        if is_plain(corpora[0]):
            shown = [_opening_of(block, model.config.model.max_length // 8) for _, block in shown]
        written = model.generate([prompt for prompt, _ in shown], max_tokens=_SAMPLE_TOKENS, raw=is_plain(corpora[0]))
        samples = [Sample(prompt, text, rest) for (prompt, rest), text in zip(shown, written, strict=True)]
        return evaluation.evaluate(model, corpora[0]), samples


def usable_records(job: Job, start: Start, codecs: Codecs) -> Iterator[Pair]:
    """Those that a run trains or holds out, in the order of their files."""
    reading = job.request.reading
    corpus = read_texts(job.request.corpus, only_columns(reading["columns"]), reading["encoding"])
    if is_plain(corpus):
        raise SettingsError("--cleaned writes records, and the corpus is plain text. Leave it out.")
    return (pair for pair, _ in _RecordEncoder(job, start, codecs).framed(corpus, clean_records(corpus.pairs).pairs))


def _hold_out(blocks: Sequence[Pair], data: DataSettings) -> tuple[Iterator[Pair], Iterator[Pair]]:
    """Short passages from all over the text. Its end alone might be a whole chapter, with names of its own."""
    share = data.valid_share or min(_HELD_OUT_SHARE, _MOST_HELD_BLOCKS / len(blocks)) * (data.valid_pairs > 0)
    period = round(_HELD_TOGETHER / share) if share * len(blocks) >= _HELD_TOGETHER else 0
    is_held = [bool(period) and 0 <= place % period - period // 2 < _HELD_TOGETHER for place in range(len(blocks))]
    return compress(blocks, map(not_, is_held)), compress(blocks, is_held)


def _characters(corpus: Corpus) -> int:
    return sum(len(block) for _, block in corpus.pairs)


def _opening_of(block: str, size: int) -> Pair:
    """Its first few words, and the rest."""
    text, size = block.strip(), min(size, 40)
    cut = max((end - 1 for end in accumulate(len(word) + 1 for word in text.split(" ")) if end <= size), default=1)
    return text[:cut], text[cut:]


TASK = LanguageModelling()
