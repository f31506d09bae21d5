"""How a transcriber is trained: convolutions and a recurrent layer with CTC, as in Deep Speech."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from wordferry.bundle.config import ModelConfig
from wordferry.bundle.reading import ModelFolder
from wordferry.core.errors import InputError, SettingsError
from wordferry.core.settings import Settings
from wordferry.corpus import Corpus, Pair
from wordferry.tasks.learning.job import Job
from wordferry.tasks.learning.planner import Effort
from wordferry.tasks.learning.report import Score, Scored
from wordferry.tasks.learning.task import Codecs
from wordferry.tasks.transcribe.ctc import CtcListener, spoken
from wordferry.tasks.transcribe.evaluation import evaluate
from wordferry.tasks.transcribe.transcriber import Transcriber
from wordferry.tasks.understanding.framing import Framer
from wordferry.tasks.understanding.planning import choose_settings
from wordferry.tasks.understanding.preparing import with_network
from wordferry.tasks.understanding.sounds import for_sound
from wordferry.tasks.understanding.task import Item, SpokenTask

_BLOCKS, _EPOCHS = "conv:128:5 residual lstm:256", 80


class Transcription(SpokenTask):
    def settings(
        self, given: Mapping[str, Any], base: ModelFolder | None, corpora: Sequence[Corpus], effort: Effort
    ) -> Settings:
        given = {"model.pooling": "none"} | for_sound(with_network(given, ["blocks"], corpora), _BLOCKS)
        settings = choose_settings(given, None, corpora, effort, _EPOCHS)
        if given["model.pooling"] != "none" or given.get("model.crf") or settings.training.ensemble != "none":
            raise SettingsError("model.pooling, model.crf and ensembles serve no transcriber. Leave them out.")
        return settings

    def rules(self, job: Job, settings: Settings) -> dict[str, Any]:
        if not (letters := {letter for _, text in job.train[0].pairs for letter in spoken(text)}):
            raise InputError(f"{job.request.corpus[0]}: its texts have no words. Check --columns.")
        return {"labels": ("", *sorted(letters))}

    def items(self, job: Job, config: ModelConfig, framer: Framer, pairs: Sequence[Pair]) -> Iterator[Item]:
        """A recording that is cut would not say all of its text, so it is left out."""
        places = {letter: number for number, letter in enumerate(config.reading.labels)}
        for sound, (_, text) in zip(framer.texts([path for path, _ in pairs]), pairs, strict=True):
            if len(sound.ids) < config.model.max_length:
                yield Item((sound,), letters := [places[letter] for letter in spoken(text)], max(len(letters), 1))

    def objective(self, ready: Any, network: Any, score: Callable[[], Score]) -> Any:
        from wordferry.tasks.transcribe.objective import CtcObjective

        return CtcObjective(ready, network, score)

    def model(self, config: ModelConfig, codecs: Codecs, backend: Any, files: Mapping[str, bytes]) -> Transcriber:
        return Transcriber(config, CtcListener(config, backend))

    def score(self, model: Any, corpora: Sequence[Corpus], is_final: bool) -> Scored:
        return evaluate(model, corpora[0].pairs)


TASK = Transcription()
