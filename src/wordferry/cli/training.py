"""The commands `train` and `demo`."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from wordferry import api
from wordferry.cli.options import (
    Columns,
    Destination,
    Encoding,
    Files,
    Output,
    Paths,
    Threads,
    not_a_stream,
    parse_assignments,
)
from wordferry.cli.output import sample_lines, show
from wordferry.cli.process import INTERRUPTED
from wordferry.core.errors import SettingsError
from wordferry.core.printing import as_json
from wordferry.core.tasks import TaskName

_DEMO_SAMPLES = 5


def train(
    *corpus: Files,
    out: Destination,
    time: str | None = None,
    steps: int | None = None,
    valid: Paths = None,
    from_model: Annotated[str | None, Parameter(name="--from")] = None,
    lora: int | None = None,
    vectors: Path | None = None,
    teacher: str | None = None,
    source_text: Paths = None,
    back_translate: Paths = None,
    source: str | None = None,
    target: str | None = None,
    columns: Columns = None,
    both_directions: bool = False,
    encoding: Encoding = None,
    task: TaskName = "translate",
    recipe: str | None = None,
    config: Path | None = None,
    set: list[str] | None = None,
    seed: int | None = None,
    device: str = "auto",
    threads: Threads = None,
    tensorboard: Path | None = None,
    resume: bool = False,
    overwrite: bool = False,
    dry_run: bool = False,
    cleaned: Path | None = None,
    json: bool = False,
) -> int:
    """Train a translator on sentence pairs, or a model for another --task. Ctrl-C stops early and still saves it.

    Args:
        corpus: Tables (TSV, CSV, XLSX, JSON Lines), or two line-aligned text files, source first.
            Corpora in different languages make one model of several directions.
        out: The model folder to write.
        time: For the whole command, as in 90s, 2m or 1h30m. The default is 10m.
        steps: Train for so many steps instead; the result then does not depend on the clock.
        valid: A corpus to validate on. Without one, some pairs are held out.
        from_model: Fine-tune this model: a folder, or a Hugging Face name such as google-t5/t5-small.
        lora: Fine-tune only adapters of this rank, such as 16, and merge them at the end.
        vectors: Start the embeddings from these word vectors: a model folder, or a word2vec text file.
        teacher: Also train on this model's translations of the sources.
        source_text: More sentences in the source language, for the teacher to translate.
        back_translate: Sentences in the target language, from which to make more pairs.
        source: The source language, or that of the texts.
        target: The target language.
        columns: What each column holds (`en,fr`; `-` skips one), or which header (`source=German,target=English`).
            Give it once, or once for each corpus.
        both_directions: Also train on each corpus turned round.
        task: What to learn. `generate` takes plain text, or a table of `prompt` and `completion`; `summarize` takes a
            table of `text` and `summary`; `classify` a table of `label` and `text`, or a folder for each label; `tag`
            CoNLL columns; `embed` scored pairs or plain text; `vectors` and `topics` plain text; `transcribe` and
            `speak` a table of `audio` and `text`, or a LibriSpeech folder.
        recipe: A named set of settings: rnn-word, rnn-bpe, transformer-base, transformer-big, en-mr,
            or just a size: tiny, small, base or big. Some tasks have their own, which a wrong name lists.
        config: A TOML file of settings.
        set: One setting, as KEY=VALUE. May be repeated.
        seed: Of all random choices. The default is 1.
        device: auto, cpu, cuda or cuda:N.
        tensorboard: Log the run in this folder.
        resume: Go on with the unfinished run in the folder.
        overwrite: Replace the model in the folder.
        dry_run: Show what was read and what would be run.
        cleaned: With --dry-run and --task generate, write the usable records to this file as JSON Lines.
        json: Print the result as JSON.
    """
    options: dict[str, Any] = {
        **{"out": out, "overwrite": overwrite, "time": time, "steps": steps, "valid": valid or ()},
        **{"source": source, "target": target, "columns": columns, "encoding": encoding, "task": task},
        **{"recipe": recipe, "config": config, "settings": parse_assignments(set), "seed": seed},
        **{"device": device, "threads": threads, "both_directions": both_directions, "tensorboard": tensorboard},
        **{"from_model": from_model, "lora": lora, "vectors": vectors, "teacher": teacher, "resume": resume},
        **{"source_text": source_text or (), "back_translate": back_translate or ()},
    }
    if cleaned and not (dry_run and task == "generate"):
        raise SettingsError("--cleaned serves --task generate with --dry-run. Add those, or leave it out.")
    if dry_run:
        _show_plan(api.plan(corpus, cleaned=cleaned, **options), json)
        return 0
    model = api.train(corpus, **options)
    report = model.report
    assert report is not None
    if json:
        facts: dict[str, Any] = {"steps": report.steps, "seconds": report.seconds, "interrupted": report.interrupted}
        facts |= {"scored_on": report.scored_on, "kept": report.kept, "before": report.before and asdict(report.before)}
        show([as_json({"model": str(report.folder), "hash": report.hash, **asdict(report.scores), **facts})])
    else:
        show(["", *sample_lines(report.samples)])
        if report.before:
            show(["Before fine-tuning:", *report.before.table(), ""])
        if table := report.scores.table():
            show([f"{'Greedy search on' if task in ('translate', 'summarize') else 'On'} {report.scored_on}:", *table])
        show(["", f"Saved. {_next_step(model, task)}"])
    return INTERRUPTED if report.interrupted else 0


def _next_step(model: Any, task: str) -> str:
    from wordferry.cli.commands import app

    folder, rules, languages = str(model.report.folder), model.config.generation, list(map(str, model.report.languages))
    if task not in app:  # a task needs no command of its own
        return f"Score it with: {shlex.join(['wordferry', 'evaluate', folder, 'CORPUS'])}"
    command = ["wordferry", task, folder, "WORD" if task == "vectors" else "FILE"]
    command += ["-o", "speech.wav"] * (task == "speak")
    command += ["--source", languages[0]] * any(tag.source or tag.target for tag in rules.sources.values())
    command += ["--target", languages[1]] * (len(rules.targets) > 1)
    return f"{'Use it' if task in ('vectors', 'topics') else task.capitalize()} with: {shlex.join(command)}"


def _show_plan(plan: Any, json: bool) -> None:
    from wordferry.core.settings import toml_lines

    first = [pair for corpus in plan.job.train for pair in corpus.pairs[:3]]
    if json:
        held = sum(len(corpus.pairs) for corpus in plan.job.valid)
        counts = {"hash": plan.job.hash, "pairs": plan.pairs, "valid_pairs": held, "first_pairs": first}
        counts["parameters"] = plan.config.model.parameters
        show([as_json(counts | plan.config.model_dump(exclude={"run"}))])
    else:
        examples = [f"# {source!r:.300} -> {target!r:.300}" for source, target in first]
        show(["", "# The first pairs, and the settings as a file for --config:", *examples, *toml_lines(plan.settings)])


def demo(
    *,
    out: Annotated[Output, Parameter(validator=not_a_stream)] = None,
    time: str = "30s",
    threads: Threads = None,
    overwrite: bool = False,
) -> None:
    """Train on a small bundled sample, translate sentences that it has not seen, and score them.

    Args:
        out: Keep the model in this folder.
        time: For training.
        overwrite: Replace the model in the folder.
    """
    scores, samples = api.demo(out=out, time=time, threads=threads, overwrite=overwrite)
    show(["", *sample_lines(samples[:_DEMO_SAMPLES])])
    show([f"On {len(samples)} model-written sentences that it did not train on:", *scores.table()])
    show(["", "Now your own pairs: wordferry train pairs.tsv --out model --time 2m"])
