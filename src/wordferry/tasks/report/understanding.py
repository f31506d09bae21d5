"""A report on models that write no text. Each task's `report.py` adds its own sections."""

from collections.abc import Callable, Sequence
from importlib import import_module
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
    sections += import_module(f"wordferry.tasks.{entries[0].model.task}.report").sections(entries, given)
    if not given.test:
        sections.append(("Scores", element("p", "Add --test CORPUS to score the models.")))
    return html_page(
        entries, [*sections, ("Settings that differ" if entries[1:] else "Settings", runs.settings(entries))]
    )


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
