"""The sections of a report that need only the model folders."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from wordferry.bundle.card import facts
from wordferry.bundle.config import ModelConfig
from wordferry.core.tasks import WRITERS
from wordferry.drawing.charts import Series, line_chart
from wordferry.drawing.markup import Markup, element


class Entry(NamedTuple):
    name: str
    colour: str
    model: Any
    records: list[dict[str, Any]]

    @property
    def label(self) -> Markup:
        return element("span", element("i", style=f"background:{self.colour}"), self.name, class_="model")


def table(header: Sequence[object], rows: Sequence[Sequence[object]]) -> Markup:
    head = element("tr", (element("th", cell) for cell in header))
    body = (element("tr", (element("td", cell, dir="auto") for cell in row)) for row in rows)
    return element("div", element("table", head, body), class_="wide")


def charts(entries: Sequence[Entry], *pictures: Markup) -> Markup:
    return element("div", element("p", (entry.label for entry in entries)), element("div", pictures, class_="row"))


def models(entries: Sequence[Entry]) -> Markup:
    described = [_facts(entry.model.config) for entry in entries]
    names = [name for name in dict.fromkeys(name for found in described for name in found) if name != "Format"]
    rows = {name: [found.get(name, "") for found in described] for name in names}
    return element("div", _by_model(entries, rows), _per_token(entries, "Perplexity is"))


def _facts(config: ModelConfig) -> dict[str, str]:
    found = facts(config)
    if "Scores" in found and (directions := config.run.get("directions")):
        each = (f"{name} has BLEU {x['bleu']:.1f}, chrF {x['chrf']:.1f}" for name, x in directions.items())
        found["Scores"] = f"The mean of {len(directions)} directions: {found['Scores']}; {'; '.join(each)}"
    return found


def _per_token(entries: Sequence[Entry], subject: str) -> Markup:
    if len(entries) < 2 or entries[0].model.config.task not in WRITERS:
        return Markup()
    note = "per token, and so no guide between models with different vocabularies, such as words and BPE."
    return element("p", f"{subject} {note} Compare BLEU and chrF on one test corpus.")


def settings(entries: Sequence[Entry]) -> Markup:
    values = []
    for entry in entries:
        config = entry.model.config.model_dump()
        config["search"] = {key: x for key, x in config["generation"].items() if not isinstance(x, dict | tuple)}
        sections = ((section, config[section]) for section in ("data", "text", "model", "training", "search"))
        values.append({f"{section}.{key}": json.dumps(x) for section, items in sections for key, x in items.items()})
    rows = {key: [found.get(key, "") for found in values] for key in sorted({key for found in values for key in found})}
    # A setting that one kind of network lacks differs only if those that have it disagree.
    differing = {key: row for key, row in rows.items() if len(set(row) - {""}) > 1}
    summary = _by_model(entries, differing) if differing else element("p", "None.") if entries[1:] else ""
    return element("div", summary, element("details", element("summary", "All settings"), _by_model(entries, rows)))


def curves(entries: Sequence[Entry]) -> Markup:
    def chart(x: str, x_name: str, keys: Sequence[str], y_name: str) -> Markup:
        series = [
            Series(f"{entry.name}, {key}", entry.colour, points, is_dashed=key == "valid_loss")
            for entry in entries
            for key in keys
            if (points := _points(entry.records, x, key))
        ]
        return line_chart(series, x_name, y_name) if series else Markup()

    pictures = charts(
        entries,
        chart("seconds", "seconds", ["loss", "valid_loss"], "Loss: training, and validation (dashed)"),
        chart("epochs", "epochs", ["valid_accuracy"], "Validation accuracy"),
    )
    return element("div", pictures, _per_token(entries, "Loss and accuracy are"))


def _points(records: Sequence[dict[str, Any]], x: str, y: str) -> list[tuple[float, float]]:
    return [(r[x], r[y]) for r in records if isinstance(r.get(x), int | float) and isinstance(r.get(y), int | float)]


def _by_model(entries: Sequence[Entry], rows: dict[str, list[str]]) -> Markup:
    return table(["", *(entry.label for entry in entries)], [[name, *row] for name, row in rows.items()])
