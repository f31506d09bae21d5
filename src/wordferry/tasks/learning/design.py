"""Choose what a run keeps from its first step to its last: settings, vocabularies, and weights to start from."""

from wordferry.bundle.checkpoint import Origin, Start
from wordferry.core.version import VERSION
from wordferry.tasks.learning import planner
from wordferry.tasks.learning.job import Job


def design(job: Job, effort: planner.Effort, row_multiple: int) -> Start:
    base, say = job.request.base, job.request.progress.say
    given = {"training.precision": effort.precision} | job.task.defaults(base) | job.settings
    settings = job.task.settings(given, base, job.train, effort)
    if base:
        config, files, weights = job.learner.adapt(base, job, settings)
        facts, earlier = {"new_tokens": 0, "has_new_language": False} | config.run, base.config.run
        facts |= {"tuned_from": earlier.get("origin") or earlier.get("hash"), "licence": earlier.get("licence")}
        new = f", of which {facts['new_tokens']:,} new" if facts["new_tokens"] else ""
        say(f"Fine-tuning a model of {base.config.subject}. Vocabulary: {config.vocabulary_summary}{new}.")
    else:
        (config, files, weights), facts = job.learner.describe(job, settings), {}
        is_short = settings.text.units == "bpe" and config.target_size < settings.model.vocabulary
        if not config.hearing:
            say(f"Vocabulary: {config.vocabulary_summary}{', all that the corpus fills' * is_short}.")

    batch = settings.training.batch_tokens // row_multiple * row_multiple
    settings = settings.model_copy(update={"training": settings.training.model_copy(update={"batch_tokens": batch})})
    if base or settings.text.joint:
        settings = settings.model_copy(update={"model": config.model})
    record = settings.model_dump(include={"data", "text", "training"})
    config = config.model_copy(update=record | {"run": {"hash": job.hash, **facts}, "wordferry_version": VERSION})
    # Without a clock, all pairs are used. With one, encoding all of a huge corpus could take longer than the whole run.
    tokens = None if job.steps else effort.tokens(settings.model, batch)
    origin = Origin(
        inputs=job.inputs, given=job.settings, steps=job.steps, seconds=job.seconds, settings=settings, config=config,
        tokens=tokens,
    )  # fmt: skip
    return Start(origin, files, weights, job.synthetic)
