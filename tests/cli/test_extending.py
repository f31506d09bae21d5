"""A new task takes a folder and one line, and a new document format a file and one line."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import wordferry

# The task `known` remembers the words of a corpus, and scores a text by how many of its words those are.
NEW_FILES = {
    "tasks/known/__init__.py": "",
    "tasks/known/opening.py": """
from types import SimpleNamespace

def open_model(folders, device, threads, settings):
    return SimpleNamespace(task="known", config=folders[0].config, words=set(folders[0].terms.ids))
""",
    "tasks/known/evaluation.py": """
from dataclasses import asdict, dataclass
from wordferry.tasks.understanding.tables import read_documents

@dataclass
class Coverage:
    accuracy: float
    figures = property(asdict)

    def table(self):
        return [f"known {self.accuracy:.0%}"]

def coverage(words, pairs):
    given = [word for text, _ in pairs for word in text.split()]
    return Coverage(sum(word in words for word in given) / len(given))

def evaluate_files(model, files, columns, encoding):
    return coverage(model.words, read_documents(files, columns, encoding).pairs)
""",
    "tasks/known/task.py": """
from collections import Counter
import numpy as np
from wordferry.core.settings import settings_from
from wordferry.tasks.known.evaluation import coverage
from wordferry.tasks.learning.fitting import Fitted
from wordferry.tasks.understanding.preparing import WORDS, learn_terms, with_vocabulary
from wordferry.tasks.understanding.tables import TableTask

class Known(TableTask):
    def settings(self, given, base, corpora, effort):
        return settings_from(WORDS | {"model.network": "vectors", "model.width": 1} | given)

    def fit(self, job, settings, config):
        terms = learn_terms(Counter(word for text, _ in job.train[0].pairs for word in text.split()), settings)
        config, files = with_vocabulary(config, terms)
        return Fitted(set(terms.ids), config, {"embedding": np.ones((len(terms), 1), np.float32)}, files)

    def score(self, model, corpora, is_final):
        return coverage(model, corpora[0].pairs), []

TASK = Known()
""",
    "documents/bars.py": """
from types import SimpleNamespace
from wordferry.text.segments import plain_text

def read(path, request):
    segments = [[text] for text in path.read_text().split("|")]
    return SimpleNamespace(segments=segments, render=lambda found: "|".join(map(plain_text, found)).encode())
""",
}
NEW_LINES = {
    "core/tasks.py": ("TaskName = Literal[", '"known", '),
    "documents/__init__.py": ("\nFORMATS = {", '"bars": ("bars",),'),
}
USE = """
import sys, wordferry
from wordferry.cli import main

for line in sys.stdin:
    try:
        main(line.split())
    except SystemExit as ending:
        assert ending.code == 0, line
    print("\\n--", flush=True)
print(sorted(wordferry.load("m").words))
"""


def test_a_toy_task_and_a_toy_format_serve_every_shared_command(tmp_path):
    package = shutil.copytree(Path(wordferry.__file__).parent, tmp_path / "src" / "wordferry")
    for name, text in NEW_FILES.items():
        (package / name).parent.mkdir(exist_ok=True)
        (package / name).write_text(text)
    for name, (place, added) in NEW_LINES.items():
        (package / name).write_text((package / name).read_text("utf-8").replace(place, place + added), "utf-8")
    for name, text in {"a.txt": "red cat\nred dog\ncat", "b.txt": "red bird sings loudly", "c.bars": "17|42"}.items():
        (tmp_path / name).write_text(text)
    commands = "train a.txt --task known -o m", "evaluate m b.txt --json", "info m", "report m --test b.txt"
    done = subprocess.run(
        [sys.executable, "-c", USE],
        input="\n".join([*commands, f"translate {Path(__file__).parents[1] / 'bundle' / 'format-1'} c.bars --json"]),
        env=os.environ | {"PYTHONPATH": str(package.parent)},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    trained, scores, info, _, translated, words = done.stdout.split("\n--\n")
    assert "known 80%" in trained and "wordferry evaluate m" in trained and "known" in info
    assert json.loads(scores) == {"accuracy": 0.25} and "known 25%" in (tmp_path / "report.html").read_text("utf-8")
    assert [json.loads(line)["translation"] for line in translated.splitlines()] == ["17", "42"]
    assert words == "['cat', 'red']\n"


def test_every_public_name_exists():
    names = {}
    exec("from wordferry import *", names)
    assert {"train", "Translator", "InputError", "__version__"} <= names.keys() and not hasattr(wordferry, "SAMPLE")
