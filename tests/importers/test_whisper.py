"""A tiny random Whisper against transformers."""

import json
import shutil

import numpy as np
import pytest
import tokenizers
import torch
import transformers

import wordferry
from wordferry.audio.detector import TICK, Detector
from wordferry.audio.features import whisper_features
from wordferry.backends import open_backend
from wordferry.bundle.reading import ModelFolder
from wordferry.core.errors import ModelError, WordferryWarning
from wordferry.importers import converted

CONTROLS = "endoftext startoftranscript en de jw translate transcribe startoflm startofprev nospeech notimestamps"
END, START, ENGLISH, GERMAN, _, _, TRANSCRIBE, *_, FIRST_TIME = range(256, 268)
FRAMES = 300


def noise(seconds):
    count = int(16_000 * seconds)
    return (np.random.default_rng(0).normal(0, 0.1, count) * np.sin(np.arange(count) / 900) ** 4).astype(np.float32)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    torch.manual_seed(0)
    sizes = {"d_model": 64, "vocab_size": FIRST_TIME + FRAMES // 2 + 1, "max_source_positions": FRAMES // 2}
    for side in "encoder", "decoder":
        sizes |= {f"{side}_layers": 2, f"{side}_attention_heads": 2, f"{side}_ffn_dim": 96}
    tokens = {"pad_token_id": END, "bos_token_id": END, "eos_token_id": END, "decoder_start_token_id": START}
    config = transformers.WhisperConfig(max_target_positions=100, begin_suppress_tokens=None, **sizes, **tokens)
    model = transformers.WhisperForConditionalGeneration(config)
    with torch.no_grad():
        for weight in model.parameters():
            weight += 0.1 * torch.randn_like(weight)
    model.generation_config.suppress_tokens = [5]
    model.save_pretrained(folder := tmp_path_factory.mktemp("whisper"))
    letters = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE({x: i for i, x in enumerate(letters)}, []))
    tokenizer.pre_tokenizer, tokenizer.decoder = tokenizers.pre_tokenizers.ByteLevel(), tokenizers.decoders.ByteLevel()
    tokenizer.add_special_tokens([f"<|{name}|>" for name in CONTROLS.split()])
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


@pytest.fixture
def copy(folder, tmp_path):
    return shutil.copytree(folder, tmp_path / "copy")


@pytest.mark.parametrize(("seconds", "bands"), [(0.01, 80), (1.234, 80), (2.99, 80), (3, 128)])
def test_features_equal_those_of_transformers(seconds, bands):
    extractor = transformers.WhisperFeatureExtractor(feature_size=bands, chunk_length=3)
    theirs = extractor(noise(seconds), sampling_rate=16_000).input_features[0]
    np.testing.assert_allclose(whisper_features(noise(seconds), bands, FRAMES), theirs.T, atol=1e-3)


@pytest.mark.parametrize(("device", "tolerance"), [("torch", 1e-4), ("cpu", 0.1)])
def test_logits_equal_those_of_transformers(folder, device, tolerance):
    features, inputs = whisper_features(noise(2), 80, FRAMES), [START, GERMAN, TRANSCRIBE, FIRST_TIME, 70, 71, 300]
    model = transformers.WhisperForConditionalGeneration.from_pretrained(folder)
    with torch.no_grad():
        theirs = model(torch.tensor(features.T[None]), decoder_input_ids=torch.tensor([inputs])).logits[0].numpy()
    ours = ModelFolder(converted(folder))
    backend = open_backend(ours.config.model, ours.weights, device, None if device == "torch" else 1)
    with backend.decoding([features], [START], is_alone=True) as state:
        for expected, token in zip(theirs, [*inputs[1:], END], strict=True):
            logits, tokens = state.scores()
            allowed = ours.weights["is_output"][tokens].astype(bool)
            np.testing.assert_allclose(logits[0, : len(tokens)][allowed], expected[tokens][allowed], atol=tolerance)
            state.advance(np.zeros(1, np.int32), np.array([token], np.int32))
    assert theirs.std() > 0.5


def test_languages_are_found_though_the_settings_do_not_list_them(copy):
    assert not ModelFolder(converted(copy)).weights["is_output"][[5, START, TRANSCRIBE]].any()
    (copy / "generation_config.json").unlink()
    assert list(wordferry.info(copy).generation.sources) == ["en", "de", "jv"]
    (copy / "generation_config.json").write_text('{"is_multilingual": false}')
    assert not wordferry.info(copy).generation.sources


@pytest.mark.parametrize(
    ("file", "setting", "value"),
    [
        ("config.json", "scale_embedding", True),
        ("config.json", "max_target_positions", 999),
        ("config.json", "architectures", ["WhisperForAudioClassification"]),
        ("preprocessor_config.json", "hop_length", 200),
    ],
)
def test_what_is_not_supported_is_refused_by_name(copy, file, setting, value):
    (copy / file).write_text(json.dumps(json.loads((copy / "config.json").read_bytes()) | {setting: value}))
    with pytest.raises(ModelError, match=setting):
        wordferry.load(copy)


@pytest.mark.parametrize("beam", [1, 5])
def test_a_loop_is_caught(copy, monkeypatch, beam):
    model = transformers.WhisperForConditionalGeneration.from_pretrained(copy)
    with torch.no_grad():  # whatever it has heard or written, it prefers "a"
        model.model.decoder.layer_norm.weight.zero_()
        model.model.decoder.layer_norm.bias.copy_(30 * model.proj_out.weight[ord("a") - ord("!")])
    model.save_pretrained(copy)
    monkeypatch.setattr(Detector, "chances", lambda _, samples: np.ones(len(samples) // TICK))
    with pytest.warns(WordferryWarning, match="repeat itself"):
        text = wordferry.transcribe(copy, (noise(2), 16_000), beam=beam).text
    assert "a" * 8 not in text


def test_a_size_of_zero_is_refused(copy):
    config = json.loads((copy / "config.json").read_bytes())
    (copy / "config.json").write_text(json.dumps(config | {"encoder_attention_heads": 0}))
    with pytest.raises(ModelError, match="cannot be converted"):
        converted(copy)
