"""Check the texts that a Python caller gives."""

import re
from collections.abc import Iterable

from wordferry.core.errors import InputError

SURROGATE = re.compile("[\ud800-\udfff]")


def check_strings(texts: Iterable[object], first: int = 1) -> None:
    for number, text in enumerate(texts, first):
        if not isinstance(text, str) or SURROGATE.search(text):
            raise InputError(f"Text {number} is not a valid Unicode string: {text!r:.60}.") from None
