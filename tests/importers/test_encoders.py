"""Encoders against transformers, and fine-tuning them."""

import json
import random

import numpy as np
import pytest
import tokenizers
import torch
import toys
import transformers
from commands import refused
from safetensors.torch import save_file

import wordferry

TEXTS = ["We see a Robin, and one pear.", "hammer", " Ada Lind of Oslo saw that [SEP] plum".join("xyz")]
LINES = [text for _, text in toys.labelled(100)] + TEXTS + toys.PEOPLE + toys.PLACES
SIZES = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2, "max_position_embeddings": 66}


def checkpoint(folder, family, head, labels=()):
    folder.mkdir()
    if family == "Roberta":
        learner = tokenizers.ByteLevelBPETokenizer()
        learner.train_from_iterator(LINES, special_tokens=["<s>", "<pad>", "</s>", "<unk>", "<mask>"], min_frequency=1)
    else:
        learner = tokenizers.BertWordPieceTokenizer()
        learner.train_from_iterator(
            LINES, special_tokens=["[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]"], min_frequency=1
        )
    learner.save_model(str(folder))
    kind = transformers.RobertaTokenizer if family == "Roberta" else transformers.BertTokenizer
    tokenizer = kind.from_pretrained(folder, split_special_tokens=True)
    if family != "DistilBert":  # which then has only its vocab.txt
        tokenizer.save_pretrained(folder)
    options = {"vocab_size": len(tokenizer), "pad_token_id": 1, "initializer_range": 0.1}
    options |= {"hidden_dim" if family == "DistilBert" else "intermediate_size": 128}
    options |= {"id2label": dict(enumerate(labels))} if labels else {}
    torch.manual_seed(0)
    network = getattr(transformers, family + head)(getattr(transformers, f"{family}Config")(**SIZES, **options)).eval()
    for weight in network.parameters():
        weight.data += 0.05 * torch.randn(weight.shape)
    network.requires_grad_(False).save_pretrained(folder)
    return tokenizer, network


@pytest.mark.parametrize("family", ["Bert", "Roberta", "DistilBert", "MPNet"])
def test_classifiers_give_the_probabilities_of_transformers(family, tmp_path):
    tokenizer, network = checkpoint(tmp_path / "m", family, "ForSequenceClassification", "abc")
    given = [*TEXTS, (TEXTS[0], TEXTS[1])]
    inputs = (tokenizer(*([x] if isinstance(x, str) else x), return_tensors="pt") for x in given)
    expected = torch.cat([network(**x).logits for x in inputs]).softmax(1).numpy()
    for device, tolerance in ("torch", 1e-4), ("cpu", 0.03):
        found = wordferry.load(tmp_path / "m", device=device).probabilities(given)
        assert np.abs(found - expected).max() < tolerance


def test_a_tagger_labels_each_word_by_its_first_piece(tmp_path):
    tokenizer, network = checkpoint(tmp_path / "m", "Bert", "ForTokenClassification", ["N", "V", "X"])
    words = ["Plums", "and", "sawdrill", "of", "Lima", "."]
    encoded = tokenizer(words, is_split_into_words=True, return_tensors="pt")
    best = network(**encoded).logits[0].argmax(1)
    expected = ["NVX"[best[encoded.word_ids().index(number)]] for number in range(len(words))]
    spans = wordferry.load(tmp_path / "m", device="torch").tag("Plums and sawdrill of Lima.")
    assert [(span.text, span.label) for span in spans] == list(zip(words, expected, strict=True))


def test_a_taggers_labels_mark_spans_in_any_spelling(tmp_path):
    checkpoint(tmp_path / "m", "Bert", "ForTokenClassification", ["O", "B_per", "i-per"])
    assert wordferry.info(tmp_path / "m").reading.has_spans


def test_the_modules_of_sentence_transformers_are_followed_or_refused(tmp_path):
    tokenizer, network = checkpoint(folder := tmp_path / "m", "Bert", "Model")
    modules = [
        {"type": f"sentence_transformers.models.{x}", "path": x} for x in ("Transformer", "Pooling", "Normalize")
    ]
    toys.write(folder / "Pooling/config.json", [json.dumps({"pooling_mode_cls_token": True})])
    toys.write(folder / "sentence_bert_config.json", [json.dumps({"max_seq_length": 16})])
    toys.write(folder / "modules.json", [json.dumps(modules)])
    states = network(**tokenizer(TEXTS, padding=True, truncation=True, max_length=16, return_tensors="pt"))[0]
    found, expected = wordferry.load(folder, device="torch").embed(TEXTS), torch.nn.functional.normalize(states[:, 0])
    assert np.isclose(found, expected, atol=1e-4).all(axis=1).tolist() == [True, True, False]  # it cuts the last
    toys.write(folder / "Pooling/config.json", [json.dumps({"pooling_mode_max_tokens": True})])
    assert wordferry.info(folder).model.pooling == "max"
    assert "Fine-tune it" in refused("classify", folder, input="a")
    for command in "translate", "generate", "summarize":
        assert "wordferry embed" in refused(command, folder, input="a")
    toys.write(folder / "modules.json", [json.dumps([*modules, {"type": "sentence_transformers.models.Dense"}])])
    assert "Dense" in refused("embed", folder, input="a")


def test_a_dense_layer_follows_the_pooling_and_stays_only_in_an_embedder(tmp_path):
    tokenizer, network = checkpoint(folder := tmp_path / "m", "Bert", "Model")
    modules = [{"type": f"sentence_transformers.models.{x}", "path": x} for x in ("Transformer", "Pooling", "Dense")]
    toys.write(folder / "modules.json", [json.dumps(modules)])
    toys.write(folder / "Pooling/config.json", [json.dumps({"pooling_mode_cls_token": True})])
    toys.write(folder / "Dense/config.json", [json.dumps({"out_features": 24, "activation_function": "torch.nn.Tanh"})])
    dense = torch.nn.ModuleDict({"linear": torch.nn.Linear(64, 24)}).requires_grad_(False)
    save_file(dense.state_dict(), folder / "Dense/model.safetensors")
    expected = dense.linear(network(**tokenizer(TEXTS, padding=True, return_tensors="pt"))[0][:, 0]).tanh()
    for device, tolerance in ("torch", 1e-4), ("cpu", 0.05):
        model = wordferry.load(folder, device=device)
        assert np.allclose(model.embed(TEXTS), expected, atol=tolerance)
        assert model.embed_words("a pear").vectors.shape == (2, 64)
    corpus = toys.write(tmp_path / "a.tsv", [("label", "text"), *toys.labelled(30)])
    for task, size in ("embed", 24), ("classify", 0):
        tuned = wordferry.train(corpus, out=tmp_path / task, task=task, from_model=folder, steps=2, quiet=True)
        assert tuned.config.model.dense == size


@pytest.mark.parametrize("options", [{"settings": {"frozen_layers": 1}}, {"lora": 4}])
def test_fine_tuning_gives_an_encoder_labels(options, tmp_path):
    checkpoint(tmp_path / "m", "Roberta", "ForMaskedLM")
    draw = random.Random(0)
    rows = [(x, " ".join(draw.choices(toys.TOPICS[x][:3], k=5))) for x in draw.choices(["fruit", "birds"], k=200)]
    settings = options.get("settings", {}) | {"learning_rate": 0.005}
    model = wordferry.train(
        toys.write(tmp_path / "a.tsv", rows), out=tmp_path / "n", task="classify", from_model=tmp_path / "m", steps=40,
        quiet=True, **options | {"settings": settings},
    )  # fmt: skip
    assert model.labels == ["birds", "fruit"] and model.report.scores.accuracy >= 0.9
