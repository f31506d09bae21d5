"""Learn the pieces of a unigram vocabulary (Kudo, 2018) with SentencePiece."""

import io
from collections.abc import Sequence
from unicodedata import normalize

_SPACE = "▁"
_LONGEST = 1000  # characters of a text at a time


def learn_unigram(texts: Sequence[str], size: int) -> dict[str, float]:
    """About so many pieces with their log-probabilities, the likeliest first. A word's first starts with a space."""
    import sentencepiece

    plain = (" ".join(normalize("NFC", text).replace(_SPACE, " ").split()) for text in texts)
    if not (lines := [text[i : i + _LONGEST] for text in plain for i in range(0, len(text), _LONGEST)]):
        return {}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines), model_writer=(model := io.BytesIO()), model_type="unigram", split_digits=True,
        vocab_size=max(size, len(set().union(*lines)) + 4), hard_vocab_limit=False, character_coverage=1.0,
        normalization_rule_name="identity", bos_id=-1, eos_id=-1, num_threads=1, minloglevel=2,
    )  # fmt: skip
    learnt = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return {learnt.id_to_piece(i).replace(_SPACE, " "): learnt.get_score(i) for i in range(1, len(learnt))}
