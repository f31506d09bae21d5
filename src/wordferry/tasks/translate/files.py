"""Translate a file: plain text as it streams in, a document as a whole."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from wordferry.core.errors import SettingsError
from wordferry.documents import Request, read_document
from wordferry.documents.messages import Message
from wordferry.tasks.translate.aids import check_direction
from wordferry.tasks.translate.guard.accelerators import with_accelerator, without_accelerator
from wordferry.tasks.translate.guard.context import Context
from wordferry.tasks.translate.guard.segments import translate_segments
from wordferry.tasks.translate.translation import Translation
from wordferry.tasks.translate.translator import TEXTS_AT_ONCE, Translator
from wordferry.text.lines import stream_lines
from wordferry.text.segments import Segment, mark_places, plain_text

Observer = Callable[[Sequence[str], list[list[Translation]]], object]  # is shown each block's sources and results


def translate_lines(
    model: Translator, file: Path | None, encoding: str | None, n: int, options: dict[str, Any]
) -> Iterator[tuple[list[str], list[list[Translation]]]]:
    """Blocks of lines, each with its results."""
    model.results([], n, **options)  # a wrong option is refused before any input
    for index, lines in enumerate(stream_lines(file, encoding)):
        if not index and (glossary := options.get("glossary")):
            context = model.context(n, **{key: value for key, value in options.items() if key != "protect"})
            check_direction(glossary, context.source, context.target, lines)
        yield lines, model.results(lines, n, **options)


def translate_document(
    model: Translator, file: Path, format: str, request: Request, n: int, options: dict[str, Any], observe: Observer
) -> bytes:
    if n > 1 or not (options := dict(options)).pop("protect", True):
        raise SettingsError("--nbest and --no-protect serve plain text. Leave them out, or add --format text.")
    context = model.context(n, **options)
    request = replace(
        request, source=context.source, target=context.target, is_source_assumed=not options.get("source")
    )
    segments = (document := read_document(file, request, format)).segments
    if glossary := options.get("glossary"):
        check_direction(glossary, context.source, context.target, list(map(plain_text, segments)))
    return document.render(translate_marked(model, segments, n, options, observe))


def translate_marked(
    model: Translator, segments: Sequence[Segment], n: int, options: dict[str, Any], observe: Observer
) -> list[Segment]:
    context, translations = model.context(n, **options), []
    for start in range(0, len(segments), TEXTS_AT_ONCE):
        given = segments[start : start + TEXTS_AT_ONCE]
        known = [_remembered(segment, context) for segment in given]
        some = [without_accelerator(x) for x, found in zip(given, known, strict=True) if not found]
        texts, has_marks = list(map(plain_text, some)), [not all(isinstance(part, str) for part in x) for x in some]
        bare = iter(model.results([text for text, has in zip(texts, has_marks, strict=True) if not has], n, **options))
        marked = iter(translate_segments([x for x, has in zip(some, has_marks, strict=True) if has], context))
        new = iter([next(marked)[0] if has else (next(bare)[0], []) for has in has_marks])
        results: list[tuple[Translation, Segment]] = [
            (found, [found.text]) if found else with_accelerator(x, *next(new))
            for x, found in zip(given, known, strict=True)
        ]
        observe(list(map(plain_text, given)), [[translation] for translation, _ in results])
        translations += [segment for _, segment in results]
    return translations


def _remembered(segment: Segment, context: Context) -> Translation | None:
    """A program's message is looked up with its context and its accelerator."""
    if isinstance(segment, Message) and context.memory and not mark_places(segment):
        return context.remembered(plain_text(segment), segment.context)
    return None
