"""Score a translator on sentence pairs."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean, geometric_mean
from typing import Any

from wordferry.core.errors import InputError, WordferryWarning
from wordferry.core.progress import counted
from wordferry.core.tokens import UNKNOWN
from wordferry.corpus import Corpus, Pair
from wordferry.metrics import score_texts
from wordferry.tasks.learning.report import Sample
from wordferry.tasks.translate.reports import Evaluation
from wordferry.tasks.translate.translator import Translator

_PROBED_PAIRS, _PROBED_CHARACTERS, _FEWEST_PROBED = 32, 4000, 5
_CLEARLY = 5  # times the perplexity; twenty steps of training already give about thirty or more


def check_direction(model: Translator, corpus: Corpus) -> None:
    """Refuse files without labels whose pairs the model finds far likelier the other way round."""
    for name, sample, remedy in corpus.unlabelled:
        pairs = [pair for pair in sample if all(map(str.strip, pair))]
        affordable = _PROBED_CHARACTERS * len(pairs) // max(sum(len(a + b) for a, b in pairs), 1)
        pairs = pairs[:: max(len(pairs) // min(max(affordable, _FEWEST_PROBED), _PROBED_PAIRS), 1)]
        if len(pairs) < _FEWEST_PROBED:
            continue
        ahead, back = (_surprise(model, way, corpus) for way in (pairs, [(b, a) for a, b in pairs]))
        if ahead is not None and back is not None and ahead - back > math.log(_CLEARLY):
            raise InputError(
                f"{name}: nothing names the source, and the model finds the pairs far likelier the other way round. "
                f"{remedy}; if the order is right, name the languages with --columns."
            )


def _surprise(model: Translator, pairs: Sequence[Pair], corpus: Corpus) -> float | None:
    """The loss for each target token."""
    if not (perplexity := model.likelihood(pairs, source=corpus.source_language, target=corpus.target_language)[0]):
        return None
    if model.config.target.tokenizer_kind != "words":
        return math.log(perplexity)
    # Another language is all unknown words, which are easy to predict unless each costs a choice among many.
    unknown = fmean(token == UNKNOWN for _, text in pairs for token in (*model.passes.target.encode(text), None))
    return math.log(perplexity) + unknown * math.log(model.config.model.vocabulary)


def evaluate_corpora(model: Translator, corpora: Sequence[Corpus], **options: Any) -> tuple[Evaluation, list[Sample]]:
    """`evaluate_corpus` for each direction, and the means of their scores."""
    results = {corpus.name: evaluate_corpus(model, corpus, **options) for corpus in corpora}
    parts = {name: scores for name, (scores, _) in results.items()}
    first, samples = parts[corpora[0].name], [sample for _, some in results.values() for sample in some]
    if len(parts) == 1:
        return first, samples
    means: dict[str, Any] = {}
    for name in "bleu", "chrf", "ter", "perplexity", "accuracy":
        values = [getattr(part, name) for part in parts.values()]
        means[name] = None if None in values else (geometric_mean if name == "perplexity" else fmean)(values)
    signatures = {
        metric: " ".join(dict.fromkeys(part.signatures[metric] for part in parts.values()))
        for metric in first.signatures
    }
    tokenizer = " ".join(dict.fromkeys(part.tokenizer for part in parts.values()))
    return replace(
        first, **means, signatures=signatures, tokenizer=tokenizer, lines=len(samples), directions=parts
    ), samples


def evaluate_corpus(
    model: Translator,
    corpus: Corpus,
    references: Sequence[Sequence[str]] = (),
    *,
    beam: int | None = None,
    tokenize: str | None = None,
    lowercase: bool = False,
    ter: bool = True,
    **options: Any,
) -> tuple[Evaluation, list[Sample]]:
    """The scores against the pairs' targets and any further references, and the translations, made with `options`."""
    pairs, (source, target) = corpus.pairs, corpus.languages
    beam = model.config.generation.beam if beam is None else beam
    translations = model.translate([pair[0] for pair in pairs], beam=beam, source=source, target=target, **options)
    references, language = [[pair[1] for pair in pairs], *references], target or model.config.target.language
    scores = score_texts(translations, references, language=language, tokenize=tokenize, lowercase=lowercase, ter=ter)
    perplexity, accuracy, skipped = model.likelihood(pairs, source=source, target=target)
    if skipped:
        message = f"Perplexity and accuracy leave out {counted(skipped, 'pair')} with a blank or overlong side."
        warnings.warn(message, WordferryWarning, stacklevel=3)
    samples = [Sample(a, translation, b) for (a, b), translation in zip(pairs, translations, strict=True)]
    return Evaluation(**vars(scores), perplexity=perplexity, accuracy=accuracy, beam=beam), samples
