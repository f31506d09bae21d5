"""A scene as a list of elements, as tagged text for a model, and as Fountain for people."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

Kind = Literal["heading", "action", "character", "dialogue"]
TAGS: dict[Kind, str] = {"heading": "sl", "action": "al", "character": "cn", "dialogue": "d"}
_KINDS = {tag: kind for kind, tag in TAGS.items()}
_ELEMENT = re.compile(r"<b(sl|al|cn|d)>([^<>\n]+)")
_HEADING = re.compile(r"(?i)(INT|EXT|EST|INT\.?/EXT|I/E)[. ]")
_MARKUP = re.compile(r"\*|(?<=\[)\[")  # emphasis, a boneyard or a note
_PARENTHETICAL = re.compile(r"^(\([^()]*\)) (?=\S)")


class Element(NamedTuple):
    kind: Kind
    text: str


Scene = Sequence[Element]


def tagged(scene: Scene) -> str:
    texts = (" ".join(text.replace("<", "(").replace(">", ")").split()) for _, text in scene)
    return "\n".join(f"<b{TAGS[kind]}> {text} <e{TAGS[kind]}>" for (kind, _), text in zip(scene, texts, strict=True))


def untagged(text: str) -> Scene:
    """What a model wrote, without a character who then says nothing."""
    scene = [Element(_KINDS[tag], " ".join(body.split())) for tag, body in _ELEMENT.findall(text) if body.strip()]
    names = {text for kind, text in scene if kind == "character"}
    scene = [x for x in scene if x.kind != "action" or x.text not in names]  # a name under the wrong tag
    return scene[:-1] if scene and scene[-1].kind == "character" else scene


def fountain(scene: Iterable[Element]) -> str:
    """Each element is marked where Fountain would take it for another kind, so a model's words stay text."""
    lines = []
    for kind, given in scene:
        text = _MARKUP.sub(lambda found: " [" if found[0] == "[" else f"\\{found[0]}", given)
        if kind == "heading":
            lines += ["", "." * (not _HEADING.match(text)) + text.upper()]
        elif kind == "action":
            lines += ["", "!" * (not text[0].isalnum() or text.isupper() or bool(_HEADING.match(text))) + text]
        elif kind == "character":
            is_plain = text.partition("(")[0].isupper() and text[0].isalpha() and not _HEADING.match(text)
            lines += ["", "@" * (not is_plain) + text]
        else:
            lines.append(_PARENTHETICAL.sub("\\1\n", text))
    return "\n".join(lines[1:])
