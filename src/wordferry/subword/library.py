"""A published model's tokenizer, run by the `tokenizers` library.

No piece of a text holds a plain space, so the importers use one to mark the pieces that text must not match.
"""

from collections.abc import Sequence
from typing import Any

import tokenizers

UNKNOWN = "<unk>"
BOUNDARY = "<end of vocabulary>"  # the pieces after it take part in splitting a text, but the network lacks them


def control_piece(piece: str) -> str:
    """The stored name of a token that is not text, such as a tag."""
    return f" {piece}"


def foreign_piece(piece: str) -> str:
    """The stored name of a piece that only the other side's tokenizer splits off."""
    return f"{piece} "


def added_token(token: int, piece: str) -> dict[str, Any]:
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    return {"id": token, "content": piece, "special": True, **flags}


class LibraryTokenizer:
    def __init__(self, json: str) -> None:
        self._backend = tokenizers.Tokenizer.from_str(json)
        self._backend.encode_special_tokens = True  # "</s>" in a text is text
        self._backend.no_truncation()
        self._backend.no_padding()
        self._size: int = self._backend.token_to_id(BOUNDARY) or self._backend.get_vocab_size()
        self.unknown: int | None = self._backend.token_to_id(control_piece(UNKNOWN))

    def __len__(self) -> int:
        return self._size

    def encode(self, text: str) -> list[int]:
        encoding = self._backend.encode(text, add_special_tokens=False)
        ids, unknown = encoding.ids, self.unknown
        if unknown is None or (unknown not in ids and max(ids, default=0) < self._size):
            return ids
        for place, (token, piece) in enumerate(zip(ids, encoding.tokens, strict=True)):
            if token >= self._size:
                ids[place] = unknown
            elif token == unknown and (shared := self._backend.token_to_id(foreign_piece(piece))) is not None:
                ids[place] = shared  # Marian's vocabulary may know a character from the other language
        return ids

    def encode_all(self, texts: Sequence[str]) -> list[list[int]]:
        """On all cores. For a tokenizer without marked pieces, as an encoder's is."""
        return [x.ids for x in self._backend.encode_batch_fast(list(texts), add_special_tokens=False)]

    def spell(self, token: int) -> str:
        return (self._backend.id_to_token(token) or "").replace("\u2581", " ").replace("\u0120", " ")

    def decode(self, ids: Sequence[int]) -> str:
        return self._backend.decode(ids)
