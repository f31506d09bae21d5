"""Tell the strings of a data file that people read from those that programs do."""

import re

from wordferry.text.checking import SURROGATE

_IDENTIFIER = re.compile(
    r"""
      (?:[a-z][a-z+]*+://|mailto:|data:\w+/|\.{0,2}/|\#|@:)\S+   # an address, a path, a colour, a link to a key
    | [\w.+-]++@[\w.-]+
    | [\w/-]++(?:\.[\w/-]++)+                                    # logo.png, menu.open
    | (?=[^_]*+_)[\w-]+
    | [a-z]{2,}+(?:[A-Z][a-z\d]++)+
    | [a-z]{2,3}-(?:[A-Z]{2}|Latn|Cyrl|Han[st])
    | (?=\D*+\d)[\da-fA-F-]{8,}
    | true|false|null|ltr|rtl
    """,
    re.VERBOSE | re.ASCII,
)
_PLACEHOLDER = re.compile(r"%[-_0^:]?[A-Za-z]|\{[\w. ]*+\}")
_DATE_FIELDS = r"(?:[yY]{1,4}|[ML]{1,5}|Do|[dD]{1,4}|E{1,5}|[hH]{1,2}|mm?|ss?|S{1,3}|[aAzZ])"
_DATE_FORMAT = re.compile(rf"(?=.*(?:yy|YY|MM|dd|DD|mm|/[dDy])){_DATE_FIELDS}(?:[-/.,: T]++{_DATE_FIELDS})*+\.?")


def is_prose(text: str) -> bool:
    """False only where it is plain: a single word may well be a button's label."""
    text = text.strip()
    # An escape can spell a surrogate, but no tokenizer takes it.
    if _IDENTIFIER.fullmatch(text) or _DATE_FORMAT.fullmatch(text) or SURROGATE.search(text):
        return False
    return any(map(str.isalpha, _PLACEHOLDER.sub("", text)))
