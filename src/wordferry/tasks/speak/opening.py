"""From a model folder to a voice."""

from collections.abc import Mapping, Sequence
from typing import Any

from wordferry.audio.features import sound_of
from wordferry.backends.readers import open_reader
from wordferry.bundle.config import ModelConfig
from wordferry.bundle.reading import ModelFolder
from wordferry.core.errors import SettingsError
from wordferry.core.readers import Headed
from wordferry.simd.arrays import Array
from wordferry.subword import Codec
from wordferry.tasks.speak.voice import NothingToSayError, Voice
from wordferry.tasks.understanding.framing import Framer
from wordferry.tasks.understanding.inputs import only
from wordferry.text.units import LETTER


class TrainedVoice(Voice):
    def __init__(self, config: ModelConfig, tokenizer: Codec, backend: Any) -> None:
        assert config.hearing
        self.hearing, self.tokenizer, self.network = config.hearing, tokenizer, backend.network
        self.framer = Framer(config, tokenizer)
        super().__init__(self._say, self.hearing.rate, config.source.language, config.model.max_length // 4, config)

    def _say(self, text: str) -> Array:
        plain = len(self.tokenizer.encode("a"))  # a letter that it never saw takes a token for each of its bytes
        if (letters := LETTER.findall(text)) and all(len(self.tokenizer.encode(x)) > plain for x in letters):
            raise NothingToSayError(f"The voice knows no letter of {text!r:.60}. Choose a voice of its language.")
        return sound_of(self.network.speak(self.framer.texts([text])[0])[0], self.hearing)


def view(folder: ModelFolder) -> ModelConfig:
    raise SettingsError("A voice is not fine-tuned. Leave --from out.")


def open_model(
    folders: Sequence[ModelFolder], device: str, threads: int | None, settings: Mapping[str, Any] | None = None
) -> Voice:
    config = (folder := only(folders, "speak", settings)).config
    assert isinstance(config.model, Headed)
    return TrainedVoice(config, folder.target_tokenizer, open_reader(config.model, folder.weights, device, threads))
