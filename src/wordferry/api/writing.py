"""Generate, summarise, and help with a screenplay."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wordferry.api.arguments import File, Files, listed
from wordferry.api.models import loaded
from wordferry.core.files import new_file, protect
from wordferry.core.printing import as_bytes, as_json

if TYPE_CHECKING:
    from wordferry.tasks.generate.generator import Generator
    from wordferry.tasks.generate.prompts import Examples
    from wordferry.tasks.screenplay.assistant import Screenwriter
    from wordferry.tasks.summarize.summarizer import Summarizer


def generate(model: Generator | File, prompt: str | Iterable[str], **options: Any) -> Any:
    """`Generator.generate` of a model, which is loaded if need be."""
    return loaded(model, "generate").generate(prompt, **options)


def read_examples(file: File, *, columns: str | None = None, encoding: str | None = None) -> Examples:
    """Read a table once, for the `examples` of many calls of `generate`."""
    from wordferry.tasks.generate.examples import read_examples as read

    return read(file, columns, encoding)


def summarize(model: Summarizer | File, text: str | Iterable[str], **options: Any) -> Any:
    """`Summarizer.summarize` of a model, which is loaded if need be, or of "textrank"."""
    return loaded(model, "summarize").summarize(text, **options)


def screenwriter(model: Generator | File, *, seed: int | None = None, temperature: float | None = None) -> Screenwriter:
    """A writer's assistant on a language model, with `ideas`, `plot`, `first_scene` and `next_scene`."""
    from wordferry.tasks.screenplay.assistant import Screenwriter

    return Screenwriter(loaded(model, "generate"), seed, temperature)


def screenplay_records(
    files: Files, *, columns: str | None = None, encoding: str | None = None
) -> list[tuple[str, str]]:
    """Prompts and completions for `train(task="generate")`, from scripts in Fountain and from tables of plots."""
    from wordferry.tasks.screenplay.records import records_of

    return [record for file in listed(files) for record in records_of(file, columns, encoding)]


def record_lines(records: Iterable[tuple[str, str]]) -> Iterable[str]:
    return (as_json({"prompt": prompt, "completion": completion}) for prompt, completion in records)


def write_records(records: Iterable[tuple[str, str]], out: Path, inputs: Iterable[File], overwrite: bool) -> None:
    """As JSON Lines."""
    if not overwrite:
        protect(out, map(Path, inputs))
    with new_file(out) as stream:
        stream.writelines(as_bytes([line]) for line in record_lines(records))
