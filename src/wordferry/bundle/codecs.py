"""Put together what turns one side's text into ids and back."""

import json
from collections.abc import Callable, Mapping

from wordferry.bundle.config import CASING, ModelConfig, Side
from wordferry.subword import Codec
from wordferry.subword.library import LibraryTokenizer
from wordferry.subword.terms import Terms
from wordferry.subword.tokenizer import Tokenizer
from wordferry.subword.words import WordTokenizer
from wordferry.subword.wrappers import Prepared, Shifted
from wordferry.text.preparation import Preparation, Steps

TOKENIZERS: dict[str, Callable[[str], Codec]] = {
    "wordferry": Tokenizer,
    "words": WordTokenizer,
    "terms": Terms,
    "published": LibraryTokenizer,
}


def side_codec(side: Side, tokenizer: Codec, casing: Mapping[str, str]) -> Codec:
    codec = Shifted(tokenizer, side.shift) if side.shift else tokenizer
    if side.preparation == Steps():
        return codec
    return Prepared(codec, Preparation(side.preparation, side.language, casing))


def codecs_of(config: ModelConfig, files: Mapping[str, bytes]) -> tuple[Codec, Codec]:
    """The source's and the target's, from the content of a model's files."""
    sides = config.source, config.target
    read = {x.tokenizer: x.tokenizer_kind for x in sides}
    tokenizers = {name: TOKENIZERS[kind](files[name].decode("utf-8-sig")) for name, kind in read.items()}
    source, target = (tokenizers[side.tokenizer] for side in sides)
    return side_codec(sides[0], source, {}), side_codec(sides[1], target, json.loads(files.get(CASING, b"{}")))
