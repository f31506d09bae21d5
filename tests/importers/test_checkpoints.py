"""Local checkpoints: the forms of their weights, what is refused, and the cache."""

import os
import re

import numpy as np
import pytest
import torch
import transformers
from damage import damaged, edited, result_or_refusal
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from safetensors import SafetensorError
from safetensors.numpy import load_file as load_arrays
from safetensors.torch import load_file, save_file

import wordferry
from wordferry.bundle import writing
from wordferry.core.errors import ModelError, OutputError
from wordferry.importers import converted


def arrays(folder):
    return load_arrays(converted(folder) / "model.safetensors")


def assert_same_model(a, b):
    np.testing.assert_equal(arrays(a), arrays(b))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_sharded_half_precision_weights_are_widened_exactly(changed, tmp_path, dtype):
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder := changed("bart")).to(dtype)
    (folder / "model.safetensors").unlink()
    model.save_pretrained(folder, max_shard_size="50KB")
    assert len(list(folder.glob("*.safetensors"))) > 1
    narrow = arrays(folder)
    model.float().save_pretrained(folder)
    np.testing.assert_equal(narrow, arrays(folder))


@pytest.mark.parametrize(("family", "is_zip"), [("marian", False), ("m2m_100", True), ("flan", True)])
def test_pytorch_model_bin_gives_the_same_model(checkpoint, changed, family, is_zip):
    state = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder := changed(family)).state_dict()
    torch.save(state, folder / "pytorch_model.bin", _use_new_zipfile_serialization=is_zip)
    (folder / "model.safetensors").unlink()
    assert_same_model(folder, checkpoint(family))


def test_a_pickle_that_holds_code_is_refused_and_not_run(changed, tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (changed("marian") / "model.safetensors").unlink()
    torch.save({"weight": MakesFolder()}, changed("marian") / "pytorch_model.bin")
    with pytest.raises(ModelError, match="never run"):
        wordferry.load(changed("marian"))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("family", "file", "setting", "value"),
    [
        ("t5", "config", "model_type", "mbart"),
        ("t5", "config", "auto_map", {"AutoModel": "modeling.Custom"}),
        ("t5", "tokenizer_config", "auto_map", {"AutoTokenizer": ["tokens.Custom", None]}),
        ("t5", "config", "feed_forward_proj", "gated-mish"),
        ("t5", "config", "quantization_config", {"load_in_8bit": True}),
        ("t5", "config", "task_specific_params", {"translation_en_to_de": {}, "translation_de_to_en": {}}),
        ("t5", "tokenizer_config", "tokenizer_class", "ByT5Tokenizer"),
        ("bart", "config", "architectures", ["BartForSequenceClassification"]),
        ("bart", "config", "normalize_before", True),
        ("bart", "config", "decoder_attention_heads", 2),
        ("bart", "config", "activation_function", "tanh"),
        ("bart", "generation_config", "do_sample", True),
        ("bart", "generation_config", "repetition_penalty", 1.2),
        ("bart", "generation_config", "bad_words_ids", [[7, 8]]),
        ("bart", "generation_config", "eos_token_id", [2, 7]),
        ("marian", "config", "share_encoder_decoder_embeddings", False),
        ("marian", "tokenizer_config", "separate_vocabs", True),
        ("nllb", "tokenizer_config", "legacy_behaviour", True),
    ],
)
def test_an_unsupported_setting_is_refused_by_name(changed, cache, family, file, setting, value):
    folder = changed(family, f"{file}.json", **{setting: value})
    if setting == "feed_forward_proj":
        changed(family, dense_act_fn="mish")
    with pytest.raises(ModelError, match=f"{setting} = .* is not supported"):
        wordferry.load(folder)
    assert not cache.exists()


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"encoder_layers": 3}, "weights lack encoder.layers.2"),
        ({"encoder_layers": 1}, "weight encoder.layers.1.* is not supported"),
        ({"d_model": 64}, r"has shape \(400, 32\)"),
        ({"d_model": None}, "cannot be converted"),
        ({"max_position_embeddings": 16384}, "max_length: .* 8192"),
        ({"vocab_size": 300}, "tokenizer has 400 pieces"),
    ],
)
def test_a_config_that_does_not_fit_is_refused(changed, values, message):
    with pytest.raises(ModelError, match=message):
        wordferry.load(changed("bart", **values))


@pytest.mark.parametrize(
    ("name", "tensor", "message"),
    [
        ("final_logits_bias", torch.full((1, 400), torch.nan), "impossible values"),
        ("final_logits_bias", torch.zeros((1, 400), dtype=torch.int8), "type I8"),
        ("model.decoder.embed_tokens.weight", torch.ones(400, 32), "separate embeddings"),
    ],
)
def test_unusable_weights_are_refused(changed, name, tensor, message):
    path = changed("bart") / "model.safetensors"
    save_file(load_file(path) | {name: tensor}, path)
    with pytest.raises(ModelError, match=message):
        wordferry.load(path.parent)


@pytest.mark.parametrize("file", ["model.safetensors", "source.spm", "vocab.json"])
def test_a_cut_or_missing_file_is_named(changed, cache, file):
    path = changed("marian") / file
    path.write_bytes(path.read_bytes()[:-1000])
    with pytest.raises(ModelError, match=re.escape(f"{file}: is damaged")):
        wordferry.load(path.parent)
    path.unlink()
    with pytest.raises(ModelError, match=f"has no {file}"):
        wordferry.load(path.parent)
    assert not cache.exists()


@pytest.mark.parametrize(
    ("family", "file", "values", "cause"),
    [
        ("marian", "vocab.json", {"▁the": 10**30}, "ids of its vocabulary"),
        ("marian", "vocab.json", {"▁the": 1}, "ids of its vocabulary"),
        ("t5", "tokenizer.json", {"normalizer": {"type": "Precompiled", "precompiled_charsmap": []}}, "is damaged"),
    ],
)
def test_a_tokenizer_that_would_hang_or_panic_is_refused(changed, family, file, values, cause):
    with pytest.raises(ModelError, match=cause):
        wordferry.load(changed(family, file, **values))


@pytest.mark.parametrize("family", ["marian", "t5", "bart"])
@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_any_damage_to_settings_or_tokenizers_gives_a_model_or_a_refusal(changed, family, data):
    folder = changed(family)
    path = data.draw(st.sampled_from(sorted(x for x in folder.iterdir() if x.suffix != ".safetensors")))
    whole = path.read_bytes()
    path.write_bytes(data.draw(edited(whole) | damaged(whole) if path.suffix == ".json" else damaged(whole)))
    try:
        with result_or_refusal():
            wordferry.info(folder)
    finally:
        path.write_bytes(whole)


def test_a_folder_is_converted_again_only_when_it_changes(changed, capsys):
    path = changed("bart") / "model.safetensors"
    first, times = converted(path.parent), path.stat()
    assert "Converting" in capsys.readouterr().err
    (path.parent / "output.txt").write_text("beside the model")
    assert (converted(path.parent), capsys.readouterr().err) == (first, "")

    save_file(load_file(path) | {"final_logits_bias": torch.ones(1, 400)}, path, {"format": "pt"})
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert path.stat().st_size == times.st_size
    assert (arrays(path.parent)["output_bias"] == 1).all()
    assert not first.exists()


def test_a_converted_folder_can_be_moved_and_names_no_path(checkpoint, tmp_path):
    moved = converted(checkpoint("marian")).rename(tmp_path / "moved")
    assert wordferry.info(moved).run["origin"] == "marian"
    assert str(checkpoint("marian").parent) not in (moved / "config.json").read_text()


def test_losing_the_race_to_convert_is_no_error(checkpoint, cache, monkeypatch):
    def save_after_a_rival(*arguments):
        monkeypatch.setattr(writing, "save_file", save)
        converted(checkpoint("t5"))
        save(*arguments)

    save = writing.save_file
    monkeypatch.setattr(writing, "save_file", save_after_a_rival)
    assert wordferry.info(checkpoint("t5")).source.language == "en"
    assert len(list(cache.rglob("config.json"))) == 1


def test_a_full_disk_leaves_nothing(checkpoint, cache, monkeypatch):
    def fail(*_):
        raise SafetensorError("Error while serializing: I/O error: No space left on device (os error 28)")

    monkeypatch.setattr(writing, "save_file", fail)
    with pytest.raises(OutputError, match=r"No space left.*WORDFERRY_CACHE"):
        wordferry.load(checkpoint("t5"))
    assert not [path for path in cache.rglob("*") if path.is_file()]


def test_export_says_that_a_model_is_published(checkpoint, tmp_path):
    pytest.importorskip("ctranslate2")
    with pytest.raises(ModelError, match="is a published model"):
        wordferry.export(checkpoint("t5"), tmp_path / "out")


@pytest.mark.filterwarnings("ignore:.*length limit")
def test_packed_weights_are_read_again_unless_they_are_cut(changed, monkeypatch):
    def translated():
        return wordferry.load(folder).translate("A dog runs.", beam=1, protect=False)

    folder = changed("marian")
    first = translated()
    (path,) = converted(folder).glob("*.packed")
    whole = path.read_bytes()
    path.write_bytes(whole[:-1])
    assert translated() == first and path.read_bytes() == whole
    monkeypatch.delattr("wordferry.engine.packing.to_int8")
    assert translated() == first
