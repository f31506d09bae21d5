"""From a prompt, and perhaps examples, to the token ids that a model goes on from."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from wordferry.bundle.config import ModelConfig
from wordferry.core.errors import SettingsError
from wordferry.subword import Codec

if TYPE_CHECKING:
    from wordferry.tasks.generate.chat import ChatFormat

SEPARATOR = "\n\n###\n\n"
ANCHOR = "a"  # stands before a text that goes on from another, so that no tokenizer treats it as a beginning


class Examples(NamedTuple):
    pairs: Sequence[tuple[str, str]]
    names: tuple[str, str] = "Input", "Output"


class Prompt(NamedTuple):
    ids: list[int]
    is_question: bool  # what follows is an answer of its own, and does not continue the text
    stops: tuple[str, ...] = ()
    is_encoded: bool = False  # an encoder reads it, and not the decoder


class Prompts:
    def __init__(self, config: ModelConfig, codec: Codec) -> None:
        self._rules, self._codec, self._has_encoder = config.generation, codec, config.model.has_encoder
        self._is_published = config.is_published

    @cached_property
    def _chat(self) -> "ChatFormat":
        from wordferry.tasks.generate.chat import ChatFormat

        assert self._rules.chat
        return ChatFormat(self._rules.chat, self._codec)

    def frame(
        self, text: str, examples: Examples | None = None, system: str | None = None, raw: bool = False
    ) -> Prompt:
        rules, is_chat = self._rules, self._rules.chat and not raw
        if system is not None and not is_chat:
            raise SettingsError("--system needs a model with a chat template, and no --raw. Put it in the prompt.")
        if is_chat:
            turns = [("system", system)] if system is not None else []
            turns += [
                x
                for pair in (examples.pairs if examples else ())
                for x in zip(("user", "assistant"), pair, strict=True)
            ]
            return Prompt(self._chat.encode([{"role": a, "content": b} for a, b in [*turns, ("user", text)]]), True)
        stops: tuple[str, ...] = ()
        if examples:
            asked, answered = examples.names
            shown = "".join(f"{asked}: {a}\n{answered}: {b}\n\n" for a, b in examples.pairs)
            text = f"{shown}{asked}: {text.strip()}\n{answered}:"
            stops = (f"\n{asked}:",) if any("\n" in b for _, b in examples.pairs) else ("\n",)
        if is_record := rules.separator is not None and not (raw or examples):
            text = text.strip() + str(rules.separator)
        ids = [*rules.always.source, *self._codec.encode(text), *[rules.end_token] * self._has_encoder]
        if not ids:
            ids = [rules.start_token] if self._is_published else self.continuation("\n")
        return Prompt(ids, is_record or self._has_encoder or bool(examples), stops, self._has_encoder)

    def record(self, prompt: str, completion: str) -> tuple[list[int], list[int]]:
        """As the model is trained on it."""
        return self.frame(prompt).ids, [*self._codec.encode(completion), self._rules.end_token]

    def continuation(self, text: str) -> list[int]:
        """The ids of a text that begins with white space, and follows another."""
        return self._codec.encode(ANCHOR + text)[len(self._codec.encode(ANCHOR)) :]
