"""Run a model's chat template, which is other people's code, in Jinja's sandbox."""

import re
from collections.abc import Mapping, Sequence
from typing import NoReturn

from jinja2 import Template
from jinja2.sandbox import ImmutableSandboxedEnvironment

from wordferry.core.errors import ModelError
from wordferry.core.generation import Chat
from wordferry.subword import Codec

Message = Mapping[str, str]  # its "role" and its "content"
_GUARD = "\ufdd0"  # not a character, so in no text


class ChatFormat:
    def __init__(self, chat: Chat, codec: Codec) -> None:
        self._chat, self._codec = chat, codec
        self._template: Template | None = None
        names = sorted(chat.controls, key=len, reverse=True)
        self._control = re.compile(f"({'|'.join(map(re.escape, names)) or '(?!)'})")

    def encode(self, messages: Sequence[Message]) -> list[int]:
        """Up to where the assistant's answer begins. The name of a control token in a message stays text."""
        guarded = [{**x, "content": self._control.sub(_broken, x["content"])} for x in messages]
        ids: list[int] = []
        for place, part in enumerate(self._control.split(self._render(guarded))):
            ids += [self._chat.controls[part]] if place % 2 else self._codec.encode(part.replace(_GUARD, ""))
        return ids

    def _render(self, messages: Sequence[Message]) -> str:
        sandbox = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        try:
            self._template = template = self._template or sandbox.from_string(self._chat.template)
            given = {"messages": messages, "add_generation_prompt": True, "raise_exception": _refuse}
            return template.render(self._chat.variables | given)
        except Exception as error:  # a template can raise anything
            raise ModelError(
                f"The model's chat template failed ({error!s:.200}). Add --raw to give it the prompt as it is."
            ) from None


def _broken(name: re.Match[str]) -> str:
    return _GUARD.join(name[0])


def _refuse(message: str) -> NoReturn:
    raise ValueError(message)
