"""Read a recording in blocks of mono samples: by libsndfile, or by ffmpeg for other formats and for video."""

import io
import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import warnings
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import groupby
from numbers import Real
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from wordferry.core.errors import InputError, WordferryWarning
from wordferry.core.extras import needs
from wordferry.core.files import writing
from wordferry.core.spool import TEMPORARY
from wordferry.simd.arrays import Array

_SOUNDS = "wav flac ogg oga opus mp3 aif aiff m4a aac wma amr"
ENDINGS = tuple(f".{ending}" for ending in f"{_SOUNDS} mp4 mkv mov webm avi".split())
# ffmpeg would also follow playlists, to other files and hosts.
_CONTAINERS = "mov,matroska,avi,asf,flv,mpeg,mpegts,ogg,aac,ac3,amr,mp3,wav,flac,aiff,caf"
_SKIPPED = re.compile(r"^\[matroska|partial file", re.MULTILINE)  # damage after which ffmpeg still ends well
_BLOCK, _LEAST_RATE, _MOST_CHANNELS = 65_536, 1000, 64
_CUT = re.compile(r"^\s*(?:data|SSND|Riff size) *: (\d+) \(should be (\d+)\)", re.MULTILINE)
_UNKNOWN_SIZE = 0x7F00_0000  # a header that was written to a pipe states about so many bytes or more
_UNKNOWN_FRAMES = 2**62
_LITTER = 4096  # bytes after the sound that may be anything
_OPPOSED = -0.5  # the correlation of two channels
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_MP3_SYNC, _MP3_TAGS = re.compile(rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb]"), (b"ID3", b"TAG", b"APETAGEX", b"LYRICS")
_MP3_KILOBITS = (  # of MPEG-2, and of MPEG-1
    (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0),
    (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0),
)


class Samples(NamedTuple):
    """Sound in memory: (samples,) or (samples, channels) from -1 to 1, and how many there are in a second."""

    values: Array
    rate: int


Recording = str | Path | Samples | None  # None is standard input


class _Part(NamedTuple):
    """Bytes of a file that libsndfile reads to their end, once `head` is put before them."""

    start: int
    end: int
    head: bytes = b""


def is_sound_name(name: str | Path) -> bool:
    return str(name).lower().endswith(ENDINGS)


def read_sound(recording: Recording, rate: int, most_seconds: float) -> Array:
    """(samples,) in float32, as far as so many seconds."""
    blocks, size, most = [], 0, int(most_seconds * rate)
    for block in stream_sound(recording, rate):
        blocks.append(block)
        if (size := size + len(block)) >= most:
            break
    return np.concatenate(blocks)[:most]


def sound_facts(path: str | Path) -> tuple[int, float]:
    """Its rate and its seconds."""
    blocks = [(len(block), rate) for block, rate in _blocks(Path(path), str(path))]
    return blocks[0][1], sum(size / rate for size, rate in blocks)


def stream_sound(recording: Recording, rate: int) -> Iterator[Array]:
    with needs("soxr", "Sound"):
        import soxr

    for its_rate, blocks in groupby(_source(recording), lambda found: found[1]):
        resampler = soxr.ResampleStream(its_rate, rate, 1) if its_rate != rate else None
        for block, _ in blocks:
            yield resampler.resample_chunk(block) if resampler else block
        if resampler:
            yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def _source(recording: Recording) -> Iterator[tuple[Array, int]]:
    if recording is not None and not isinstance(recording, str | os.PathLike):
        if not (isinstance(recording, tuple) and len(recording) == 2 and isinstance(recording[1], Real)):
            raise InputError("A recording must be the path of a file, or a tuple of samples and their rate.")
        values = np.asarray(recording[0])
        if values.dtype.kind != "f" or values.ndim not in (1, 2) or not values.size or values[0].size > _MOST_CHANNELS:
            raise InputError("Samples must be floats from -1 to 1, in the shape (samples,) or (samples, channels).")
        for first in range(0, len(values), _BLOCK):
            yield _mono(values[first : first + _BLOCK], recording[1], "The sound")
    elif recording is not None and not (Path(recording).is_fifo() or Path(recording).is_char_device()):
        yield from _blocks(Path(recording), str(recording))
    else:  # most formats need a file that can seek
        with tempfile.TemporaryDirectory() as folder, _opened(recording) as source:
            with writing(TEMPORARY), (copy := Path(folder, "sound")).open("wb") as file:
                shutil.copyfileobj(source, file)
            yield from _blocks(copy, str(recording or "standard input"))


def _opened(path: str | Path | None) -> Any:
    try:
        return nullcontext(sys.stdin.buffer) if path is None else Path(path).open("rb")
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Give the name of a recording.") from None


def _blocks(path: Path, name: str) -> Iterator[tuple[Array, int]]:
    with needs("soundfile", "Sound"):
        import soundfile

    is_empty = True
    with _opened(path) as stream:
        for whole in _files(stream, name):
            os.lseek(whole.fileno(), 0, os.SEEK_SET)
            try:
                blocks = _by_library(soundfile.SoundFile(whole.fileno(), closefd=False), name)
            except soundfile.LibsndfileError:
                blocks = _by_ffmpeg(Path(whole.name), name)
            for block, rate in blocks:
                is_empty = False
                yield _mono(block, rate, name)
    if is_empty:
        raise InputError(f"{name}: is empty. Give a recording that has some sound.")


def _by_library(file: Any, name: str) -> Iterator[tuple[Array, int]]:
    with file:
        if (cut := _CUT.search(file.extra_info)) and int(cut[2]) < int(cut[1]) < _UNKNOWN_SIZE:
            raise _damaged(name, "it is cut short")
        file.seekable = lambda: False  # or it seeks after each block, which garbles MP3 and fails without a length
        left = file.frames
        try:
            while len(block := file.read(min(_BLOCK, left), "float32")):
                left -= len(block)
                yield block, file.samplerate
        except RuntimeError as error:
            raise _damaged(name, str(error).removeprefix("Error : ")) from None
        # The length of MPEG's other layers is an estimate.
        if file.samplerate / 4 < left < _UNKNOWN_FRAMES and file.subtype not in ("MPEG_LAYER_I", "MPEG_LAYER_II"):
            raise _damaged(name, "it is cut short")


def _by_ffmpeg(path: Path, name: str) -> Iterator[tuple[Array, int]]:
    if not (program := shutil.which("ffmpeg")):
        raise InputError(
            f"{name}: is not WAV, FLAC, Ogg, Opus or MP3, or is damaged. For video and other formats, install ffmpeg."
        )
    command = [program, "-nostdin", "-v", "error", "-xerror", "-protocol_whitelist", "file"]
    command += ["-format_whitelist", _CONTAINERS, "-i", f"file:{path.absolute()}", "-vn"]
    command += ["-af", "aresample=async=1:first_pts=0"]  # silence where a track starts late or pauses keeps the times
    command += ["-c:a", "pcm_f32be", "-f", "au", "-"]
    with tempfile.TemporaryFile() as log, subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log) as process:
        assert process.stdout
        if head := process.stdout.read(24):
            start, rate, channels = struct.unpack(">4xI8xII", head)
            process.stdout.read(start - len(head))
            while data := process.stdout.read(4 * channels * _BLOCK):
                yield np.frombuffer(data, ">f4", len(data) // (4 * channels) * channels).reshape(-1, channels), rate
        has_failed = process.wait()
        said = _read(log, 0, 100_000).decode(errors="replace")
    if "does not contain any stream" in said:
        raise InputError(f"{name}: has no sound track. Give a recording, or a video that has one.")
    if has_failed and not head:
        raise InputError(f"{name}: is not a recording or a video, or is damaged. Give a whole one.")
    if has_failed or _SKIPPED.search(said):
        raise _damaged(name, "some of it is missing or cannot be decoded")


def _mono(block: Array, rate: int, name: str) -> tuple[Array, int]:
    if not np.isfinite(block).all() or not rate >= _LEAST_RATE:
        raise _damaged(name, "its samples or their rate are impossible")
    if block.ndim == 2:  # a channel that is wired the wrong way round would cancel the first
        products = np.einsum("sa,sb->ab", block, block, dtype=float)
        is_opposed = products[0] < _OPPOSED * np.sqrt(products[0, 0] * products.diagonal())
        block = np.einsum("sc,c->s", block, np.where(is_opposed, -1, 1) / len(products))
    return np.ascontiguousarray(block, np.float32), rate


def _damaged(name: str, cause: str) -> InputError:
    return InputError(f"{name}: is damaged ({cause.rstrip('.')}). Copy or export it again.")


def _read(stream: IO[bytes], start: int, size: int) -> bytes:
    stream.seek(start)
    return stream.read(size)


def _files(stream: IO[bytes], name: str) -> Iterator[IO[bytes]]:
    """The file, or a copy of each part of it.

    libsndfile skips damage in Ogg, and stops without a word at the first length that it finds or guesses: inside files
    that were joined, an MP3 without a header, and a WAV file whose recorder was stopped.
    """
    size, start, parts = stream.seek(0, os.SEEK_END), _read(stream, 0, 12), []
    if start.startswith(b"OggS"):
        parts = list(_ogg_parts(stream, name))
    elif start.startswith(b"RIFF") and start.endswith(b"WAVE"):
        parts = list(_wav_parts(stream, size))
    elif start.startswith(b"ID3") or _MP3_SYNC.match(start) or name.lower().endswith(".mp3"):
        parts = list(_mp3_parts(stream, size, name))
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
            raise _damaged(name, "it is cut short")
        before, (flags, serial, number, stated) = flags, struct.unpack("<5xB8xIIIx", head)
        # Ogg's checksum is zlib's with the bits in the other order.
        found = ~zlib.crc32((page[:22] + bytes(4) + page[26:]).translate(_MIRRORED), 0xFFFF_FFFF) & 0xFFFF_FFFF
        is_next = (
            flags & 2 or numbers.get(serial, 0) < 3 or numbers[serial] + 1 == number
        )  # a broadcast starts anywhere
        if f"{found:032b}"[::-1] != f"{stated:032b}" or not is_next:
            raise _damaged(name, f"at byte {at:,}")
        if at and flags & 2 and not before & 2:
            yield _Part(start, start := at)
        at, numbers[serial] = at + len(page), number
    yield _Part(start, at)


def _mp3_parts(stream: IO[bytes], size: int, name: str) -> Iterator[_Part]:
    """Each run of frames, with a header that states their number."""
    at = 0
    while (start := _mp3_start(stream, at, size)) is not None:
        if at and start > at and not _read(stream, at, 8).startswith(_MP3_TAGS):
            raise _damaged(name, f"at byte {at:,}")
        at, count, first = start, 0, _mp3_frame(stream, start)
        assert first
        while (frame := _mp3_frame(stream, at)) and frame.kind == first.kind and not (count and frame.stated):
            at, count = at + frame.size, count + 1
        if first.stated > count + 1 or (at > size and first.stated >= count - 1 > 0):
            raise _damaged(name, "it is cut short" if _mp3_start(stream, at, size) is None else f"at byte {at:,}")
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


def _mp3_start(stream: IO[bytes], at: int, size: int) -> int | None:
    """The next place with a few frames in a row, which other bytes do not give by chance."""
    while (tag := _read(stream, at, 10)).startswith(b"ID3"):  # which may hold a picture
        at += 10 + sum(byte << 7 * place for place, byte in enumerate(reversed(tag[6:])))
    for offset in range(at, size, _BLOCK):
        for found in _MP3_SYNC.finditer(_read(stream, offset, _BLOCK + 1)):
            end, kinds = offset + found.start(), list[object]()
            while len(kinds) < 5 and (frame := _mp3_frame(stream, end)):
                end += frame.size
                kinds.append(frame.kind)
            if len(kinds) == 5 and len(set(kinds)) == 1:
                return offset + found.start()
    return None
