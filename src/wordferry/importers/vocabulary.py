"""Build the tokenizer.json of a converted model. `subword/library.py` runs it, and explains its marked pieces."""

import json
from typing import Any, NamedTuple

import tokenizers

from wordferry.importers.checkpoint import Checkpoint, is_failure, reading
from wordferry.subword.library import LibraryTokenizer, added_token, control_piece

SPACE = "▁"


class Vocabulary(NamedTuple):
    json: str
    size: int
    controls: dict[int, str]  # tokens that are not text, with their published names

    def encode(self, text: str) -> tuple[int, ...]:
        return tuple(LibraryTokenizer(self.json).encode(text))


def read_description(checkpoint: Checkpoint, kind: str) -> dict[str, Any]:
    """The checkpoint's tokenizer.json in the library's current form, which must have a model of this kind."""
    with reading(path := checkpoint.path("tokenizer.json")):
        description = json.loads(tokenizers.Tokenizer.from_file(str(path)).to_str())
    if description["model"]["type"] != kind:
        raise checkpoint.refusal("the tokenizer's model.type", description["model"]["type"])
    return description


def metaspace(prepend: str = "always", split: bool = True) -> dict[str, Any]:
    return {"type": "Metaspace", "replacement": SPACE, "prepend_scheme": prepend, "split": split}


def finish(description: dict[str, Any], size: int | None = None) -> Vocabulary:
    """Put the control tokens out of the reach of any text, and drop what would add or cut tokens.

    Args:
        size: the model's vocabulary. Control tokens beyond it, such as the mask of some BART models, are dropped.
    """
    model, added = description["model"], sorted(description["added_tokens"], key=lambda entry: entry["id"])
    if model["type"] == "BPE":
        while size and added and added[-1]["special"] and added[-1]["id"] >= size:
            model["vocab"].pop(added.pop()["content"], None)
    controls = {entry["id"]: entry["content"] for entry in added if entry["special"]}
    for token, piece in controls.items():
        if model["type"] == "Unigram":
            if token < len(model["vocab"]):
                model["vocab"][token][0] = control_piece(piece)
        elif piece in model["vocab"]:
            model["vocab"][control_piece(piece)] = model["vocab"].pop(piece)
    if model.get("unk_token") in controls.values():
        model["unk_token"] = control_piece(model["unk_token"])
    if model["type"] == "BPE":
        names = set(controls.values())
        model["merges"] = [pair for pair in model["merges"] if names.isdisjoint((*pair, "".join(pair)))]
    added = [
        added_token(entry["id"], control_piece(entry["content"])) if entry["special"] else entry for entry in added
    ]
    unwanted = dict.fromkeys(("truncation", "padding", "post_processor"))
    text = json.dumps(description | unwanted | {"version": "1.0", "added_tokens": added}, ensure_ascii=False)
    try:
        return Vocabulary(text, len(LibraryTokenizer(text)), controls)
    except BaseException as error:
        if not is_failure(error):
            raise
        raise ValueError(f"its tokenizer is inconsistent: {error}") from None
