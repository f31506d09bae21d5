"""Published encoders on our engine, beside ONNX Runtime and CTranslate2 in int8: texts a second, and scores.

    python benchmarks/encoders.py embed|classify|tag --keep FOLDER [--texts N]

It needs sentence-transformers, onnx and onnxruntime. Each peer gets texts sorted by length, and its best batch size and
use of the cores, chosen on other texts. Its time includes tokenising, pooling and its head, but no grouping of spans.
On an AMD CPU, also try it with CT2_USE_MKL=1.
"""

import argparse
import itertools
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from common import print_table
from understanding import CONLL, reviews, sts

import wordferry
from wordferry.core.machine import usable_cores
from wordferry.corpus.conll import read_conll, sentences_of
from wordferry.metrics.labels import spearman
from wordferry.tasks.embed.nearest import unit
from wordferry.text.lines import read_lines

MODELS = {
    "embed": ("sentence-transformers/all-MiniLM-L6-v2", "AutoModel"),
    "classify": ("distilbert/distilbert-base-uncased-finetuned-sst-2-english", "AutoModelForSequenceClassification"),
    "tag": ("dslim/bert-base-NER", "AutoModelForTokenClassification"),
}
Run = Callable[[Sequence[str]], Any]
Network = Callable[[Any, Any], Any]  # from (texts, length) ids and their mask to states or logits
CORES = usable_cores()


def onnx_networks(model: Any, folder: Path) -> Iterator[tuple[Network, int]]:
    """With fused attention and dynamic int8; and how many threads should call each."""
    import onnxruntime
    import torch
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    class Plain(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, ids: Any, mask: Any) -> Any:
            return self.model(input_ids=ids, attention_mask=mask)[0]

    if not (path := folder / "int8.onnx").exists():
        axes = {name: {0: "texts", 1: "length"} for name in ("input_ids", "attention_mask")}
        example = (torch.ones(2, 8, dtype=torch.long), torch.tensor([[1] * 8, [1] * 5 + [0] * 3]))
        plain = str(folder / "float.onnx")
        torch.onnx.export(
            Plain().eval(), example, plain, input_names=list(axes), dynamic_axes=axes, dynamo=False, opset_version=17
        )
        fused = optimize_model(plain, "bert", model.config.num_attention_heads, model.config.hidden_size)
        print("Fused:", {name: count for name, count in fused.get_fused_operator_statistics().items() if count})
        quantize_dynamic(fused.model, path, extra_options={"DefaultTensorType": 1})
    for callers in 1, CORES:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = CORES // callers
        session = onnxruntime.InferenceSession(path, options)
        yield lambda ids, mask, s=session: s.run(None, {"input_ids": ids, "attention_mask": mask})[0], callers


def ct2_networks(model: Any, folder: Path) -> Iterator[tuple[Network, int]]:
    """It runs only the encoder, so the head is NumPy's."""
    import ctranslate2
    from transformers import AutoTokenizer

    if not (path := folder / "ct2").exists():
        model.base_model.save_pretrained(bare := folder / "bare")
        AutoTokenizer.from_pretrained(model.name_or_path).save_pretrained(bare)
        ctranslate2.converters.TransformersConverter(str(bare)).convert(str(path), quantization="int8")
    head = {name: x.detach().numpy() for name, x in model.named_parameters() if "classifier" in name}

    def network(encoder: Any, ids: Any, mask: Any) -> Any:
        x = np.array(
            encoder.forward_batch(
                [row[:size].tolist() for row, size in zip(ids, mask.sum(1), strict=True)]
            ).last_hidden_state
        )
        if "pre_classifier.weight" in head:
            x = (np.vecdot(x[:, :1], head["pre_classifier.weight"]) + head["pre_classifier.bias"]).clip(0)
        return np.vecdot(x[..., None, :], head["classifier.weight"]) + head["classifier.bias"] if head else x

    for callers in 1, CORES:
        encoder = ctranslate2.Encoder(
            str(path), compute_type="int8", inter_threads=callers, intra_threads=CORES // callers
        )
        yield partial(network, encoder), callers


def run_peer(task: str, tokenizer: Any, network: Network, callers: int, size: int, texts: Sequence[str]) -> Any:
    encoded = [x.ids for x in tokenizer.encode_batch_fast(list(texts))]
    order = sorted(range(len(texts)), key=lambda i: -len(encoded[i]))

    def run(batch: list[int]) -> Any:
        mask = (np.arange(len(encoded[batch[0]])) < np.array([[len(encoded[i])] for i in batch])).astype(np.int64)
        (ids := np.zeros_like(mask))[mask > 0] = [token for i in batch for token in encoded[i]]
        x = network(ids, mask)
        return unit((x * mask[:, :, None].astype(np.float32)).sum(1)) if task == "embed" else x.argmax(-1)

    batches = [order[first : first + size] for first in range(0, len(order), size)]
    with ThreadPoolExecutor(callers) as pool:
        results = map(run, batches) if callers == 1 else pool.map(run, batches)
        found = dict(zip(order, itertools.chain.from_iterable(results), strict=True))
    return [found[i] for i in range(len(texts))]


def seconds(run: Run, texts: Sequence[str], is_alone: bool) -> float:
    time.sleep(0.05)  # the last runner's threads may still spin
    start = time.perf_counter()
    for some in [[text] for text in texts] if is_alone else [texts]:
        run(some)
    return time.perf_counter() - start


def texts_of(task: str, folder: Path) -> tuple[list[str], list[str]]:
    """To choose settings on, and to time."""
    if task == "tag":
        parts = [read_conll([file], None, None).pairs for file in CONLL[1:]]
        first, second = ([" ".join(x) for words, _ in part for x in sentences_of(words)] for part in parts)
    else:
        files = reviews(folder) if task == "classify" else [sts(folder, part) for part in ("dev", "test")]
        first, second = ([line.split("\t")[1] for line in read_lines(file)[1:]] for file in files)
    return first, second


def score(task: str, run: Run, folder: Path) -> str:
    if task != "embed":
        return ""
    scores, first, second = zip(*(line.split("\t") for line in read_lines(sts(folder, "test"))[1:]), strict=True)
    return f"{100 * spearman(np.vecdot(np.array(run(first)), np.array(run(second))), np.array(scores, float)):.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("task", choices=MODELS)
    parser.add_argument("--keep", type=Path, required=True, help="the folder for the peers' models")
    parser.add_argument("--texts", type=int, default=300)
    given = parser.parse_args()
    (folder := given.keep / given.task).mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")
    import transformers

    (name, kind), task = MODELS[given.task], given.task
    original = getattr(transformers, kind).from_pretrained(name, attn_implementation="eager").eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(name).backend_tokenizer
    tokenizer.no_padding()
    other, texts = (x[:: len(x) // given.texts][: given.texts] for x in texts_of(task, folder))
    ours = getattr(wordferry.load(name), task)
    runners: dict[str, list[Run]] = {"wordferry": [ours, ours]}
    for peer, networks in ("ONNX Runtime", onnx_networks), ("CTranslate2", ct2_networks):
        found = list(networks(original, folder))
        runs = [partial(run_peer, task, tokenizer, *network, size) for network in found for size in (4, 16)]
        runners[peer] = [min(runs, key=lambda run: seconds(run, other[::3], False)), runs[0]]
    rates: dict[str, list[float]] = {label: [0, 0] for label in runners}
    for _, label, is_alone in itertools.product(range(2), runners, (False, True)):
        some = texts[:: 6 if is_alone else 1]
        rates[label][is_alone] = max(
            rates[label][is_alone], len(some) / seconds(runners[label][is_alone], some, is_alone)
        )
    rows = [[label, *map(round, rates[label]), score(task, runs[0], folder)] for label, runs in runners.items()]
    if task == "embed":
        from sentence_transformers import SentenceTransformer

        rows.append(
            ["sentence-transformers", "", "", score(task, lambda x: SentenceTransformer(name).encode(list(x)), folder)]
        )
    print_table([name, "In batches", "One at a time", "Spearman"], rows)


if __name__ == "__main__":
    main()
