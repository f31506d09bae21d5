"""Run a model's chat template, which is other people's code, in Jinja's sandbox."""

import re
import time
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NoReturn

from jinja2 import Template, nodes
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from wordferry.core.errors import ModelError
from wordferry.core.generation import Chat
from wordferry.subword import Codec

Message = Mapping[str, str]  # its "role" and its "content"
_GUARD = "\ufdd0"  # not a character, so in no text
_CLOCK = "the clock"  # a name that a template cannot set
_MOST_SECONDS, _LARGEST_FACTOR = 5, 100_000


class _Sandbox(ImmutableSandboxedEnvironment):
    """One product or power can take hours, and no clock would stop it."""

    intercepted_binops = frozenset({"*", "**"})

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if any(isinstance(x, int) and abs(x) > _LARGEST_FACTOR for x in (left, right)):
            _refuse(f"it uses {operator} on a number over {_LARGEST_FACTOR:,}")
        return super().call_binop(context, operator, left, right)


class ChatFormat:
    def __init__(self, chat: Chat, codec: Codec) -> None:
        self._chat, self._codec = chat, codec
        names = sorted(chat.controls, key=len, reverse=True)
        self._control = re.compile(f"({'|'.join(map(re.escape, names)) or '(?!)'})")

    def encode(self, messages: Sequence[Message]) -> list[int]:
        """Up to where the assistant's answer begins. The name of a control token in a message stays text."""
        guarded = [{**x, "content": self._control.sub(_broken, x["content"])} for x in messages]
        ids: list[int] = []
        for place, part in enumerate(self._control.split(self._render(guarded))):
            ids += [self._chat.controls[part]] if place % 2 else self._codec.encode(part.replace(_GUARD, ""))
        return ids

    @cached_property
    def _template(self) -> Template:
        """Each turn of a loop and each call of a macro first looks at the clock."""
        sandbox = _Sandbox(trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"])
        tree, clock = (
            sandbox.parse(self._chat.template),
            nodes.Getitem(nodes.ContextReference(), nodes.Const(_CLOCK), "load"),
        )
        blocks: list[nodes.For | nodes.Macro] = [*tree.find_all(nodes.For), *tree.find_all(nodes.Macro)]
        for block in blocks:
            block.body.insert(0, nodes.ExprStmt(nodes.Call(clock, [], [], None, None), lineno=block.lineno))
        tree.set_environment(sandbox)
        return sandbox.from_string(tree)

    def _render(self, messages: Sequence[Message]) -> str:
        deadline = time.thread_time() + _MOST_SECONDS

        def check_time() -> None:
            if time.thread_time() > deadline:
                _refuse(f"it ran for over {_MOST_SECONDS} seconds")

        given = {"messages": messages, "add_generation_prompt": True, "raise_exception": _refuse, _CLOCK: check_time}
        try:
            return self._template.render(self._chat.variables | given)
        except Exception as error:  # a template can raise anything
            raise ModelError(
                f"The model's chat template failed ({error!s:.200}). Add --raw to give it the prompt as it is."
            ) from None


def _broken(name: re.Match[str]) -> str:
    return _GUARD.join(name[0])


def _refuse(message: str) -> NoReturn:
    raise ValueError(message)
