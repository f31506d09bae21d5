"""The parameters of requests and the fields of replies. The descriptions make the OpenAPI document."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeAlias, TypeVar

import webencodings
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    InstanceOf,
    ValidationError,
    WithJsonSchema,
)
from pydantic_core import from_json

from wordferry.server.limits import Refusal

MOST_ALTERNATIVES = 9
T = TypeVar("T")
Each: TypeAlias = T | list[T]
Code = Annotated[str, Field(max_length=100)]


def _terms(given: object) -> object:
    """Checked here in one go, since pydantic would describe each of a million wrong entries."""
    terms = from_json(given) if isinstance(given, str) else given
    if isinstance(terms, dict) and not set(map(type, terms.values())) <= {str, type(None)}:
        raise ValueError
    return terms


def _encoding(label: str) -> str:
    """Only those of the web: some of Python's other codecs are not for files."""
    if not (found := webencodings.lookup(label) or webencodings.lookup(label.replace("-", ""))):
        raise ValueError
    return found.name


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes


File = Annotated[InstanceOf[Upload], WithJsonSchema({"type": "string", "format": "binary"})]


class Described(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Detecting(Described):
    q: Annotated[str, Field(min_length=1)] | Annotated[list[str], Field(min_length=1, fail_fast=True)]
    """A text, or a list of them. In a form, repeat the field."""


class Direction(Described):
    source: Code
    """A code from /languages, or `auto`."""
    target: Code
    """A code from /languages."""
    glossary: Annotated[dict[str, str | None], BeforeValidator(_terms)] = Field(default_factory=dict)
    """Terms and their translations; an empty one leaves the term as it is. In a form, as JSON."""


class Translating(Direction, Detecting):
    format: Annotated[Literal["text", "html"], BeforeValidator(lambda x: str(x).lower())] = "text"
    """`text` or `html`."""
    alternatives: int = 0
    """How many other translations to give, up to 9. HTML gets none."""
    confidence: bool = False
    """Add `confidence`, `flags` and `words`. Not for HTML."""
    alignment: bool = False
    """Add `alignment`. Not for HTML."""


class TranslatingFile(Direction):
    file: File
    """Its name's ending gives the format; /frontend/settings lists them."""
    columns: Annotated[str, Field(max_length=10_000)] | None = None
    """Those of a table to translate, as in `title,body` or `en=de`."""
    encoding: Annotated[str, AfterValidator(_encoding)] | None = None
    """Of text that is not UTF-8, such as `windows-1252`."""


class Hearing(Described):
    file: File
    """WAV, FLAC, Ogg, Opus or MP3; if the server has ffmpeg, also other formats and video."""
    source: Code = "auto"
    """The language that is spoken. By default it is detected."""


class Transcribing(Hearing):
    format: Literal["json", "text", "srt", "vtt"] = "json"
    """`json`; or `text`, `srt` or `vtt`, which come as they are."""


class Interpreting(Hearing, Direction):
    subtitles: Literal["srt", "vtt"] | None = None
    """`srt` or `vtt`, to add `subtitles`."""
    speech: bool = True
    """`false` leaves the speech out."""


class Speaking(Described):
    q: str
    """A text."""
    language: Code | None = None
    """It chooses the voice, if the server has several."""


class Detected(Described):
    language: str
    confidence: float
    """From 0 to 100."""


class Word(Described):
    start: int
    end: int
    confidence: float


class Link(Described):
    source: tuple[int, int]
    target: tuple[int, int]


class Translated(Described):
    """For a list of texts, each field is a list."""

    translatedText: Each[str]
    detectedLanguage: Each[Detected] | None = None
    """If `source` was `auto`."""
    alternatives: Each[list[str]] | None = None
    """Best first; there may be fewer than were asked for."""
    confidence: Each[float] | None = None
    """From 0 to 1."""
    flags: Each[list[Literal["cut", "loop", "copy", "fallback"]]] | None = None
    """Reasons to look at the translation."""
    words: Each[list[Word]] | None = None
    """Each word's `start`, `end` and `confidence`. Places count Unicode code points."""
    alignment: Each[list[Link]] | None = None
    """Words that belong together, as `source` and `target`, each a start and an end."""


class Warned(Described):
    warnings: list[str] | None = None
    """What was left out or may be wrong, if anything."""


class TranslatedFile(Warned):
    translatedFileUrl: str
    """It needs no key, and expires."""


class Segment(Described):
    start: float
    end: float
    text: str
    language: str | None


class Transcribed(Described):
    text: str
    """Empty if no speech was heard."""
    language: str | None
    segments: list[Segment]
    """Each with its `start` and `end` in seconds, its `text` and its `language`."""


class Heard(Warned, Transcribed):
    pass


class Interpreted(Warned):
    transcript: Transcribed
    """As from /transcribe."""
    translation: Transcribed
    """The same, with a segment for each passage of whole sentences."""
    subtitles: str | None = None
    """Of the translation."""
    speech: str | None = None
    """The translation as a WAV file, in Base64."""
    speechError: str | None = None
    """Why there is no `speech`, such as that no voice speaks the language."""


class Language(Described):
    code: str
    name: str
    targets: list[str]


class Error(Described):
    error: str


Parameters = TypeVar("Parameters", bound=Described)


def checked(kind: type[Parameters], given: dict[str, Any]) -> Parameters:
    """An empty parameter counts as absent."""
    try:
        return kind.model_validate({name: value for name, value in given.items() if value is not None and value != ""})
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        name = str(first["loc"][0])
        cause = "is missing or empty" if first["type"] == "missing" else "is not valid"
        raise Refusal(f"{name}: {cause}. Expected: {kind.model_fields[name].description}") from None
