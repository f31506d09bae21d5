"""Describe a SentencePiece model in the format of `tokenizers`, with the ids that the network uses."""

import base64
from collections.abc import Collection, Mapping
from typing import Any

from sentencepiece import sentencepiece_model_pb2

from wordferry.importers.checkpoint import Checkpoint, reading
from wordferry.importers.vocabulary import SPACE, metaspace
from wordferry.subword.library import BOUNDARY, UNKNOWN, added_token, foreign_piece

_PROTO: Any = sentencepiece_model_pb2
_UNIGRAM, _BPE = 1, 2
_NORMAL, _USER_DEFINED = 1, 4


def read_spm(checkpoint: Checkpoint, file: str) -> Any:
    with reading(path := checkpoint.path(file)):
        spm = _PROTO.ModelProto.FromString(path.read_bytes())
        if not (spm.pieces and spm.HasField("normalizer_spec")):
            raise ValueError("it is incomplete")
    trainer = spm.trainer_spec
    if trainer.model_type not in (_UNIGRAM, _BPE):
        raise checkpoint.refusal(f"{file}'s model_type", _PROTO.TrainerSpec.ModelType.Name(trainer.model_type))
    for setting in ("byte_fallback", "treat_whitespace_as_suffix"):
        if getattr(trainer, setting):
            raise checkpoint.refusal(f"{file}'s {setting}", True)
    if trainer.model_type == _BPE and (symbols := [p.piece for p in spm.pieces if p.type == _USER_DEFINED]):
        raise checkpoint.refusal(f"{file}'s user_defined_symbols", symbols)
    if options := checkpoint.tokenizer_config.get("sp_model_kwargs"):
        raise checkpoint.refusal("sp_model_kwargs", options)
    return spm


def describe_spm(spm: Any, ids: Mapping[str, int], controls: Collection[str]) -> dict[str, Any]:
    """A tokenizer that splits text as `spm` does and looks the pieces up in `ids`.

    Args:
        controls: the pieces of `ids` that are not text.
    """
    if UNKNOWN not in ids:
        raise ValueError(f"its vocabulary has no {UNKNOWN}")
    scores = {p.piece: p.score for p in spm.pieces if p.type in (_NORMAL, _USER_DEFINED) and p.piece not in controls}
    is_bpe = spm.trainer_spec.model_type == _BPE
    by_id = {token: piece for piece, token in ids.items()}
    if len(by_id) < len(ids) or min(by_id) < 0 or max(by_id) >= 2 * len(ids):
        raise ValueError("the ids of its vocabulary repeat, or lie far apart")
    gaps = {token: f"<gap {token}>" for token in range(max(by_id)) if token not in by_id}
    control_pieces = gaps | {ids[piece]: piece for piece in controls if piece in ids}
    pieces = [
        piece if piece in scores or token in control_pieces or is_bpe else foreign_piece(piece)
        for token, piece in sorted((by_id | gaps).items())
    ]
    if unnumbered := [piece for piece in scores if piece not in ids]:
        pieces += [BOUNDARY, *unnumbered]
    if is_bpe:
        vocabulary = {piece: token for token, piece in enumerate(pieces)}
        model = {"type": "BPE", "vocab": vocabulary, "merges": _merges(scores), "unk_token": UNKNOWN, "fuse_unk": True}
    else:
        model = {"type": "Unigram", "vocab": [[p, scores.get(p, 0.0)] for p in pieces], "unk_id": ids[UNKNOWN]}
    return {
        "added_tokens": [added_token(token, piece) for token, piece in control_pieces.items()],
        "normalizer": {"type": "Sequence", "normalizers": _normalizers(spm.normalizer_spec)},
        "pre_tokenizer": metaspace("never", split=not any(SPACE in piece[1:] for piece in scores)),
        "decoder": {"type": "Sequence", "decoders": [_removal({"String": " "}), metaspace()]},
        "model": model,
    }


def _merges(scores: Mapping[str, float]) -> list[list[str]]:
    """SentencePiece joins whichever neighbours make the best piece, so every way to make a piece is a merge."""
    return [
        [piece[:cut], piece[cut:]]
        for piece in sorted(scores, key=scores.__getitem__, reverse=True)
        for cut in range(1, len(piece))
        if piece[:cut] in scores and piece[cut:] in scores
    ]


def _normalizers(spec: Any) -> list[dict[str, Any]]:
    steps: list[dict[str, Any]] = []
    if "nfkc" in spec.name:
        steps.append({"type": "NFC"})  # without it, the library's form of the next step drops a letter's second accent
    if table := spec.precompiled_charsmap:
        steps.append({"type": "Precompiled", "precompiled_charsmap": base64.b64encode(table).decode()})
    if spec.remove_extra_whitespaces:
        steps.append(_removal({"Regex": r"\A +| +\z|(?<= ) +"}))
    if spec.add_dummy_prefix:
        steps.append({"type": "Prepend", "prepend": SPACE})
    return steps


def _removal(pattern: dict[str, str]) -> dict[str, Any]:
    return {"type": "Replace", "pattern": pattern, "content": ""}
