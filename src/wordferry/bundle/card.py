"""Describe a model in words, for its card and for `wordferry info`."""

from wordferry.bundle.config import ModelConfig
from wordferry.core.progress import clock, counted
from wordferry.core.tasks import WRITERS

_SCORES = {"bleu": ("BLEU", 1), "chrf": ("chrF", 1), "rouge1": ("ROUGE-1", 1), "perplexity": ("perplexity", 2)}
_SHARES = {"accuracy": "accuracy", "f1": "F1", "spearman": "Spearman", "coherence": "coherence"}
_SHARES |= {"wer": "word error rate", "decibels": "error in dB"}


def facts(config: ModelConfig) -> dict[str, str]:
    model, run = config.model, config.run
    found = {"Task": config.task + f", {config.direction}" * (config.task == "translate"), "Network": model.summary}
    found["Network"] += f"; the first of an ensemble of {config.reading.members}" * (config.reading.members > 1)
    if not (config.hearing and config.reading.labels):  # such a network reads no text, and writes only its labels
        found["Vocabulary"] = config.vocabulary_summary
    if sound := config.hearing:
        found["Sound"] = f"{sound.features}, {sound.bands} bands, {sound.rate:,} samples a second"
    if names := [label for label in config.reading.labels if label.strip()]:
        found["Labels"] = ", ".join(names[:30]) + f" and {len(names) - 30:,} more" * (len(names) > 30)
    if config.generation.directions:
        found["Trained on"] = ", ".join(f"{a} to {b}" for a, b in config.generation.directions)
    for name, labels in ("Sources", config.generation.sources), ("Targets", config.generation.targets):
        if labels:
            found[name] = ", ".join(sorted(labels))
    found |= {key.capitalize(): str(run[key]) for key in ("origin", "revision", "licence", "hash") if run.get(key)}
    if run.get("tuned_from"):
        found["Fine-tuned from"] = str(run["tuned_from"])
    figures = {key for key, value in run.items() if isinstance(value, int | float)}
    if {"pairs", "steps", "epochs", "seconds"} <= figures:
        examples = counted(run["pairs"], "pair" if config.task == "translate" else "example")
        found["Training"] = (
            f"{examples}, {counted(run['steps'], 'step')}, {run['epochs']:.1f} epochs, "
            f"{clock(run['seconds'])} in all{', interrupted' if run.get('interrupted') else ''}"
        )
    known = _SCORES if config.task in WRITERS else {key: (name, 3) for key, name in _SHARES.items()}
    if scores := [f"{name} {run[key]:.{digits}f}" for key, (name, digits) in known.items() if key in figures]:
        search = "greedy search " * (config.task in ("translate", "summarize"))
        found["Scores"] = f"{', '.join(scores)} ({search}on {run.get('scored_on')})"
    return found | {"Format": f"{config.format_version}, written by wordferry {config.wordferry_version}"}


def model_card(config: ModelConfig) -> str:
    lines = "".join(f"- **{name}:** {fact}\n" for name, fact in facts(config).items())
    return (
        f"# A wordferry model\n\n{lines}\n"
        f"Run it with `wordferry {config.task} FOLDER`. Expect worse results on text unlike what it was trained on.\n"
    )
