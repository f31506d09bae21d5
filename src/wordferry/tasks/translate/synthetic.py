"""Make more pairs before training: a teacher's translations of source text, and back-translations of target text."""

import random
import tempfile
import time
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from wordferry.core.errors import WordferryWarning
from wordferry.core.progress import counted
from wordferry.core.settings import DataSettings, settings_from
from wordferry.core.spool import spooled
from wordferry.corpus import Corpus, Pair, clean
from wordferry.corpus.splitting import sentence_key
from wordferry.nn.devices import find_device
from wordferry.tasks.learning.job import Job
from wordferry.tasks.learning.plan import make_plan
from wordferry.tasks.learning.train import run
from wordferry.tasks.translate.opening import open_model
from wordferry.tasks.translate.translator import Translator

# The most of the time that is left, for each step.
_TEACHER_SHARE, _REVERSE_SHARE, _BACK_SHARE = 0.5, 0.25, 0.2
_BLOCK = 1000  # lines
_FOR_ANY_MODEL = "training.seed", "training.precision", "training.lexicon"


def with_synthetic_pairs(job: Job) -> Job:
    request, corpus, (sources, targets) = job.request, job.train[0], job.monolingual
    if job.resumed or not (request.teacher or targets):
        return job
    data = settings_from({key: x for key, x in job.settings.items() if key.startswith("data.")}).data
    made: Sequence[Pair] = []
    if request.teacher:
        request.progress.say("The teacher translates the sources.")
        teacher = open_model([request.teacher], str(find_device(request.device)), request.threads)
        texts = spooled(chain(sources, (source for source, _ in corpus.pairs)))
        made = _translated(job, teacher, corpus, texts, job.valid, data, _TEACHER_SHARE)
    if targets:
        request.progress.say("First a model of the other direction is trained, for back-translation.")
        turned, valid = corpus.turned(), [held.turned() for held in job.valid]
        back = _translated(job, _reverse_model(job, turned, valid), turned, targets, valid, data, _BACK_SHARE)
        made = spooled(chain(made, ((b, a) for a, b in back)))
    return job.with_synthetic(made)


def _reverse_model(job: Job, corpus: Corpus, valid: list[Corpus]) -> Translator:
    settings = job.settings | {"training.lexicon": False, "training.snapshots": 0}
    if job.request.base:  # the others are meant for fine-tuning
        settings = {key: x for key, x in settings.items() if key in _FOR_ANY_MODEL or key.startswith("data.")}
    seconds = job.seconds and max(_REVERSE_SHARE * (job.deadline - time.monotonic()), 1)
    with tempfile.TemporaryDirectory() as folder:
        request = replace(job.request, out=Path(folder), started=time.monotonic(), base=None, tensorboard=None)
        reverse = replace(job, request=request, train=[corpus], valid=valid, seconds=seconds)
        model = run(make_plan(replace(reverse, settings=settings)), is_temporary=True)
    assert model and model.report
    if model.report.interrupted:
        raise KeyboardInterrupt
    request.progress.say(f"Its greedy BLEU is {model.report.scores.bleu:.2f}. It translates the target text.")
    return model


def _translated(
    job: Job,
    model: Translator,
    like: Corpus,
    texts: Sequence[str],
    valid: list[Corpus],
    data: DataSettings,
    share: float,
) -> Sequence[Pair]:
    """As many as a share of the time allows, in blocks from all over the text. None of them is validated on."""
    held = {sentence_key(source) for corpus in valid for source, _ in corpus.pairs}
    started, (source, target) = time.monotonic(), like.languages
    seconds, firsts = share * (job.deadline - started), list(range(0, len(texts), _BLOCK))
    random.Random(data.split_seed).shuffle(firsts)
    lines = (x for first in firsts for x in dict.fromkeys(texts[first : first + _BLOCK]) if sentence_key(x) not in held)

    def pairs() -> Iterator[Pair]:
        size, count = _BLOCK // 10, 0
        with job.request.progress.bar() as show:
            while block := list(islice(lines, size)):
                found = model.results(block, 0, beam=data.synthetic_beam, source=source, target=target)
                yield from ((text, best.text) for text, (best,) in zip(block, found, strict=True) if not best.flags)
                count, elapsed = count + len(block), time.monotonic() - started
                show(min(max(count / len(texts), elapsed / max(seconds, 1e-9)), 1), counted(count, "line"))
                if elapsed >= seconds:
                    message = f"The time allowed translating only {count:,} of {counted(len(texts), 'line')}."
                    warnings.warn(f"{message} Give a longer --time to use all.", WordferryWarning, stacklevel=2)
                    return
                size = int(min(_BLOCK, 1 + (seconds - elapsed) * count / elapsed))

    made = clean(pairs(), max_characters=data.max_characters, max_ratio=data.max_ratio).pairs
    job.request.progress.say(f"Made {counted(len(made), 'more pair')}; flagged translations were left out.")
    return made
