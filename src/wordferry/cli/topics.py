"""The command `topics`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from wordferry import api
from wordferry.cli.inputs import read_rows
from wordferry.cli.options import Encoding, Output, Text, Threads, model_files, parse_assignments
from wordferry.cli.output import checked_output, row_destination, show
from wordferry.core.errors import SettingsError
from wordferry.core.printing import as_json

_LEAST_SHARE = 0.05  # of a text, for a topic to be printed


def topics(
    given: Annotated[list[Path], Parameter(allow_leading_hyphen=True)],
    /,
    *,
    out: Output = None,
    topics: int | None = None,
    time: str | None = None,
    steps: int | None = None,
    source: str | None = None,
    columns: Text = None,
    set: list[str] | None = None,
    seed: int | None = None,
    top: int = 10,
    plot: Path | None = None,
    whole: bool = False,
    encoding: Encoding = None,
    threads: Threads = None,
    overwrite: bool = False,
    json: bool = False,
) -> None:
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
        top: How many words of a model's topics to print.
        plot: Draw the topics in this .svg or .png file.
        whole: FILE is one text.
        overwrite: Replace the model in the folder, or an input.
        json: Print JSON.
    """
    from wordferry.bundle.config import WEIGHTS
    from wordferry.drawing.saving import check_picture, save_picture

    if plot:
        check_picture(
            checked_output(plot, [], overwrite) or plot
        )  # without --out, an error after the work would lose the model
    options: dict[str, Any] = {"topics": topics, "time": time, "steps": steps, "source": source, "seed": seed}
    if not (given[0] / WEIGHTS).is_file():
        options |= {"settings": parse_assignments(set), "columns": columns, "encoding": encoding, "threads": threads}
        model = api.topics(given, out=out, overwrite=overwrite, **options)
        show([as_json(asdict(model.report.scores))] if json else model.report.scores.table())
    elif given[2:] or set or any(value is not None for value in options.values()):
        raise SettingsError(f"{given[0]} is a model. Give it at most one file, and no options for finding topics.")
    else:
        model = api.load(given[0], task="topics")
        out = checked_output(out, [*given[1:], *model_files(str(given[0]))], overwrite)
        with row_destination(out, given[1] if given[1:] else None, json) as write:
            if not given[1:]:
                write(
                    as_json(x._asdict()) if json else f"{x.number}\t{x.share:.3f}\t{' '.join(x.words)}"
                    for x in model.topics(top=top)
                )
            for block in read_rows(given[1], encoding, whole, columns) if given[1:] else ():
                write(_mix(row, json) for row in model.mix(block).tolist())
    if plot:
        save_picture(model.svg(), plot)


def _mix(shares: list[float], json: bool) -> str:
    if json:
        return as_json({"mix": [round(share, 5) for share in shares]})
    largest = sorted(enumerate(shares, 1), key=lambda item: -item[1])
    return "\t".join(
        f"{number} {share:.3f}" for number, share in largest if share >= min(_LEAST_SHARE, largest[0][1]) > 0
    )
