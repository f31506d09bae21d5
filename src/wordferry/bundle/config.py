"""What config.json holds."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from wordferry.core.generation import Generation
from wordferry.core.hearing import Hearing
from wordferry.core.networks import AnyArchitecture
from wordferry.core.progress import counted
from wordferry.core.readers import BlockArchitecture, EncoderArchitecture
from wordferry.core.reading import Reading
from wordferry.core.schema import Schema
from wordferry.core.shape import Silent
from wordferry.core.tasks import WRITERS, TaskName
from wordferry.core.version import VERSION
from wordferry.text.preparation import Steps

FORMAT_VERSION = 1
FILES = (
    *("config.json", "model.safetensors", "tokenizer.json", "metrics.jsonl", "README.md"),
    *("source-tokenizer.json", "casing.json", "languages.json", "lexicon.safetensors"),  # only where they are needed
    "target-tokenizer.json",
)
CONFIG, WEIGHTS, TOKENIZER, METRICS, CARD, SOURCE_TOKENIZER, CASING, LANGUAGES, LEXICON, TARGET_TOKENIZER = FILES
CHECKPOINT, ORIGIN = "checkpoint", "origin.json"  # a folder, and the file that shows it to be ours
SNAPSHOT = "snapshot-"  # and a number: a model folder inside another
MEMBER = "member-{}."  # with a number from 2 on, before the names of the files of an ensemble's other models

FileName = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]  # within the folder
# What each task that writes no text can run: a network by its name, or a reader by what it gives.
_RUNS = {
    "classify": ("linear", "labels"),
    "tag": ("tokens",),
    "embed": ("doc2vec", "vector"),
    "vectors": ("vectors",),
    "topics": ("lda",),
    "transcribe": ("whisper", "steps"),
    "speak": ("voice",),
}


class Side(Schema):
    language: str | None = None
    tokenizer: FileName = TOKENIZER
    tokenizer_kind: Literal["wordferry", "words", "terms", "published"] = "wordferry"
    shift: int = Field(default=0, ge=0)  # added to the tokenizer's ids, but for those of the control tokens
    preparation: Steps = Field(default_factory=Steps)


class ModelConfig(Schema):
    """The last four fields are a record for people: running a model never depends on them."""

    format_version: Literal[1] = 1
    wordferry_version: str = VERSION
    task: TaskName = "translate"
    source: Side
    target: Side
    model: AnyArchitecture
    generation: Generation = Field(default_factory=Generation)
    summarizing: Generation | None = None  # of a published model that also does that
    reading: Reading = Field(default_factory=Reading)
    hearing: Hearing | None = None
    data: dict[str, Any] = Field(default_factory=dict)
    text: dict[str, Any] = Field(default_factory=dict)
    training: dict[str, Any] = Field(default_factory=dict)
    run: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _tokens_fit(self) -> Self:
        tokens = self.generation.tokens + (self.summarizing.tokens if self.summarizing else [])
        tokens = [0, *self.reading.tokens] if isinstance(self.model, Silent) else tokens
        if max(tokens) >= self.model.vocabulary:
            raise ValueError(f"token {max(tokens)} is not in the vocabulary")
        hears = getattr(self.model, "step_size", 0) or getattr(self.model, "bands", 0)
        if hears != (
            (self.hearing and (self.hearing.size if isinstance(self.model, Silent) else self.hearing.bands)) or 0
        ):
            raise ValueError("the features of sound do not fit the network")
        if (self.task in WRITERS) == isinstance(self.model, Silent) and not (self.task == "transcribe" and hears):
            raise ValueError(f"the network {self.model.network} cannot {self.task}")
        if len(self.reading.labels) != getattr(self.model, "outputs", 0):
            raise ValueError("the labels are not as many as the network's outputs")
        return self

    def check_task(self) -> Self:
        """Of a finished model, whose task someone may have edited."""
        kind: str = (model := self.model).network
        if isinstance(model, EncoderArchitecture | BlockArchitecture):
            each, pooled = "steps" if self.hearing else "tokens", "labels" if model.outputs else "vector"
            kind = each if model.pooling == "none" else pooled
        if kind not in _RUNS.get(self.task, [kind]) or (kind == "tokens" and not all(self.reading.labels)):
            raise ValueError(f"its network and labels do not suit the task {self.task}")
        return self

    def for_task(self, task: TaskName, rules: Generation) -> Self:
        """A published translator as a model of one language."""
        rules = rules.model_copy(update={"sources": {}, "targets": {}, "directions": (), "stand_ins": ""})
        sides = {name: getattr(self, name).model_copy(update={"language": None}) for name in ("source", "target")}
        return self.model_copy(update=sides | {"task": task, "generation": rules, "summarizing": None})

    @property
    def is_published(self) -> bool:
        """Or fine-tuned from one that is."""
        return self.target.tokenizer_kind == "published"

    @property
    def subject(self) -> str:
        if self.reading.labels:
            return counted(len(self.reading.labels), {"tag": "tag", "transcribe": "letter"}.get(self.task, "label"))
        subjects = {
            "translate": self.direction,
            "summarize": "summaries",
            "embed": "sentence vectors",
            "speak": "speech",
        }
        return subjects.get(self.task, "text")

    @property
    def target_size(self) -> int:
        """How many ids, from the first on, the target's vocabulary has."""
        return self.source.shift or self.model.vocabulary

    @property
    def needs_token_counts(self) -> bool:
        """To tell its source languages apart."""
        return bool(self.generation.directions) and len(self.generation.sources) > 1

    @property
    def vocabulary_summary(self) -> str:
        unit, total = {"words": "word", "terms": "term"}.get(self.target.tokenizer_kind, "piece"), self.model.vocabulary
        if not self.source.shift:
            return counted(total, unit)
        return (
            f"{counted(total - self.target_size, f'source {unit}')} and {counted(self.target_size, f'target {unit}')}"
        )

    @property
    def direction(self) -> str:
        sides = (self.source, self.generation.sources), (self.target, self.generation.targets)
        source, target = (
            f"{len(labels)} languages" if len(labels) > 4 else "/".join(labels) or side.language
            for side, labels in sides
        )
        if not (source or target):
            return "unnamed languages"
        return f"{source or 'an unnamed language'} to {target or 'an unnamed language'}"
