"""Send plain sentences straight to the model, and take care of all others."""

import re
from collections.abc import Sequence

from wordferry.tasks.translate.guard.accelerators import as_label, with_accelerator, without_accelerator
from wordferry.tasks.translate.guard.context import Context
from wordferry.tasks.translate.guard.segments import translate_segments
from wordferry.tasks.translate.translation import Translation

Found = list[Translation]
_SUSPECT = re.compile(r"[%{}\ufdd0-\ufdef\d]")  # may be a placeholder, a stand-in or a number that the source lacks


def translate_texts(texts: Sequence[str], context: Context) -> list[Found]:
    plain = list(filter(context.alphabet.is_plain, texts))
    if context.glossary or context.memory or context.patterns:
        plain = [text for text in plain if not _is_special(text, context)]
    done, outputs = _with_others(texts, plain, context) if len(plain) < len(texts) else ({}, None)
    outputs = outputs or context.run(plain, context.beam, context.n, ())
    unsound = [text for text, found in zip(plain, outputs, strict=True) if not _is_sound(text, found)]
    if not (done or unsound):
        return outputs
    done |= zip(plain, outputs, strict=True)
    done |= _with_care(unsound, context)
    return [done[text] for text in texts]


def _with_others(texts: Sequence[str], plain: list[str], context: Context) -> tuple[dict[str, Found], list[Found]]:
    """The texts that are not plain; and the plain ones too, if they could share the first search of those."""
    done: dict[str, Found] = {text: [Translation(text)] for text in texts if not text or text.isspace()}
    for text in texts if context.memory else ():
        if remembered := context.remembered(text):
            done[text] = [remembered]
    outputs: list[Found] = []

    def run(some: Sequence[str], beam: int, n: int, wanted: Sequence[Sequence[str]] | None) -> list[Found]:
        if outputs or wanted or (beam, n) != (context.beam, context.n):
            return context.run(some, beam, n, wanted)
        found = context.run([*some, *plain], beam, n, wanted)
        outputs.extend(found[len(some) :])
        return found[: len(some)]

    settled = {*plain, *done}
    return done | _with_care([text for text in texts if text not in settled], context._replace(run=run)), outputs


def _with_care(texts: Sequence[str], context: Context) -> dict[str, Found]:
    labels = {text: as_label(text, context) for text in texts}
    found = translate_segments(list(map(without_accelerator, labels.values())), context) if texts else []
    return {
        text: [with_accelerator(label, *marked)[0] for marked in some]
        for (text, label), some in zip(labels.items(), found, strict=True)
    }


def _is_special(text: str, context: Context) -> bool:
    has_term = context.glossary and context.glossary.may_occur(text) and context.glossary.find(text)
    return bool(has_term or context.remembered(text) or any(pattern.search(text) for pattern in context.patterns))


def _is_sound(text: str, found: Found) -> bool:
    if len(found) > 1:
        return all(_is_sound(text, [one]) for one in found)
    return (output := found[0].text) != text and not _SUSPECT.search(output)
