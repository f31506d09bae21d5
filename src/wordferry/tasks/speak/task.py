"""How a voice is trained, from one speaker's recordings and their texts."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from wordferry.bundle.config import ModelConfig
from wordferry.bundle.reading import ModelFolder
from wordferry.core.errors import SettingsError
from wordferry.core.settings import Settings
from wordferry.corpus import Corpus, Pair
from wordferry.tasks.learning.job import Job
from wordferry.tasks.learning.planner import Effort
from wordferry.tasks.learning.report import Score, Scored
from wordferry.tasks.learning.task import Codecs
from wordferry.tasks.speak.evaluation import evaluate, voice_items
from wordferry.tasks.speak.opening import TrainedVoice
from wordferry.tasks.understanding.framing import Framer
from wordferry.tasks.understanding.planning import choose_settings
from wordferry.tasks.understanding.preparing import with_network
from wordferry.tasks.understanding.sounds import sound_settings
from wordferry.tasks.understanding.task import Item, SpokenTask

_EPOCHS = 300


class Speaking(SpokenTask):
    def defaults(self, base: ModelFolder | None) -> dict[str, Any]:
        usual = {"sound.bands": 64, "sound.stack": 3, "training.dropout": 0.05, "training.token_dropout": 0.0}
        return usual | {"text.units": "char", "text.tokenize": "none"}

    def settings(
        self, given: Mapping[str, Any], base: ModelFolder | None, corpora: Sequence[Corpus], effort: Effort
    ) -> Settings:
        sound = sound_settings(given)
        if sound.features != "log-mel":
            raise SettingsError("A voice writes log-mel features. Leave sound.features out.")
        given = with_network(given, ["voice"], corpora) | {"model.step_size": sound.size}
        return choose_settings(given, None, corpora, effort, _EPOCHS)

    def rules(self, job: Job, settings: Settings) -> dict[str, Any]:
        return {}

    def vocabulary_texts(self, job: Job, pairs: Sequence[Pair]) -> Iterable[str]:
        return (text for _, text in pairs)

    def items(self, job: Job, config: ModelConfig, framer: Framer, pairs: Sequence[Pair]) -> Iterable[Item]:
        return voice_items(config, framer, pairs)

    def objective(self, ready: Any, network: Any, score: Callable[[], Score]) -> Any:
        from wordferry.tasks.speak.objective import VoiceObjective

        return VoiceObjective(ready, network, score)

    def model(self, config: ModelConfig, codecs: Codecs, backend: Any, files: Mapping[str, bytes]) -> TrainedVoice:
        return TrainedVoice(config, codecs[1], backend)

    def score(self, model: Any, corpora: Sequence[Corpus], is_final: bool) -> Scored:
        return evaluate(model, corpora[0].pairs), []


TASK = Speaking()
