"""The text of a language model: one tokenizer, perhaps a start token, and perhaps a chat template."""

import json

import tokenizers

from wordferry.core.generation import Chat, Tag
from wordferry.importers.checkpoint import Checkpoint, reading
from wordferry.importers.framing import Framing
from wordferry.importers.vocabulary import finish, read_description

_TEMPLATE = "chat_template.jinja"


def framing(checkpoint: Checkpoint) -> Framing:
    description, stated = read_description(checkpoint, "BPE"), checkpoint.tokenizer_config
    original = tokenizers.Tokenizer.from_str(json.dumps(description))
    names = {key: _name(stated[key]) for key in ("bos_token", "eos_token") if stated.get(key)}
    marked = original.encode("a")
    first = marked.ids[: marked.special_tokens_mask.index(0)]
    vocabulary = finish(description, checkpoint.config["vocab_size"])
    controls, chat = {name: token for token, name in vocabulary.controls.items()}, None
    if template := _template(checkpoint):
        chat = Chat(template=template, controls=controls, variables=names)
    ends = [controls[names["eos_token"]]] if names.get("eos_token") in controls else []
    return Framing(vocabulary, vocabulary, always=Tag(source=tuple(first)), chosen_controls=ends, chat=chat)


def _name(token: str | dict[str, str]) -> str:
    return token if isinstance(token, str) else token["content"]


def _template(checkpoint: Checkpoint) -> str | None:
    if _TEMPLATE in checkpoint.files:
        with reading(path := checkpoint.path(_TEMPLATE)):
            return path.read_text("utf-8")
    stated = checkpoint.tokenizer_config.get("chat_template")
    return {x["name"]: x["template"] for x in stated}["default"] if isinstance(stated, list) else stated
