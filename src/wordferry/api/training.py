"""Train a model."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from wordferry.api.arguments import File, Files, checked_threads, listed
from wordferry.api.models import load, open_folder
from wordferry.api.writing import write_records
from wordferry.core.errors import SettingsError
from wordferry.core.machine import place_in_team
from wordferry.core.progress import Progress
from wordferry.core.tasks import TaskName, check_task

if TYPE_CHECKING:
    from wordferry.tasks.learning.job import Job
    from wordferry.tasks.learning.plan import Plan
    from wordferry.tasks.learning.report import Sample
    from wordferry.tasks.translate.reports import Evaluation

P = ParamSpec("P")
R = TypeVar("R")
SAMPLE = Path(__file__).parent.parent / "sample"


def _job(
    corpus: Files,
    *more: File,
    out: File,
    time: str | float | None = None,
    steps: int | None = None,
    valid: Files = (),
    source: str | None = None,
    target: str | None = None,
    columns: str | Sequence[str] | None = None,
    encoding: str | None = None,
    task: TaskName = "translate",
    recipe: str | None = None,
    config: File | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int | None = None,
    device: str = "auto",
    threads: int | None = None,
    both_directions: bool = False,
    tensorboard: File | None = None,
    from_model: File | None = None,
    lora: int | None = None,
    vectors: File | None = None,
    teacher: File | None = None,
    source_text: Files = (),
    back_translate: Files = (),
    resume: bool = False,
    overwrite: bool = False,
    quiet: bool = False,
) -> Job:
    started, progress = monotonic(), Progress(quiet or place_in_team()[0] > 0)
    from wordferry.core.settings import BASE, gather
    from wordferry.tasks.learning.job import Request, read_job
    from wordferry.tasks.opening import seen_for

    check_task(task)
    flags = {"training.seed": seed, "training.lora_rank": lora, "data.both_directions": both_directions or None}
    given = gather(recipe, config, settings or {}, task) | {key: x for key, x in flags.items() if x is not None}
    of_recipe: Any = given.pop(BASE, None)
    from_model = of_recipe if from_model is None else from_model
    request = Request(
        task=task,
        corpus=[*listed(corpus), *more],
        valid=listed(valid),
        reading={"source": source, "target": target, "columns": columns, "encoding": encoding},
        settings=given,
        out=Path(out),
        overwrite=overwrite,
        resume=resume,
        duration=time,
        steps=steps,
        started=started,
        device=device,
        threads=checked_threads(threads),
        tensorboard=None if tensorboard is None else Path(tensorboard),
        progress=progress,
        base=None if from_model is None else seen_for(task, open_folder(from_model)),
        teacher=None if teacher is None else seen_for("translate", open_folder(teacher)),
        source_text=listed(source_text),
        target_text=listed(back_translate),
        vectors=None if vectors is None else load(vectors, task="vectors", encoding=encoding),
    )
    return read_job(request)


def _with_arguments_of(first: Callable[P, Any]) -> Callable[[Callable[..., R]], Callable[P, R]]:
    """Show type checkers and `help` the signature of the function that receives the arguments."""
    return functools.wraps(first, assigned=())


def plan(*corpus: Any, cleaned: File | None = None, **options: Any) -> Plan:
    """The dry run of `train`: read the corpora and choose the settings, which the result's `config` holds.

    It makes no pairs by a teacher or by back-translation. For the task "generate", `cleaned` is a file to
    which it writes the usable records.
    """
    job = _job(*corpus, **options)
    ready = job.task.plan(job)
    if cleaned is not None:
        from wordferry.tasks.generate.task import usable_records

        if (request := job.request).task != "generate":
            raise SettingsError("Only the task generate writes cleaned records. Leave that out.")
        records = usable_records(job, ready.start, ready.codecs)
        write_records(records, Path(cleaned), [*request.corpus, *request.valid], request.overwrite)
    return ready


@_with_arguments_of(_job)
def train(*corpus: Any, **options: Any) -> Any:
    """Train a translator or a model for another `task`, save it in the folder `out`, and return it.

    Its `report` has the scores. Ctrl-C ends training early, and the model is still saved and returned. Under torchrun,
    only the first process returns; the others exit when training ends.

    Args:
        corpus: tables of sentence pairs, or line-aligned text files two by two, source first.
        task: the others than "translate" read other corpora; each has its page in docs/.
        out: the model folder to write.
        time: for the whole of `train`, as "90s", "2m", "1h30m" or seconds. Ten minutes, unless `steps` is given.
        steps: train for so many steps; the result then does not depend on the clock.
        valid: a corpus to validate on. Without one, some pairs are held out.
        source, target, columns, encoding: how to read the corpora; see docs/corpora.md. Corpora in different
            languages make one model of several directions.
        both_directions: also train on each corpus turned round.
        tensorboard: a folder in which to log the run.
        recipe, config, settings: a named recipe, a TOML file, and single values such as {"model.width": 128},
            each outranking the one before. Whatever they leave open is chosen from the corpus and the time.
        device: "auto" (CUDA where present), "cpu", "cuda" or "cuda:N".
        from_model: fine-tune this model, a folder or a published name. With `lora`, only adapters of that rank.
        vectors: word vectors, as a model folder or a word2vec text file, from which a new network's embeddings start.
        teacher: a model whose translations of the sources, and of the files `source_text`, are trained on too.
        back_translate: files of text in the target language, from which more pairs are made.
        resume: go on with the unfinished run in `out`.
        quiet: show no progress on standard error.
    """
    job = _job(*corpus, **options)
    if (model := job.task.train(job)) is None:
        raise SystemExit(0)
    return model


def demo(
    *,
    out: File | None = None,
    time: str | float = "30s",
    threads: int | None = None,
    overwrite: bool = False,
    quiet: bool = False,
) -> tuple[Evaluation, list[Sample]]:
    """Train on the bundled, model-written sample, and return the scores and translations of its test sentences."""
    import tempfile

    from wordferry.corpus import read_corpus
    from wordferry.tasks.translate.evaluation import evaluate_corpus

    Progress(quiet).say(
        "The demo trains on a small, model-written sample of simple German and English sentences.\n"
        "It shows the steps; its scores say nothing about real text.\n"
    )
    with tempfile.TemporaryDirectory() as temporary:
        out = out or Path(temporary, "model")
        model = train(SAMPLE / "train.de-en.tsv", out=out, time=time, threads=threads, overwrite=overwrite, quiet=quiet)
    if model.report.interrupted:
        raise KeyboardInterrupt
    return evaluate_corpus(model, read_corpus([SAMPLE / "test.de-en.tsv"]))
