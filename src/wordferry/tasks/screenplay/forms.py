"""What the assistant asks a model, and the form that each answer must have. Training records use the same."""

import re
from collections.abc import Sequence

ACTS = {"one": "Act One", "two-a": "Act Two A", "two-b": "Act Two B", "three": "Act Three"}
_TAGS = "Tag the heading with <bsl> <esl>, action with <bal> <eal>, names with <bcn> <ecn> and dialogue with <bd> <ed>."

# Every part is bounded, so a text always comes to its end. A full stop after a title ends no sentence.
_WORDS = r"(?:(?:Mrs?|Ms|Dr|St)\. |[^<>\p{C}\p{Zl}\p{Zp}.!?#*_\[\]])"
_SENTENCE = rf"[\p{{L}}\"'(]{_WORDS}{{1,200}}+(?:[.!?。।]{{1,3}}[\"')]?|(?=[\n<]))"
_NAME, _PLACE = r"\p{L}[\p{L}\p{M} .'-]{1,20}+", r"\p{L}[\p{L}\p{M} ,'-]{2,40}+"


def _element(tag: str, body: str) -> str:
    """A model that would rather end the line than write the closing tag may. Held back, it writes nonsense."""
    return rf"<b{tag}> ?{body} ?(?:<e{tag}> ?)?\n"


def _prose(least: int, most: int) -> str:
    return rf"{_SENTENCE}(?: {_SENTENCE}){{{least - 1},{most - 1}}}"


def scene_form(names: Sequence[str] = ()) -> str:
    """A heading, and two to six speeches, each perhaps after action. `names` are the only ones who speak."""
    name, action = "|".join(map(re.escape, names)) or _NAME, _element("al", _prose(1, 3))
    speech = _element("cn", f"(?:{name})") + _element("d", _prose(1, 3))
    turn = f"(?:{action})?{speech}"
    return _element("sl", rf"(?:INT|EXT)\. {_PLACE}") + rf"(?:{turn}){{1,5}}{turn}?\n?"  # the last line end may lack


IDEA_FORM = _prose(2, 4) + r"\n?"
PLOT_FORM = "\n\n?".join(f"{name}: {_prose(2, 5)}" for name in ACTS.values()) + r"\n?"


def ask_idea(storyline: str) -> str:
    return f"Tell the story of a film in a few sentences.\nStoryline: {storyline}"


def ask_plot(storyline: str) -> str:
    return f"Write the plot of a film in four acts.\nStoryline: {storyline}"


def ask_scene(storyline: str) -> str:
    return f"Write the first scene of a screenplay. {_TAGS}\nStoryline: {storyline}"


def ask_next(before: str) -> str:
    return f"Write the next scene of this screenplay. {_TAGS}\n{before}"


def plot_text(acts: Sequence[str]) -> str:
    return "\n".join(f"{name}: {text}" for name, text in zip(ACTS.values(), acts, strict=True))


def acts_of(text: str) -> dict[str, str]:
    return {key: line.partition(": ")[2] for key, line in zip(ACTS, filter(None, text.split("\n")), strict=False)}


# For a model that was not trained on such records. All model-written, and without names, which a small model copies.
_STORY = "A woman finds a letter that was never sent."
_ACTS = (
    "A woman lives a quiet life. One day she finds a letter that was never sent.",
    "She sets out to learn who wrote it. An old friend agrees to help her.",
    "Everything goes wrong. She learns that her friend has lied to her from the start.",
    "She faces him, and hears the truth. At last she goes home, and she has changed.",
)
_FIRST = (
    "<bsl> INT. WORKROOM - NIGHT <esl>\n<bal> A woman opens an old desk, and a letter falls out. <eal>\n"
    "<bcn> WOMAN <ecn>\n<bd> This letter is forty years old. <ed>\n<bcn> MAN <ecn>\n<bd> Who was it for? <ed>"
)
_SECOND = (
    "<bsl> EXT. STREET - DAY <esl>\n<bal> They stop in front of a house. She holds up the letter. <eal>\n"
    "<bcn> MAN <ecn>\n<bd> Are you sure about this? <ed>\n<bcn> WOMAN <ecn>\n<bd> No. Ring the bell. <ed>"
)
IDEA_EXAMPLE = ask_idea(_STORY), f"{_ACTS[0]} {_ACTS[2]}"
PLOT_EXAMPLE = ask_plot(_STORY), plot_text(_ACTS)
SCENE_EXAMPLE = ask_scene(_STORY), _FIRST
NEXT_EXAMPLE = ask_next(_FIRST), _SECOND
