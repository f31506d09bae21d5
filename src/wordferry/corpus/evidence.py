"""What a column's own text shows of its language, where that is beyond doubt: its script, or that it is English."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from wordferry.text.languages import NAMED, base_language

# By the first word of the letters' Unicode names. Latin shows nothing, as any language may be romanised.
_SCRIPTS = """
arabic ar fa ur ps pa az kk uz ms ha, armenian hy, bengali bn as, han zh yue ja ko, cyrillic ru uk be bg mk sr kk mn uz
az, devanagari hi mr ne sa mai bho, ethiopic am, georgian ka, greek el, gujarati gu, gurmukhi pa, hangul ko, hebrew he,
hiragana ja, kannada kn, katakana ja, khmer km, malayalam ml, myanmar my, oriya or, sinhala si, tamil ta, telugu te,
thai th
"""
_LANGUAGES = {f"in the {name.title()} script": codes for name, *codes in map(str.split, _SCRIPTS.split(","))}
_LANGUAGES["English"] = ["en"]
# Common words that hardly any other language has.
_ENGLISH = re.compile(r"\b(the|and|you|your|that|this|with|what|they|she|his|it|were|would|from)\b", re.IGNORECASE)
_FEWEST_ENGLISH, _ENGLISH_SHARE, _ENGLISH_LEAD = 5, 0.2, 8  # rows; of all rows; times those of the other column
_CHARACTERS = 300  # of each text


def signs(first: Sequence[str], second: Sequence[str], expects_english: bool) -> list[str | None]:
    """What each of two samples is, in words: "English", "in the Greek script", or None.

    Where English is expected, fewer of its words will do: the shortest sentences have hardly any.
    """
    share = 0 if expects_english else _ENGLISH_SHARE
    samples = [[text[:_CHARACTERS] for text in side if text.strip()] for side in (first, second)]
    english = [sum(bool(_ENGLISH.search(text)) for text in sample) for sample in samples]
    return [
        _script(sample)
        or ("English" if own >= max(_FEWEST_ENGLISH, share * len(sample), _ENGLISH_LEAD * other) else None)
        for sample, own, other in zip(samples, english, english[::-1], strict=True)
    ]


def fits(sign: str | None, label: str | None) -> bool | None:
    """None where there is no telling: without a sign, or for a rare language or a label that names its own script."""
    if not sign or not label or (code := base_language(label)) not in NAMED or re.search(r"[-_][A-Za-z]{4}\b", label):
        return None
    return code in _LANGUAGES[sign]


def _script(texts: Sequence[str]) -> str | None:
    letters: Counter[str] = Counter()
    for character, count in Counter("".join(texts)).items():
        if unicodedata.category(character)[0] in "LM":
            letters[unicodedata.name(character, "").partition(" ")[0]] += count
    if 2 * letters["LATIN"] >= letters.total():
        return None
    sign = f"in the {letters.most_common(1)[0][0].title().replace('Cjk', 'Han')} script"
    return sign if sign in _LANGUAGES else None
