"""Find the cuts, the joins and the damage in sound files that libsndfile and ffmpeg would pass over."""

import io
import os
import re
import struct
import tempfile
import warnings
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import IO, NamedTuple

from wordferry.core.errors import InputError, WordferryWarning
from wordferry.core.files import writing
from wordferry.core.spool import TEMPORARY

_BLOCK, _MOST_PARTS = 65_536, 10_000
_LITTER = 4096  # bytes after the sound that may be anything
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_MP3_SYNC, _MP3_TAGS = re.compile(rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb]"), (b"ID3", b"TAG", b"APETAGEX", b"LYRICS")
_MP3_KILOBITS = (  # of MPEG-2, and of MPEG-1
    (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0),
    (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0),
)
# How the other containers begin that state their own end. Each is too long to occur in sound by chance.
_BEGINNINGS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        rb"fLaC[\0\x80]\0\0\x22",
        rb"\0\0\0.ftyp[ -~]{4}",  # M4A, MP4 and MOV
        rb"\x1aE\xdf\xa3.{1,40}?(?:matroska|webm)",
        rb"FORM....AIF[FC]",
        rb"RF64\xff{4}WAVE",
        rb"caff\0\x01\0\0desc",
        rb"\.snd\0\0.{6}\0\0\0",
        rb"FLV\x01.\0\0\0\x09\0\0\0\0",
        rb"0&\xb2u\x8ef\xcf\x11\xa6\xd9\0\xaa\0b\xcel",  # WMA
    )
]
_LONGEST_BEGINNING = 64


class _Part(NamedTuple):
    """Bytes of a file that libsndfile reads to their end, once `head` is put before them."""

    start: int
    end: int
    head: bytes = b""


def damaged(name: str, cause: str) -> InputError:
    return InputError(f"{name}: is damaged ({cause.rstrip('.')}). Copy or export it again.")


def _read(stream: IO[bytes], start: int, size: int) -> bytes:
    stream.seek(start)
    return stream.read(size)


def whole_files(stream: IO[bytes], name: str) -> Iterator[IO[bytes]]:
    """The file, or a copy of each part of it.

    libsndfile skips damage in Ogg, and stops without a word at the first length that it finds or guesses: inside files
    that were joined, an MP3 without a header, and a WAV file whose recorder was stopped.
    """
    size, start = stream.seek(0, os.SEEK_END), _read(stream, 0, 12)
    found: Iterator[_Part] = iter(())
    untagged = _read(stream, first := _after_id3(stream, 0), _LONGEST_BEGINNING)
    if start.startswith(b"OggS"):
        found = _ogg_parts(stream, name)
    elif start.startswith(b"RIFF") and start.endswith(b"WAVE"):
        found = _wav_parts(stream, size)
    elif beginning := next((pattern for pattern in _BEGINNINGS if pattern.match(untagged)), None):
        found = _joined_parts(stream, first, size, beginning)
    elif start.startswith(b"ID3") or _MP3_SYNC.match(start) or name.lower().endswith(".mp3"):
        found = _mp3_parts(stream, size, name)
    if len(parts := list(islice(found, _MOST_PARTS + 1))) > _MOST_PARTS:
        raise InputError(f"{name}: is made of over {_MOST_PARTS:,} files that were joined. Export it as one.")
    if len(parts) <= 1 and not any(part.head for part in parts):
        yield from [stream] * bool(size)
        return
    for part in parts:
        with tempfile.NamedTemporaryFile() as copy:
            with writing(TEMPORARY):
                copy.write(part.head)
                for at in range(part.start, part.end, _BLOCK):
                    copy.write(_read(stream, at, min(_BLOCK, part.end - at)))
                copy.flush()
            yield copy


def _joined_parts(stream: IO[bytes], start: int, size: int, beginning: re.Pattern[bytes]) -> Iterator[_Part]:
    for offset in range(start + 1, size, _BLOCK):
        for found in beginning.finditer(_read(stream, offset, _BLOCK + _LONGEST_BEGINNING)):
            if found.start() < _BLOCK:
                yield _Part(start, start := offset + found.start())
    yield _Part(start, size)


def _wav_parts(stream: IO[bytes], size: int) -> Iterator[_Part]:
    start, at, data = 0, 12, 0
    while at + 8 <= size:
        kind, length = struct.unpack("<4sI", _read(stream, at, 8))
        if kind == b"RIFF":
            yield _Part(start, start := at)
            length, data = 4, 0
        elif data and (not re.fullmatch(rb"[\w ]{4}", kind) or at + length > size):
            if size - at > _LITTER and not kind.startswith(_MP3_TAGS):  # more sound than the header states
                # libsndfile knows these two sizes as those of a file that was not closed.
                yield _Part(data, size, b"RIFF\x08\0\0\0" + _read(stream, start + 8, data - start - 12) + bytes(4))
                return
            break
        data = at + 8 if kind == b"data" else data
        at += 8 + length
        at += length % 2 and _read(stream, at, 1) == b"\0"  # not every writer pads
    yield _Part(start, size)


def _ogg_parts(stream: IO[bytes], name: str) -> Iterator[_Part]:
    """Phones leave the last page unmarked, so a file may end after any whole one."""
    start = at = flags = 0
    numbers: dict[int, int] = {}  # of each stream's last page
    while head := _read(stream, at, 27):
        if not head.startswith(b"OggS") and flags & 4 and b"OggS" not in stream.read(_BLOCK):
            break  # a tag follows the end
        lengths = stream.read(head[-1])
        if len(page := head + lengths + stream.read(sum(lengths))) < 27 + head[-1] + sum(lengths):
            raise damaged(name, "it is cut short")
        before, (flags, serial, number, stated) = flags, struct.unpack("<5xB8xIIIx", head)
        # Ogg's checksum is zlib's with the bits in the other order.
        found = ~zlib.crc32((page[:22] + bytes(4) + page[26:]).translate(_MIRRORED), 0xFFFF_FFFF) & 0xFFFF_FFFF
        # A broadcast starts anywhere.
        is_next = flags & 2 or numbers.get(serial, 0) < 3 or numbers[serial] + 1 == number
        if f"{found:032b}"[::-1] != f"{stated:032b}" or not is_next:
            raise damaged(name, f"at byte {at:,}")
        if at and flags & 2 and not before & 2:
            yield _Part(start, start := at)
        at, numbers[serial] = at + len(page), number
    yield _Part(start, at)


def _mp3_parts(stream: IO[bytes], size: int, name: str) -> Iterator[_Part]:
    """Each run of frames, with a header that states their number."""
    at = 0
    while (start := _mp3_start(stream, at, size)) is not None:
        if at and start > at and not _read(stream, at, 8).startswith(_MP3_TAGS):
            raise damaged(name, f"at byte {at:,}")
        at, count, first = start, 0, _mp3_frame(stream, start)
        assert first
        while (frame := _mp3_frame(stream, at)) and frame.kind == first.kind and not (count and frame.stated):
            at, count = at + frame.size, count + 1
        if first.stated > count + 1 or (at > size and first.stated >= count - 1 > 0):
            raise damaged(name, "it is cut short" if _mp3_start(stream, at, size) is None else f"at byte {at:,}")
        if first.stated >= count - 1 > 0:
            yield _Part(start, at)
        else:
            sync, version, rate, mode = _read(stream, start, 4)
            head = bytes([sync, version | 1, 0xE0 | rate & 0x0C, mode]) + bytes(first.tag - 4) + b"Xing"
            head += struct.pack(">II", 1, count - bool(first.stated))
            largest = _mp3_frame(io.BytesIO(head), 0)
            assert largest
            yield _Part(start + first.size * bool(first.stated), at, head.ljust(largest.size, b"\0"))
    if at > size or (0 < at < size - _LITTER and not _read(stream, at, 8).startswith(_MP3_TAGS)):
        # No error, since any recording of a broadcast ends so.
        warnings.warn(f"{name}: breaks off at its end, so it may have been cut short.", WordferryWarning, stacklevel=2)


class _Frame(NamedTuple):
    size: int
    kind: tuple[int, bool]  # its rate, and whether it is mono
    tag: int  # where a header would be in it
    stated: int  # the frames that follow, if it is a header


def _mp3_frame(stream: IO[bytes], at: int) -> _Frame | None:
    if len(data := _read(stream, at, 48)) < 4 or not _MP3_SYNC.match(data):
        return None
    version, is_mono = data[1] >> 3 & 3, data[3] >= 0xC0
    is_first = version == 3  # MPEG-1
    rate = (44_100, 48_000, 32_000, 0)[data[2] >> 2 & 3] // {3: 1, 2: 2, 0: 4}[version]
    if not (rate and (kilobits := _MP3_KILOBITS[is_first][data[2] >> 4])):
        return None
    tag = ((21, 13), (36, 21))[is_first][is_mono]
    has_count = re.match(rb"(Xing|Info)\0\0\0[\1\3\5\7\x09\x0b\x0d\x0f]", data[tag:])
    stated = int.from_bytes(data[tag + 8 : tag + 12]) if has_count else 0
    return _Frame(72_000 * (1 + is_first) * kilobits // rate + (data[2] >> 1 & 1), (rate, is_mono), tag, stated)


def _after_id3(stream: IO[bytes], at: int) -> int:
    while (tag := _read(stream, at, 10)).startswith(b"ID3"):  # which may hold a picture
        at += 10 + sum(byte << 7 * place for place, byte in enumerate(reversed(tag[6:])))
    return at


def _mp3_start(stream: IO[bytes], at: int, size: int) -> int | None:
    """The next place with a few frames in a row, which other bytes do not give by chance."""
    for offset in range(_after_id3(stream, at), size, _BLOCK):
        for found in _MP3_SYNC.finditer(_read(stream, offset, _BLOCK + 1)):
            end, kinds = offset + found.start(), list[object]()
            while len(kinds) < 5 and (frame := _mp3_frame(stream, end)):
                end += frame.size
                kinds.append(frame.kind)
            if len(kinds) == 5 and len(set(kinds)) == 1:
                return offset + found.start()
    return None
