"""Keep the accelerator of a label, as in `E&xit`, from the model, and put it back on a letter of the translation."""

from wordferry.documents.messages import Message, accelerator_for, as_messages
from wordferry.tasks.translate.guard.context import Context
from wordferry.tasks.translate.guard.marks import Placed
from wordferry.tasks.translate.translation import Translation
from wordferry.text.segments import Segment, mark_places, plain_text, with_marks
from wordferry.text.units import pattern

_INITIALS = pattern(r"(?<=\b\p{L})&\p{L}\b")  # r&b, which is likelier in prose than N&o
# A few words that are no sentence. In prose, the sign belongs to a name such as at&t, or opens an emphasis.
_LABEL = pattern(r"\s*+(?:&.*|(?!\p{Ll})\S++(?:\s++\S++){0,4}(?<![^.][.!?]))\s*")


def as_label(text: str, context: Context) -> Segment:
    """A text on its own. Only a clear accelerator counts, and none that the user has asked to keep or to replace."""
    if "&" not in text and "_" not in text:
        return [text]
    (label,) = as_messages([[text]])
    if (at := label.accelerator) is None or _INITIALS.match(text, at) or not _LABEL.fullmatch(text):
        return [text]
    theirs = [found.span() for kept in context.patterns for found in kept.finditer(text)]
    theirs += [term[:2] for term in context.glossary.find(text)] if context.glossary else []
    return [text] if any(start <= at < end for start, end in theirs) else label


def without_accelerator(segment: Segment) -> Segment:
    if not isinstance(segment, Message) or (at := segment.accelerator) is None:
        return segment
    text = plain_text(segment)
    return with_marks(text[:at] + text[at + 1 :], [(x - (x > at), mark) for x, mark in mark_places(segment)])


def with_accelerator(source: Segment, found: Translation, marks: Placed) -> tuple[Translation, Segment]:
    """Also as a segment, which a second model can take in the same way."""
    if not isinstance(source, Message) or source.accelerator is None:
        return found, with_marks(found.text, marks)
    old, place = plain_text(source), source.accelerator
    is_same = found.text == old[:place] + old[place + 1 :]
    at, sign = (place, old[place]) if is_same else accelerator_for(found.text, old[place], old[place + 1])
    text = found.text[:at] + sign + found.text[at:]
    certainty = found.certainty and [*found.certainty[:at], *[1.0] * len(sign), *found.certainty[at:]]
    moved = [(x + len(sign) * (x > at), mark) for x, mark in marks]
    segment = Message(with_marks(text, moved), source.context, at if len(sign) == 1 else None)
    return found._replace(text=text, certainty=certainty), segment
