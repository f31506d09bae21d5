"""From an encoder's checkpoint to what a model folder holds: its task, labels, pooling and tokenizer."""

import json
from itertools import groupby
from typing import Any, NamedTuple

import tokenizers

from wordferry.core.reading import Reading
from wordferry.core.tasks import TaskName
from wordferry.importers.checkpoint import Checkpoint, reading
from wordferry.importers.vocabulary import Vocabulary, finish
from wordferry.metrics.spans import marks_spans

_TASKS: dict[str, TaskName] = {"SequenceClassification": "classify", "TokenClassification": "tag"}
_TASKS |= {"": "embed", "MaskedLM": "embed", "PreTraining": "embed"}
_POOLINGS = {"cls": "first", "cls_token": "first", "mean": "mean", "mean_tokens": "mean", "max": "max"}
_POOLINGS |= {"max_tokens": "max"}
_ACTIVATIONS = {"Tanh": "tanh", "ReLU": "relu", "Identity": "none"}
_REMEDY = "Use an encoder that classifies, tags or embeds."


class Description(NamedTuple):
    task: TaskName
    head: dict[str, Any]  # for the architecture
    reading: Reading
    vocabulary: Vocabulary
    max_length: int | None = None  # where it is less than the network's
    lowercase: bool = False
    dense_folder: str = ""  # has the weights of a layer after the pooling


def describe(checkpoint: Checkpoint) -> Description:
    config = checkpoint.config
    purpose = (config.get("architectures") or [""])[0].partition("For")[2]
    if (task := _TASKS.get(purpose)) is None:
        raise checkpoint.refusal("architectures", config["architectures"], _REMEDY)
    tokenizer = _tokenizer(checkpoint)
    pair = tokenizer.encode("a", "a")
    runs = groupby(zip(pair.ids, pair.special_tokens_mask, strict=True), key=lambda token: token[1])
    marks = [tuple(token for token, _ in run) for is_special, run in runs if is_special]
    rules = dict[str, Any](zip(("opening", "middle", "closing"), marks, strict=True))
    vocabulary = finish(json.loads(tokenizer.to_str()), config["vocab_size"])
    if task == "embed":
        return _embedder(checkpoint, rules, vocabulary)

    names = config.get("id2label") or {str(i): f"LABEL_{i}" for i in range(2)}
    labels = tuple(" ".join(names[str(i)].split()) for i in range(len(names)))
    if (problem := config.get("problem_type")) == "regression":
        raise checkpoint.refusal("problem_type", problem, _REMEDY)
    if task == "classify":
        rules["is_multi_label"] = problem == "multi_label_classification"
    else:
        rules["has_spans"] = marks_spans(labels)
    head = {"pooling": "first" if task == "classify" else "none", "outputs": len(labels)}
    return Description(task, head, Reading(labels=labels, **rules), vocabulary)


def _tokenizer(checkpoint: Checkpoint) -> Any:
    with reading(path := checkpoint.path(file := checkpoint.first_of("tokenizer.json", "vocab.txt"))):
        if file == "tokenizer.json":
            tokenizer = tokenizers.Tokenizer.from_file(str(path))
        else:
            stated = checkpoint.tokenizer_config
            if (name := stated.get("tokenizer_class", "Bert")).removesuffix("Fast").removesuffix("Tokenizer") not in (
                "Bert", "DistilBert",
            ):  # fmt: skip
                raise checkpoint.refusal("tokenizer_class", name)
            tokenizer = tokenizers.BertWordPieceTokenizer(
                str(path), lowercase=stated.get("do_lower_case", True), strip_accents=stated.get("strip_accents"),
                handle_chinese_chars=stated.get("tokenize_chinese_chars", True),
            )  # fmt: skip
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def _embedder(checkpoint: Checkpoint, rules: dict[str, Any], vocabulary: Vocabulary) -> Description:
    """By the modules of sentence-transformers. Without any, the mean of the states."""
    head, modules, dense_folder = dict[str, Any](pooling="mean"), [], ""
    if "modules.json" in checkpoint.files:
        with reading(path := checkpoint.path("modules.json")):
            modules = json.loads(path.read_bytes())
    for module in modules:
        if (kind := module["type"].rpartition(".")[2]) == "Pooling":
            stated = checkpoint.json(f"{module['path']}/config.json")
            modes = [key.removeprefix("pooling_mode_") for key, x in stated.items() if "_mode_" in key and x]
            modes = [stated["pooling_mode"]] if "pooling_mode" in stated else modes
            if len(modes) != 1 or str(modes[0]) not in _POOLINGS:
                raise checkpoint.refusal("pooling_mode", modes)
            head["pooling"] = _POOLINGS[modes[0]]
        elif kind == "Dense" and not (dense_folder or "normalises" in rules):
            head |= _dense(checkpoint, dense_folder := f"{module['path']}/")
        elif kind == "Normalize":
            rules["normalises"] = True
        elif kind != "Transformer":
            raise checkpoint.refusal("a module's type", module["type"])
    file = "sentence_bert_config.json"
    stated = checkpoint.json(file) if file in checkpoint.files else {}
    longest = stated.get("max_seq_length") or (checkpoint.tokenizer_config.get("model_max_length") if modules else None)
    return Description(
        "embed", head, Reading(**rules), vocabulary, longest, bool(stated.get("do_lower_case")), dense_folder
    )


def _dense(checkpoint: Checkpoint, folder: str) -> dict[str, Any]:
    stated, pooled = checkpoint.json(f"{folder}config.json"), "sentence_embedding"
    for setting, usual in ("use_residual", False), ("module_input_name", pooled), ("module_output_name", pooled):
        if (stated.get(setting) or usual) != usual:
            raise checkpoint.refusal(setting, stated[setting])
    if (function := stated.get("activation_function", "Tanh").rpartition(".")[2]) not in _ACTIVATIONS:
        raise checkpoint.refusal("activation_function", function)
    return {"dense": stated["out_features"], "hidden": _ACTIVATIONS[function]}
