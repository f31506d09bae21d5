"""Text to ids and back, with the results of the `tokenizers` library at several times its speed.

No piece spans a space, so a sentence's ids are those of its words, and a word is looked up only once.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import tokenizers

CONTROL_PIECES = ("<pad>", "<unk>", "<s>", "</s>")
BYTE_PIECES = tuple(f"<0x{byte:02X}>" for byte in range(256))
_TAG = re.compile("<2.+>")  # no piece of a text mixes a digit with other characters
_REMEMBERED_CHARACTERS = 2_000_000


def tag_piece(language: str) -> str:
    """The piece that asks a model for a target language."""
    return f"<2{language}>"


def opened(json: str) -> Any:
    """The library's tokenizer. It takes any ids, and the kernels would look for their rows outside the table."""
    backend = tokenizers.Tokenizer.from_str(json)
    if sorted(backend.get_vocab().values()) != list(range(backend.get_vocab_size())):
        raise ValueError("its pieces are not numbered in order")
    if backend.normalizer is None or backend.pre_tokenizer is None:
        raise ValueError("it does not say how to split a text")
    return backend


class _WordIds(dict[str, tuple[int, ...]]):
    def __init__(self, backend: tokenizers.Tokenizer) -> None:
        self._backend: Any = backend
        self._model = self._backend.model
        self._forget()

    def _forget(self) -> None:
        """In BPE, a piece that starts with a space is what the rest of it encodes to, even the empty word."""
        self.clear()
        self._characters = 0
        pieces = self._backend.get_vocab() if isinstance(self._model, tokenizers.models.BPE) else {}
        self.update({piece[1:]: (number,) for piece, number in pieces.items() if piece[0] == " "})

    def __missing__(self, word: str) -> tuple[int, ...]:
        self._characters += len(word)
        if self._characters > _REMEMBERED_CHARACTERS:
            self._forget()
        if word.isalpha() and unicodedata.is_normalized("NFC", word):  # nothing to normalise or split first
            ids = tuple([token.id for token in self._model.tokenize(f" {word}")])
        elif word[-1:] in (".", ",") and word[:-1].isalpha():
            ids = (*self[word[:-1]], *(token.id for token in self._model.tokenize(word[-1])))
        else:
            ids = tuple(self._backend.encode(word).ids) if word else (self._backend.token_to_id(" "),)
        self[word] = ids
        return ids


class Tokenizer:
    def __init__(self, json: str) -> None:
        self.json = json
        self._backend = opened(json)
        self._word_ids = _WordIds(self._backend)

    def __len__(self) -> int:
        return self._backend.get_vocab_size()

    @cached_property
    def pieces(self) -> list[str]:
        """Each id's piece."""
        return [self._backend.id_to_token(number) or "" for number in range(len(self))]

    @cached_property
    def spellings(self) -> list[bytes]:
        """Each id's text in UTF-8; control tokens and tags have none."""
        special = dict.fromkeys(CONTROL_PIECES, b"") | {piece: bytes([byte]) for byte, piece in enumerate(BYTE_PIECES)}
        special |= dict.fromkeys(filter(_TAG.match, self.pieces), b"")
        return [special[piece] if piece in special else piece.encode() for piece in self.pieces]

    def spell(self, token: int) -> str:
        return self.pieces[token]

    def encode(self, text: str) -> list[int]:
        """The ids of the text in NFC, without control tokens."""
        ids: list[int] = []
        if text:
            word_ids = self._word_ids
            for word in text.split(" "):
                ids += word_ids[word]
        return ids

    def decode(self, ids: Iterable[int]) -> str:
        """The text of `ids`, less any bytes that make no character."""
        return b"".join(map(self.spellings.__getitem__, ids)).decode(errors="ignore").removeprefix(" ")
