"""Keep the links to a heading working, when the words that its address was made of are translated."""

import re
import unicodedata
from collections import Counter, defaultdict
from html import escape
from typing import Any
from urllib.parse import unquote

from wordferry.documents.markdown_parser import PARSER

_LINK = re.compile(r"""(?:\]\(|\]:|href=)\s*+["'<]?#([^\s"'<>()]+)""")
_ANCHOR = re.compile(r"""(?:\{#|\s(?:id|name)=["']?)([^\s"'<>{}]+)""")


class Anchors:
    """Renderers differ in how they spell a heading's address, so only its letters and digits are compared."""

    def __init__(self, text: str) -> None:
        self._wanted: dict[str, list[str]] = defaultdict(list)
        for fragment in sorted(set(map(unquote, _LINK.findall(text))) - set(_ANCHOR.findall(text))):
            self._wanted[_key(fragment)].append(fragment)
        self._seen: Counter[str] = Counter()

    def for_heading(self, content: str, env: dict[str, Any]) -> str:
        """The HTML that answers the links to a heading. Each must be asked about once, in order."""
        if not self._wanted:
            return ""
        tokens = PARSER.inline.parse(content, PARSER, env, [])
        key = _key("".join(token.content for token in tokens if token.type in ("text", "text_special", "code_inline")))
        fragments = self._wanted.pop(f"{key}{self._seen[key] or ''}", [])  # The second "Usage" is #usage-1.
        self._seen[key] += 1
        return "".join(f'<a id="{escape(fragment)}"></a>' for fragment in fragments)


def _key(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))
