import re
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordferry.core.errors import SettingsError
from wordferry.speech.interpreting import passages
from wordferry.tasks.transcribe.transcript import Segment, Transcript

WORDS = st.sampled_from(["a", "word,", "Ende.", "Donaudampfschifffahrt", "\n\n", "今天天气很好，", "नमस्ते", "12"])


@given(
    st.lists(st.tuples(st.sampled_from([0, 0.001, 2, 4000]), st.lists(WORDS, max_size=50).map(" ".join)), max_size=4)
)
def test_subtitles_keep_all_text_in_two_lines_and_in_order(parts):
    segments, time = [], 0
    for seconds, text in parts:
        segments.append(Segment(time, time := time + seconds, text))
    cues = [cue.split("\n") for cue in Transcript.of(segments).subtitles().split("\n\n")[:-1]]
    times = [time for cue in cues for time in cue[1].split(" --> ")]
    assert times == sorted(times) and all(re.fullmatch(r"\d\d:[0-5]\d:[0-5]\d,\d{3}", time) for time in times)
    assert all(start < end for start, end in zip(times[::2], times[1::2], strict=True))
    assert [cue[0] for cue in cues] == [str(number + 1) for number in range(len(cues))]
    assert all(len(cue) in (3, 4) and max(map(len, cue[2:])) <= 55 for cue in cues)
    assert "".join(x for cue in cues for x in cue[2:]).replace(" ", "") == "".join("".join(x for _, x in parts).split())


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
@pytest.mark.parametrize(("format", "arrow"), [("srt", "→"), ("vtt", "-->")])
def test_ffmpeg_reads_the_subtitles(tmp_path, format, arrow):
    transcript = Transcript.of([Segment(0.5, 2, "Tom & Jerry --> 1 < 2"), Segment(3599.99, 3601.25, "Grüße")])
    (path := tmp_path / f"a.{format}").write_text(transcript.subtitles(format), "utf-8")
    read = subprocess.check_output(["ffmpeg", "-nostdin", "-v", "error", "-i", path, "-f", "ass", "-"]).decode()
    assert re.findall(r"Dialogue: 0,(.*?),(.*?),.*,,(.*?)\r?\n", read) == [
        ("0:00:00.50", "0:00:02.00", f"Tom & Jerry {arrow} 1 < 2"),
        ("0:59:59.99", "1:00:01.25", "Grüße"),
    ]


def test_wide_characters_count_twice():
    lines = Transcript.of([Segment(0, 5, "今天天气很好" * 5)]).subtitles().splitlines()
    assert list(map(len, lines[2:])) == [15, 15, 0]


def test_an_unknown_format_is_refused():
    with pytest.raises(SettingsError, match="srt, vtt"):
        Transcript.of([]).subtitles("ass")


def test_passages_end_with_a_sentence_or_a_pause():
    segments = [(0, 1, "Er sagt:"), (1, 2, "„Ja.“"), (2, 3, "Und"), (3, 4, "dann"), (9, 10, "nichts")]
    found = [part[:3] for part in passages(Segment(*x) for x in segments)]
    assert found == [(0, 2, "Er sagt: „Ja.“"), (2, 4, "Und dann"), (9, 10, "nichts")]
