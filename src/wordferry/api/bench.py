"""Tools for experiments: BPE, word alignment and reports."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wordferry.api.arguments import File, Files, checked_threads, listed
from wordferry.api.models import load, loaded, open_folder, read_for
from wordferry.api.training import train as trainer
from wordferry.core.errors import InputError, SettingsError, ignore_flags
from wordferry.core.files import check_file, new_file, protect
from wordferry.core.progress import Progress

if TYPE_CHECKING:
    from wordferry.corpus import Corpus
    from wordferry.subword.styles import Style
    from wordferry.tasks.align.aligner import Alignment
    from wordferry.tasks.translate.translator import Translator

STATISTICAL = "hmm"  # in place of a model


def bpe(
    corpus: Files | None,
    *,
    merges: int | None = None,
    style: Style | None = None,
    codes: File | None = None,
    undo: bool = False,
    encoding: str | None = None,
    overwrite: bool = False,
    quiet: bool = False,
) -> list[list[str]]:
    """Split the words of files (None is standard input) into pieces, and return each file's new lines.

    Args:
        merges: learn so many, jointly over all files and columns.
        style: "word-end" (`G o. </w>`) or "joiner" (`G@@ o.`). By default that of the codes, or else "word-end".
        codes: a file in which to save the merges; or, without `merges`, from which to read them.
        undo: join the pieces again.
    """
    from wordferry.tasks.bpe import run_bpe

    files: Sequence[File | None] = [None] if corpus is None else listed(corpus)
    return run_bpe(files, merges, style, Path(codes) if codes else None, undo, encoding, overwrite, Progress(quiet))


def align(
    model: Translator | File,
    pairs: Sequence[tuple[str, str]] | Sequence[str],
    *,
    learn: Sequence[tuple[str, str]] = (),
    source: str | None = None,
    target: str | None = None,
    threads: int | None = None,
) -> list[Alignment]:
    """Link the words of sentence pairs; or of sentences and the model's translations of them.

    Args:
        model: a translator, or "hmm" to learn from the pairs alone which words go together.
        learn: further pairs to learn that from, in place of what a translator knows.
    """
    from wordferry.core.machine import usable_cores
    from wordferry.tasks.align.aligner import align_words

    if isinstance(pairs, str):
        raise InputError("align takes a list of pairs, or of sentences. Put the text in a list.")
    given: list[Any] = list(pairs)
    translator = None if model == STATISTICAL else loaded(model)
    if given and isinstance(given[0], str):
        if translator is None:
            raise InputError(f"`{STATISTICAL}` cannot translate. Give it sentence pairs, or name a translator.")
        given = list(zip(given, translator.translate(given, source=source, target=target), strict=True))
    words, threads = [(a.split(), b.split()) for a, b in given], checked_threads(threads) or usable_cores()
    if translator is None or learn:
        return align_words(words, threads, learn=learn)
    from wordferry.tasks.align.evidence import word_attention
    from wordferry.tasks.translate.languages import tag_for

    tag = tag_for(translator.config, source, target)
    pivots = translator.router.pivots([a for a, _ in given], source, target, "auto")
    is_trained = 2 * sum(map(len, pivots.values())) <= len(given)  # a name or a number is easily taken for another's
    if is_trained and (lexicon := translator.lexicon) is not None:
        return align_words(words, threads, lexicon=lexicon)
    return align_words(words, threads, attention=word_attention(translator.passes, words, tag))


def read_pairs(corpus: Files, *more: File, **options: Any) -> Corpus:
    """A corpus of one direction, uncleaned, with `columns`, `source`, `target` and `encoding` as for `train`."""
    from wordferry.corpus import read_corpus

    return read_corpus([*listed(corpus), *more], **options, keep_places=True)


def report(
    models: Files,
    *more: File,
    out: File = "report.html",
    test: Files = (),
    train: Files = (),
    source: str | None = None,
    target: str | None = None,
    columns: str | Sequence[str] | None = None,
    encoding: str | None = None,
    device: str = "cpu",
    threads: int | None = None,
    overwrite: bool = False,
    quiet: bool = False,
) -> None:
    """Write one HTML page that compares models. The first is the baseline.

    Args:
        test: a corpus to score them on. Without one, the page has their training and their settings.
        train: the corpus that they were trained on, in which to count how frequent each word is. Classifiers
            are trained again on parts of it.
        overwrite: let the page replace a file that is not an earlier report.
    """
    from wordferry.bundle.config import FILES
    from wordferry.corpus import read_corpora
    from wordferry.drawing.charts import COLOURS
    from wordferry.tasks.report.page import check_replaceable, report_page
    from wordferry.tasks.report.runs import Entry
    from wordferry.tasks.translate.evaluation import check_direction

    paths = [*listed(models), *more]
    if not 1 <= len(paths) <= len(COLOURS):
        raise SettingsError(f"A report compares 1 to {len(COLOURS)} models, not {len(paths)}.")
    check_file(Path(out))
    if not overwrite:
        inputs = [*listed(test), *listed(train), *(Path(path, name) for path in paths for name in FILES)]
        protect(Path(out), map(Path, inputs))
        check_replaceable(Path(out))
    names = [Path(path).resolve().name for path in paths]
    task = open_folder(paths[0]).config.task
    if not test:
        ignore_flags("serves --test", train=train, source=source, target=target, columns=columns, encoding=encoding)
        train, columns = (), None
    elif task != "translate":
        unused: dict[str, object] = {"source": source, "target": target, "train": task != "classify" and train}
        ignore_flags(f"does not serve the task {task}", **unused)
    entries = [
        Entry(
            name if names.count(name) == 1 else str(path),
            colour,
            load(path, task=task, device=device, threads=threads),
            open_folder(path).records(),
        )
        for path, name, colour in zip(paths, names, COLOURS, strict=False)
    ]
    if task != "translate":
        from wordferry.tasks.learning.records import only_columns
        from wordferry.tasks.report import understanding

        given = understanding.Given(
            listed(test), listed(train), only_columns(columns), encoding, trainer, Progress(quiet)
        )
        with new_file(Path(out)) as stream:
            stream.write(understanding.report_page(entries, given).encode())
        return
    for entry in entries:  # a model of one direction settles it for those of several
        source, target = source or entry.model.config.source.language, target or entry.model.config.target.language
    reading: dict[str, Any] = {"columns": columns, "encoding": encoding}
    tests = read_for(entries[0].model, listed(test), source, target, **reading) if test else []
    training = read_corpora(listed(train), **reading, turn=False) if train else []
    if len(tests) == 1 and training and not any(any(corpus.languages) for corpus in training):
        training = read_for(entries[0].model, listed(train), *tests[0].languages, **reading)  # turned as a test is
        check_direction(entries[0].model, training[0])
    for entry, corpus in product(entries, tests):
        check_direction(entry.model, corpus)
    tests = [corpus.with_pairs(pair for pair in corpus.pairs if all(map(str.strip, pair))) for corpus in tests]
    if not all(corpus.pairs for corpus in tests):
        raise InputError(f"{listed(test)[0]}: has no pair with text on both sides. Check the file.")
    with new_file(Path(out)) as stream:
        stream.write(report_page(entries, tests, training, Progress(quiet)).encode())
