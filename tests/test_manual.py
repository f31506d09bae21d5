"""The manual's links lead somewhere, and its examples are right.

Every command is parsed and every Python block is compiled. All but `NOT_RUN` are then run, a page's in their order, in
a folder of small model-written files. Tiny models stand in for published ones, and a training takes two steps.
"""

import ast
import contextlib
import functools
import gzip
import inspect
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
from manual_files import DOCX, FILES, GERMAN, IN_CONTEXT, MODELS, STAND_INS, VARIABLES
from markdown_it import MarkdownIt

import wordferry
from wordferry.api import training
from wordferry.cli.commands import app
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
