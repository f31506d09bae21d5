"""The commands `classify` and `tag`."""

from pathlib import Path
from typing import Any

from wordferry import api
from wordferry.cli.inputs import Rows, markup_for, named, read_rows, recordings_in
from wordferry.cli.options import Device, Encoding, Input, Output, Overwrite, Text, Threads, model_files
from wordferry.cli.output import checked_output, on_one_line, row_destination
from wordferry.core.errors import InputError, ignore_flags
from wordferry.core.printing import as_json


def classify(
    model: str,
    file: Input = None,
    /,
    *,
    out: Output = None,
    top: int | None = None,
    explain: bool = False,
    pairs: bool = False,
    whole: bool = False,
    columns: Text = None,
    encoding: Encoding = None,
    device: Device = "cpu",
    threads: Threads = None,
    overwrite: Overwrite = False,
    json: bool = False,
) -> None:
    """Print the label of each line, a tab and its probability.

    Args:
        model: A model folder, or the Hugging Face name of a classifier.
        file: A text on each line; for a model of sound, a recording, or the path of one on each line; or a folder,
            whose files each get a line. The default is standard input.
        out: Write to this file.
        top: Print so many labels, the likeliest first.
        explain: Add the words that decided the label.
        pairs: A line has two texts, with a tab between them. A model that was trained on pairs needs no flag.
        whole: The whole file is one text.
        columns: The file is a table, with the text in this column, as in `text=body`. Each row gets a line.
        json: Print a JSON object for each line.
    """
    from wordferry.audio.reading import is_sound_name

    out = checked_output(out, [file, *model_files(model)], overwrite)
    classifier, done = api.load(model, task="classify", device=device, threads=threads), 0
    if classifier.config.hearing and file and (is_sound_name(file) or file.is_dir()):
        ignore_flags("does not serve recordings", pairs=pairs, whole=whole, columns=columns, encoding=encoding)
        heard, is_paired = list(recordings_in([file])), False
        rows = Rows([list(map(str, heard))], heard * file.is_dir())
    else:
        is_paired = bool(pairs or classifier.config.reading.takes_pairs)
        rows = read_rows(file, encoding, whole, columns, is_paired, markup_for(classifier))
    with row_destination(out, rows.files, json) as write:
        for block in rows.blocks:
            texts = [_pair(line, file, done + i) if is_paired else line for i, line in enumerate(block, 1)]
            reasons = [classifier.explain(text) if explain else None for text in texts]
            write(_labels(*result, json) for result in zip(classifier.classify(texts, top=top), reasons, strict=True))
            done += len(block)


def _pair(line: str, file: Path | None, number: int) -> tuple[str, str]:
    if line.strip() and line.count("\t") != 1:
        raise InputError(f"{named(file) or 'standard input'}:{number}: expected two texts. Put one tab between them.")
    return line.partition("\t")[::2]


def _labels(found: Any, reasons: list[tuple[str, float]] | None, json: bool) -> str:
    labels = found if isinstance(found, list) else [found] * bool(found)
    if json:
        first = labels[0]._asdict() if labels else {"label": None, "probability": None}
        return as_json(first | {"labels": dict(labels)} | ({} if reasons is None else {"reasons": dict(reasons)}))
    words = [" ".join(word for word, _ in reasons)] if reasons else []
    return "\t".join([*(f"{label}\t{probability:.4f}" for label, probability in labels), *words])


def tag(
    model: str,
    file: Input = None,
    /,
    *,
    out: Output = None,
    whole: bool = False,
    columns: Text = None,
    encoding: Encoding = None,
    device: Device = "cpu",
    threads: Threads = None,
    overwrite: Overwrite = False,
    json: bool = False,
) -> None:
    """Print the spans of each line, as `START END LABEL TEXT` with tabs between spans. Offsets count characters.

    Args:
        model: A model folder, or a Hugging Face name such as dslim/bert-base-NER.
        file: Raw text, in lines of any length; or a folder, whose files each get a line. The default is standard input.
        out: Write to this file.
        whole: The whole file is one text, in which a line end is one character.
        columns: The file is a table, with the text in this column, as in `text=body`. Each row gets a line.
        json: Print a JSON object for each line.
    """
    out = checked_output(out, [file, *model_files(model)], overwrite)
    tagger = api.load(model, task="tag", device=device, threads=threads)
    blocks, files = read_rows(file, encoding, whole, columns)
    with row_destination(out, files, json) as write:
        for block in blocks:
            write(_spans(spans, json) for spans in tagger.tag(block))


def _spans(spans: list[Any], json: bool) -> str:
    if json:
        return as_json({"spans": [span._asdict() for span in spans]})
    return "\t".join(on_one_line(f"{start} {end} {label} {text}") for start, end, label, text in spans)
