"""BLEU, chrF and TER for a test set, as sacreBLEU computes them.

How each language is split into tokens belongs to `scripts`; reading files belongs to the caller.
"""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

from wordferry.core.errors import InputError, SettingsError, WordferryWarning
from wordferry.metrics.scripts import TOKENIZERS, Splitting, splitting_for

# A detached full stop or comma (not a spaced ellipsis), a detached clitic, or a subword marker.
# Marks such as ? ! : ; and the danda are left out, since ordinary French and Hindi put a space before them.
_TOKENISED = re.compile(r"[^\s.] (?:\.(?! \.)|,|n't|&apos;\w+)(?: |$)|\w@@ |(?:^| )\u2581\w")
_TOKENISED_SHARE = 0.25


@dataclass(frozen=True)
class Scores:
    """Corpus scores. BLEU and chrF run from 0 to 100; TER is edits per 100 reference tokens, so lower is better."""

    bleu: float
    chrf: float
    ter: float | None
    tokenizer: str
    signatures: dict[str, str]
    lines: int

    def table(self) -> list[str]:
        """For people to read."""
        names = {"bleu": "BLEU", "chrf": "chrF", "ter": "TER"}
        return [f"{names[key]:<10} {getattr(self, key):6.2f}  {text}" for key, text in self.signatures.items()]


def score_texts(
    hypotheses: Sequence[str],
    references: Sequence[Sequence[str]],
    *,
    language: str | None = None,
    tokenize: str | None = None,
    lowercase: bool = False,
    ter: bool = True,
) -> Scores:
    """Score detokenised translations against one or more references.

    Args:
        hypotheses: one translation for each line.
        references: one list of lines for each reference.
        language: any label for the target language. Without one, the references' script decides the tokeniser.
        tokenize: BLEU's tokeniser, one of `TOKENIZERS`, in place of the language's own.
        lowercase: ignore case in BLEU and chrF. TER always ignores it.
        ter: False leaves TER, the slowest, out of the scores and the signatures.
    """
    if tokenize is not None and tokenize not in TOKENIZERS:
        raise SettingsError(f"There is no tokeniser {tokenize!r}. Choose one of: {', '.join(TOKENIZERS)}.")
    _check_lines(hypotheses, references)
    if tokenize == "none":
        splitting = Splitting(bleu="none", ter="words")
    else:
        splitting = splitting_for(language, references)
        _warn_if_tokenised(hypotheses, references)
    tokenizer = tokenize or splitting.bleu

    # Imported here so that commands which never score do not wait for sacreBLEU.
    from sacrebleu.metrics import BLEU, CHRF

    from wordferry.metrics.ter import score_ter

    # `force` turns off sacreBLEU's own logged warning about tokenised text.
    metrics = {"bleu": BLEU(tokenize=tokenizer, lowercase=lowercase, force=True), "chrf": CHRF(lowercase=lowercase)}
    # Rounding makes a perfect BLEU 100.00000000000004.
    values = {name: min(metric.corpus_score(hypotheses, references).score, 100.0) for name, metric in metrics.items()}
    signatures = {name: str(metric.get_signature()) for name, metric in metrics.items()}
    if ter:
        values["ter"], signatures["ter"] = score_ter(hypotheses, references, splitting.ter)
    return Scores(values["bleu"], values["chrf"], values.get("ter"), tokenizer, signatures, len(hypotheses))


def _check_lines(hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> None:
    # A string is a sequence too, and would be scored as one character a line.
    if isinstance(hypotheses, str) or any(isinstance(reference, str) for reference in references):
        raise InputError("Give the output as a list of lines, and the references as one list of lines for each.")
    if not references:
        raise InputError(f"There are 0 references for {len(hypotheses)} lines of output. Give at least one.")
    for name, reference in _name_references(references).items():
        if len(reference) != len(hypotheses):
            raise InputError(
                f"The line counts differ: {len(hypotheses)} in the output and {len(reference)} in {name}. "
                "Each line of output needs one line in every reference."
            )
    if not hypotheses:
        raise InputError("There is nothing to score: the output and the references have 0 lines.")


def _warn_if_tokenised(hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> None:
    texts = {"the output": hypotheses, **_name_references(references)}
    if names := [name for name, lines in texts.items() if _looks_tokenised(lines)]:
        warnings.warn(
            f"The text of {' and '.join(names)} looks tokenised, so the scores cannot be compared with published "
            "ones. Score detokenised text, or pass --tokenize none if the tokens are intended.",
            WordferryWarning,
            stacklevel=3,
        )


def _looks_tokenised(lines: Sequence[str]) -> bool:
    verdicts = [bool(_TOKENISED.search(line)) for line in lines if line.strip()]
    return sum(verdicts) > _TOKENISED_SHARE * len(verdicts)


def _name_references(references: Sequence[Sequence[str]]) -> dict[str, Sequence[str]]:
    if len(references) == 1:
        return {"the reference": references[0]}
    return {f"reference {number}": reference for number, reference in enumerate(references, start=1)}
