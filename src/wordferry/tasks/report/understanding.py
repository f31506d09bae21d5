"""A report on models that do not translate. A task's `report.py` adds its own sections, in place of plain scores."""

from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from wordferry.core.progress import Progress
from wordferry.drawing.markup import element
from wordferry.metrics.labels import LabelScore
from wordferry.tasks.report import runs
from wordferry.tasks.report.page import Section, html_page
from wordferry.tasks.report.runs import Entry, table


class Given(NamedTuple):
    test: Sequence[str | Path]
    train: Sequence[str | Path]
    columns: str | None
    encoding: str | None
    trainer: Callable[..., Any]  # `wordferry.train`
    progress: Progress


def report_page(entries: Sequence[Entry], given: Given) -> str:
    sections: list[Section] = [("Models", runs.models(entries))]
    if any("loss" in record for entry in entries for record in entry.records):
        sections.append(("Learning curves", runs.curves(entries)))
    sections += _own_sections(entries, given)
    if not given.test:
        sections.append(("Scores", element("p", "Add --test CORPUS to score the models.")))
    return html_page(
        entries, [*sections, ("Settings that differ" if entries[1:] else "Settings", runs.settings(entries))]
    )


def _own_sections(entries: Sequence[Entry], given: Given) -> list[Section]:
    package = f"wordferry.tasks.{entries[0].model.task}"
    if find_spec(f"{package}.report"):
        return list(import_module(f"{package}.report").sections(entries, given))
    evaluate = import_module(f"{package}.evaluation").evaluate_files
    scored = ((x.name, evaluate(x.model, given.test, given.columns, given.encoding)) for x in entries if given.test)
    return [(f"Scores: {name}", element("pre", "\n".join(scores.table()))) for name, scores in scored]


def score_table(entries: Sequence[Entry], scores: Sequence[Any], names: Sequence[str]) -> object:
    """In percent."""
    rows = [
        [name, *(f"{100 * x:.2f}" for x in row)]
        for name in names
        if None not in (row := [getattr(x, name) for x in scores])
    ]
    return table(["", *(entry.label for entry in entries)], rows)


def label_table(scores: dict[str, LabelScore]) -> object:
    rows = [
        [x, *(f"{100 * v:.2f}" for v in (s["precision"], s["recall"], s["f1"])), s["support"]]
        for x, s in scores.items()
    ]
    return table(["", "Precision", "Recall", "F1", "Count"], rows)
