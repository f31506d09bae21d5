"""Describe a model in words, for its card and for `wordferry info`."""

from wordferry.bundle.config import ModelConfig
from wordferry.core.progress import clock, counted

_SCORES = {"bleu": ("BLEU", 1), "chrf": ("chrF", 1), "rouge1": ("ROUGE-1", 1), "perplexity": ("perplexity", 2)}


def facts(config: ModelConfig) -> dict[str, str]:
    model, run = config.model, config.run
    found = {"Task": config.task + f", {config.direction}" * (config.task == "translate"), "Network": model.summary}
    found["Vocabulary"] = config.vocabulary_summary
    if config.generation.directions:
        found["Trained on"] = ", ".join(f"{a} to {b}" for a, b in config.generation.directions)
    for name, labels in ("Sources", config.generation.sources), ("Targets", config.generation.targets):
        if labels:
            found[name] = ", ".join(sorted(labels))
    found |= {key.capitalize(): str(run[key]) for key in ("origin", "revision", "licence", "hash") if run.get(key)}
    if run.get("tuned_from"):
        found["Fine-tuned from"] = str(run["tuned_from"])
    if {"pairs", "steps", "epochs", "seconds"} <= run.keys():
        examples = counted(run["pairs"], "pair" if config.task == "translate" else "example")
        found["Training"] = (
            f"{examples}, {counted(run['steps'], 'step')}, {run['epochs']:.1f} epochs, "
            f"{clock(run['seconds'])} in all{', interrupted' if run.get('interrupted') else ''}"
        )
    if scores := [
        f"{name} {run[key]:.{digits}f}" for key, (name, digits) in _SCORES.items() if run.get(key) is not None
    ]:
        found["Scores"] = (
            f"{', '.join(scores)} ({'greedy search ' * (config.task != 'generate')}on {run.get('scored_on')})"
        )
    return found | {"Format": f"{config.format_version}, written by wordferry {config.wordferry_version}"}


def model_card(config: ModelConfig) -> str:
    lines = "".join(f"- **{name}:** {fact}\n" for name, fact in facts(config).items())
    return (
        f"# A wordferry model\n\n{lines}\n"
        f"Run it with `wordferry {config.task} FOLDER`. Expect worse results on text unlike what it was trained on.\n"
    )
