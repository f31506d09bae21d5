"""Read text as lines, from files, archives and pipes.

Only LF or CRLF ends a line. `str.splitlines` and universal newlines also split on characters that occur inside
sentences, which would shift one side of a corpus against the other.
"""

import codecs
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import webencodings

from wordferry.core.errors import InputError
from wordferry.text.compression import display_name, read_blocks

MAX_LINE_CHARACTERS = 5_000_000
BOMS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def read_lines(path: str | Path | None, encoding: str | None = None) -> list[str]:
    """Return all the lines of a file, without their line ends."""
    return list(chain.from_iterable(stream_lines(path, encoding)))


def stream_lines(
    path: str | Path | None, encoding: str | None = None, longest: int = MAX_LINE_CHARACTERS
) -> Iterator[list[str]]:
    """Yield the lines of a file (None is standard input) in blocks, each as soon as it is complete.

    The text is UTF-8 unless a byte-order mark or `encoding` says otherwise.
    """
    name = display_name(path)
    decoder = webencodings.IncrementalDecoder(_find_encoding(encoding or "utf-8", name), errors="strict")
    pending, line_end, lines_read, size = "", "\n", 0, 0
    for block in chain(read_blocks(path), [b""]):
        at_end, at_start, size = not block, not (lines_read or pending), size + len(block)
        try:
            # The decoder would hold a first line of under three bytes back, in case they begin a byte-order mark.
            text = decoder.decode(block, final=at_end or (size < 3 and block.endswith(b"\n")))
        except UnicodeError as error:
            raise _decoding_error(error, decoder.encoding, name, lines_read) from None
        if at_start and _is_binary(text):
            raise _binary_error(name)
        pending += text
        if not (at_end or line_end in text or len(pending) > longest):
            continue  # Or a long line would be searched again for each block.
        # Old Mac line ends show only once it is clear that no LF is coming.
        no_line_feed = not lines_read and (at_end or len(pending) > longest) and "\n" not in pending
        if no_line_feed and pending.count("\r") > 1:
            line_end = "\r"
        *lines, pending = (pending.replace("\r\n", line_end) if "\r" in pending else pending).split(line_end)
        if len(lines[0] if lines else pending) > longest:
            raise InputError(f"{name}:{lines_read + 1}: the line has over {longest:,} characters. Split it into lines.")
        if at_end and pending:
            lines.append(pending.removesuffix("\r"))
        if lines:
            lines_read += len(lines)
            yield lines


def decode(data: bytes, name: str, encoding: str | None = None) -> tuple[str, str]:
    """Return the text of a whole file, without a byte-order mark, and the name of the encoding that it was in."""
    decoder = webencodings.IncrementalDecoder(_find_encoding(encoding or "utf-8", name), errors="strict")
    try:
        text = decoder.decode(data, final=True)
    except UnicodeError as error:
        raise _decoding_error(error, decoder.encoding, name, 0) from None
    if _is_binary(text):
        raise _binary_error(name)
    return text, decoder.encoding.name


def _is_binary(text: str) -> bool:
    return text.count("\0") > 2 + len(text) // 20


def _find_encoding(label: str, name: str) -> webencodings.Encoding:
    try:
        if encoding := webencodings.lookup(label):
            return encoding
        "".encode(label)  # Refuses codecs that are not for text, such as hex.
        return webencodings.Encoding(label, codecs.lookup(label))
    except (LookupError, ValueError):
        raise InputError(
            f"{name}: unknown encoding {label!r}. Give --encoding a name such as utf-8, utf-16 or windows-1252."
        ) from None


def _decoding_error(error: UnicodeError, encoding: webencodings.Encoding, name: str, lines_read: int) -> InputError:
    if isinstance(error, UnicodeDecodeError):
        if not lines_read and encoding.name == "utf-8" and b"\0" in error.object:
            return _binary_error(name)
        before = encoding.codec_info.decode(error.object[: error.start], "replace")[0]
        lines_read += before.count("\n") or (0 if lines_read else before.count("\r"))
    return InputError(
        f"{name}:{lines_read + 1}: the text is not valid {encoding.name}. "
        "Save it as UTF-8, or name its encoding, as in --encoding windows-1252."
    )


def _binary_error(name: str) -> InputError:
    return InputError(
        f"{name}: is a binary file, not text. Save it as UTF-8 text, or, if it is UTF-16, add --encoding utf-16le."
    )
