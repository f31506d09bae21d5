"""Turn scripts, and tables of plots, into records that teach a model the assistant's forms."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from pathlib import Path

from wordferry.core.errors import InputError
from wordferry.core.extras import needs
from wordferry.corpus import Pair
from wordferry.corpus.records import find_column, read_table
from wordferry.corpus.table import is_table_name
from wordferry.tasks.screenplay import forms
from wordferry.tasks.screenplay.scenes import Scene, tagged
from wordferry.tasks.summarize.textrank import sentences_of
from wordferry.text.lines import read_lines

_ROLES = ("plot", "story", "synopsis", "extract"), ("storyline", "logline", "premise")
_LONGEST_PART = 700  # characters of a scene; two parts then fit a window of 1,024 tokens
_ACT_SENTENCES, _IDEA_SENTENCES = range(2, 6), 4  # as the forms allow


def records_of(path: str | Path, columns: str | None, encoding: str | None) -> Iterator[Pair]:
    if is_table_name(path) or (columns and ".fountain" not in Path(path).suffixes):
        return _from_plots(path, columns, encoding)
    with needs("screenplain", "Reading Fountain"):
        from wordferry.tasks.screenplay.reading import read_scenes

    if not (scenes := read_scenes("\n".join(read_lines(path, encoding)), str(path))):
        raise InputError(f"{path}: has no action or dialogue. Give a script in Fountain.")
    return _from_scenes([part for scene in scenes for part in _parts(scene)])


def _from_scenes(scenes: Sequence[Scene]) -> Iterator[Pair]:
    """A script has no storyline, so the first sentence of its action stands in for one."""
    if action := next((text for kind, text in scenes[0] if kind == "action"), None):
        yield forms.ask_scene(sentences_of(action)[0]), tagged(scenes[0])
    yield from ((forms.ask_next(before), after) for before, after in pairwise(map(tagged, scenes)))


def _parts(scene: Scene) -> Iterator[Scene]:
    """A long scene in parts, each under its heading."""
    heading, start, size = list(scene[: scene[0].kind == "heading"]), 0, 0
    for place, (kind, text) in enumerate(scene):
        if size > _LONGEST_PART and kind != "dialogue":
            yield heading * (start > 0) + list(scene[start:place])
            start, size = place, 0
        size += len(text)
    yield heading * (start > 0) + list(scene[start:])


def _from_plots(path: str | Path, columns: str | None, encoding: str | None) -> Iterator[Pair]:
    """Without a column of storylines, a plot's first sentence is taken for one."""
    table = read_table(path, _ROLES, columns, encoding)
    plots, storylines = (find_column(table, _ROLES, role, columns) for role in range(2))
    if plots is None:
        raise InputError(f"{path}: has no column of plots. Name it, as in --columns plot=HEADING.")
    for row in table.rows:
        sentences = sentences_of(row[plots])
        if storylines is None or not (storyline := " ".join(row[storylines].split())):
            storyline, *sentences = sentences or [""]
        if 2 <= len(sentences) <= _IDEA_SENTENCES:
            yield forms.ask_idea(storyline), " ".join(sentences)
        elif len(forms.ACTS) * _ACT_SENTENCES[0] <= len(sentences) <= len(forms.ACTS) * _ACT_SENTENCES[-1]:
            sizes = [len(sentences[act :: len(forms.ACTS)]) for act in range(len(forms.ACTS))]
            acts = [" ".join(sentences[a:b]) for a, b in pairwise([0, *accumulate(sizes)])]
            yield forms.ask_plot(storyline), forms.plot_text(acts)
