import io
import shutil
import struct
import subprocess
import sys
import tracemalloc
import warnings
from unittest import mock

import numpy as np
import pytest
import soundfile
from damage import damaged, result_or_refusal
from hypothesis import given, settings
from hypothesis import strategies as st

from wordferry.audio.reading import Samples, read_sound, sound_facts, stream_sound
from wordferry.audio.writing import write_wav
from wordferry.core.errors import InputError, WordferryWarning

pytestmark = pytest.mark.filterwarnings("error")
needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
RATE, SECONDS = 16_000, 6
KINDS = {"wav": ("WAV", "PCM_16"), "flac": ("FLAC", "PCM_16"), "ogg": ("OGG", "VORBIS"), "opus": ("OGG", "OPUS")}
KINDS |= {"mp3": ("MP3", "MPEG_LAYER_III"), "rf64": ("RF64", "PCM_16"), "aiff": ("AIFF", "PCM_16")}


def sweep(rate=RATE, seconds=SECONDS):
    """No part of it is like another, so any that is lost or repeated shows."""
    times = np.arange(int(rate * seconds)) / rate
    return (0.5 * np.sin(2 * np.pi * (200 + 60 * times) * times)).astype(np.float32)


def encoded(kind, values=None, rate=RATE, subtype=None):
    file, (format, usual) = io.BytesIO(), KINDS[kind]
    soundfile.write(file, sweep(rate) if values is None else values, rate, subtype or usual, format=format)
    return file.getvalue()


@pytest.fixture
def read(tmp_path, capfd):
    def read(data, name="sound"):
        (tmp_path / name).write_bytes(data)
        return read_sound(tmp_path / name, RATE, 100)

    yield read
    assert not capfd.readouterr().err  # the decoders' own complaints


def assert_near(found, expected):
    assert len(found) == len(expected)
    assert np.abs(found - expected)[500:-500].max() < 0.1


def without_header(mp3):
    return mp3[mp3.index(mp3[:2], 100) :]


def ffmpeg(folder, options, name):
    (folder / "in.wav").write_bytes(encoded("wav"))
    subprocess.run(["ffmpeg", "-v", "error", *options.split(), name], cwd=folder, check=True, stdin=subprocess.DEVNULL)
    return (folder / name).read_bytes()


@pytest.mark.parametrize(
    ("kind", "rate", "subtype"),
    [(kind, RATE, None) for kind in KINDS]
    + [("wav", 8000, "PCM_U8"), ("wav", 8000, "ULAW"), ("wav", 96_000, "PCM_24"), ("wav", 44_100, "FLOAT")]
    + [("mp3", 44_100, None), ("mp3", 8000, None), ("opus", 48_000, None), ("flac", 11_025, "PCM_24")],
)
def test_any_format_and_rate_gives_the_same_sound(read, tmp_path, kind, rate, subtype):
    assert_near(read(encoded(kind, rate=rate, subtype=subtype)), sweep())
    assert sound_facts(tmp_path / "sound") == (rate, pytest.approx(SECONDS))


@pytest.mark.parametrize(("gains", "level"), [([1, 1], 1), ([1, -1], 1), ([0, 1], 0.5), ([0, 0, 1, 1, 1, 0], 0.5)])
def test_channels_are_mixed_and_never_cancel(read, gains, level):
    assert_near(read(encoded("wav", np.outer(sweep(), gains))), level * sweep())


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("share", [0.5, 0.97])
def test_a_file_that_is_cut_short_is_an_error(read, kind, share):
    data = encoded(kind)
    with pytest.raises(InputError, match=r"sound: is damaged \(.*\)\. Copy or export it again\.$"):
        read(data[: int(share * len(data))])


@pytest.mark.parametrize("kind", ["flac", "ogg", "opus", "mp3"])
@pytest.mark.parametrize("garbage", [bytes(700), np.random.default_rng(0).bytes(700)], ids=["zeros", "noise"])
def test_garbage_in_the_middle_is_an_error(read, kind, garbage):
    middle = len(data := encoded(kind)) * 2 // 3
    with pytest.raises(InputError, match="is damaged"):
        read(data[:middle] + garbage + data[middle + len(garbage) :])


def test_a_lost_page_of_ogg_is_an_error(read):
    pages = encoded("opus").split(b"OggS")
    with pytest.raises(InputError, match="is damaged"):
        read(b"OggS".join(pages[:-2] + pages[-1:]))


@pytest.mark.parametrize("kind", KINDS)
def test_files_that_were_joined_are_read_to_the_end(read, kind):
    assert_near(read(encoded(kind) + encoded(kind, rate=24_000))[-SECONDS * RATE :], sweep())
    assert len(read(encoded(kind) * 2)) == 2 * SECONDS * RATE


@pytest.mark.parametrize("kind", ["wav", "flac", "ogg", "mp3"])
def test_a_tag_at_the_end_is_no_damage(read, kind):
    assert_near(read(encoded(kind) + b"TAG" + bytes(125)), sweep())


@pytest.mark.parametrize("is_loud_first", [True, False])
@pytest.mark.parametrize("rate", [RATE, 44_100])
def test_an_mp3_without_a_header_is_read_whole_whatever_its_first_bit_rate(read, is_loud_first, rate):
    parts = [np.random.default_rng(0).uniform(-0.5, 0.5, rate), np.zeros(3 * rate)]
    data = without_header(encoded("mp3", np.concatenate(parts if is_loud_first else parts[::-1]), rate))
    picture = data[:1000] + bytes(24)
    assert len(read(b"ID3\3\0\0\0\0\x08\0" + picture + data)) / RATE == pytest.approx(4.05, abs=0.05)


def test_an_mp3_without_a_header_that_breaks_off_gives_a_warning(read):
    data = without_header(encoded("mp3"))
    for broken in data[:-5], data + bytes(10_000):
        with pytest.warns(WordferryWarning, match="may have been cut short"):
            assert len(read(broken)) > 0.9 * SECONDS * RATE


@pytest.mark.parametrize("size", [0, 32_000, 0xFFFF_FFFF - 36])
def test_a_wav_file_whose_header_was_never_finished_is_read_whole(read, size):
    data = bytearray(encoded("wav"))
    data[4:8], data[40:44] = struct.pack("<I", size + 36), struct.pack("<I", size)
    assert_near(read(data), sweep())


def test_a_long_chunk_after_the_sound_is_not_sound(read):
    assert_near(read(encoded("wav") + b"id3 " + struct.pack("<I", 9000) + bytes(9000)), sweep())


def test_a_flac_file_from_a_pipe_states_no_length(read):
    data = bytearray(encoded("flac"))
    data[22:26] = bytes(4)
    assert_near(read(data), sweep())


def test_what_is_no_recording_is_an_error(read, tmp_path):
    for data, cause in (
        (b"", "is empty"),
        (encoded("wav", np.zeros(0)), "is empty"),
        (b"Some notes.\n" * 50, "is not "),
        (encoded("wav", np.full(9, np.nan), subtype="FLOAT"), "is damaged"),
    ):
        with pytest.raises(InputError, match=f"sound: {cause}"):
            read(data)
    for path in tmp_path, tmp_path / "missing.wav":
        with pytest.raises(InputError, match=f"{path.name}: cannot be read"):
            read_sound(path, RATE, 1)


@pytest.mark.parametrize(
    "given", [sweep(), (RATE, sweep()), (np.zeros(9, np.int16), RATE), (np.zeros((2, 999)), RATE), (sweep(), 16), b"a"]
)
def test_samples_in_another_form_are_refused(given):
    with pytest.raises(InputError):
        read_sound(given, RATE, 1)


def test_standard_input_and_samples_are_read_like_a_file(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(encoded("mp3"))))
    assert_near(read_sound(None, RATE, 100), sweep())
    assert_near(read_sound(Samples(sweep(44_100), 44_100), RATE, 2), sweep()[: 2 * RATE])


def test_memory_does_not_grow_with_the_recording(tmp_path):
    with (tmp_path / "long.wav").open("wb") as file:
        assert write_wav(file, [sweep(8000)] * 50, 8000) == 50 * SECONDS
    tracemalloc.start()
    count, (_, peak) = sum(map(len, stream_sound(tmp_path / "long.wav", RATE))), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 50 * SECONDS * RATE and peak < count  # a quarter of the samples' size


def test_loud_samples_are_clipped_when_written():
    write_wav(file := io.BytesIO(), [np.array([0.5, 3.0]), np.array([-3.0])], 22_050)
    values, rate = soundfile.read(io.BytesIO(file.getvalue()))
    assert (values.tolist(), rate) == (pytest.approx([0.5, 1, -1], abs=1e-4), 22_050)


@needs_ffmpeg
def test_the_sound_of_a_video_keeps_its_time(read, tmp_path, monkeypatch):
    picture = "-f lavfi -i color=s=16x16:d=7:r=2"
    data = ffmpeg(
        tmp_path, f"{picture} -itsoffset 1 -i in.wav -c:v mpeg4 -af pan=stereo|c0=c0|c1=-1*c0 -c:a flac", "a.mkv"
    )
    assert_near(read(data), np.pad(sweep(), (RATE, 0)))
    with pytest.raises(InputError, match="is damaged"):
        read(data[: len(data) // 2])
    with pytest.raises(InputError, match="has no sound track"):
        read(ffmpeg(tmp_path, f"{picture} -c:v mpeg4", "mute.mp4"))
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match="install ffmpeg"):
        read(data)


@needs_ffmpeg
def test_a_file_is_known_by_its_content(read, tmp_path):
    assert_near(read(ffmpeg(tmp_path, "-i in.wav -c:a alac", "a.m4a"), "-a: b.mp3"), sweep())


def test_joined_flac_files_may_each_begin_with_a_tag(read):
    assert len(read((b"ID3\3\0\0\0\0\0\x20" + bytes(32) + encoded("flac")) * 2)) == 2 * SECONDS * RATE


@needs_ffmpeg
@pytest.mark.parametrize("name", ["a.m4a", "a.mkv"])
def test_joined_files_that_need_ffmpeg_are_read_to_the_end(read, tmp_path, name):
    assert_near(read(ffmpeg(tmp_path, "-i in.wav -c:a alac", name) * 2), np.tile(sweep(), 2))


@settings(max_examples=30)
@given(st.sampled_from(["wav", "flac", "rf64", "aiff"]), st.lists(st.integers(1, 40_000), min_size=1, max_size=3))
def test_joined_files_give_the_samples_that_soundfile_reads_from_each(tmp_path_factory, kind, sizes):
    files = [encoded(kind, sweep()[:size]) for size in sizes]
    (path := tmp_path_factory.getbasetemp() / "joined").write_bytes(b"".join(files))
    expected = np.concatenate([soundfile.read(io.BytesIO(file), dtype="float32")[0] for file in files])
    assert np.array_equal(read_sound(path, RATE, 100), expected)


SHORT = {kind: encoded(kind, sweep(seconds=0.02 if kind in ("wav", "rf64", "aiff") else 0.4)) for kind in KINDS}


@settings(max_examples=200)
@given(st.sampled_from(list(KINDS)), st.integers(1, 2), st.data())
def test_a_damaged_recording_gives_sound_or_an_error(tmp_path_factory, kind, copies, data):
    (path := tmp_path_factory.getbasetemp() / f"damaged.{kind}").write_bytes(data.draw(damaged(SHORT[kind] * copies)))
    without_ffmpeg = mock.patch("shutil.which", return_value=None)  # which is slow to start
    with result_or_refusal(), without_ffmpeg, warnings.catch_warnings(action="ignore", category=WordferryWarning):
        assert np.isfinite(read_sound(path, RATE, 100)).all()


def test_too_many_joined_files_are_refused(read):
    with pytest.raises(InputError, match="over 10,000 files"):
        read(encoded("wav", np.zeros(2, np.float32)) * 10_001)
