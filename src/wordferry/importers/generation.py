"""From the generation settings of transformers to ours."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from wordferry.core.generation import Generation, Tag
from wordferry.importers.checkpoint import Checkpoint
from wordferry.importers.framing import Framing
from wordferry.simd.arrays import Array

# Settings that would change the output in a way that our search cannot, with the value at which each does nothing.
_NEUTRAL: dict[str, object] = {
    **dict.fromkeys(("repetition_penalty", "encoder_repetition_penalty", "num_beam_groups", "guidance_scale"), 1),
    **dict.fromkeys(("do_sample", "token_healing", "encoder_no_repeat_ngram_size", "diversity_penalty"), 0),
    **dict.fromkeys(("begin_suppress_tokens", "constraints", "force_words_ids", "forced_decoder_ids"), []),  # noqa: RUF024
    **dict.fromkeys(("dola_layers", "exponential_decay_length_penalty", "sequence_bias", "stop_strings"), None),
    **{"penalty_alpha": 0, "watermarking_config": None},
}
_LIBRARY_MAX_LENGTH = 20  # old releases of transformers wrote their default into every checkpoint
_REMEDY = "Remove it from a copy of the model, or use another model."


def stated_settings(checkpoint: Checkpoint) -> dict[str, Any]:
    """Those of generation_config.json, or in an older checkpoint those of config.json."""
    file = "generation_config.json"
    stated = checkpoint.json(file) if file in checkpoint.files else checkpoint.config
    tokens = {key: checkpoint.config.get(key) for key in ("decoder_start_token_id", "eos_token_id", "pad_token_id")}
    return {key: value for layer in (tokens, stated) for key, value in layer.items() if value is not None}


def read_generation(checkpoint: Checkpoint, framing: Framing, vocabulary: int) -> tuple[Generation, Array]:
    """The rules of the search, and the weight `is_output`."""
    settings = stated_settings(checkpoint) | dict(framing.task_settings)
    for key, neutral in _NEUTRAL.items():
        if settings.get(key) not in (None, neutral):
            raise checkpoint.refusal(key, settings[key], _REMEDY)
    end = _one_token(checkpoint, "eos_token_id", settings["eos_token_id"])
    if settings.get("forced_eos_token_id", end) not in (end, [end]):
        raise checkpoint.refusal("forced_eos_token_id", settings["forced_eos_token_id"], _REMEDY)

    always = framing.always
    has_target_tags = any(tag.target for tag in framing.targets.values())
    if "forced_bos_token_id" in settings and not has_target_tags:
        always += Tag(target=(settings["forced_bos_token_id"],))
    # The lengths of transformers count the start token, a forced first token and a forced end token.
    forced = len(always.target) + has_target_tags
    least, most = _length(settings, "min") - forced, _length(settings, "max") - forced
    rules = Generation(
        start_token=settings["decoder_start_token_id" if "decoder_start_token_id" in settings else "pad_token_id"],
        end_token=end,
        always=always,
        sources=framing.sources,
        targets=framing.targets,
        beam=settings.get("num_beams", 1),
        length_penalty=settings.get("length_penalty", 1.0),
        min_length=max(least, 0),
        max_length=0 if framing.is_translator else max(most - ("forced_eos_token_id" in settings), 0),
        no_repeat=settings.get("no_repeat_ngram_size", 0),
    )
    banned = [_one_token(checkpoint, "bad_words_ids", words) for words in settings.get("bad_words_ids", ())]
    never = [*framing.target.controls, *banned, *settings.get("suppress_tokens", ())]
    is_output = (np.arange(vocabulary) < framing.target.size) & ~np.isin(np.arange(vocabulary), never)
    is_output[[end, *(token for token in framing.chosen_controls if token not in banned)]] = True
    return rules, is_output


def read_prompting(checkpoint: Checkpoint, framing: Framing, vocabulary: int) -> tuple[Generation, Array]:
    """The same for a language model. How it samples is left to the user."""
    settings = stated_settings(checkpoint)
    end, *others = dict.fromkeys([*np.ravel(settings["eos_token_id"]).tolist(), *framing.chosen_controls])
    start = settings.get("bos_token_id", checkpoint.config.get("bos_token_id"))
    rules = Generation(
        start_token=end if start is None else start, end_token=end, other_end_tokens=tuple(others), beam=1,
        always=framing.always, chat=framing.chat,
    )  # fmt: skip
    tokens = np.arange(vocabulary)
    is_text = (tokens < framing.target.size) & ~np.isin(tokens, list(framing.target.controls))
    return rules, is_text | np.isin(tokens, [end, *others])


def _length(settings: Mapping[str, Any], bound: str) -> int:
    """In tokens after the start token; not positive if there is no such bound."""
    total = settings.get(f"{bound}_length", 0)
    return settings.get(f"{bound}_new_tokens", 0 if (bound, total) == ("max", _LIBRARY_MAX_LENGTH) else total - 1)


def _one_token(checkpoint: Checkpoint, setting: str, tokens: int | list[int]) -> int:
    if isinstance(tokens, int):
        return tokens
    if len(tokens) != 1:
        raise checkpoint.refusal(setting, tokens, "Only a single token is. " + _REMEDY)
    return tokens[0]
