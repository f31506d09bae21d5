"""What a family says about text: its tokenizers, its languages and their tags."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from wordferry.core.generation import Chat, Tag
from wordferry.importers.vocabulary import Vocabulary


@dataclass(frozen=True)
class Framing:
    source: Vocabulary
    target: Vocabulary
    source_language: str | None = None
    target_language: str | None = None
    always: Tag = field(default_factory=Tag)
    sources: dict[str, Tag] = field(default_factory=dict)
    targets: dict[str, Tag] = field(default_factory=dict)
    task_settings: Mapping[str, Any] = field(default_factory=dict)  # outrank the checkpoint's generation settings
    chosen_controls: Collection[int] = ()  # control tokens that the model writes itself, besides the end token
    is_translator: bool = True  # its length limit follows from the source, whatever the checkpoint says
    summarizing: "Framing | None" = None  # of that task, where it is not the only one
    chat: Chat | None = None
