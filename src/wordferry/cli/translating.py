"""The command `translate`."""

import gc
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from wordferry import api
from wordferry.cli.inputs import named
from wordferry.cli.options import (
    Device,
    Encoding,
    Input,
    Models,
    Output,
    Overwrite,
    Threads,
    model_files,
    parse_assignments,
)
from wordferry.cli.output import checked_output, standard_output
from wordferry.core.errors import SettingsError


def translate(
    model: str,
    file: Input = None,
    /,
    *,
    out: Output = None,
    source: str | None = None,
    target: str | None = None,
    glossary: list[Path] | None = None,
    memory: list[Path] | None = None,
    keep: Annotated[list[str] | None, Parameter(json_list=False)] = None,
    format: str | None = None,
    columns: str | None = None,
    review: Path | None = None,
    beam: int | None = None,
    nbest: int = 1,
    pivot: str = "auto",
    ensemble: Models = None,
    no_protect: bool = False,
    set: list[str] | None = None,
    encoding: Encoding = None,
    device: Device = "cpu",
    threads: Threads = None,
    overwrite: Overwrite = False,
    json: bool = False,
) -> None:
    """Translate text, one line out for each line in; or a document, such as HTML, PO, DOCX or subtitles.

    Args:
        model: A model folder, or a Hugging Face name such as google-t5/t5-small.
        file: The text or document. The default is standard input, which is answered as it comes.
        out: Write to this file.
        source: The source language, for a model that has several.
        target: The target language, likewise.
        glossary: Terms and their translations: CSV, TSV, XLSX or TBX. May be repeated.
        memory: Translations to use where a text matches exactly: TMX, XLIFF, PO or a table. May be repeated.
        keep: A regular expression, whose matches come through as they are. May be repeated.
        format: `text`, or a document's ending such as `html`. The default follows the file's name.
        columns: Those of a table to translate, as in `title,body` or `en=de`.
        review: Write the 100 least sure translations to this CSV file.
        beam: The width of the search; 1 is greedy. The default is 5, or a published model's own.
        nbest: Print so many translations of each line, best first, with tabs between them.
        pivot: A language to go through, or `none`. By default only a direction without training pairs has one.
        ensemble: Further models with the same vocabulary, to translate together with this one.
        no_protect: Give each line to the bare model, which may then lose or change anything.
        set: A setting of the search, as in coverage_penalty=0.2. May be repeated.
        json: Print a JSON object for each line, with its confidence, that of each word, and flags.
    """
    if review and not named(review):
        raise SettingsError("--review writes a table beside the translation. Name a file, as in --review doubts.csv.")
    file = named(file)
    stored = [path for name in (model, *(ensemble or ())) for path in model_files(name)]
    inputs = [*stored, file, *(glossary or ()), *(memory or ())]
    out, review = checked_output(out, inputs, overwrite), review and checked_output(review, inputs, overwrite)
    translator = api.load(
        model,
        task="translate",
        ensemble=ensemble or (),
        device=device,
        threads=threads,
        settings=parse_assignments(set),
    )
    gc.freeze()  # spares the collector walking all that was imported, again and again
    if file is None and sys.stdin.isatty():
        print("Type a sentence and press Enter. Ctrl-D ends (Ctrl-Z on Windows).", file=sys.stderr)
    with standard_output() as stream:
        api.translate_file(
            translator, file, out or stream, format=format, columns=columns, encoding=encoding, nbest=nbest, json=json,
            review=review, overwrite=overwrite, beam=beam, source=source, target=target, pivot=pivot,
            glossary=glossary, memory=memory, keep=keep, protect=not no_protect,
        )  # fmt: skip
