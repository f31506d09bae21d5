"""Read a recording in blocks of mono samples: by libsndfile, or by ffmpeg for other formats and for video."""

import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from wordferry.core.errors import InputError
from wordferry.core.extras import needs
from wordferry.core.files import writing
from wordferry.core.spool import TEMPORARY
from wordferry.simd.arrays import Array

ENDINGS = ".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".m4a", ".aac", ".wma", ".amr"
ENDINGS += ".mp4", ".mkv", ".mov", ".webm", ".avi"  # type: ignore[assignment]
# ffmpeg would also follow playlists, to other files and hosts.
_CONTAINERS = "mov,matroska,avi,asf,flv,mpeg,mpegts,ogg,aac,ac3,amr,mp3,wav,flac,aiff,caf"
_BLOCK, _LEAST_RATE = 65_536, 1000
_CUT = re.compile(r"^\s*(?:data|SSND) *: (\d+) \(should be (\d+)\)", re.MULTILINE)
_UNKNOWN_SIZE = 0x7F00_0000  # a header that was written to a pipe states about so many bytes or more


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

    resampler = None
    for block, its_rate in _source(recording):
        if its_rate != rate:
            resampler = resampler or soxr.ResampleStream(its_rate, rate, 1)
        yield resampler.resample_chunk(block) if resampler else block
    if resampler:
        yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def _source(recording: Recording) -> Iterator[tuple[Array, int]]:
    if isinstance(recording, tuple):
        values, rate = np.asarray(recording[0]), recording[1]
        if values.dtype.kind != "f" or values.ndim not in (1, 2) or not len(values) or values[0].size > 64:
            raise InputError("Samples must be floats from -1 to 1, in the shape (samples,) or (samples, channels).")
        for first in range(0, len(values), _BLOCK):
            yield _mono(values[first : first + _BLOCK], rate, "The samples")
    elif recording is not None and not (Path(recording).is_fifo() or Path(recording).is_char_device()):
        yield from _blocks(Path(recording), str(recording))
    else:  # most formats need a file that can seek
        with tempfile.TemporaryDirectory() as folder:
            with writing(TEMPORARY), (copy := Path(folder, "sound")).open("wb") as file:
                shutil.copyfileobj(sys.stdin.buffer if recording is None else Path(recording).open("rb"), file)  # noqa: SIM115
            yield from _blocks(copy, "standard input" if recording is None else str(recording))


def _blocks(path: Path, name: str) -> Iterator[tuple[Array, int]]:
    with needs("soundfile", "Sound"):
        import soundfile

    try:
        stream = path.open("rb")
    except OSError as error:
        raise InputError(f"{name}: cannot be read ({error.strerror}). Check its name and folder.") from None
    with stream:
        is_empty = True
        try:
            file = soundfile.SoundFile(stream.fileno(), closefd=False)
        except soundfile.LibsndfileError:
            blocks = _by_ffmpeg(path, name) if path.stat().st_size else iter(())
        else:
            blocks = _by_library(file, name)
        for block, rate in blocks:
            is_empty = False
            yield _mono(block, rate, name)
    if is_empty:
        raise InputError(f"{name}: is empty. Give a recording that has some sound.")


def _by_library(file: Any, name: str) -> Iterator[tuple[Array, int]]:
    with file:
        if (cut := _CUT.search(file.extra_info)) and int(cut[2]) < int(cut[1]) < _UNKNOWN_SIZE:
            raise _damaged(name, "it is cut short")
        count = 0
        try:
            while len(block := file.read(_BLOCK, "float32")):
                count += len(block)
                yield block, file.samplerate
        except RuntimeError as error:
            raise _damaged(name, str(error)) from None
        if count < 0.9 * file.frames:  # the length of an MP3 may be an estimate
            raise _damaged(name, "it is cut short")


def _by_ffmpeg(path: Path, name: str, rate: int = 16_000) -> Iterator[tuple[Array, int]]:
    if not (program := shutil.which("ffmpeg")):
        raise InputError(
            f"{name}: is not WAV, FLAC, Ogg, Opus or MP3, or is damaged. For video and other formats, install ffmpeg."
        )
    command = [program, "-nostdin", "-v", "error", "-xerror", "-protocol_whitelist", "file"]
    command += ["-format_whitelist", _CONTAINERS, "-i", f"file:{path.absolute()}"]
    command += ["-vn", "-ac", "1", "-ar", str(rate), "-f", "f32le", "-"]
    with tempfile.TemporaryFile() as log, subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log) as process:
        assert process.stdout
        while data := process.stdout.read(4 * _BLOCK):
            yield np.frombuffer(data, "<f4", len(data) // 4), rate
        if process.wait():
            log.seek(0)
            cause = (log.read(10_000).decode(errors="replace").splitlines() or [""])[-1].rpartition(": ")[2]
            raise InputError(f"{name}: has no sound that can be read ({cause:.100}). Give a whole recording or video.")


def _mono(block: Array, rate: int, name: str) -> tuple[Array, int]:
    if not np.isfinite(block).all() or rate < _LEAST_RATE:
        raise _damaged(name, "its samples or their rate are impossible")
    return np.ascontiguousarray(block.mean(axis=1) if block.ndim == 2 else block, np.float32), rate


def _damaged(name: str, cause: str) -> InputError:
    return InputError(f"{name}: is damaged ({cause.rstrip('.')}). Copy or export it again.")
