"""Learn the pieces of a unigram vocabulary (Kudo, 2018) with SentencePiece."""

import io
from collections.abc import Mapping

_SPACE = "▁"


def learn_unigram(runs: Mapping[str, int], size: int) -> dict[str, float]:
    """About so many pieces of the runs, with their log-probabilities, the likeliest first."""
    import sentencepiece

    usable = {run: count for run, count in runs.items() if run.isprintable() and run.strip() and _SPACE not in run}
    if not usable:
        return {}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(f"{run.replace(' ', _SPACE)}\t{count}" for run, count in usable.items()),
        model_writer=(model := io.BytesIO()), input_format="tsv", model_type="unigram", hard_vocab_limit=False,
        vocab_size=max(size, len(set("".join(usable))) + 4), character_coverage=1.0, num_threads=1, minloglevel=2,
        normalization_rule_name="identity", add_dummy_prefix=False, remove_extra_whitespaces=False,
        split_by_unicode_script=False, bos_id=-1, eos_id=-1,
    )  # fmt: skip
    learnt = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return {learnt.id_to_piece(i).replace(_SPACE, " "): learnt.get_score(i) for i in range(1, len(learnt))}
