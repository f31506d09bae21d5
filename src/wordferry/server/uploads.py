"""Translate an uploaded file."""

import io
import zipfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import regex

from wordferry.backends.batches import PACE
from wordferry.core.errors import InputError
from wordferry.core.printing import as_bytes
from wordferry.documents import FORMATS, Request, format_of, read_document
from wordferry.server.limits import Limits, Refusal
from wordferry.server.notes import on_disk
from wordferry.server.orders import Order
from wordferry.server.schemas import Upload
from wordferry.tasks.translate.review import Tally
from wordferry.text.compression import is_packed
from wordferry.text.lines import stream_lines
from wordferry.text.segments import plain_text

ENDINGS = [".txt", *(f".{ending}" for endings in FORMATS.values() for ending in endings)]
Texts = Callable[[], Iterable[str]]  # of a file; they are read only if they have to tell its language
_UNPACKED = 3  # times the limit of a file
_NOT_IN_NAME = regex.compile(r"[^\w .,()+@-]")
_MOST_TRIED = 8  # languages of a table's header


class Languages(NamedTuple):
    """What the server knows of a file's language."""

    sources: Sequence[str]  # those that it may be in
    order: Callable[[Texts], Order]
    is_in: Callable[[Iterable[str], str | None], bool]  # whether texts are clearly in a language


def check_size(upload: Upload, limits: Limits) -> None:
    if len(upload.content) > limits.file_bytes:
        raise Refusal(f"file: it has over {limits.file_bytes:,} bytes. Split it.", 413)


def checked_name(upload: Upload, limits: Limits) -> Path:
    """A name that is safe on any system."""
    name = Path(_NOT_IN_NAME.sub("_", regex.split(r"[/\\]", upload.name)[-1]))
    if name.suffix.lower() not in ENDINGS:
        raise Refusal(f"file: its name must end in one of: {' '.join(ENDINGS)}.")
    check_size(upload, limits)
    if is_packed(upload.content) and not (format_of(name) in ("docx", "xlsx") and upload.content.startswith(b"PK")):
        raise Refusal("file: it is compressed. Unpack it first.")
    return Path(name.stem[:50] + name.suffix)


def translate_upload(
    name: Path, content: bytes, given: Request, languages: Languages, limits: Limits, notes: list[str]
) -> bytes:
    with suppress(zipfile.BadZipFile, NotImplementedError, ValueError), zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(part.file_size for part in archive.infolist()) > (most := _UNPACKED * limits.file_bytes):
            raise Refusal(f"file: it unpacks to over {most:,} bytes. Split it.", 413)
    with on_disk(name.name, content, notes) as path:
        if not format_of(path):
            return _translate_text(path, given.encoding, languages)
        texts = cache(lambda: list(_texts(path, given, languages.sources)))
        request = (order := languages.order(texts)).request(given.encoding, given.columns)
        # Every request names a source, so only the text itself can overrule the language that a file states.
        is_assumed = format_of(path) == "xliff" and not languages.is_in(texts(), request.source)
        document = read_document(path, replace(request, is_source_assumed=is_assumed))
        return document.render(order.segments(document.segments))


def _translate_text(path: Path, encoding: str | None, languages: Languages) -> bytes:
    order = languages.order(lambda: chain.from_iterable(stream_lines(path, encoding)))
    blocks, tally = [], Tally("line")
    for lines in stream_lines(path, encoding):
        with PACE.get().turn():
            found = [best for best, *_ in order.stages(lines)[-1]]
        tally.add(lines, found)
        blocks.append(as_bytes(best.text for best in found))
    tally.warn()
    return b"".join(blocks)


def _texts(path: Path, given: Request, sources: Sequence[str]) -> Iterable[str]:
    """Which column of a table is to be translated may depend on the language."""
    for source in sources[:_MOST_TRIED] if format_of(path) in ("csv", "xlsx") else ():
        with suppress(InputError):
            return map(plain_text, read_document(path, replace(given, source=source)).segments)
    return map(plain_text, read_document(path, given).segments)
