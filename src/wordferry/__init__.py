"""wordferry: from a file of sentence pairs to a fast translator.

    model = wordferry.train("pairs.tsv", out="model", time="2m")
    model.translate("Ein Hund rennt.")

Each name is imported when it is first used, so that a command pays only for what it runs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wordferry.core.errors import (
    InputError,
    ModelError,
    OutputError,
    SettingsError,
    TrainingError,
    WordferryError,
    WordferryWarning,
)
from wordferry.core.version import VERSION as __version__

if TYPE_CHECKING:
    from wordferry.api import (
        align,
        bpe,
        classify,
        demo,
        embed,
        evaluate,
        export,
        generate,
        info,
        interpret,
        load,
        plan,
        read_examples,
        read_pairs,
        report,
        score,
        screenplay_records,
        screenwriter,
        speak,
        subtitle,
        summarize,
        tag,
        topics,
        train,
        transcribe,
        translate_file,
    )
    from wordferry.bundle.config import ModelConfig
    from wordferry.metrics import Scores
    from wordferry.server import serve
    from wordferry.speech.interpreting import Interpretation
    from wordferry.tasks.align.aligner import Alignment
    from wordferry.tasks.classify.classifier import Classifier, Label
    from wordferry.tasks.classify.evaluation import LabelScores
    from wordferry.tasks.embed.embedder import Embedder
    from wordferry.tasks.embed.evaluation import Similarity
    from wordferry.tasks.generate.drafts import Completion
    from wordferry.tasks.generate.evaluation import Prediction
    from wordferry.tasks.generate.generator import Generator
    from wordferry.tasks.learning.report import TrainingReport
    from wordferry.tasks.screenplay.assistant import Screenwriter
    from wordferry.tasks.speak.voice import Voice
    from wordferry.tasks.summarize.evaluation import Rouge
    from wordferry.tasks.summarize.summarizer import Summarizer
    from wordferry.tasks.tag.evaluation import SpanScores
    from wordferry.tasks.tag.tagger import Span, Tagger
    from wordferry.tasks.topics.evaluation import Coherence
    from wordferry.tasks.topics.model import TopicModel
    from wordferry.tasks.transcribe.evaluation import ErrorRates
    from wordferry.tasks.transcribe.transcriber import Transcriber
    from wordferry.tasks.transcribe.transcript import Segment, Transcript
    from wordferry.tasks.translate.attention import Attention
    from wordferry.tasks.translate.reports import Evaluation
    from wordferry.tasks.translate.translation import Translation
    from wordferry.tasks.translate.translator import Translator
    from wordferry.tasks.vectors.evaluation import WordScores
    from wordferry.tasks.vectors.vectors import WordVectors
    from wordferry.text.glossary import Glossary

_HOMES = {  # of the names that are not in `api`
    "serve": "server",
    "Transcriber": "tasks.transcribe.transcriber",
    "Transcript": "tasks.transcribe.transcript",
    "Segment": "tasks.transcribe.transcript",
    "ErrorRates": "tasks.transcribe.evaluation",
    "Voice": "tasks.speak.voice",
    "Interpretation": "speech.interpreting",
    "Classifier": "tasks.classify.classifier",
    "Label": "tasks.classify.classifier",
    "LabelScores": "tasks.classify.evaluation",
    "Tagger": "tasks.tag.tagger",
    "Span": "tasks.tag.tagger",
    "SpanScores": "tasks.tag.evaluation",
    "Embedder": "tasks.embed.embedder",
    "Similarity": "tasks.embed.evaluation",
    "WordVectors": "tasks.vectors.vectors",
    "WordScores": "tasks.vectors.evaluation",
    "TopicModel": "tasks.topics.model",
    "Coherence": "tasks.topics.evaluation",
    "Alignment": "tasks.align.aligner",
    "Attention": "tasks.translate.attention",
    "ModelConfig": "bundle.config",
    "Scores": "metrics",
    "Evaluation": "tasks.translate.reports",
    "Completion": "tasks.generate.drafts",
    "Generator": "tasks.generate.generator",
    "Prediction": "tasks.generate.evaluation",
    "Rouge": "tasks.summarize.evaluation",
    "Screenwriter": "tasks.screenplay.assistant",
    "Summarizer": "tasks.summarize.summarizer",
    "TrainingReport": "tasks.learning.report",
    "Glossary": "text.glossary",
    "Translation": "tasks.translate.translation",
    "Translator": "tasks.translate.translator",
}

__all__ = [
    "Alignment",
    "Attention",
    "Classifier",
    "Coherence",
    "Completion",
    "Embedder",
    "ErrorRates",
    "Evaluation",
    "Generator",
    "Glossary",
    "InputError",
    "Interpretation",
    "Label",
    "LabelScores",
    "ModelConfig",
    "ModelError",
    "OutputError",
    "Prediction",
    "Rouge",
    "Scores",
    "Screenwriter",
    "Segment",
    "SettingsError",
    "Similarity",
    "Span",
    "SpanScores",
    "Summarizer",
    "Tagger",
    "TopicModel",
    "TrainingError",
    "TrainingReport",
    "Transcriber",
    "Transcript",
    "Translation",
    "Translator",
    "Voice",
    "WordScores",
    "WordVectors",
    "WordferryError",
    "WordferryWarning",
    "__version__",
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
    "report",
    "score",
    "screenplay_records",
    "screenwriter",
    "serve",
    "speak",
    "subtitle",
    "summarize",
    "tag",
    "topics",
    "train",
    "transcribe",
    "translate_file",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'wordferry' has no attribute {name!r}")
    return getattr(import_module(f"wordferry.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
