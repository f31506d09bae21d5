"""Speech, through the API and the page. The recordings are the voice's own."""

import base64
import io
import json
import shutil
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect
from serving import chromium, serving, wait_for

from wordferry.core.errors import ModelError, SettingsError
from wordferry.importers.hub import hub_file
from wordferry.server.limits import Refusal
from wordferry.server.voices import Voices
from wordferry.tasks.speak.voice import Voice

TRANSCRIBER, VOICE = "openai/whisper-tiny", "en_US-ljspeech-medium"
SAID, KEY = "The children are playing in the garden.", "secret"
LIMITS = "sound_seconds=100", "spoken_characters=1500", "file_bytes=1000000", "speech_queue=1"
LONG_IN_HAND = 'wordferry_requests_in_hand{lane="long_speech"}'


@pytest.fixture(scope="module")
def server(model_folder, tmp_path_factory):
    """The second model is the first under other labels, so that English has a way out."""
    try:
        hub_file(TRANSCRIBER, "config.json", TRANSCRIBER)
    except ModelError:
        pytest.skip(f"needs {TRANSCRIBER} from the Hugging Face Hub")
    folder = shutil.copytree(model_folder, tmp_path_factory.mktemp("speech") / "en-nl")
    config = json.loads((folder / "config.json").read_bytes())
    config["source"]["language"], config["target"]["language"] = "en", "nl"
    (folder / "config.json").write_text(json.dumps(config))
    (keys := folder.with_name("keys")).write_text(KEY)
    flags = "--transcriber", TRANSCRIBER, "--voice", VOICE, "--keys", keys, *(f"--limit={x}" for x in LIMITS)
    with serving(model_folder, folder, *flags) as running:
        running.client.headers["authorization"] = f"Bearer {KEY}"
        yield running
        assert "failed" not in running.log.read_text()


@pytest.fixture(scope="module")
def clip(server):
    reply = server.client.post("/speak", json={"q": SAID})
    assert reply.headers["content-type"] == "audio/wav", reply.text
    return reply.content


def send(server, path, content, **fields):
    return server.client.post(path, data=fields, files={"file": ("talk", content)})


def silence(seconds):
    soundfile.write(file := io.BytesIO(), np.zeros(1000 * seconds, np.int16), 1000, format="FLAC")
    return file.getvalue()


def test_what_is_spoken_is_transcribed(server, clip):
    found = send(server, "/transcribe", clip).json()
    assert "garden" in found["text"] and found["language"] == "en" and 1 < found["segments"][-1]["end"] < 5
    assert send(server, "/transcribe", clip, source="EN", format="vtt").text.startswith("WEBVTT\n\n00:00:0")
    assert send(server, "/transcribe", silence(1), format="text").text == ""
    assert send(server, "/transcribe", silence(1)).json()["warnings"] == ["No speech was heard."]
    assert "warnings" not in found
    assert server.metric("wordferry_heard_seconds_total") > 3


def test_interpreting_keeps_both_texts_with_or_without_a_voice(server, clip):
    found = send(server, "/interpret", clip, target="nl", subtitles="srt").json()
    translation = server.translate(found["transcript"]["text"], "en", "nl")["translatedText"]
    assert found["translation"]["text"] == translation and translation.split()[0] in found["subtitles"]
    assert "speech" not in found and "No voice here speaks 'nl'" in found["speechError"]
    found = send(server, "/interpret", clip, source="en", target="en").json()
    assert 1 < soundfile.info(io.BytesIO(base64.b64decode(found["speech"]))).duration < 5


def test_a_refusal_names_its_cause_and_no_path(server, clip):
    for reply, status, cause in [
        (send(server, "/transcribe", silence(3 * 3600)), 413, "over 100 seconds"),
        (send(server, "/transcribe", bytes(1_000_001)), 413, "1,000,000 bytes"),
        (send(server, "/transcribe", b"no sound"), 400, "file: "),
        (send(server, "/transcribe", clip[:5000]), 400, "file: is damaged"),
        (send(server, "/transcribe", clip, source="tlh"), 400, "language 'tlh'"),
        (send(server, "/transcribe", clip, api_key="wrong"), 403, "api_key"),
        (send(server, "/interpret", clip, source="de", target="fr"), 400, "target: 'fr'"),
        (send(server, "/interpret", silence(1), target="en"), 400, "no speech"),
        (server.client.post("/speak", data={"q": "a" * 1501}), 400, "at most 1,500"),
        (server.client.post("/speak", data={"q": "..."}), 400, "no words"),
        (server.client.post("/speak", data={"q": SAID, "language": "de"}), 400, "voices for: en"),
        (server.client.post("/speak", data={"q": SAID, "api_key": "wrong"}), 403, "api_key"),
    ]:
        error = reply.json()["error"]
        assert reply.status_code == status and cause in error and "wordferry" not in error and "--" not in error, error


def test_long_speech_fills_only_its_own_lane_and_stops_when_its_client_goes(server):
    long, before = {"q": "Hello there. " * 100}, server.metric(spoken := "wordferry_spoken_characters_total")
    with closing(HTTPConnection("127.0.0.1", server.port)) as leaving:
        leaving.request("POST", "/speak", urlencode(long | {"api_key": KEY}))
        wait_for(lambda: server.metric(LONG_IN_HAND))
        assert [server.client.post("/speak", json=x).status_code for x in (long, {"q": "Hi"})] == [429, 200]
    wait_for(lambda: server.metric('wordferry_requests_total{route="/speak",status="499"}'))
    assert server.metric(spoken) == before + 2


def test_a_language_has_one_voice():
    british, american, chinese = (Voice(np.zeros, 1, code, 1) for code in ("en-GB", "en-US", "zh-CN"))
    voices = Voices({"a": british, "b": chinese}, "en")
    assert (voices.choose("en-US"), voices.choose("zt"), voices.find("de")) == (british, chinese, None)
    with pytest.raises(Refusal):
        voices.choose(None)
    with pytest.raises(SettingsError, match="--voice b: speaks en"):
        Voices({"a": british, "b": american}, "en")


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_page_takes_the_microphone_and_a_file(server, clip, tmp_path):
    (path := tmp_path / "talk.wav").write_bytes(clip)
    fakes = "--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"
    with chromium(*fakes, f"--use-file-for-fake-audio-capture={path}") as browser:
        page, faults = browser.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.goto(server.url)
        page.fill("#key", KEY)
        page.get_by_role("button", name="Record").click()
        expect(page.locator("#hearing")).to_have_text("Recording…")
        page.wait_for_timeout(2500)
        with page.expect_response("**/speak") as speaking:
            page.get_by_role("button", name="Stop recording").click()
        assert speaking.value.ok and "playing" in page.input_value("#input")
        page.fill("#input", "")
        expect(page.get_by_role("button", name="Listen")).to_be_disabled()

        page.select_option("#target", "nl")
        page.set_input_files("#file", path)
        with page.expect_download() as download:
            page.get_by_role("link", name="talk_nl.srt").click()
        assert " --> " in Path(download.value.path()).read_text("utf-8") and "garden" in page.input_value("#input")
        expect(page.locator("#listen")).to_be_hidden()
        assert not faults and not page.text_content("#error")
