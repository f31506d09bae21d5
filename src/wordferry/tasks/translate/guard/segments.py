"""Translate texts that need care: take them apart, translate their sentences, and put them together again."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise

from wordferry.tasks.translate.guard.attempts import translate_sentences
from wordferry.tasks.translate.guard.context import Context
from wordferry.tasks.translate.guard.drafts import Draft
from wordferry.tasks.translate.guard.layout import Part, lay_out
from wordferry.tasks.translate.guard.links import Links, align
from wordferry.tasks.translate.guard.marks import Placed, needs_links, place_marks
from wordferry.tasks.translate.translation import Translation, joined
from wordferry.text.messages import choices, lift_tags
from wordferry.text.segments import ATOM, Mark, Segment, mark_places, plain_text
from wordferry.text.units import space_between

Marked = tuple[Translation, Placed]  # an atom is a character of the text; the other marks have no width


def translate_segments(segments: Sequence[Segment], context: Context) -> list[list[Marked]]:
    """For each, its `context.n` best translations, or one."""
    tags: dict[Mark, str] = {}
    lifted = [
        [x for part in segment for x in (lift_tags(part, tags) if _has_markup(part) else [part])]  # type: ignore[arg-type]
        for segment in segments
    ]
    layouts = [lay_out(plain_text(segment), context) for segment in lifted]
    inner_flags = _translate_choices(layouts, context)
    new = [part for parts in layouts for part in parts if part.is_sentence and not _remembered(part, context)]
    translated = iter(translate_sentences(new, context))

    jobs: list[list[list[tuple[Draft, Placed]]]] = []  # for each segment and rank
    for segment, parts in zip(lifted, layouts, strict=True):
        marks, drafts = _marks_by_part(mark_places(segment), parts), []
        for part in parts:
            drafts.append(next(translated) if part.is_sentence and not _remembered(part, context) else [])
        ranks = range(max(1, *map(len, drafts)))
        jobs.append(
            [
                [
                    (some[min(rank, len(some) - 1)] if some else _given(part, context), its_marks)
                    for part, some, its_marks in zip(parts, drafts, marks, strict=True)
                ]
                for rank in ranks
            ]
        )
    marked = [x for ranks in jobs for job in ranks for x in job if x[1] and needs_links(x[0].part, x[1], x[0].text)]
    links = {draft: Links(draft.part, draft.text, draft.places) for draft, _ in marked}
    align(list(links.values()), context)
    return [
        [_together(job, links, tags, flags) for job in ranks] for ranks, flags in zip(jobs, inner_flags, strict=True)
    ]


def _has_markup(part: str | Mark) -> bool:
    return isinstance(part, str) and ("<" in part or "&" in part)


def _remembered(part: Part, context: Context) -> Translation | None:
    return context.remembered(part.text) if part.is_sentence and ATOM not in part.text else None


def _given(part: Part, context: Context) -> Draft:
    if remembered := _remembered(part, context):
        return Draft(part._replace(spans=[]), remembered)
    (draft := Draft(part, Translation(part.text))).keep()
    return draft


def _translate_choices(layouts: list[list[Part]], context: Context) -> list[list[str]]:
    """Translate the messages inside ICU's plural and select arguments, in place. Return each text's flags."""
    found = [
        (index, part.spans, number, pieces)
        for index, parts in enumerate(layouts)
        for part in parts
        for number, span in enumerate(part.spans)
        if span.output[0] == "{" and span.kind != "term" and len(pieces := choices(span.output)) > 1
    ]
    messages: list[Segment] = [[message] for *_, pieces in found for message in pieces[1::2]]
    translated = iter(translate_segments(messages, context._replace(n=0)) if messages else ())
    flags: list[list[str]] = [[] for _ in layouts]
    for index, spans, number, pieces in found:
        results = [next(translated)[0][0] for _ in pieces[1::2]]
        pieces[1::2] = [result.text for result in results]
        spans[number] = spans[number]._replace(output="".join(pieces))
        flags[index] += [flag for result in results for flag in result.flags]
    return flags


def _marks_by_part(marks: Placed, parts: list[Part]) -> list[Placed]:
    """At an edge, a closing mark goes with the part before it, and any other with the part after."""
    starts, last = [part.start for part in parts], 0
    found: list[Placed] = [[] for _ in parts]
    for place, mark in marks:
        last = max(last, (bisect_left if mark.kind == "close" else bisect_right)(starts, place) - 1)
        found[last].append((place - starts[last], mark))
    return found


def _together(
    job: list[tuple[Draft, Placed]], links: dict[Draft, Links], tags: dict[Mark, str], flags: list[str]
) -> Marked:
    placed = [place_marks(draft, marks, links.get(draft)) if marks else [] for draft, marks in job]
    parts = [draft.finished() for draft, _ in job]
    for index, (before, after) in enumerate(pairwise(parts[1::2])):
        if not parts[2 * index + 2].text:  # from a script without spaces, perhaps to one with them
            parts[2 * index + 2] = Translation(space_between(before.text, after.text))
    whole, marks, length = joined([*parts, Translation("", flags=tuple(flags))]), [], 0
    for part, some in zip(parts, placed, strict=True):
        marks += [(length + place, mark) for place, mark in some]
        length += len(part.text)
    return _lower_tags(whole._replace(spans=whole.spans + sum(mark.kind == "open" for _, mark in marks)), marks, tags)


def _lower_tags(whole: Translation, marks: Placed, tags: dict[Mark, str]) -> Marked:
    """The tags that `lift_tags` took from the text go back into it."""
    pieces: list[Translation] = []
    kept, done, length = [], 0, 0
    for place, mark in marks:
        if mark not in tags:
            kept.append((length + place - done, mark))
            continue
        pieces += Translation(whole.text[done:place], certainty=whole.certainty[done:place]), Translation(tags[mark])
        done, length = place + (mark.kind == "atom"), length + place - done + len(tags[mark])
    lowered = joined([*pieces, Translation(whole.text[done:], certainty=whole.certainty[done:])])
    return whole._replace(text=lowered.text, certainty=lowered.certainty), kept
