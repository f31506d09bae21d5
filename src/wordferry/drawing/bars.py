"""Small bar charts, side by side."""

from collections.abc import Sequence

from wordferry.drawing.charts import COLOURS
from wordferry.drawing.markup import Markup, element, svg

Panel = tuple[str, Sequence[str], Sequence[float]]  # a title, and each bar's label and length
_ACROSS, _WIDTH, _GAP, _LINE = 5, 200, 14, 19


def bar_panels(panels: Sequence[Panel]) -> Markup:
    """Each panel has a scale of its own."""
    height, parts = _LINE * (max(len(labels) for _, labels, _ in panels) + 2), []
    for number, (title, labels, lengths) in enumerate(panels):
        left, top = _GAP + number % _ACROSS * _WIDTH, _LINE + number // _ACROSS * height
        parts.append(element("text", title, x=left, y=top, font_weight="bold"))
        for line, (label, length) in enumerate(zip(labels, lengths, strict=True), 1):
            box = {
                "x": left,
                "y": top + _LINE * line - 13,
                "width": (_WIDTH - _GAP) * length / max(lengths),
                "height": 17,
            }
            parts.append(element("rect", element("title", f"{length:.3f}"), **box, fill=COLOURS[5], fill_opacity=0.45))
            parts.append(element("text", label[:24], x=left + 4, y=top + _LINE * line))
    return svg(_GAP + _WIDTH * min(len(panels), _ACROSS), height * -(-len(panels) // _ACROSS), parts)
