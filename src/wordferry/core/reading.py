"""How a model that writes no text wants its input framed, and what its outputs mean."""

from pydantic import Field

from wordferry.core.generation import Token
from wordferry.core.schema import Schema

# Inside a side of an example: between the two texts of a pair, or between labels. No reader lets one through.
APART = "\x1e"


class Reading(Schema):
    """A network reads `opening`, a text, `middle` and the second text if there is one, and `closing`."""

    opening: tuple[Token, ...] = ()
    middle: tuple[Token, ...] = ()
    closing: tuple[Token, ...] = ()
    labels: tuple[str, ...] = ()

    # Of a classifier.
    is_multi_label: bool = False
    takes_pairs: bool | None = None  # None where that is not known
    temperature: float = Field(default=1.0, gt=0)  # divides the logits
    members: int = Field(default=1, ge=1, le=100)  # of an ensemble, this model included

    # Of a tagger.
    has_spans: bool = False  # its labels are those of IOB or BIOES
    is_strict: bool = False  # it was trained on well-formed BIOES, so nothing else is decoded
    has_context: bool = False  # it reads neighbouring sentences together

    normalises: bool = False  # a text's vector has length 1

    @property
    def tokens(self) -> tuple[int, ...]:
        return self.opening + self.middle + self.closing
