"""Translate a file."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Unpack

from wordferry.api.arguments import File, listed
from wordferry.api.models import loaded
from wordferry.core.errors import OutputError, SettingsError
from wordferry.core.files import check_file, new_file, protect

if TYPE_CHECKING:
    from wordferry.tasks.translate.review import Tally
    from wordferry.tasks.translate.translation import Translation
    from wordferry.tasks.translate.translator import Options, Translator


def translate_file(
    model: Translator | File,
    file: File | None,
    out: File | BinaryIO,
    *,
    format: str | None = None,
    columns: str | None = None,
    encoding: str | None = None,
    nbest: int = 1,
    json: bool = False,
    review: File | None = None,
    overwrite: bool = False,
    **options: Unpack[Options],
) -> Tally:
    """Translate plain text or a document, and return the counts of what was flagged. None is standard input.

    Args:
        out: a file, which is written whole or not at all; or a binary stream, which gets plain text as it comes.
        format: "text" or the ending of a document's name, in place of the file's own.
        columns: those of a table to translate.
        nbest: so many translations of each line, with tabs between them.
        json: write a record for each line or segment, with its confidence, in place of the translated file.
        review: also write a table of the translations that are least sure.
        overwrite: replace even an input, or a PO or XLIFF file whose translations would be lost.
    """
    from wordferry.documents import Request, format_of
    from wordferry.documents.outputs import Replaced, check_ending
    from wordferry.tasks.translate import records
    from wordferry.tasks.translate.files import translate_document, translate_lines
    from wordferry.tasks.translate.review import Tally
    from wordferry.tasks.translate.translator import checked

    path = None if file is None else Path(file)
    kind, given = format_of(path, format), dict(options)
    if columns and kind not in ("csv", "xlsx"):
        raise SettingsError("--columns serves CSV, TSV and XLSX. Leave it out, or add --format tsv.")
    aids: list[Any] = [given.get(key) for key in ("glossary", "memory")]
    inputs = [path or Path("/dev/stdin"), *(Path(x) for aid in aids if _is_files(aid) for x in listed(aid))]
    outs = [Path(x) for x in (out, review) if isinstance(x, str | os.PathLike)]
    if len({x.resolve() for x in outs}) < len(outs):
        raise SettingsError("-o and --review name one file. Give each its own.")
    for written in [] if overwrite else outs:
        protect(written, inputs)
    replaced = None
    if isinstance(out, str | os.PathLike):
        check_ending(Path(out), "records" if json else kind or "text", None if json else path)
        if not overwrite:
            (replaced := Replaced(Path(out), kind)).check_input(path)
            if json or not kind:
                replaced.check_result(b"")
    if review:
        check_ending(Path(review), "csv")
        check_file(Path(review))
    model, n = loaded(model), checked("nbest", nbest) if json or review or nbest != 1 else 0
    tally = Tally("segment" if kind else "line", keeps_doubts=review is not None)

    with _opened(out) as stream:

        def observe(sources: Sequence[str], results: list[list[Translation]]) -> None:
            tally.add(sources, [best for best, *_ in results])
            if json or not kind:
                stream.write(records.as_lines(sources if kind else None, results, json, nbest > 1))
                stream.flush()

        if kind:
            request = Request(encoding=encoding, columns=columns)
            rendered = translate_document(model, path or Path("/dev/stdin"), kind, request, n, given, observe)
            if replaced:
                replaced.check_result(rendered)
            stream.write(b"" if json else rendered)
        else:
            for block in translate_lines(model, path, encoding, n, given):
                observe(*block)
        stream.flush()
    tally.warn(stacklevel=3)
    if review:
        try:
            with new_file(Path(review)) as table:
                table.write(records.as_table(tally))
        except OutputError as error:
            raise OutputError(f"{error} The translation itself is written.") from None
    return tally


def _is_files(aid: object) -> bool:
    return isinstance(aid, os.PathLike | Sequence) and not isinstance(aid, Mapping)


@contextmanager
def _opened(out: File | BinaryIO) -> Iterator[Any]:
    if isinstance(out, str | os.PathLike):
        with new_file(Path(out)) as stream:
            yield stream
    else:
        yield out
