"""Language models at 8 bits, beside CTranslate2 and llama.cpp.

    python benchmarks/generating.py speed MODEL --keep FOLDER [--llama FOLDER]
    python benchmarks/generating.py perplexity MODEL [--tokens N]

`speed` continues the first words of WikiText-2's paragraphs greedily, and counts the tokens that come out. FOLDER gets
the peers' copies of the model. `--llama` names where llama.cpp's programs are, and needs `pip install gguf`; its copy
has the model's shapes and random values, since llama-bench reads no text.
"""

import argparse
import json
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from common import SHARED, print_table, timed

import wordferry
from wordferry.text.lines import read_lines

WIKITEXT = SHARED / "data/wikitext2"
PROMPT_WORDS, NEW_TOKENS, BATCH, SINGLES, CORES = 20, 48, 64, 4, os.cpu_count()


def prompts(part: str, count: int) -> list[str]:
    paragraphs = (line.split() for line in read_lines(WIKITEXT / f"{part}.txt.gz"))
    return [" ".join(words[:PROMPT_WORDS]) for words in paragraphs if len(words) > 100][:count]


def runtime(job: dict[str, Any]) -> Callable[[list[str]], int]:
    """From prompts to the number of tokens written, once they are text."""
    if "export" not in job:
        model, options = wordferry.load(job["model"]), {"temperature": 0, "max_tokens": NEW_TOKENS, "raw": True}
        return lambda texts: sum(only.tokens for (only,) in model.samples(texts, **options))
    import ctranslate2
    import tokenizers

    peer = ctranslate2.Generator(
        job["export"], compute_type="int8", inter_threads=job["workers"], intra_threads=CORES // job["workers"]
    )
    tokenizer = tokenizers.Tokenizer.from_pretrained(job["model"])

    def generate(texts: list[str]) -> int:
        options = {
            "max_length": NEW_TOKENS,
            "include_prompt_in_result": False,
            "max_batch_size": BATCH // job["workers"],
        }
        found = [
            x.sequences_ids[0] for x in peer.generate_batch([tokenizer.encode(x).tokens for x in texts], **options)
        ]
        tokenizer.decode_batch(found)
        return sum(map(len, found))

    return generate


def work() -> None:
    job = json.load(sys.stdin)
    (generate := runtime(job))(prompts("valid", 1))
    texts, start = prompts(job["part"], job["count"]), time.perf_counter()
    tokens = sum(generate([text]) for text in texts) if job["single"] else generate(texts)
    print(tokens / (time.perf_counter() - start))


def measure(job: dict[str, Any], library: str = "") -> tuple[float, float]:
    """Tokens a second, and peak megabytes."""
    run = timed([sys.executable, __file__, "work"], {"CT2_USE_MKL": library} if library else {}, text=json.dumps(job))
    return float(run.out), run.megabytes


def llama_speed(name: str, folder: Path, programs: Path) -> float:
    import gguf

    shape, file = wordferry.info(name).model, folder / "q8_0.gguf"
    width, inner, is_gpt2 = shape.width, shape.feed_forward, shape.positions == "table"
    writer = gguf.GGUFWriter(file, "gpt2" if is_gpt2 else "llama")
    facts = {"context_length": shape.max_length, "embedding_length": width, "feed_forward_length": inner}
    facts |= {"block_count": shape.decoder_layers, "head_count": shape.heads, "head_count_kv": shape.key_heads}
    facts |= {
        "vocab_size": shape.vocabulary,
        "tokenizer_model": "none",
        "layer_norm_eps" if is_gpt2 else "layer_norm_rms_eps": 1e-5,
    }
    for key, value in facts.items():
        getattr(writer, f"add_{key}")(value)
    keys = shape.key_heads * shape.head_size, width
    layer = {
        "attn_norm": (width,),
        "ffn_norm": (width,),
        "attn_output": (width, width),
        "ffn_up": (inner, width),
        "ffn_down": (width, inner),
    }
    layer |= (
        {"attn_qkv": (3 * width, width)}
        if is_gpt2
        else {"attn_q": (width, width), "attn_k": keys, "attn_v": keys, "ffn_gate": (inner, width)}
    )
    sizes = {f"blk.{n}.{key}": size for n in range(shape.decoder_layers) for key, size in layer.items()} | {
        "output_norm": (width,)
    }
    tensors = {f"{key}.weight": x for key, x in sizes.items()} | {
        f"{key}.bias": x[:1] for key, x in sizes.items() if is_gpt2
    }
    tensors |= {"token_embd.weight": (shape.vocabulary, width)} | (
        {"position_embd.weight": (shape.max_length, width)} if is_gpt2 else {}
    )
    for key, size in tensors.items():
        values = np.random.default_rng(0).standard_normal(size, np.float32) / 50
        kind = gguf.GGMLQuantizationType["Q8_0" if len(size) == 2 and "position" not in key else "F32"]
        writer.add_tensor(key, gguf.quants.quantize(values, kind), raw_dtype=kind)
    writer.write_header_to_file(), writer.write_kv_data_to_file(), writer.write_tensors_to_file(), writer.close()
    run = timed(
        [
            programs / "llama-bench",
            "-m",
            file,
            "-p",
            0,
            "-n",
            NEW_TOKENS,
            "-r",
            SINGLES,
            "-t",
            CORES,
            "-fa",
            "0,1",
            "-o",
            "json",
        ]
    )
    return max(result["avg_ts"] for result in json.loads(run.out))


def bandwidth(size: int) -> float:
    """The bytes a second that all cores read, each its part of so many."""
    parts = np.array_split(np.ones(size // 4, np.int32), CORES)
    with ThreadPoolExecutor(CORES) as pool:
        times = [time.perf_counter() for _ in range(30) if list(pool.map(np.max, parts))]
    return size / np.diff(times).min()


def speed(given: argparse.Namespace) -> None:
    folder = given.keep / given.model.replace("/", "--")
    if not (export := folder / "ctranslate2").exists():
        converter = Path(sys.executable).with_name("ct2-transformers-converter")
        timed([converter, "--model", given.model, "--output_dir", export, "--quantization", "int8"])
    rows, size = [], wordferry.info(given.model).model.parameters
    for is_single in False, True:
        job = {"model": given.model, "single": is_single, "count": SINGLES if is_single else BATCH, "part": "test"}
        choices = [(workers, library) for workers in {1, 1 if is_single else CORES} for library in "01"]
        trial = job | {"export": str(export), "part": "valid", "count": job["count"] // 2}
        workers, library = max(choices, key=lambda x: measure(trial | {"workers": x[0]}, x[1])[0])
        (ours, memory), (theirs, its_memory) = (
            measure(job),
            measure(job | {"export": str(export), "workers": workers}, library),
        )
        row = [
            "one stream" if is_single else f"{BATCH} prompts",
            f"{ours:.0f}",
            f"{theirs:.0f}",
            f"{ours / theirs:.1f}",
        ]
        llama = f"{llama_speed(given.model, folder, given.llama):.0f}" if is_single and given.llama else ""
        rows.append(
            [*row, llama, f"{ours * size / bandwidth(size):.0%}" * is_single, f"{memory:.0f} / {its_memory:.0f}"]
        )
    print_table([given.model, "Ours", "CTranslate2", "Ratio", "llama.cpp", "Of the memory's limit", "Peak MB"], rows)


def perplexity(given: argparse.Namespace) -> None:
    """Both read the same windows of 1,024 tokens."""
    import torch
    import transformers

    from wordferry.backends.batches import force_all

    model, text = wordferry.load(given.model), "\n".join(read_lines(WIKITEXT / f"{given.part}.txt.gz"))
    ids = model.codec.encode(text)
    firsts = np.linspace(0, len(ids) - 1024, given.tokens // 1024).astype(int)
    windows = [ids[first : first + 1024] for first in firsts]
    ours = np.exp(-force_all(model.backend, [(x[:1], x[1:]) for x in windows], [])[0] / (1023 * len(windows)))
    exact = transformers.AutoModelForCausalLM.from_pretrained(given.model, dtype=torch.float32)
    with torch.no_grad():
        theirs = np.exp(np.mean([exact(x, labels=x).loss.item() for x in torch.tensor(windows)[:, None]]))
    print_table(
        [given.model, "int8", "float32", "More"],
        [[f"{len(windows)} windows", f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs - 1:.2%}"]],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["speed", "perplexity"])
    parser.add_argument("model")
    parser.add_argument("--keep", type=Path, default=Path("peers"))
    parser.add_argument("--llama", type=Path)
    parser.add_argument("--tokens", type=int, default=10_240, help="from all over the text")
    parser.add_argument("--part", choices=["valid", "test"], default="test")
    given = parser.parse_args()
    {"speed": speed, "perplexity": perplexity}[given.what](given)


if __name__ == "__main__":
    work() if sys.argv[1:] == ["work"] else main()
