"""Build the joint vocabulary of a corpus, as a tokenizer that the `tokenizers` library runs.

A piece that starts a word starts with a real space, and control tokens are never looked for in text, so no
text can be mistaken for a marker. Characters without a piece are spelled as bytes.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import tokenizers
from tokenizers import Regex, decoders, models, normalizers, pre_tokenizers

from wordferry.core.tokens import UNKNOWN
from wordferry.subword.bpe import learn_merges
from wordferry.subword.tokenizer import BYTE_PIECES, CONTROL_PIECES, Tokenizer
from wordferry.subword.unigram import learn_unigram

RESERVED = len(CONTROL_PIECES) + len(BYTE_PIECES)

# Merges stay inside a run of letters (with their marks and joiners) or of punctuation; a digit stands alone.
LETTERS = r"\p{L}\p{M}\x{200C}\x{200D}"
_RUNS = rf" ?[{LETTERS}]+| ?\p{{N}}| ?[^ {LETTERS}\p{{N}}]+| "
_LONGEST_RUN = 64  # characters that the learner looks at together, in scripts without spaces


def count_runs(texts: Iterable[str], pattern: str) -> tuple[Counter[str], Any, Any]:
    """How often each match of `pattern` occurs; and the normaliser and pre-tokeniser that split a text so."""
    normalizer = normalizers.Sequence([normalizers.NFC(), normalizers.Prepend(" ")])
    splitter = pre_tokenizers.Split(Regex(pattern), "isolated")
    runs: Counter[str] = Counter()
    for word, count in Counter(word for text in texts for word in text.split(" ")).items():
        for run, _ in splitter.pre_tokenize_str(normalizer.normalize_str(word)):
            runs[run] += count
    return runs, normalizer, splitter


def count_bpe_runs(texts: Iterable[str]) -> tuple[Counter[str], Any, Any]:
    """`count_runs` for those within which pieces merge."""
    whole, normalizer, splitter = count_runs(texts, _RUNS)
    runs: Counter[str] = Counter()
    for run, count in whole.items():
        for start in range(0, len(run), _LONGEST_RUN):
            runs[run[start : start + _LONGEST_RUN]] += count
    return runs, normalizer, splitter


def learn_tokenizer(
    texts: Iterable[str], size: int, min_count: int = 2, given: Sequence[str] = (), units: str = "bpe"
) -> Tokenizer:
    """Learn at most `size` pieces, `RESERVED` ones and `given` included; fewer if the texts have too few that recur.

    Args:
        given: tags; and single characters, each also after a space.
        units: "bpe", "unigram", or "char", which leaves each character a piece of its own.
    """
    runs, normalizer, splitter = count_bpe_runs(texts := list(texts))
    characters: Counter[str] = Counter()
    for run, count in runs.items():
        for character in run:
            characters[character] += count

    alphabet = sorted(characters, key=lambda character: (-characters[character], character))
    pieces = dict.fromkeys([*CONTROL_PIECES, *BYTE_PIECES, *given, " "])
    # Chinese characters alone could fill a small vocabulary, and leave the other language spelled by the letter.
    pieces |= dict.fromkeys(alphabet[: max(size - len(pieces), 0) // 2])
    made = [(" ", piece[1:]) for piece in given if piece[0] == " "]
    for left, right in learn_merges(runs.items(), min_count) if units == "bpe" else ():
        if len(pieces) >= size:
            break
        if left in pieces and right in pieces:
            made.append((left, right))
            pieces[left + right] = None
    scores = learn_unigram(texts, size - RESERVED) if units == "unigram" else {}
    pieces |= dict.fromkeys([piece for piece in scores if piece not in pieces][: max(size - len(pieces), 0)])
    left_out = [character for character in alphabet if character not in pieces]
    pieces |= dict.fromkeys(left_out[: max(size - len(pieces), 0)])

    if units == "unigram":
        least = min(scores.values(), default=-1.0)
        model: Any = models.Unigram(
            [(piece, scores.get(piece, least)) for piece in pieces], UNKNOWN, byte_fallback=True
        )
    else:
        model = models.BPE({piece: number for number, piece in enumerate(pieces)}, made, byte_fallback=True)
    built = tokenizers.Tokenizer(model)
    built.normalizer, built.pre_tokenizer = normalizer, splitter
    built.decoder = decoders.Sequence([decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", left=1)])
    return Tokenizer(built.to_str())
