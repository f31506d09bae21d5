"""A matrix of weights from 0 to 1, with a label for each row and column."""

from collections.abc import Sequence

from wordferry.drawing.markup import Markup, element, svg, text_length
from wordferry.simd.arrays import Array

_CELL, _GAP, _TITLE = 22, 6, 30


def heat_map(weights: Array, rows: Sequence[str], columns: Sequence[str], title: str) -> Markup:
    """`weights` is (rows, columns)."""
    left, slant = (max(map(text_length, labels)) + 2 * _GAP for labels in (rows, columns))
    top, width, height = _TITLE + 0.87 * slant + _GAP, _CELL * len(columns), _CELL * len(rows)
    parts = [element("text", title, x=_GAP, y=18, fill="#555")]
    for i, label in enumerate(rows):
        parts.append(element("text", label, x=left - _GAP, y=top + _CELL * (i + 0.7), text_anchor="end"))
    for j, label in enumerate(columns):
        place = f"translate({left + _CELL * (j + 0.65):.1f} {top - _GAP:.1f}) rotate(-60)"
        parts.append(element("text", label, transform=place))
    parts.append(element("rect", x=left, y=top, width=width, height=height, fill="#f7f9fc", stroke="#ccd"))
    for i, j in zip(*(weights >= 0.01).nonzero(), strict=True):
        hint = element("title", f"{rows[i]} / {columns[j]}: {weights[i, j]:.2f}")
        box = {"x": left + _CELL * int(j), "y": top + _CELL * int(i), "width": _CELL, "height": _CELL}
        parts.append(element("rect", hint, **box, fill="#0b3d91", fill_opacity=f"{weights[i, j]:.2f}"))
    return svg(max(left + width + slant / 2, text_length(title) + _GAP), top + height + _GAP, parts)
