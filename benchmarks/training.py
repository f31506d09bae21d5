"""Train for a fixed time beside a peer, and compare BLEU on the test set.

    python benchmarks/training.py sketch [--corpus NAME]     the training sketch, for the same time
    python benchmarks/training.py eole --eole VENV           Eole's baseline; then ours, in a share of its time
    python benchmarks/training.py eole --eole VENV --rnn     the same with an LSTM of one size on both sides
    python benchmarks/training.py tokens --seconds 20        tokens a second, both at the sketch's size
    python benchmarks/training.py alone --corpus NAME

The peers' scripts and settings are in ../shared/sketches.
"""

import argparse
import gzip
import json
import re
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from common import CORPORA, SHARED, WORDFERRY, print_table, timed, write_corpus

HEADER = "", "Whole command, s", "Peak MB", "Greedy BLEU", "Beam-5 BLEU"
PEER_NAMES = {"train": "train", "valid": "val", "test": "test_2016_flickr"}
SIDES = {"src": "de", "tgt": "en"}  # the peers' files have these endings, whatever the languages are
OUR_RNN = ["--recipe", "rnn-bpe", *(f"--set={x}" for x in ("width=256", "encoder_layers=2", "vocabulary=8000"))]
SKETCH_SIZE = "width=256 feed_forward=1024 encoder_layers=3 decoder_layers=3 vocabulary=8000 batch_tokens=1536"
SKETCH_SIZE += " dropout=0.1 validations=0 valid_pairs=0 lexicon=false"
EMBEDDINGS = {"word_vec_size": 256, "position_encoding_type": None}
EOLE_RNN = {
    **{"architecture": "custom", "layers": 2, "hidden_size": 256, "embeddings": EMBEDDINGS},
    **{"encoder": {"encoder_type": "brnn"}, "decoder": {"decoder_type": "rnn", "global_attention": "general"}},
    **{"share_embeddings": True, "share_decoder_embeddings": True},
}
EOLE_RNN_TRAINING = {"learning_rate": 0.002, "decay_method": "none", "max_grad_norm": 5, "dropout": [0.1]}
EOLE_RNN_TRAINING |= {"param_init_method": "uniform", "param_init": 0.1}  # as in OpenNMT


def ours(
    folder: Path, seconds: float, keep: Path | None, settings: list[str], scoring: Sequence[str] = ()
) -> list[object]:
    """With default settings and an empty cache of compiled kernels, as on a first run."""
    model = keep or folder / "model"
    cold = {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=folder)}
    corpus = folder / "train.src", folder / "train.tgt"
    run = timed(
        [*WORDFERRY, "train", *corpus, "--out", model, "--time", f"{seconds:.0f}s", "--overwrite", *settings], cold
    )
    evaluate = [*WORDFERRY, "evaluate", model, folder / "test.src", folder / "test.tgt", "--json", "--no-ter", "--beam"]
    scores = (json.loads(timed([*evaluate, beam, *scoring]).out)["bleu"] for beam in (1, 5))
    return [
        f"wordferry --time {seconds:.0f}s",
        f"{run.seconds:.0f}",
        f"{run.megabytes:.0f}",
        *(f"{x:.1f}" for x in scores),
    ]


def sketch_script(folder: Path) -> Path:
    """It reads Multi30k from beside its own folder, so a copy of it is given the corpus under those names."""
    import torch

    from wordferry.nn.devices import has_fast_bfloat16

    (data := folder / "data" / "multi30k").mkdir(parents=True)
    (folder / "sketches").mkdir()
    for part, name in PEER_NAMES.items():
        for side, language in SIDES.items():
            (data / f"{name}.{language}.gz").write_bytes(gzip.compress((folder / f"{part}.{side}").read_bytes(), 1))
    text, script = (SHARED / "sketches" / "train_sketch.py").read_text(), folder / "sketches" / "train_sketch.py"
    script.write_text(
        text if has_fast_bfloat16(torch.device("cpu")) else text.replace("torch.bfloat16", "torch.float32")
    )
    return script


def tokens(folder: Path, seconds: float) -> None:
    """Target tokens a second. Ours leaves out its first tenth, in which it may compile."""
    script, model = sketch_script(folder), folder / "model"
    script.write_text(script.read_text().replace('in ("val", "test_2016_flickr")', "in ()"))  # no scoring
    steps, theirs = map(int, re.findall(r"\d+", timed([sys.executable, script, "--seconds", seconds]).out))
    given = folder / "train.src", folder / "train.tgt", "--out", model, "--steps", 2 * steps
    timed([*WORDFERRY, "train", *given, *(f"--set={x}" for x in SKETCH_SIZE.split())])
    records = [json.loads(line) for line in (model / "metrics.jsonl").read_text().splitlines()[:-1]]
    first, last, run = records[len(records) // 10], records[-1], json.loads((model / "config.json").read_text())["run"]
    ours = run["tokens"] * (1 - first["step"] / last["step"]) / (last["seconds"] - first["seconds"])
    print_table(["Sketch", "Ours", "Ratio"], [[theirs, round(ours), f"{ours / theirs:.2f}"]])


def sketch(folder: Path, seconds: float) -> list[object]:
    run = timed([sys.executable, sketch_script(folder), "--seconds", seconds])
    return [f"sketch --seconds {seconds:.0f}", f"{run.seconds:.0f}", f"{run.megabytes:.0f}", run.out.split()[-1], ""]


def eole(folder: Path, environment: Path, is_rnn: bool, steps: int) -> tuple[list[object], float]:
    """Its time is that of `eole train` alone, without learning subwords or building the vocabulary."""
    import sentencepiece
    import torch
    import yaml

    import wordferry
    from wordferry.nn.devices import has_fast_bfloat16

    (work := folder / "eole").mkdir()
    for part, name in PEER_NAMES.items():
        for side, language in SIDES.items():
            shutil.copy(folder / f"{part}.{side}", work / f"{name}.{language}")
    sentencepiece.SentencePieceTrainer.train(
        input=[work / "train.de", work / "train.en"], model_prefix=work / "pieces", vocab_size=8000, model_type="bpe",
        character_coverage=1.0, pad_id=0, unk_id=1, bos_id=2, eos_id=3, minloglevel=2,
    )  # fmt: skip
    settings = yaml.safe_load((SHARED / "sketches" / "eole_baseline.yaml").read_text())
    settings["training"] |= {"train_steps": steps} | (EOLE_RNN_TRAINING if is_rnn else {})
    if not has_fast_bfloat16(torch.device("cpu")):
        settings["training"] |= {"compute_dtype": "fp32", "use_amp": False}
    (work / "config.yaml").write_text(yaml.safe_dump(settings | ({"model": EOLE_RNN} if is_rnn else {})))
    program, config = environment.absolute() / "bin" / "eole", ["-config", "config.yaml"]
    timed([program, "build_vocab", *config, "-n_sample", -1], folder=work)
    run = timed([program, "train", *config], folder=work)
    timed(
        [program, "predict", "-model_path", "model", "-src", folder / "test.src", "-output", "out", "-beam_size", 5],
        folder=work,
    )
    bleu = wordferry.score(work / "out", folder / "test.tgt", ter=False).bleu
    return [f"Eole, {steps:,} steps", f"{run.seconds:.0f}", f"{run.megabytes:.0f}", "", f"{bleu:.1f}"], run.seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("peer", choices=["sketch", "eole", "tokens", "alone"])
    parser.add_argument("--corpus", choices=CORPORA, default=CORPORA[0])
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--eole", type=Path, help="a virtual environment with eole==0.6.4 and aiohttp")
    parser.add_argument("--steps", type=int, default=2000, help="of Eole")
    parser.add_argument("--rnn", action="store_true")
    parser.add_argument("--shares", type=int, nargs="+", default=[10, 20], help="divisors of Eole's time")
    parser.add_argument("--keep", type=Path, help="keep our model in this folder")
    given = parser.parse_args()
    settings = OUR_RNN if given.rnn else []
    with tempfile.TemporaryDirectory() as temporary:
        write_corpus(given.corpus, folder := Path(temporary))
        if given.peer == "tokens":
            return tokens(folder, given.seconds)
        if given.peer == "eole":
            row, seconds = eole(folder, given.eole, given.rnn, given.steps)
            print_table(HEADER, [row])
            rows = [row, *(ours(folder, seconds // share, given.keep, settings) for share in given.shares)]
        else:
            rows = [sketch(folder, given.seconds)] if given.peer == "sketch" else []
            scoring = ["--tokenize", "none"] * ("/tok" in given.corpus)
            rows.append(ours(folder, given.seconds, given.keep, settings, scoring))
    return print_table([given.corpus, *HEADER[1:]], rows)


if __name__ == "__main__":
    main()
