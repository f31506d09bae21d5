"""Put together what turns one side's text into ids and back."""

from collections.abc import Callable, Mapping
from pathlib import Path

from pydantic import TypeAdapter

from wordferry.bundle.config import CASING, ModelConfig, Side
from wordferry.bundle.damage import damaged, reading
from wordferry.subword import Codec
from wordferry.subword.library import LibraryTokenizer
from wordferry.subword.terms import Terms
from wordferry.subword.tokenizer import Tokenizer
from wordferry.subword.words import WordTokenizer
from wordferry.subword.wrappers import Prepared, Shifted
from wordferry.text.preparation import Preparation, Steps

_TOKENIZERS: dict[str, Callable[[str], Codec]] = {
    "wordferry": Tokenizer,
    "words": WordTokenizer,
    "terms": Terms,
    "published": LibraryTokenizer,
}


def codecs_of(
    config: ModelConfig, files: Mapping[str, bytes], path_of: Callable[[str], Path] = Path
) -> tuple[Codec, Codec]:
    """The source's and the target's, from the content of a model's files. `path_of` says where each was read."""

    def read(side: Side, room: int) -> Codec:
        with reading(path := path_of(side.tokenizer), Exception):  # the tokenizers library raises nothing narrower
            tokenizer = _TOKENIZERS[side.tokenizer_kind](files[side.tokenizer].decode("utf-8-sig"))
        spare = room - len(tokenizer)  # published models often round their size up
        if spare < 0 or (spare and side.tokenizer_kind != "published"):
            raise damaged(path, f"it has {len(tokenizer)} pieces, and the model {room}")
        return tokenizer

    source, target = config.source, config.target
    # Where the source has ids of its own, they begin at the end of the target's.
    for_source = read(source, config.model.vocabulary - source.shift)
    for_target = for_source if source.tokenizer == target.tokenizer else read(target, config.target_size)
    with reading(path_of(CASING), ValueError):
        casing = TypeAdapter(dict[str, str]).validate_json(files[CASING]) if CASING in files else {}
    return _side_codec(source, for_source, {}), _side_codec(target, for_target, casing)


def _side_codec(side: Side, tokenizer: Codec, casing: Mapping[str, str]) -> Codec:
    codec = Shifted(tokenizer, side.shift) if side.shift else tokenizer
    if side.preparation == Steps():
        return codec
    return Prepared(codec, Preparation(side.preparation, side.language, casing))
