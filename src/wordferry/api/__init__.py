"""The public functions. Each imports the layers that it needs when it is called."""

from wordferry.api.bench import align, bpe, read_pairs, report
from wordferry.api.models import export, info, load
from wordferry.api.scoring import evaluate, score
from wordferry.api.speech import interpret, speak, subtitle, transcribe
from wordferry.api.training import SAMPLE, demo, plan, train
from wordferry.api.translating import translate_file
from wordferry.api.understanding import classify, embed, tag, topics
from wordferry.api.writing import generate, read_examples, record_lines, screenplay_records, screenwriter, summarize

__all__ = [
    "SAMPLE",
    "align",
    "bpe",
    "classify",
    "demo",
    "embed",
    "evaluate",
    "export",
    "generate",
    "info",
    "interpret",
    "load",
    "plan",
    "read_examples",
    "read_pairs",
    "record_lines",
    "report",
    "score",
    "screenplay_records",
    "screenwriter",
    "speak",
    "subtitle",
    "summarize",
    "tag",
    "topics",
    "train",
    "transcribe",
    "translate_file",
]
