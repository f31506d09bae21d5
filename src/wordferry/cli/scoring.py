"""The commands `evaluate` and `score`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from wordferry import api
from wordferry.cli.inputs import named
from wordferry.cli.options import Columns, Device, Encoding, Files, Models, Threads, parse_assignments
from wordferry.cli.output import show
from wordferry.core.errors import SettingsError
from wordferry.core.printing import as_json
from wordferry.core.tasks import TaskName


def evaluate(
    model: str,
    corpus: list[Path],
    /,
    *more: Annotated[Path, Parameter(show=False)],  # those after a flag
    task: TaskName | None = None,
    reference: list[Path] | None = None,
    beam: int | None = None,
    lm: Path | None = None,
    source: str | None = None,
    target: str | None = None,
    pivot: str = "auto",
    ensemble: Models = None,
    glossary: list[Path] | None = None,
    no_protect: bool = False,
    set: list[str] | None = None,
    columns: Columns = None,
    encoding: Encoding = None,
    tokenize: str | None = None,
    lowercase: bool = False,
    no_ter: bool = False,
    device: Device = "cpu",
    threads: Threads = None,
    json: bool = False,
) -> None:
    """Score a model on a test corpus: BLEU, chrF and TER for a translator, and its own scores for another task.

    Args:
        model: A model folder, or a Hugging Face name such as google-t5/t5-small.
        corpus: In any form that `train` reads for the task.
        task: For a published model that serves several. The default is the model's own.
        reference: A file of further reference translations. May be repeated.
        beam: The width of the search; 1 is greedy. The default is 5, or a published model's own.
        lm: For a transcriber that was trained with CTC: a text file from which to learn a language model.
        source: The source language. The default is the model's, or else the corpus's.
        target: The target language, likewise.
        pivot: A language to go through, or `none`. By default only a direction without training pairs has one.
        ensemble: Further models with the same vocabulary, to translate together with this one.
        glossary: Terms and their translations, as for `translate`.
        no_protect: Score the bare model, without protection of sentences, numbers and tags.
        set: A setting of the search, as in coverage_penalty=0.2. May be repeated.
        columns: What each column holds, as for `train`.
        tokenize: BLEU's tokeniser: 13a, intl, zh, char or none. The default suits the language.
        lowercase: Ignore case.
        no_ter: Leave out TER, the slowest.
        json: Print the result as JSON.
    """
    if more and (reference or glossary):
        flag = "--reference" if reference else "--glossary"
        raise SettingsError(f"{more[0]}: may be a corpus or a {flag}. Put it before the flags, or repeat {flag}.")
    options: dict[str, Any] = {"device": device, "threads": threads, "settings": parse_assignments(set)}
    scores = api.evaluate(
        api.load(model, task=task, ensemble=ensemble or (), encoding=encoding, **options),
        [*corpus, *more],
        references=reference or (),
        beam=beam,
        lm=lm,
        pivot=pivot,
        glossary=glossary,
        protect=not no_protect,
        source=source,
        target=target,
        columns=columns,
        encoding=encoding,
        tokenize=tokenize,
        lowercase=lowercase,
        ter=not no_ter,
    )
    show([as_json(asdict(scores))] if json else scores.table())


def score(
    output: Path,
    /,
    *reference: Files,
    target: str | None = None,
    tokenize: str | None = None,
    lowercase: bool = False,
    no_ter: bool = False,
    encoding: Encoding = None,
    json: bool = False,
) -> None:
    """Score translations with BLEU, chrF and TER, as sacreBLEU does.

    Args:
        output: The translations, one on each line; `-` is standard input.
        reference: One or more files of reference translations.
        target: The language, which chooses the tokeniser. By default the references' script does.
        tokenize: BLEU's tokeniser: 13a, intl, zh, char or none.
        lowercase: Ignore case.
        no_ter: Leave out TER, the slowest.
        json: Print the result as JSON.
    """
    file = named(output)
    scores = api.score(
        file, reference, target=target, tokenize=tokenize, lowercase=lowercase, ter=not no_ter, encoding=encoding
    )
    show([as_json(asdict(scores))] if json else scores.table())
