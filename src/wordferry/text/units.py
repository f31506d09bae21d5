"""What counts as a word, in scripts with spaces and without."""

import regex

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー"
WORDY = rf"[[\p{{L}}\p{{M}}\d\u200c\u200d]--[{UNSPACED}]]"  # a character of a word that has spaces round it

# A character with its marks. In a run of flags, \X alone would count them from the start each time.
CHARACTER = r"(?:\p{Regional_Indicator}{1,2}+[\p{M}\u200d]*+|\X)"


def pattern(text: str, flags: int = 0) -> regex.Pattern:
    return regex.compile(text, flags | regex.V1)


UNITS = pattern(rf"{WORDY}+|(?!\s){CHARACTER}")  # such a word, or any other character with its marks
LETTER, SPACED = pattern(r"\p{L}"), pattern(WORDY)
_TIGHT = pattern(rf"[{UNSPACED}\u3000-\u303f\uff00-\uff65]")


def space_between(left: str, right: str) -> str:
    """What belongs between two words or sentences."""
    return "" if not (left and right) or _TIGHT.match(left[-1]) or _TIGHT.match(right) else " "
