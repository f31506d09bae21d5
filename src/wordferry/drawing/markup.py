"""Build SVG and HTML in which a string is always text."""

import re
import unicodedata
from collections.abc import Iterable
from html import escape

_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")  # in XML


class Markup(str):
    """What `element` has made, and so needs no escaping."""


def element(name: str, *children: object, **attributes: object) -> Markup:
    """A child is text, `Markup`, or several of either. An underscore in an attribute's name is written as a hyphen."""
    written = "".join(f' {key.strip("_").replace("_", "-")}="{_text(value)}"' for key, value in attributes.items())
    return Markup(f"<{name}{written}>{_content(children)}</{name}>")


def svg(width: float, height: float, *children: object) -> Markup:
    size = {"width": round(width), "height": round(height), "viewBox": f"0 0 {round(width)} {round(height)}"}
    paper = element("rect", width="100%", height="100%", fill="#fff")
    look = {"font_family": "Noto Sans, DejaVu Sans, Helvetica, Arial, sans-serif", "font_size": 13, "fill": "#222"}
    return element("svg", paper, children, xmlns="http://www.w3.org/2000/svg", **size, **look)


def text_length(label: str) -> float:
    """In pixels, erring on the long side, as the font is not known."""
    return sum(14.0 if unicodedata.east_asian_width(character) == "W" else 8.5 for character in label)


def _content(child: object) -> str:
    if isinstance(child, Markup):
        return child
    return "".join(map(_content, child)) if isinstance(child, Iterable) and not isinstance(child, str) else _text(child)


def _text(value: object) -> str:
    return escape(_FORBIDDEN.sub("\ufffd", f"{value:.5g}" if isinstance(value, float) else str(value)))
