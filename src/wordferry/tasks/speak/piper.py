"""Piper's voices, by name or from a file. Its library finds the phonemes, with eSpeak NG, and runs ONNX Runtime."""

import json
import threading
from pathlib import Path

import numpy as np

from wordferry.core.errors import ModelError
from wordferry.core.extras import needs
from wordferry.core.machine import usable_cores
from wordferry.importers.checkpoint import reading
from wordferry.simd.arrays import Array
from wordferry.tasks.speak.voice import Voice

_REPOSITORY, _LONGEST = "rhasspy/piper-voices", 400
_PHONEMISING = threading.Lock()  # eSpeak has one state for the whole process


def open_piper(name: str | Path, threads: int | None) -> Voice:
    with needs("piper_tts", "A Piper voice"):
        from piper_tts import PiperConfig, PiperVoice
    import onnxruntime

    network, description = _files(name)
    with reading(description):
        stated = json.loads(description.read_bytes())
        config, language = PiperConfig.from_dict(stated), stated.get("language", {}).get("code")
    if (kind := stated.get("phoneme_type", "espeak")) not in ("espeak", "text"):  # the others download more
        raise ModelError(f"{name}: has phonemes of the type {kind}, which is not supported. Use another voice.")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or usable_cores()
    # Optimising the graph takes half a second, which only minutes of speech would win back.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.force_spinning_stop", "1")  # the other models need the cores
    with reading(network):
        voice = PiperVoice(onnxruntime.InferenceSession(str(network), options, ["CPUExecutionProvider"]), config)

    def say(text: str) -> Array:
        with _PHONEMISING:
            sentences = voice.phonemize(text.replace("[[", "[ ["))  # which would start phonemes
        parts = [voice.phoneme_ids_to_audio(voice.phonemes_to_ids(phonemes)) for phonemes in sentences if phonemes]
        samples = np.concatenate([np.zeros(1, np.float32), *parts])
        return samples * np.float32(0.9 / max(np.abs(samples).max(), 1e-3))

    return Voice(say, config.sample_rate, language and language.replace("_", "-"), _LONGEST)


def _files(name: str | Path) -> tuple[Path, Path]:
    if Path(name).suffix.lower() == ".onnx":
        for path in (both := (Path(name), Path(f"{name}.json"))):
            if not path.is_file():
                raise ModelError(f"{path}: is missing. A Piper voice is a file .onnx with its .onnx.json beside it.")
        return both
    from wordferry.importers.hub import hub_file

    locale, speaker, quality = str(name).split("-")
    file = f"{locale.partition('_')[0]}/{locale}/{speaker}/{quality}/{name}.onnx"
    description = hub_file(_REPOSITORY, f"{file}.json", str(name))
    return hub_file(_REPOSITORY, file, str(name)), description
