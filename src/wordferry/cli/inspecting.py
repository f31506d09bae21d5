"""The commands `align` and `report`."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from wordferry import api
from wordferry.api.bench import STATISTICAL
from wordferry.cli.options import Columns, Destination, Device, Encoding, Output, Overwrite, Paths, Threads, model_files
from wordferry.cli.output import check_picture, checked_output, destination, show
from wordferry.core.errors import SettingsError, ignore_flags
from wordferry.core.files import writing
from wordferry.core.printing import as_json


def align(
    model: str,
    /,
    *corpus: Path,
    out: Output = None,
    learn: Paths = None,
    heatmap: Path | None = None,
    line: int | None = None,
    layer: int | None = None,
    head: int | None = None,
    source: str | None = None,
    target: str | None = None,
    columns: Columns = None,
    encoding: Encoding = None,
    device: Device = "cpu",
    threads: Threads = None,
    overwrite: Overwrite = False,
    json: bool = False,
) -> None:
    """Link the words of sentence pairs, in Pharaoh format (`0-0 1-2`), and draw attention.

    Args:
        model: A translator; or `hmm`, which needs none and learns from the pairs.
        corpus: Sentence pairs, in any form that `train` reads. A plain text is translated, and each line of the
            result is `source ||| translation ||| links`. The default is standard input.
        out: Write to this file.
        learn: A larger corpus from which to learn which words go together.
        heatmap: Draw the model's attention for one line in this .svg or .png file.
        line: Which line to draw, from 1. The default is the first.
        layer: Which of the decoder's layers to draw, from 1. The default is the last.
        head: Which head to draw, from 1. The default is their mean.
        source: The source language.
        target: The target language.
        columns: What each column holds, as for `train`.
        json: Print a JSON object for each pair, with its words and links.
    """
    if not heatmap:
        ignore_flags("serves --heatmap", line=line, layer=layer, head=head)
    ignore_flags(f"does not serve `{STATISTICAL}`", device=model == STATISTICAL and device != "cpu")
    check_picture(heatmap)
    files, line = [] if corpus == (Path("-"),) else list(corpus), 1 if line is None else line
    out = checked_output(out, [*(files or [Path("-")]), *(learn or ()), *model_files(model)], overwrite)
    translator = None if model == STATISTICAL else api.load(model, task="translate", device=device, threads=threads)
    if heatmap and translator is None:
        raise SettingsError(f"`{STATISTICAL}` has no attention to draw. Name a translator.")
    if translator is not None:
        source, target = source or translator.config.source.language, target or translator.config.target.language
    reading: dict[str, Any] = {"columns": columns, "encoding": encoding}
    given, languages = _read(files, source=source, target=target, **reading)
    if heatmap and not 1 <= line <= len(given):
        raise SettingsError(f"--line must be from 1 to {len(given):,}, the number of lines, not {line}.")
    is_plain = bool(given) and isinstance(given[0], str)
    if heatmap and translator is not None:
        from wordferry.drawing.saving import save_picture

        shown = given[line - 1]
        pair = (shown, translator.translate(shown, **languages)) if is_plain else shown
        save_picture(translator.attention(*pair, **languages).svg(layer, head), heatmap)
    more = api.read_pairs(learn, **languages, **reading).pairs if learn else ()
    alignments = api.align(translator or model, given, learn=more, **languages, threads=threads)
    with destination(out) as write:
        write(_line(alignment, is_plain, json) for alignment in alignments)


def _read(files: list[Path], **options: Any) -> tuple[list[Any], dict[str, Any]]:
    """Pairs, or the lines of one plain text; and their languages."""
    from wordferry.core.spool import TEMPORARY
    from wordferry.corpus.table import read_file

    with tempfile.TemporaryDirectory() as folder:
        if len(files) < 2 and not (files and files[0].is_file()):  # a pipe can be read only once
            from wordferry.text.compression import read_blocks

            with writing(TEMPORARY):
                (copy := Path(folder, "input")).write_bytes(b"".join(read_blocks(files[0] if files else None)))
            files = [copy]
        if len(files) == 1 and isinstance(lines := read_file(files[0], options["encoding"]), Sequence):
            return list(lines), {"source": options["source"], "target": options["target"]}
        read = api.read_pairs(files, **options)
    return list(read.pairs), {"source": read.source_language, "target": read.target_language}


def _line(alignment: Any, with_words: bool, json: bool) -> str:
    if json:
        return as_json(alignment._asdict())
    words = [" ".join(alignment.source), " ".join(alignment.target)] if with_words else []
    return " ||| ".join([*words, alignment.pharaoh])


def report(
    *model: Annotated[str, Parameter(required=True)],
    out: Destination = Path("report.html"),
    test: Paths = None,
    train: Paths = None,
    source: str | None = None,
    target: str | None = None,
    columns: Columns = None,
    encoding: Encoding = None,
    device: Device = "cpu",
    threads: Threads = None,
    overwrite: bool = False,
) -> None:
    """Compare models on one HTML page that needs no network.

    Args:
        model: Up to eight. The first is the baseline.
        out: The page to write.
        test: A corpus to score them on. Without one, the page has their training and their settings.
        train: The corpus that they were trained on, in which to count how frequent each word is. Classifiers
            are trained again on parts of it.
        source: The source language.
        target: The target language.
        columns: What each column holds, as for `train`.
        overwrite: Replace a file that is not an earlier report.
    """
    options: dict[str, Any] = {"source": source, "target": target, "columns": columns, "encoding": encoding}
    options |= {"device": device, "threads": threads}
    api.report(model, out=out, test=test or (), train=train or (), **options, overwrite=overwrite)
    show([f"Wrote {out}"])
