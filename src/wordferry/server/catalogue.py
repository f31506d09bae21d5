"""Which models take a text from one language to another."""

import warnings
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import langcodes
from babel import Locale

from wordferry.core.errors import SettingsError, WordferryWarning
from wordferry.server.limits import Refusal
from wordferry.tasks.translate.languages import choose
from wordferry.tasks.translate.translator import Translator
from wordferry.text.languages import base_language

SYNONYMS = {"zh": "zh-Hans", "zt": "zh-Hant", "pb": "pt-BR"}  # LibreTranslate's own
_MOST_LISTED = 30


class Leg(NamedTuple):
    """A model, with the languages as it names them."""

    model: Translator
    source: str | None
    target: str | None


Route = tuple[Leg, ...]  # two through a pivot; none from a language to itself


class Catalogue:
    """Languages go by their codes, which are BCP 47 tags wherever a model's labels allow.

    Attributes:
        targets: for each language, those that it can be translated into.
    """

    def __init__(self, models: Mapping[str, Translator], source: str | None, target: str | None) -> None:
        self._direct: dict[str, dict[str, Leg]] = {}
        self.first_legs: list[Leg] = []  # one of each model
        for name, model in models.items():
            new = []
            for leg in _legs(model, source, target):
                first, second = _code(leg.source or "source"), _code(leg.target or "target")
                if first != second and self._direct.setdefault(first, {}).setdefault(second, leg) is leg:
                    self._direct.setdefault(second, {})
                    new.append(leg)
            if not new:
                raise SettingsError(f"{name}: has no pair of languages that an earlier model lacks. Leave it out.")
            if not (new[0].source and new[0].target):
                message = f"{name} does not name its languages. Add --source and --target, so that clients can."
                warnings.warn(message, WordferryWarning, stacklevel=2)
            self.first_legs.append(new[0])
        self.targets = {
            code: sorted(set(legs).union(*(self._direct[third] for third in legs)) - {code})
            for code, legs in self._direct.items()
        }
        self.first_target = next(iter(next(iter(self._direct.values()))))
        self.route = lru_cache(1024)(self._route)

    def code(self, side: str, asked: str, choices: Collection[str] | None = None) -> str:
        wanted = tag_of(asked)
        choices = self.targets if choices is None else choices
        # A model that reads one variety of a language makes something of another; it cannot write another.
        for label in [wanted] + [base_language(wanted) or wanted] * (side == "source"):
            with suppress(SettingsError):
                return choose(side, label, choices)
        listed = ", ".join(sorted(choices)[:_MOST_LISTED]) + ", ..." * (len(choices) > _MOST_LISTED)
        hint = f"Or start the server with --{side}." if side in choices else "See /languages."
        raise Refusal(f"{side}: {asked!r} is not a {side} language here. Choose one of: {listed}. {hint}")

    def _route(self, source: str, target: str) -> Route:
        source = self.code("source", source)
        if (target := self.code("target", target, [*self.targets[source], source])) == source:
            return ()
        if target in (legs := self._direct[source]):
            return (legs[target],)
        third = min((x for x in legs if target in self._direct[x]), key=lambda code: code != "en")
        return legs[third], self._direct[third][target]


def tag_of(asked: str) -> str:
    return SYNONYMS.get(asked.strip().lower(), asked.strip())


def name_of(code: str) -> str:
    """In English."""
    english, (language, *rest) = Locale("en"), code.split("-")
    varieties = ", ".join(english.scripts.get(x) or english.territories.get(x) or x for x in rest)
    name = english.languages.get(language) if base_language(code) else None
    return f"{name} ({varieties})" if name and varieties else name or code


def _legs(model: Translator, source: str | None, target: str | None) -> Iterator[Leg]:
    config, rules = model.config, model.config.generation
    for first in rules.sources or (config.source.language or source,):
        for second in rules.targets or (config.target.language or target,):
            is_known = not rules.directions or (first, second) in rules.directions
            if is_known or model.router.pivots([""], first, second, "auto"):
                yield Leg(model, first, second)


@lru_cache(1024)
def _code(label: str) -> str:
    if not (base := base_language(label)):
        return label
    if not langcodes.tag_is_valid(label):
        return SYNONYMS.get(base, base)
    tag = langcodes.Language.get(label)
    code = str(tag.simplify_script() if tag.language != "zh" else tag)
    return SYNONYMS.get(code, code)
