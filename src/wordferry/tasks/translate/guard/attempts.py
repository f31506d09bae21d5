"""Translate sentences so that each span comes out once: as the model likes, then under guidance, then by alignment."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from wordferry.tasks.translate.guard.context import Context
from wordferry.tasks.translate.guard.drafts import Draft
from wordferry.tasks.translate.guard.layout import Part
from wordferry.tasks.translate.guard.links import Links, align
from wordferry.tasks.translate.guard.views import Found, View, find, view_of
from wordferry.tasks.translate.translation import Translation
from wordferry.text.languages import base_language, same_language
from wordferry.text.spans import blanked
from wordferry.text.units import UNITS

_WIDE_BEAM = 4  # the least for a second attempt
_LONGEST_NAME = 2  # words; of more, one must be in lower case for a copy to be tried again
_INVENTED = 0.15  # the certainty below which a number is taken to come from nowhere
_FOND_OF_DIGITS = "ja", "ko", "zh"  # for months, and counts up to twelve


class _Candidate(NamedTuple):
    raw: Translation
    view: View
    found: Found
    is_copy: bool
    adds_number: bool

    @property
    def is_sound(self) -> bool:
        return not (self.found.misses or self.is_copy or self.adds_number)

    @property
    def means_number(self) -> bool:
        """As with 75 for seventy-five. A model that is made to spell that out may get it wrong."""
        certainties = (min(self.raw.certainty[start:end]) for start, end in self.found.other_numbers)
        return self.adds_number and min(certainties) >= _INVENTED


def translate_sentences(sentences: Sequence[Part], context: Context) -> list[list[Draft]]:
    """For each, its `context.n` best, or one."""
    results = _attempt(sentences, None, context.beam, context.n, context)
    again = [index for index, (best, *_) in enumerate(results) if not best.is_sound]
    hidden = [set(range(len(sentences[i].spans))) - results[i][0].found.places.keys() for i in again]
    beam = max(context.beam, _WIDE_BEAM)
    for index, more in zip(again, _attempt([sentences[i] for i in again], hidden, beam, beam, context), strict=True):
        first = results[index][0]
        if first.is_copy:  # it may be in the target language already, and a slight change would only harm it
            more = [x for x in more if x.found.misses < first.found.misses or _differs(x.raw.text, first.raw.text)]
        elif not first.found.misses:  # the source may have the number in words, and a shorter text may have lost it
            least, is_meant = len(UNITS.findall(first.raw.text)), any(x.means_number for x in more)
            more = [x for x in more if not is_meant and x.is_sound and len(UNITS.findall(x.raw.text)) >= least]
        ranked = sorted([*more, *results[index]], key=lambda x: (x.found.misses, "cut" in x.raw.flags))
        results[index] = list({x.raw.text: x for x in ranked}.values())[: context.n or 1]

    drafts = [[_draft(part, x, context) for x in found] for part, found in zip(sentences, results, strict=True)]
    lacking = [draft for some in drafts for draft in some if draft.missing]
    align(links := [Links(draft.part, draft.text, draft.places) for draft in lacking], context)
    for draft, its_links in zip(lacking, links, strict=True):
        draft.add_missing(its_links)
    return drafts


def _attempt(
    sentences: Sequence[Part], hidden: Sequence[Collection[int]] | None, beam: int, n: int, context: Context
) -> list[list[_Candidate]]:
    """A second attempt has `hidden`: for each sentence, the further spans to hide. Only its search is guided."""
    views = [view_of(sentence, hidden[i] if hidden else (), context) for i, sentence in enumerate(sentences)]
    wanted = [list(view.stand_ins.values()) for view in views] if hidden else ()
    outputs = context.run([view.text for view in views], beam, n, wanted)
    return [
        [_candidate(raw, view, sentence, context) for raw in raws]
        for sentence, view, raws in zip(sentences, views, outputs, strict=True)
    ]


def _candidate(raw: Translation, view: View, sentence: Part, context: Context) -> _Candidate:
    found = find(raw.text, sentence, view)
    adds_number = bool(found.other_numbers) and _adds_number(raw.text, found, sentence, context)
    return _Candidate(raw, view, found, _is_copy(raw, view, sentence, context), adds_number)


def _adds_number(text: str, found: Found, sentence: Part, context: Context) -> bool:
    """Whether any is left once the source's own, which the model may have changed, are back in their places."""
    if any(character.isnumeric() and not character.isdecimal() for character in sentence.text):  # as 十二 is
        return False
    changed = sum(span.kind == "number" and number not in found.places for number, span in enumerate(sentence.spans))
    added = [text[start:end] for start, end in found.other_numbers[changed:]]
    if base_language(context.target) in _FOND_OF_DIGITS:
        return any(not number.isdecimal() or float(number) > 12 for number in added)
    return bool(added)


def _draft(sentence: Part, candidate: _Candidate, context: Context) -> Draft:
    draft = Draft(sentence, candidate.raw)
    draft.restore(candidate.view, candidate.found, context)
    # A short copy may well be right, so it is flagged without a second attempt.
    words = _copied_words(candidate.raw, candidate.view, sentence, context)
    draft.flags += ["copy"] * (candidate.is_copy or _is_no_name(words, sentence.text, context))
    draft.flags += ["number"] * candidate.adds_number
    return draft


def _is_copy(raw: Translation, view: View, sentence: Part, context: Context) -> bool:
    words = _copied_words(raw, view, sentence, context)
    return len(words) > _LONGEST_NAME and not all(word[0].isupper() for word in words)


def _copied_words(raw: Translation, view: View, sentence: Part, context: Context) -> list[str]:
    if raw.text != view.text or same_language(context.source, context.target):
        return []
    return _words(view.text if view.is_shouted else blanked(sentence.text, sentence.spans, " "))


def _is_no_name(words: list[str], text: str, context: Context) -> bool:
    """A name ends in a word with a capital, and has one that is rarer without it."""
    if not words:
        return False
    codec = context.passes.source

    def is_common(word: str) -> bool:
        lower, written = codec.encode(word.lower()), codec.encode(word)
        # `int` drops the text that an unknown token carries.
        is_piece = word.istitle() and len(lower) == 1 and word.lower() in codec.spell(int(lower[0]))
        return is_piece and (len(written) > 1 or lower[0] < written[0])  # frequent pieces come first

    is_cue_or_label = text.endswith((")", "]", "...", "…"))
    return words[-1].islower() or (any if is_cue_or_label else all)(map(is_common, words))


def _differs(text: str, other: str) -> bool:
    words = set(_words(text))
    return 2 * len(words & set(_words(other))) < len(words)


def _words(text: str) -> list[str]:
    return [unit for unit in UNITS.findall(text) if unit[0].isalpha()]
