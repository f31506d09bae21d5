"""The manual's links lead somewhere, and its examples are right.

Every command is parsed and every Python block is compiled. All but `NOT_RUN` are then run, a page's in their order, in
a folder of small model-written files. Tiny models stand in for published ones, and a training takes two steps.
"""

import ast
import contextlib
import functools
import gzip
import inspect
import json
import re
import shlex
import shutil
import string
import zipfile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import openpyxl
import pytest
import toys
from commands import run
from cyclopts import CycloptsError, MissingArgumentError
from markdown_it import MarkdownIt

import wordferry
from wordferry.api import SAMPLE, training
from wordferry.cli import app
from wordferry.cli.options import parse_assignments
from wordferry.core.settings import BASE, gather, parse_time, search_settings
from wordferry.server.limits import limits_from
from wordferry.tasks.learning.planner import Effort
from wordferry.tasks.learning.task import find_task

ROOT = Path(__file__).parents[1]
STORED = ROOT / "tests" / "bundle" / "readers-1"
DOCS = sorted(f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md"))
PAGES = ["README.md", "CONTRIBUTING.md", *DOCS]
NOT_RUN = [
    r"\bwordferry (serve|demo)\b|torchrun",  # tests/server, tests/cli and tests/training run these
    r"whisper|ljspeech|clips\.csv|\b(sounds|ears|kinds)\b",  # they need sound
    r"nllb|import ctranslate2, transformers",  # no tiny model stands in
]
pytestmark = pytest.mark.filterwarnings("ignore::wordferry.WordferryWarning")


# Reading the pages


class Example(NamedTuple):
    place: str
    text: str
    is_python: bool = False

    @property
    def is_synopsis(self):
        return not self.is_python and bool(re.search(r"\[-|\w\.\.\.", self.text))


@functools.cache
def blocks(page):
    return MarkdownIt().enable("table").parse((ROOT / page).read_text("utf-8"))


def inline(page, *kinds):
    return [token for block in blocks(page) for token in block.children or () if token.type in kinds]


def links(page):
    return [token.attrs.get("href") or token.attrs["src"] for token in inline(page, "link_open", "image")]


def anchors(page):
    """As GitHub makes them."""
    found = []
    for before, block in zip(blocks(page), blocks(page)[1:], strict=False):
        if before.type == "heading_open":
            name = re.sub(r"[^\w -]", "", "".join(x.content for x in block.children).lower()).replace(" ", "-")
            yield f"{name}-{found.count(name)}" if name in found else name
            found.append(name)


_PROGRAM = re.compile(r"(?:^(?:\$ |time |[A-Z_]+=\S+ )*|[|&;] |-m |[/\\](?:bin|Scripts)[/\\])wordferry +")
_LINE = re.compile(r"\S.*(?:(?:(?<=\\)\n|\n +(?=\[)).*)*")  # with those that continue it


def examples(page):
    for block in blocks(page):
        if block.type not in ("fence", "code_block"):
            continue
        first, variables = block.map[0] + 1 + (block.type == "fence"), {}
        if block.info == "python":
            yield Example(f"{page}:{first}", block.content, is_python=True)
            continue
        for found in _LINE.finditer(block.content):
            line = string.Template(re.sub(r"\\?\n *", " ", found[0])).safe_substitute(variables)
            if assigned := re.fullmatch(r'(\w+)="(.*)"', line):
                variables[assigned[1]] = assigned[2]
            elif _PROGRAM.search(line):
                yield Example(f"{page}:{first + block.content.count(chr(10), 0, found.start())}", line)


def split(line):
    """What stands before the program, its arguments, and the file that is its standard input."""
    before, after = _PROGRAM.split(line.replace("%i", "5001"), maxsplit=1)  # systemd fills in a port
    after, _, file = after.partition(" < ")
    words = shlex.split(re.split(r" [|>] ", after)[0], comments=True)
    return shlex.split(before) if before.startswith("echo ") else [], words, file.strip()


# Checking without running


def check_command(line, is_synopsis=False):
    if is_synopsis:
        line = re.sub(r"[][]|(?<=\S)\.\.\.|(?<= )\| ", "", line.replace("--columns ...", "--columns X"))
    words = ["2" if word in ("N", "RANK") else word for word in split(line)[1]]
    command, bound, _ = app.parse_args(words, exit_on_error=False, print_error=False)
    name, given = command.__name__, bound.arguments
    if is_synopsis:
        return
    settings = parse_assignments(given.get("set"))
    if given.get("time"):
        parse_time(given["time"])
    if name in ("train", "topics"):
        task = find_task(task_name := given.get("task", "translate") if name == "train" else name)
        values = gather(given.get("recipe"), None, settings, task_name)
        if not (values.pop(BASE, None) or given.get("from_model")):  # whose settings would count too
            task.settings(task.defaults(None) | values, None, [], Effort(steps=1))
    else:
        search_settings(settings)
        limits_from(parse_assignments(given.get("limit")))


def check_python(code):
    compile(tree := ast.parse(code), "example", "exec")

    def member(node):
        is_ours = isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "wordferry"
        return getattr(wordferry, node.attr) if is_ours else None

    for node in ast.walk(tree):
        member(node)
        if isinstance(node, ast.Call) and (function := member(node.func)):
            inspect.signature(function).bind(*node.args, **{keyword.arg: None for keyword in node.keywords})


@contextlib.contextmanager
def noting(faults, place):
    """So that one run shows all of a page's faults."""
    try:
        yield
    except Exception as error:
        faults.append(f"{place}: {type(error).__name__}: {error}")


def test_the_readme_lists_every_page():
    rows = [line for line in (ROOT / "README.md").read_text("utf-8").splitlines() if line.startswith("|")]
    assert [page for page in DOCS if not any(f"]({page})" in row for row in rows)] == []


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    broken = []
    for link in links(page):
        if not (url := urlsplit(link)).scheme:
            target = ((ROOT / page).parent / unquote(url.path)).resolve() if url.path else ROOT / page
            if not target.exists() or (url.fragment and unquote(url.fragment) not in anchors(target)):
                broken.append(link)
    assert broken == []


@pytest.mark.parametrize("page", PAGES)
def test_examples_are_well_formed(page):
    faults = []
    for example in examples(page):
        with noting(faults, example.place):
            check_python(example.text) if example.is_python else check_command(example.text, example.is_synopsis)
    for code in (token.content for token in inline(page, "code_inline")):
        with noting(faults, f"{page}: `{code}`"), contextlib.suppress(MissingArgumentError):  # prose leaves some out
            if code.startswith("wordferry "):
                check_command(code, "[" in code)
            elif code.startswith("wordferry."):
                check_python(code)
            elif setting := re.fullmatch(r"(?:--set |(?=(?:data|text|model|training|search)\.))([\w.]+)=(.+)", code):
                gather(None, None, {setting[1]: setting[2]})
    assert not faults, "\n".join(faults)


def test_each_way_of_writing_a_command_is_found(tmp_path):
    lines = ['A="b --c"', "wordferry one $A \\", "    --d  # e", 'echo "F g" | wordferry two', "wordferry three < h"]
    page = toys.write(tmp_path / "page.md", ["```sh", *lines, "cd wordferry", "```", "", "    wordferry four [--i]"])
    assert [(x.place.rpartition(":")[2], *split(x.text), x.is_synopsis) for x in examples(page)] == [
        ("3", [], ["one", "b", "--c", "--d"], "", False),
        ("5", ["echo", "F g"], ["two"], "", False),
        ("6", [], ["three"], "h", False),
        ("10", [], ["four", "[--i]"], "", True),
    ]


@pytest.mark.parametrize(
    "line",
    [
        "wordferry ferry de-en",
        "wordferry translate de-en --beams 2",
        "wordferry translate de-en --beam wide",
        "wordferry translate de-en --set dropout=0.1",
        "wordferry train pairs.tsv",
        "wordferry train pairs.tsv --out model --time 2",
        "wordferry train pairs.tsv --out model --task paint",
        "wordferry train pairs.tsv --out model --task tag --recipe rnn-bpe",
        "wordferry train pairs.tsv --out model --set drop=0.1",
        "wordferry train pairs.tsv --out model --set dropout=2",
        "wordferry serve de-en --limit letters=5",
    ],
)
def test_a_wrong_command_is_caught(line):
    with pytest.raises((CycloptsError, wordferry.SettingsError)):
        check_command(line)


@pytest.mark.parametrize("code", ["wordferry.ferry", "wordferry.load()", "wordferry.train('a', out='b', minutes=2)"])
def test_a_wrong_call_is_caught(code):
    with pytest.raises((AttributeError, TypeError)):
        check_python(code)


# What the examples need

PAIRS = [tuple(line.split("\t")) for line in (SAMPLE / "train.de-en.tsv").read_text("utf-8").splitlines()[:60]]
GERMAN, ENGLISH = map(list, zip(*PAIRS, strict=True))
FRENCH = [line[::-1] for line in ENGLISH]  # a third language, of a kind
LABELLED = toys.labelled(60)
TEXTS = [text + " paris monday man king woman cat dog" * (n % 4 == 0) for n, (_, text) in enumerate(LABELLED)]
SCRIPT = "INT. HUT - NIGHT\n\nRain falls.\n\nMARA\nAre you awake?\n\nEXT. YARD - DAY\n\nA dog runs.\n\nBO\nYes."
VARIABLES = {
    **{"lines": GERMAN[:3], "german": GERMAN[:5], "english": ENGLISH[:5], "pairs": PAIRS[:3], "texts": TEXTS[:3]},
    **{"text": ENGLISH[0], "many_terms": {"Hund": "hound"}, "storyline": "A baker finds a map.", "script": SCRIPT},
}


def records(**columns):
    return [json.dumps(dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True)]


_UNITS = "".join(
    f'<tu><tuv xml:lang="de"><seg>{de}</seg></tuv><tuv xml:lang="en"><seg>{en}</seg></tuv>'
    f'<tuv xml:lang="ja"><seg>{de[::-1]}</seg></tuv></tu>'
    for de, en in PAIRS
)
# The names, with spaces between them, and the lines of each.
FILES = {
    "pairs.tsv pairs.txt ours.tsv": PAIRS,
    "test.tsv": PAIRS[:3],
    "train.de train.de.gz": GERMAN,
    "train.en train.en.gz": ENGLISH,
    "train.fr": FRENCH,
    "test.de valid.de text.de news.de test_2016_flickr.de.gz": GERMAN[:3],
    "test.en valid.en text.en news.en test_2016_flickr.en.gz output.txt reference.txt": ENGLISH[:3],
    "test.fr": FRENCH[:3],
    "fra.txt": list(zip(ENGLISH, FRENCH, strict=True)),
    "deu.txt": list(zip(ENGLISH, GERMAN, strict=True)),
    "train.tsv valid.tsv": list(zip(FRENCH, ENGLISH, strict=True))[:5],
    "half.en-de.jsonl": records(en=ENGLISH, de=GERMAN),
    "half.en-fr.jsonl": records(en=ENGLISH, fr=FRENCH),
    "memory.tmx old.tmx": [f'<tmx version="1.4"><header srclang="de"/><body>{_UNITS}</body></tmx>'],
    "terms.csv": ["de,en", "Hund,hound"],
    "in.html": ["<p>Ein <b>Hund</b> rennt.</p>"],
    "output.bpe": ["G o. </w> Va </w> ! </w>"],
    "text.txt book.txt": TEXTS,
    "report.txt articles.txt news.txt reviews.txt lines.txt faq.txt more.txt other-book.txt": ENGLISH[:3],
    "beginning.txt questions.txt countries.txt": ["Peru"],
    "capitals.csv": ["prompt,completion", "Italy,Rome", "Japan,Tokyo"],
    "records.jsonl": records(prompt=GERMAN, completion=ENGLISH),
    "stories.jsonl": records(text=GERMAN, summary=ENGLISH),
    "test.jsonl": records(text=GERMAN[:3], summary=ENGLISH[:3]),
    "script.fountain": [SCRIPT],
    "plots.jsonl": records(plot=[" ".join(ENGLISH[:3])]),
    "reviews.csv news.csv test.csv": ["label,text", *map(",".join, LABELLED)],
    "scored.tsv": [("text", "second", "score"), *((*pair, str(n % 5)) for n, pair in enumerate(PAIRS))],
    "train.conll test.conll": [row for words in toys.tagged(40) for row in [*words, ""]],
    "wordsim353.tsv": [("cat", "dog", "8"), ("man", "king", "5"), ("paris", "dog", "1")],
    "questions-words.txt": [": family", "man king woman cat"],
    **{f"articles/{number}.txt": TEXTS[number::30] for number in range(30)},
}
_OFFICE = "http://schemas.openxmlformats.org"
DOCX = {
    "[Content_Types].xml": f'<Types xmlns="{_OFFICE}/package/2006/content-types"><Override '
    'PartName="/word/document.xml" '
    'ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>',
    "_rels/.rels": f'<Relationships xmlns="{_OFFICE}/package/2006/relationships"><Relationship Id="r" '
    f'Type="{_OFFICE}/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/></Relationships>',
    "word/document.xml": f'<w:document xmlns:w="{_OFFICE}/wordprocessingml/2006/main"><w:body>'
    "<w:p><w:r><w:t>Ein Hund rennt.</w:t></w:r></w:p></w:body></w:document>",
}

SMALL = {"width": 32, "heads": 2, "feed_forward": 64, "encoder_layers": 1, "decoder_layers": 1}
# Each stand-in is a stored model, or the files and options that train it.
STAND_INS = {
    "de-en": ("train.de train.en", {"settings": SMALL}),
    "en-de": ("train.en train.de", {"settings": SMALL}),
    "writer": (
        "records.jsonl",
        {"task": "generate", "settings": {"width": 32, "decoder_layers": 1, "max_length": 2048}},
    ),
    "summariser": ("stories.jsonl", {"task": "summarize", "settings": SMALL}),
    "classifier": ("reviews.csv", {"task": "classify", "recipe": "bag"}),
    "embedder": ("scored.tsv", {"task": "embed", "settings": {"width": 16}}),
    "tagger": STORED / "tagger",
}
# By the name in an example. One that has the form owner/model is then a folder, and so is never looked up.
MODELS = {
    **dict.fromkeys(("de-en", "MODEL", "my-tuned-marian"), "de-en"),
    "google-t5/t5-small": "en-de",
    **dict.fromkeys(("HuggingFaceTB/SmolLM2-135M-Instruct", "openai-community/gpt2", "google/flan-t5-small"), "writer"),
    "facebook/bart-large-cnn": "summariser",
    **dict.fromkeys(("distilbert/distilbert-base-uncased-finetuned-sst-2-english", "other"), "classifier"),
    "sentence-transformers/all-MiniLM-L6-v2": "embedder",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "embedder",
    "dslim/bert-base-NER": "tagger",
}
# A published model may serve several tasks, and a tiny one cannot. These hold where an example has the first word.
IN_CONTEXT = {
    ("summarize", "google-t5/t5-small"): "summariser",
    ("screenplay", "MODEL"): "writer",
    ("classify", "FacebookAI/roberta-base"): "classifier",
    ("tag", "FacebookAI/roberta-base"): "tagger",
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    for names, lines in FILES.items():
        for name in names.split():
            path = toys.write(folder / name, lines)
            if path.suffix == ".gz":
                path.write_bytes(gzip.compress(path.read_bytes()))
    with zipfile.ZipFile(folder / "manual.docx", "w") as archive:
        for name, content in DOCX.items():
            archive.writestr(name, content)
    book = openpyxl.Workbook()
    for row in ("title", "body"), GERMAN[:2]:
        book.active.append(row)
    book.save(folder / "products.xlsx")
    return folder


@pytest.fixture(scope="module")
def stand_in(files, tmp_path_factory):
    @functools.cache
    def folder(kind):
        if isinstance(recipe := STAND_INS[kind], Path):
            return recipe
        out = tmp_path_factory.mktemp("stand-in") / kind
        wordferry.train([files / name for name in recipe[0].split()], out=out, steps=2, quiet=True, **recipe[1])
        return out

    return folder


@pytest.fixture
def workplace(files, tmp_path, monkeypatch):
    """A folder of the files, where a training is short and nothing is downloaded."""
    job = training._job

    def short_job(*corpus, **options):
        if options.get("task", "translate") == "translate" and not options.get("from_model"):
            options["settings"] = {"width": 32} | dict(options.get("settings") or {})
        return job(*corpus, **options | {"time": None, "steps": 2, "overwrite": True})

    def download(name):
        raise LookupError(f"{name} has no stand-in. Add it to MODELS or to NOT_RUN.")

    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))
    monkeypatch.setenv("WORDFERRY_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(training, "_job", functools.wraps(job)(short_job))
    monkeypatch.setattr("wordferry.importers.hub.hub_checkpoint", download)


# Running


def runnable(page):
    return [x for x in examples(page) if not x.is_synopsis and not re.search("|".join(NOT_RUN), x.text)]


def run_command(line):
    echo, words, file = split(line)
    words = [
        match for word in words for match in (sorted(Path().glob(word)) if re.fullmatch(r"\S*\*\S*", word) else [word])
    ]
    status, _, err = run(*words, input=Path(file).read_bytes() if file else " ".join(echo[1:]) + "\n")
    assert status == 0, err.strip().splitlines()[-1:]


@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page)])
def test_examples_run(page, workplace, stand_in):
    faults, names, placed = [], {"wordferry": wordferry, **VARIABLES}, {}
    for example in runnable(page):
        words = set(re.findall(r"[\w/-]+(?:\.\w+)?", example.text.replace("./", "")))
        models = MODELS | {name: kind for (word, name), kind in IN_CONTEXT.items() if word in words}
        with noting(faults, example.place):
            for name in words & set(models):
                if not Path(name).exists() or placed.get(name, models[name]) != models[name]:
                    shutil.rmtree(name, ignore_errors=True)
                    shutil.copytree(stand_in(models[name]), name)
                    placed[name] = models[name]
            if not example.is_python:
                run_command(example.text)
                continue
            if "model." in example.text and "model =" not in example.text:  # the page takes a translator for granted
                names.setdefault("model", wordferry.load(stand_in("de-en")))
            exec(example.text, names)
    assert not faults, "\n".join(faults)
