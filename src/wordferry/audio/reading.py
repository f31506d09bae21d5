"""Read a recording in blocks of mono samples: by libsndfile, or by ffmpeg for other formats and for video."""

import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import groupby
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from wordferry.audio.containers import damaged, whole_files
from wordferry.core.errors import InputError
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
_OPPOSED = -0.5  # the correlation of two channels


class Samples(NamedTuple):
    """Sound in memory: (samples,) or (samples, channels) from -1 to 1, and how many there are in a second."""

    values: Array
    rate: int


Recording = str | Path | Samples | None  # None is standard input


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
        for whole in whole_files(stream, name):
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
            raise damaged(name, "it is cut short")
        file.seekable = lambda: False  # or it seeks after each block, which garbles MP3 and fails without a length
        left = file.frames
        try:
            while len(block := file.read(min(_BLOCK, left), "float32")):
                left -= len(block)
                yield block, file.samplerate
        except RuntimeError as error:
            raise damaged(name, str(error).removeprefix("Error : ")) from None
        # The length of MPEG's other layers is an estimate.
        if file.samplerate / 4 < left < _UNKNOWN_FRAMES and file.subtype not in ("MPEG_LAYER_I", "MPEG_LAYER_II"):
            raise damaged(name, "it is cut short")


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
        log.seek(0)
        said = log.read(100_000).decode(errors="replace")
    if "does not contain any stream" in said:
        raise InputError(f"{name}: has no sound track. Give a recording, or a video that has one.")
    if has_failed and not head:
        raise InputError(f"{name}: is not a recording or a video, or is damaged. Give a whole one.")
    if has_failed or _SKIPPED.search(said):
        raise damaged(name, "some of it is missing or cannot be decoded")


def _mono(block: Array, rate: int, name: str) -> tuple[Array, int]:
    if not np.isfinite(block).all() or not rate >= _LEAST_RATE:
        raise damaged(name, "its samples or their rate are impossible")
    if block.ndim == 2:  # a channel that is wired the wrong way round would cancel the first
        products = np.einsum("sa,sb->ab", block, block, dtype=float)
        is_opposed = products[0] < _OPPOSED * np.sqrt(products[0, 0] * products.diagonal())
        block = np.einsum("sc,c->s", block, np.where(is_opposed, -1, 1) / len(products))
    return np.ascontiguousarray(block, np.float32), rate
