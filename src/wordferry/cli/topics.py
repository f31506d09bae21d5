"""The command `topics`."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from wordferry import api
from wordferry.cli.inputs import markup_for, read_rows
from wordferry.cli.options import Encoding, Files, Output, Text, Threads, model_files, parse_assignments
from wordferry.cli.output import check_picture, checked_output, row_destination, show
from wordferry.cli.process import INTERRUPTED
from wordferry.core.errors import SettingsError, ignore_flags, refuse_flags
from wordferry.core.printing import as_json

_WORDS = 10  # of a topic
_LEAST_SHARE = 0.05  # of a text, for a topic to be printed


def topics(
    *given: Files,
    out: Output = None,
    topics: int | None = None,
    time: str | None = None,
    steps: int | None = None,
    source: str | None = None,
    columns: Text = None,
    set: list[str] | None = None,
    seed: int | None = None,
    top: int | None = None,
    plot: Path | None = None,
    whole: bool = False,
    encoding: Encoding = None,
    threads: Threads = None,
    overwrite: bool = False,
    json: bool = False,
) -> int:
    """Find the topics of a corpus. Given a model, print its topics; and with a file, the mix of each line.

    Args:
        given: A corpus: files with a text on each line, tables, or folders of documents. Or MODEL, or MODEL FILE, where
            `-` is standard input.
        out: The folder in which to keep a new model; or the file for the mixes.
        topics: How many to find. The default suits the corpus, and is at most 20.
        time: The most for finding them. The default is 1m.
        steps: Run so many steps instead; the result then does not depend on the clock.
        source: The language, whose stop words are left out. English is recognised.
        columns: Which column of a table has the text, as in `text=body`.
        set: One setting, as in stem=true. May be repeated.
        seed: Of all random choices. The default is 1.
        top: How many words of each topic to print. The default is 10.
        plot: Draw the topics in this .svg or .png file.
        whole: With MODEL FILE, the whole file is one text.
        overwrite: Replace the model in the folder, or an input.
        json: Print JSON.
    """
    from wordferry.bundle.config import WEIGHTS
    from wordferry.drawing.saving import save_picture

    check_picture(plot)
    if (words := _WORDS if top is None else top) < 1:
        raise SettingsError(f"--top must be at least 1, not {top}.")
    options: dict[str, Any] = {"topics": topics, "time": time, "steps": steps, "source": source, "seed": seed}
    if not (given[0] / WEIGHTS).is_file():
        ignore_flags("serves a model's FILE. Each file of a corpus is one text if you name their folder", whole=whole)
        refuse_flags("names the folder of a new model, which cannot be `-`", out=out == Path("-"))
        options |= {"settings": parse_assignments(set), "columns": columns, "encoding": encoding, "threads": threads}
        model = api.topics(given, out=out, overwrite=overwrite, **options)
        scores = model.report.scores
        listed = [x | topic._asdict() for x, topic in zip(scores.topics, model.topics(top=words), strict=True)]
        scores = replace(scores, topics=listed)
        show([as_json(asdict(scores))] if json else scores.table())
    elif given[2:] or set or any(value is not None for value in options.values()):
        raise SettingsError(f"{given[0]} is a model. Give it at most one file, and no options for finding topics.")
    else:
        out = checked_output(out, [*given[1:], *model_files(str(given[0]))], overwrite)
        model = api.load(given[0], task="topics", threads=threads)
        if given[1:]:
            ignore_flags("serves the list of topics, and a FILE gets its mixes", top=top)
            blocks, files = read_rows(given[1], encoding, whole, columns, markup=markup_for(model))
            with row_destination(out, files, json) as write:
                for block in blocks:
                    write(_mix(row, json) for row in model.mix(block).tolist())
        else:
            ignore_flags("serves a FILE", whole=whole, columns=columns, encoding=encoding)
            with row_destination(out, [], json) as write:
                write(_topic(topic, json) for topic in model.topics(top=words))
    if plot:
        save_picture(model.svg(), plot)
    return INTERRUPTED if model.report and model.report.interrupted else 0


def _topic(topic: Any, json: bool) -> str:
    return as_json(topic._asdict()) if json else f"{topic.number}\t{topic.share:.3f}\t{' '.join(topic.words)}"


def _mix(shares: list[float], json: bool) -> str:
    if json:
        return as_json({"mix": [round(share, 5) for share in shares]})
    largest = sorted(enumerate(shares, 1), key=lambda item: -item[1])
    return "\t".join(
        f"{number} {share:.3f}" for number, share in largest if share >= min(_LEAST_SHARE, largest[0][1]) > 0
    )
