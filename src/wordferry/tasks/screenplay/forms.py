"""What the assistant asks a model, and the form that each answer must have. Training records use the same."""

import re
from collections.abc import Sequence

ACTS = {"one": "Act One", "two-a": "Act Two A", "two-b": "Act Two B", "three": "Act Three"}
_TAGS = "Tag the heading with <bsl> <esl>, action with <bal> <eal>, names with <bcn> <ecn> and dialogue with <bd> <ed>."

# Every part is bounded, so a text always comes to its end. A full stop after a title ends no sentence.
_WORDS = r"(?:(?:Mrs?|Ms|Dr|St)\. |[^<>\p{C}\p{Zl}\p{Zp}.!?#*_\[\]])"
_SENTENCE = rf"[\p{{L}}\p{{N}}\"'(]{_WORDS}{{1,240}}+[.!?。।]{{1,3}}[\"')]?"
_NAME = r"[\p{Lu}\p{Lo}][\p{Lu}\p{Lo}\p{M}\p{N} .'-]{0,23}[\p{Lu}\p{Lo}\p{M}\p{N}]"
_PLACE = r"[\p{Lu}\p{Lo}][\p{Lu}\p{Lo}\p{M}\p{N} '-]{1,48}[\p{Lu}\p{Lo}\p{M}\p{N}]"


def _prose(least: int, most: int) -> str:
    return rf"{_SENTENCE}(?: {_SENTENCE}){{{least - 1},{most - 1}}}"


def scene_form(names: Sequence[str] = ()) -> str:
    """A heading, action, and two to six speeches, each perhaps with action. `names` are the only ones who speak."""
    name, action = "|".join(map(re.escape, names)) or _NAME, rf"\n<bal> {_prose(1, 3)} <eal>"
    speech = rf"\n<bcn> (?:{name}) <ecn>\n<bd> {_prose(1, 3)} <ed>"
    return rf"<bsl> (?:INT|EXT)\. {_PLACE} <esl>{action}(?:{speech}(?:{action})?){{2,6}}"


IDEA_FORM = _prose(2, 4)
PLOT_FORM = "\n".join(f"{name}: {_prose(2, 5)}" for name in ACTS.values())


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
    return {key: line.partition(": ")[2] for key, line in zip(ACTS, text.split("\n"), strict=False)}


# For a model that was not trained on such records. All model-written.
_STORY = "A lighthouse keeper finds a child in a drifting boat."
_ACTS = (
    "Edda keeps a lighthouse alone. After a storm she finds a boy asleep in a drifting boat.",
    "She hides him from the harbour master and teaches him to tend the lamp. Slowly he begins to speak.",
    "A stranger arrives and claims to be his uncle. The boy is terrified, and Edda learns that he saw a murder.",
    "Edda lures the man onto the rocks, where the coastguard waits. The boy chooses to stay with her.",
)
_FIRST = (
    "<bsl> EXT. ROCKY SHORE - DAWN <esl>\n<bal> Edda drags a boat out of the surf. Something moves inside. <eal>\n"
    "<bcn> EDDA <ecn>\n<bd> Who put you in there? <ed>\n<bcn> BOY <ecn>\n<bd> Please don't tell anyone. <ed>"
)
_SECOND = (
    "<bsl> INT. KITCHEN - DAY <esl>\n<bal> The boy eats soup, wrapped in a blanket. Someone knocks. <eal>\n"
    "<bcn> BOY <ecn>\n<bd> It's him. He followed me. <ed>\n<bcn> EDDA <ecn>\n<bd> Go upstairs, and keep quiet. <ed>"
)
IDEA_EXAMPLE = ask_idea(_STORY), f"{_ACTS[0]} {_ACTS[2]}"
PLOT_EXAMPLE = ask_plot(_STORY), plot_text(_ACTS)
SCENE_EXAMPLE = ask_scene(_STORY), _FIRST
NEXT_EXAMPLE = ask_next(_FIRST), _SECOND
