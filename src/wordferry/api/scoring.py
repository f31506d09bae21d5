"""Score a model, or a file of translations."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

from wordferry.api.arguments import File, Files, listed
from wordferry.api.models import loaded, read_for
from wordferry.core.errors import InputError, ignore_flags, refuse_flags
from wordferry.core.tasks import TaskName

if TYPE_CHECKING:
    from wordferry.metrics import Scores
    from wordferry.tasks.translate.aids import Entries

# The flags that a task's `evaluate_files` takes beyond --columns and --encoding, and its names for them.
_OWN_FLAGS = {"summarize": {"beam": "beam"}, "transcribe": {"beam": "beam", "source": "language", "lm": "lm"}}


def evaluate(
    model: Any,
    corpus: Files,
    *more: File,
    task: TaskName | None = None,
    references: Files = (),
    beam: int | None = None,
    lm: File | None = None,
    pivot: str = "auto",
    glossary: Entries | None = None,
    protect: bool = True,
    source: str | None = None,
    target: str | None = None,
    columns: str | Sequence[str] | None = None,
    encoding: str | None = None,
    tokenize: str | None = None,
    lowercase: bool = False,
    ter: bool = True,
) -> Any:
    """Translate a corpus's sources, and score the result against its targets and any further `references`.

    `source` and `target` are by default the model's languages, or else the corpus's. See `score` for the last three.
    Corpora of several directions are each scored by themselves.

    A model of another task gives that task's scores, and takes only `columns` and `encoding`; a summariser also `beam`,
    and a transcriber `beam`, `source` and `lm`.
    """
    model, files = loaded(model, task, encoding), [*listed(corpus), *more]
    refuse_flags("serves a transcriber", lm=model.task != "transcribe" and lm)
    options: dict[str, Any]
    if (task := model.task) != "translate":
        from wordferry.tasks.learning.records import only_columns

        flags: dict[str, object] = {"reference": references, "glossary": glossary, "pivot": pivot != "auto"}
        flags |= {"beam": beam, "lm": lm, "source": source, "target": target}
        flags |= {"tokenize": tokenize, "lowercase": lowercase}
        options = {name: flags.pop(flag) for flag, name in _OWN_FLAGS.get(task, {}).items()}
        refuse_flags(f"does not serve the task {task}", **flags)
        ignore_flags(f"does not serve the task {task}", no_protect=not protect, no_ter=not ter)
        evaluation = import_module(f"wordferry.tasks.{task}.evaluation")
        return evaluation.evaluate_files(model, files, only_columns(columns), encoding, **options)
    from wordferry.tasks.translate.evaluation import check_direction, evaluate_corpora

    read = read_for(model, files, source=source, target=target, columns=columns, encoding=encoding)
    if len(read) > 1 and listed(references):
        raise InputError("--reference serves one direction. Evaluate each direction by itself.")
    for each in read:
        check_direction(model, each)
    further = _read_references(references, encoding, files[0], len(read[0].pairs))
    options = {"beam": beam, "pivot": pivot, "tokenize": tokenize, "lowercase": lowercase, "ter": ter}
    return evaluate_corpora(model, read, references=further, glossary=glossary, protect=protect, **options)[0]


def score(
    output: File | None,
    references: Files,
    *more: File,
    target: str | None = None,
    tokenize: str | None = None,
    lowercase: bool = False,
    ter: bool = True,
    encoding: str | None = None,
) -> Scores:
    """BLEU, chrF and TER of a file of translations (None is standard input), as sacreBLEU computes them.

    Args:
        target: the language, which chooses BLEU's tokeniser; by default the references' script does.
        tokenize: that tokeniser, by name.
        lowercase: ignore case.
        ter: False leaves out TER, the slowest.
    """
    from wordferry.metrics import score_texts
    from wordferry.text.compression import display_name
    from wordferry.text.lines import read_lines

    lines = read_lines(output, encoding)
    read = _read_references([*listed(references), *more], encoding, display_name(output), len(lines))
    return score_texts(lines, read, language=target, tokenize=tokenize, lowercase=lowercase, ter=ter)


def _read_references(files: Files, encoding: str | None, partner: File, count: int) -> list[list[str]]:
    from wordferry.text.lines import read_lines

    references = []
    for file in listed(files):
        references.append(lines := read_lines(file, encoding))
        if len(lines) != count:
            raise InputError(
                f"The line counts differ: {count:,} in {partner} and {len(lines):,} in {file}. "
                "A reference needs one line for each translation."
            )
    return references
