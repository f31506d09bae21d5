"""Which way a language is written."""

import langcodes

_RIGHT_TO_LEFT = {"Adlm", "Arab", "Hebr", "Mand", "Nkoo", "Rohg", "Samr", "Syrc", "Thaa"}


def is_right_to_left(tag: str) -> bool:
    return langcodes.tag_is_valid(tag) and langcodes.Language.get(tag).maximize().script in _RIGHT_TO_LEFT
