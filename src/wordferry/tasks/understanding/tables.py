"""What the tasks share that fit a table to plain texts, and hold none of them out."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from sys import intern
from typing import Any

from wordferry.bundle.config import ModelConfig
from wordferry.core.errors import InputError, SettingsError
from wordferry.core.reading import APART
from wordferry.core.settings import Settings
from wordferry.corpus import Corpus
from wordferry.corpus.texts import Files, Texts, read_texts
from wordferry.tasks.learning import fitting
from wordferry.tasks.learning.job import Job, Request
from wordferry.tasks.learning.records import read_given
from wordferry.tasks.learning.task import Task
from wordferry.tasks.understanding.inputs import preparer
from wordferry.tasks.understanding.preparing import new_config

_PART = re.compile(r"(?s).{1,100000}\S{0,100}")  # of a book, so that a short run can draw some


def read_documents(paths: Files, columns: str | None, encoding: str | None) -> Texts:
    """Each text of a pair is one."""
    read = read_texts(paths, columns, encoding)
    if not (texts := read.with_pairs((part, "") for text, _ in read.pairs if text for part in text.split(APART))).pairs:
        raise InputError(f"{paths[0]}: has no text. Give a file with a text on each line, a table, or a folder.")
    return texts


def words_of(job: Job, config: ModelConfig, characters_a_second: float, most: int = 500_000_000) -> list[list[str]]:
    """Of each text that the time allows."""
    prepare = preparer(config)
    return [list(map(intern, prepare(text).split())) for text, _ in fitting.within_time(job, characters_a_second, most)]


class TableTask(Task):
    noun = "text"

    @abstractmethod
    def fit(self, job: Job, settings: Settings, config: ModelConfig) -> fitting.Fitted: ...

    def read(self, request: Request, settings: Settings) -> tuple[Sequence[Corpus], Sequence[Corpus]]:
        if request.valid:
            raise SettingsError(f"The task {request.task} holds nothing out. Leave --valid out, and use `evaluate`.")
        corpus = read_given(request, settings, read_documents)[0]
        if not (corpus.are_pages or settings.text.html):
            corpus = corpus.with_pairs((part, "") for text, _ in corpus.pairs for part in _PART.findall(text))
        return [corpus], []

    def plan(self, job: Job) -> fitting.Outline:
        fitting.check_plain(job)
        settings = fitting.chosen_settings(job)
        return fitting.Outline(job, settings, new_config(job, settings), len(job.train[0].pairs))

    def train(self, job: Job) -> Any:
        outline = self.plan(job)
        return fitting.save(job, self.fit(job, outline.settings, outline.config))
