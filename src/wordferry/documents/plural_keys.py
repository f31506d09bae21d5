"""Messages that have a key for each plural category: `few` in Rails, `files_few` in i18next."""

import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from wordferry.text.languages import base_language

_FORM = re.compile(r"(|.*(?<!_ordinal)_)(one|other)")
_CATEGORIES = {"zero", "one", "two", "few", "many", "other"}
_COUNT = re.compile(r"\{\s*count\b")


class Entry(NamedTuple):
    """A message in a mapping. `siblings` has every key of that mapping, with its message or ""."""

    key: str
    text: str
    siblings: Mapping[str, str]

    def source(self, language: str | None) -> str:
        """The text to translate. "One file" must not serve for 21, as Russian's `one` does."""
        if (found := _FORM.fullmatch(self.key)) and found[2] == "one" and "one" in _categories(language)[2:]:
            other = self.siblings.get(f"{found[1]}other", "")
            if _COUNT.search(other) and not _COUNT.search(self.text):
                return other
        return self.text

    def missing_keys(self, language: str | None) -> list[str]:
        """Those to add beside a plural's `other`. Without them a program falls back on another language, or fails."""
        if not (found := _FORM.fullmatch(self.key)) or found[2] == "one":
            return []
        is_counted = _COUNT.search(self.text) and (found[1] or self.siblings.keys() <= _CATEGORIES)  # not "Other (3)"
        is_plural = f"{found[1]}one" in self.siblings or is_counted
        keys = (found[1] + category for category in dict.fromkeys(_categories(language)))
        return [key for key in keys if is_plural and key not in self.siblings]


@cache
def _categories(language: str | None) -> list[str]:
    """CLDR's for each usual count. French has one more, for whole millions."""
    from babel import Locale, UnknownLocaleError

    try:
        return list(map(Locale.parse(base_language(language) or "?").plural_form, range(120)))
    except (UnknownLocaleError, ValueError):
        return []
