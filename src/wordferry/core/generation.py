"""How a model wants its input framed and its output searched."""

from typing import Annotated

from pydantic import Field

from wordferry.core.schema import Schema
from wordferry.core.tokens import END, START

MAX_BEAM = 100
Token = Annotated[int, Field(ge=0)]


class Tag(Schema):
    """Tokens that go before the text on each side, such as a language tag or a task prefix."""

    source: tuple[Token, ...] = ()
    target: tuple[Token, ...] = ()

    def __add__(self, other: "Tag") -> "Tag":
        return Tag(source=self.source + other.source, target=self.target + other.target)


class Search(Schema):
    beam: int = Field(default=5, ge=1, le=MAX_BEAM)
    length_penalty: float = Field(default=1.0, ge=-10, le=10)
    coverage_penalty: float = Field(default=0.0, ge=0, le=100)  # for source tokens that got too little attention
    no_repeat: int = Field(default=0, ge=0)  # the size of the n-grams that must not recur
    replace_unknown: bool = True  # by the source word most attended to


class Sampling(Schema):
    temperature: float = Field(default=0.0, ge=0, le=100)  # 0 takes the likeliest token
    top_k: int = Field(default=0, ge=0)  # 0 for all
    top_p: float = Field(default=1.0, gt=0, le=1)
    repetition_penalty: float = Field(default=1.0, gt=0, le=100)


class Chat(Schema):
    template: str  # Jinja, as in transformers
    controls: dict[str, Token]  # the tokens that are not text, by the names that the template uses
    variables: dict[str, str] = Field(default_factory=dict)


class Generation(Search):
    """The encoder reads tags, text and `end_token`. The decoder is given `start_token` and tags, and goes on.

    Without an encoder, the decoder reads the source's tags and the text, or `start_token` if there is neither.
    """

    start_token: Token = START
    end_token: Token = END
    always: Tag = Field(default_factory=Tag)
    # For a model of several languages: what to add for each, in the order always, target, source.
    sources: dict[str, Tag] = Field(default_factory=dict)
    targets: dict[str, Tag] = Field(default_factory=dict)
    directions: tuple[tuple[str, str], ...] = ()  # those that it was trained on, where that is known
    stand_ins: str = ""  # characters that it was trained to copy

    # For prompts.
    other_end_tokens: tuple[Token, ...] = ()
    chat: Chat | None = None
    separator: str | None = None  # after a prompt, in a model that was trained on records without a chat template

    min_length: int = Field(default=0, ge=0)
    max_length: int = Field(default=0, ge=0)  # 0 leaves the limit to the length of each source

    @property
    def tags(self) -> list[Tag]:
        return [self.always, *self.sources.values(), *self.targets.values()]

    @property
    def tokens(self) -> list[int]:
        """All that it names."""
        marks = (
            self.start_token,
            self.end_token,
            *self.other_end_tokens,
            *(self.chat.controls.values() if self.chat else ()),
        )
        return [*marks, *(token for tag in self.tags for token in tag.source + tag.target)]
