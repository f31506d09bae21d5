"""Words at points in a plane."""

from collections.abc import Sequence

import numpy as np

from wordferry.drawing.charts import COLOURS
from wordferry.drawing.markup import Markup, element, svg, text_length
from wordferry.simd.arrays import Array

_WIDTH, _HEIGHT, _MARGIN, _LINE = 860, 600, 24, 14


def scatter(points: Array, labels: Sequence[str]) -> Markup:
    """`points` is (labels, 2). A label moves up or down a little, where it would cover an earlier one."""
    places = _MARGIN + (points - points.min(axis=0)) / np.ptp(points, axis=0).clip(1e-9) * (_WIDTH, _HEIGHT)
    parts, taken = [], list[tuple[float, float, float]]()
    for (x, y), label in zip(places.tolist(), labels, strict=True):
        end = x + 6 + 0.85 * text_length(label)
        near = [other for left, right, other in taken if left < end and x < right]
        lines = (y + _LINE * step / 2 for step in (0, -1, 1, -2, 2, -3, 3, -4, 4))
        line = next((line for line in lines if all(abs(line - other) >= _LINE - 2 for other in near)), y)
        taken.append((x, end, line))
        parts.append(element("line", x1=x, y1=y, x2=x + 5, y2=line, stroke="#bbb"))
        parts += element("circle", cx=x, cy=y, r=2.5, fill=COLOURS[0]), element("text", label, x=x + 6, y=line + 4)
    return svg(max(right for _, right, _ in taken) + _MARGIN, _HEIGHT + 3 * _MARGIN, parts)
