"""How a summariser is trained: like a translator, from a text to its summary."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from wordferry.backends import Backend
from wordferry.bundle.checkpoint import Start
from wordferry.bundle.config import ModelConfig
from wordferry.bundle.reading import ModelFolder
from wordferry.core.progress import counted
from wordferry.core.settings import Settings
from wordferry.corpus import Corpus, Pair
from wordferry.tasks.learning.encoding import Encoder, Examples
from wordferry.tasks.learning.job import Job, Request
from wordferry.tasks.learning.records import read_given, split_records
from wordferry.tasks.learning.report import Scored
from wordferry.tasks.learning.task import Codecs
from wordferry.tasks.summarize.evaluation import evaluate, read_summaries
from wordferry.tasks.summarize.summarizer import Summarizer
from wordferry.tasks.translate.passes import Passes
from wordferry.tasks.translate.task import Translation

_FRESH = {"model.pointer": True, "training.coverage_loss": 0.1, "model.max_length": 400}
# A published model's own settings suit the length of its old summaries.
_SEARCH = {"search.beam": 4, "search.length_penalty": 1.0, "search.no_repeat": 3}


class _SummaryEncoder(Encoder):
    """A long text is cut, as its beginning usually holds what the summary says."""

    cut = 0

    def framed(self, corpus: Corpus, pairs: Sequence[Pair]) -> Iterator[tuple[Pair, Any]]:
        tag, end = self.config.generation.always, self.config.generation.end_token
        for pair in pairs:
            text, summary = (codec.encode(" ".join(x.split())) for codec, x in zip(self.codecs, pair, strict=True))
            if len(target := (*tag.target, *summary, end)) <= self.longest:
                self.cut += len(tag.source) + len(text) >= self.longest
                yield pair, ((*[*tag.source, *text][: self.longest - 1], end), target)


class Summarization(Translation):
    noun, fewest_compared = "record", 40

    def defaults(self, base: ModelFolder | None) -> dict[str, Any]:
        values: dict[str, Any] = {"training.lexicon": False, "data.copying_share": 0.0}
        return values | ({} if base else _FRESH | _SEARCH) | (_SEARCH if base and not base.config.training else {})

    def read(self, request: Request, settings: Settings) -> tuple[list[Corpus], list[Corpus]]:
        return split_records(*read_given(request, settings, read_summaries), settings, request.progress)

    def encode(self, job: Job, start: Start, codecs: Codecs) -> Examples:
        examples = (encoder := _SummaryEncoder(job, start, codecs)).examples()
        if encoder.cut:
            job.request.progress.say(
                f"Of {counted(encoder.cut, 'long text')}, training reads the first {encoder.longest} tokens."
            )
        longest = 2 * int(examples.train.lengths[:, 1].max())
        rules = examples.config.generation.model_copy(update={"min_length": 0, "max_length": longest})
        return examples._replace(config=examples.config.model_copy(update={"task": "summarize", "generation": rules}))

    def model(self, config: ModelConfig, codecs: Codecs, backend: Backend, files: Mapping[str, bytes]) -> Any:
        return Summarizer(Passes(config, *codecs, backend))

    def score(self, model: Any, corpora: Sequence[Corpus], is_final: bool) -> Scored:
        return evaluate(model, corpora[0].pairs, beam=1)


TASK = Summarization()
