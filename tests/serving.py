"""Run a real server on a free port of loopback."""

import os
import re
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
from commands import COMMAND

DOG = "Ein Hund rennt über die Wiese."


def wait_for(condition, seconds=120):
    stop = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < stop, "waited in vain"
        time.sleep(0.02)
    return found


class Server:
    def __init__(self, process, log):
        self.process, self.log = process, log
        wait_for(lambda: "Serving at" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        self.url = re.search(r"Serving at (\S+)", log.read_text())[1]
        self.port = int(self.url.rpartition(":")[2])
        self.client = httpx.Client(base_url=self.url, timeout=120, trust_env=False)

    def post(self, q=DOG, source="de", target="en", headers=None, **more):
        return self.client.post(
            "/translate", json={"q": q, "source": source, "target": target, **more}, headers=headers
        )

    def translate(self, *arguments, **more):
        assert (reply := self.post(*arguments, **more)).status_code == 200, reply.text
        return reply.json()

    def upload(self, name, content, source="de", target="en", **more):
        fields = {"source": source, "target": target, **more}
        return self.client.post("/translate_file", data=fields, files={"file": (name, content)})

    def metric(self, name):
        found = re.search(rf"^{re.escape(name)} (\S+)", self.client.get("/metrics").text, re.MULTILINE)
        return float(found[1]) if found else 0


@contextmanager
def chromium(*flags):
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), chromium_sandbox=not is_root, args=flags
        )


@contextmanager
def serving(*arguments, command=COMMAND):
    with TemporaryDirectory() as folder, (log := Path(folder, "log")).open("wb") as stream:
        process = subprocess.Popen(
            [*command, "serve", *map(str, arguments), "--port", "0"], stdout=stream, stderr=stream
        )
        try:
            with (server := Server(process, log)).client:
                yield server
        finally:
            process.terminate()
            process.wait(60)
