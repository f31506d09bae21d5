"""Keys, other sites, limits, logs, and starting and stopping."""

import json
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from commands import refused
from serving import DOG, serving, wait_for

from wordferry.server.listening import greeting

LONG = "\n".join(f"{DOG[:-1]} {'und die Frau liest ' * (1 + n % 5)}." for n in range(10_000))
LONG_IN_HAND = 'wordferry_requests_in_hand{lane="long"}'
# A server whose detector fails, and quotes the text as it does.
BROKEN = """
from wordferry.cli import main
from wordferry.server.detection import Detector
def fail(self, texts): raise KeyError(texts)
Detector.guesses = fail
main()
"""
IMPATIENT = "import wordferry.cli, wordferry.server.protocol as p; p.PATIENCE_SECONDS = 0.3; wordferry.cli.main()"


def sent(server, head, body=b""):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    connection.sendall(f"POST /translate HTTP/1.1\r\nHost: localhost\r\n{head}\r\n\r\n".encode() + body)
    return connection


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"origin": "https://other.example"}, 403),
        ({"origin": "null"}, 403),
        ({"origin": "http://127.0.0.1:1"}, 403),
        ({"host": "other.example", "origin": "http://other.example"}, 403),
        ({"host": "other.example"}, 403),
        ({"host": "localhost:1", "origin": "http://localhost:1"}, 200),
        ({"origin": "moz-extension://1234-abcd"}, 200),
    ],
)
def test_other_sites_are_refused(server, headers, status):
    assert server.post(headers=headers).status_code == status


def test_an_allowed_site_gets_its_headers(server):
    origin = {"origin": "https://friend.example"}
    asking = {"access-control-request-method": "POST", "access-control-request-headers": "content-type"}
    for reply in server.client.options("/translate", headers=origin | asking), server.post("", headers=origin):
        assert reply.headers["access-control-allow-origin"] == "https://friend.example"


def test_keys_limits_and_a_log_without_text(model_folder, tmp_path):
    (keys := tmp_path / "keys").write_text("\ufeff# ours\r\nfirst-secret\r\n\r\nsecond-secret\r\n", "utf-8")
    limits = [f"--limit={x}" for x in ("body_bytes=5000", "file_bytes=100", "file_seconds=1")]
    files = tmp_path / "files"
    arguments = model_folder, "--keys", keys, "--files", files, "--url", "https://a.example/mt/"
    with serving(*arguments, *limits, command=[sys.executable, "-c", BROKEN]) as server:
        statuses = [server.post(api_key=key).status_code for key in (None, "first", 5, "# ours", "second-secret")]
        assert statuses == [400, 403, 403, 403, 200] and server.upload("a.txt", b"Hund").status_code == 400
        bearer = {"authorization": "Bearer first-secret"}
        assert [server.client.get("/metrics", headers=x).status_code for x in ({}, bearer)] == [400, 200]
        assert server.client.post("/detect", params={"q": "private", "api_key": "first-secret"}).status_code == 500

        for head, body in ("Content-Length: 5001", b""), ("Transfer-Encoding: chunked", b"2000\r\n" + b"x" * 8192):
            with sent(server, head, body) as connection:  # answered while the body is still unfinished
                assert connection.recv(100).startswith(b"HTTP/1.1 400")
        assert server.upload("a.txt", b"x" * 101, api_key="first-secret").status_code == 413

        address = server.upload("private.csv", b"private,b\nc,d\n", columns="1", api_key="first-secret").json()
        assert address["translatedFileUrl"].startswith("https://a.example/mt/download_file/")
        wait_for(lambda: not any(files.iterdir()))
        assert server.client.get(address["translatedFileUrl"].removeprefix("https://a.example/mt")).status_code == 404
        log = server.log.read_text()
        assert "KeyError" in log and "private" not in log and "secret" not in log


def test_an_offer_of_http_2_does_not_lose_the_body(server):
    headers = {"connection": "Upgrade, HTTP2-Settings", "upgrade": "h2c", "http2-settings": "AAMAAABk"}
    assert server.translate(headers=headers) == server.translate()


def test_a_client_that_stalls_is_cut_off_and_one_that_waits_is_not(model_folder):
    with serving(model_folder, command=[sys.executable, "-c", IMPATIENT]) as server:
        with sent(server, "Content-Length: 10", b"q=") as connection, suppress(ConnectionResetError):
            assert connection.recv(100) == b""
        assert server.translate(LONG[:300_000])["translatedText"]
        server.process.send_signal(signal.SIGHUP)
        assert server.process.wait(60) == 0


def test_an_address_that_nobody_can_visit_comes_with_one_that_they_can():
    with socket.socket() as unbound:
        assert f"http://{socket.gethostname()}:0" in greeting(unbound)


def test_a_head_is_bounded(server):
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        connection.sendall(b"GET /health HTTP/1.1\r\nX: " + b"x" * 999_980)
        assert b"1,000,000 bytes" in connection.recv(1000)


def test_a_request_whose_client_has_gone_is_dropped(server):
    before = server.metric(name := 'wordferry_requests_total{route="/translate",status="499"}')
    body = json.dumps({"q": LONG, "source": "de", "target": "nl", "alternatives": 9}).encode()
    with sent(server, f"Content-Type: application/json\r\nContent-Length: {len(body)}", body):
        wait_for(lambda: server.metric(LONG_IN_HAND))
    wait_for(lambda: server.metric(name) == before + 1)


def test_overload_is_refused_a_short_text_passes_and_sigterm_finishes_the_rest(model_folder):
    with serving(model_folder, "--limit", "long_queue=1") as server, ThreadPoolExecutor() as pool:
        long = pool.submit(server.translate, LONG, alternatives=4)
        wait_for(lambda: server.metric(LONG_IN_HAND))
        reply = server.post(DOG * 1000)
        assert (reply.status_code, reply.headers["retry-after"]) == (429, "1")
        assert "dog" in server.translate()["translatedText"] and not long.done()
        server.process.terminate()
        assert long.result()["translatedText"].count("\n") == LONG.count("\n") and server.process.wait(60) == 0


def test_a_mistake_at_the_start_is_one_error(server, model_folder, tmp_path):
    (empty := tmp_path / "keys").write_text("\n")
    (prose := tmp_path / "prose").write_text("# ours\nThere are no API keys\n")
    for flags, cause in [
        (["--port", server.port], "is in use"),
        (["--host", "0.0.0.0"], "--keys FILE"),
        (["--keys", empty], "holds no key"),
        (["--keys", prose], "prose:2: a key cannot have spaces"),
        (["--allow-origin", "example.org"], "https://example.org"),
        (["--limit", "speed=1"], "characters"),
        (["--port", 0, "--beam", 0], "--beam must be"),
        ([tmp_path, "--port", 0], str(tmp_path)),
        ([f"{model_folder}/.", "--port", 0], "Leave it out"),
    ]:
        assert cause in refused("serve", model_folder, *flags)
