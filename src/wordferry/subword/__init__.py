"""Text to subword ids and back, and learning the subwords."""

from collections.abc import Sequence
from typing import Protocol


class Codec(Protocol):
    """What a task needs of a tokenizer."""

    def __len__(self) -> int: ...

    def encode(self, text: str) -> list[int]:
        """The ids of the text, without control tokens."""
        ...

    def spell(self, token: int) -> str:
        """One token as a person would read it."""
        ...

    def decode(self, ids: Sequence[int]) -> str:
        """The text of the ids, without control tokens."""
        ...
