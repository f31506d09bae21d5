"""The seam between a file format and a translator."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from wordferry.text.limits import MAX_BYTES, MAX_DEPTH
from wordferry.text.segments import Segment

__all__ = ["MAX_BYTES", "MAX_DEPTH", "Document", "Held", "Request"]


@dataclass(frozen=True)
class Request:
    """What the user said of a document. The languages are labels such as "pt-BR", if they are known."""

    source: str | None = None
    target: str | None = None
    encoding: str | None = None
    columns: str | None = None
    is_source_assumed: bool = False  # it is the model's, and the user named none


class Held(NamedTuple):
    """A translation that a bilingual file holds."""

    source: object
    text: str
    is_draft: bool


class Document(Protocol):
    """A file that has been read. Each format's module has `read(path: Path, request: Request) -> Document`."""

    @property
    def segments(self) -> Sequence[Segment]:
        """What is to be translated, in the order of the file."""
        ...

    def render(self, translations: Sequence[Segment]) -> bytes:
        """The whole file, with a translation for each segment. It is called once."""
        ...
