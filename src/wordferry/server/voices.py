"""Which voice speaks a language."""

from collections.abc import Mapping

from wordferry.core.errors import SettingsError
from wordferry.server.catalogue import tag_of
from wordferry.server.limits import Refusal
from wordferry.tasks.speak.voice import Voice
from wordferry.tasks.translate.languages import is_among
from wordferry.text.languages import base_language


class Voices:
    """One for each language, whatever its region.

    Attributes:
        languages: that of each voice, by its name. A voice that names none is taken to speak the `usual` one.
    """

    def __init__(self, voices: Mapping[str, Voice], usual: str) -> None:
        self.languages = {name: _plain(voice.language or usual) for name, voice in voices.items()}
        self._voices: dict[str, Voice] = {}
        for name, language in self.languages.items():
            if language in self._voices:
                raise SettingsError(f"--voice {name}: speaks {language}, as an earlier voice does. Leave one out.")
            self._voices[language] = voices[name]

    def find(self, code: str) -> Voice | None:
        return next((voice for own, voice in self._voices.items() if is_among(_plain(code), [own])), None)

    def choose(self, code: str | None) -> Voice:
        if not self._voices:
            raise Refusal("This server has no voice. Start it with --voice.", 403)
        if voice := self.find(code or (next(iter(self._voices)) if len(self._voices) == 1 else "")):
            return voice
        cause = f"No voice here speaks {code!r}" if code else "language: is missing"
        raise Refusal(f"{cause}. There are voices for: {', '.join(self._voices)}.")


def _plain(code: str) -> str:
    return base_language(tag_of(code)) or code
