"""Pictures with time across, all of one width."""

import base64
import struct
import zlib
from collections.abc import Sequence

import numpy as np

from wordferry.drawing.charts import COLOURS
from wordferry.drawing.markup import Markup, element, svg
from wordferry.simd.arrays import Array

_LEFT, _TOP, _WIDTH, _HEIGHT, _LINE = 52, 24, 900, 120, 15
_DARKEST = np.array([11, 61, 145])


def waveform(samples: Array, rate: int) -> Markup:
    parts = np.array_split(samples / max(np.abs(samples).max(), 1e-9), min(len(samples), _WIDTH))
    step, middle = _WIDTH / len(parts), _TOP + 40
    lines = (
        f"M{_LEFT + step * (i + 0.5):.1f} {middle - 40 * x.max():.0f}V{middle - 40 * x.min() + 1:.0f}"
        for i, x in enumerate(parts)
    )
    return _framed(f"Waveform, {len(samples) / rate:.2f} s", 80, element("path", d="".join(lines), stroke=COLOURS[0]))


def raster(values: Array, title: str, labels: Sequence[str] = ()) -> Markup:
    """`values` is (rows, times), from 0 to 1."""
    height = _LINE * len(labels) or _HEIGHT
    box = {"x": _LEFT, "y": _TOP, "width": _WIDTH, "height": height, "preserveAspectRatio": "none"}
    source = f"data:image/png;base64,{base64.b64encode(_png(values)).decode()}"
    names = (
        element("text", x, x=_LEFT - 6, y=_TOP + _LINE * (i + 0.8), text_anchor="end") for i, x in enumerate(labels)
    )
    return _framed(title, height, element("image", href=source, style="image-rendering:pixelated", **box), names)


def spans(items: Sequence[tuple[float, float, str]], seconds: float, title: str) -> Markup:
    """Each start, end and text on a line of its own."""
    parts = []
    for line, (start, end, text) in enumerate(items):
        left, top = _LEFT + _WIDTH * start / seconds, _TOP + 20 * line
        parts.append(element("rect", x=left, y=top, width=_WIDTH * (end - start) / seconds, height=18, fill="#cfe6f5"))
        parts.append(element("text", text, x=min(left + 3, max(_LEFT, _WIDTH - 6.0 * len(text))), y=top + 14))
    return _framed(title, 20 * len(items), parts)


def _framed(title: str, height: float, *parts: object) -> Markup:
    return svg(_LEFT + _WIDTH + 8, _TOP + height + 8, element("text", title, x=_LEFT, y=16, fill="#555"), parts)


def _png(values: Array) -> bytes:
    pixels = np.rint(255 + values.clip(0, 1)[:, :, None] * (_DARKEST - 255)).astype(np.uint8).reshape(len(values), -1)
    header = struct.pack(">IIBBBBB", values.shape[1], len(values), 8, 2, 0, 0, 0)
    chunks = b"IHDR" + header, b"IDAT" + zlib.compress(np.pad(pixels, ((0, 0), (1, 0))).tobytes()), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join((len(x) - 4).to_bytes(4) + x + zlib.crc32(x).to_bytes(4) for x in chunks)
