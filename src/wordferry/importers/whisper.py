"""Whisper's network and tokens."""

from typing import Any

import numpy as np

from wordferry.core.generation import Generation, Tag
from wordferry.core.hearing import Hearing
from wordferry.core.speech import WhisperArchitecture
from wordferry.importers import bart_like
from wordferry.importers.checkpoint import Checkpoint
from wordferry.importers.network import Network
from wordferry.importers.tensors import Tensors
from wordferry.importers.vocabulary import Vocabulary
from wordferry.simd.arrays import Array

_SPECTROGRAM = {"sampling_rate": 16_000, "n_fft": 400, "hop_length": 160}
_CODES = {"jw": "jv"}  # where Whisper's is not the usual one
_ENGLISH_VOCABULARY = 51_864


def network(checkpoint: Checkpoint, tensors: Tensors) -> Network:
    """Takes from `tensors` what must change its shape."""
    config = checkpoint.config
    longest, shorter = config["max_source_positions"], config["max_target_positions"]
    for setting, is_odd in (
        ("scale_embedding", config.get("scale_embedding")),
        ("activation_function", config["activation_function"] != "gelu"),
        ("max_target_positions", shorter > longest),
        ("encoder_attention_heads", config["d_model"] % (32 * config["encoder_attention_heads"])),
    ):
        if is_odd:
            raise checkpoint.refusal(setting, config[setting])
    plain = bart_like.architecture(checkpoint, norm_position="pre").model_dump(exclude={"network"})
    shape = WhisperArchitecture(**plain | {"max_length": longest, "bands": config["num_mel_bins"]})
    renames, defaults = bart_like.renames(shape), bart_like.defaults(shape)
    renames["decoder.positions"] = [
        np.pad(tensors.pop("decoder.embed_positions.weight")(), ((0, longest - shorter), (0, 0)))
    ]
    for name in "conv1", "conv2":
        renames[name] = [tensors.pop(f"encoder.{name}.weight")().swapaxes(1, 2).reshape(shape.width, -1)]
        renames[f"{name}_bias"] = [f"encoder.{name}.bias"]
    parts = (part for some in renames.values() for part in some if isinstance(part, str))
    defaults |= {part: np.zeros(shape.width, np.float32) for part in parts if part.endswith("k_proj.bias")}
    if "proj_out.weight" in tensors:
        tensors["lm_head.weight"] = tensors.pop("proj_out.weight")
    return Network(shape, renames, defaults)


def rules(checkpoint: Checkpoint, vocabulary: Vocabulary) -> tuple[Generation, Hearing, Array]:
    """Also which tokens may be chosen."""
    config, ids = checkpoint.config, {name: token for token, name in vocabulary.controls.items()}
    features, settings = (
        checkpoint.json(name) if name in checkpoint.files else {}
        for name in ("preprocessor_config.json", "generation_config.json")
    )
    for setting, usual in _SPECTROGRAM.items():
        if features.get(setting, usual) != usual:
            raise checkpoint.refusal(setting, features[setting])
    stated: dict[str, Any] = config | settings
    languages = {}
    if stated.get("is_multilingual", config["vocab_size"] != _ENGLISH_VOCABULARY):  # many a tuned model does not say
        languages = {name: x for name, x in ids.items() if ids["<|startoftranscript|>"] < x < ids["<|translate|>"]}
    generation = Generation(
        start_token=ids["<|startoftranscript|>"],
        end_token=(end := ids["<|endoftext|>"]),
        always=Tag(target=(ids["<|transcribe|>"],) * bool(languages)),
        sources={_CODES.get(name[2:-2], name[2:-2]): Tag(target=(token,)) for name, token in languages.items()},
        max_length=config["max_target_positions"],
    )
    first_time = ids["<|notimestamps|>"] + 1
    hearing = Hearing(bands=config["num_mel_bins"], first_time=first_time, no_speech=first_time - 2)
    is_output = np.ones(config["vocab_size"], bool)
    is_output[end + 1 : first_time] = is_output[stated.get("suppress_tokens") or []] = False
    is_output[[end, hearing.no_speech, *languages.values()]] = True
    return generation, hearing, is_output
