"""The commands `info` and `export`."""

from typing import Literal

from wordferry import api
from wordferry.cli.options import Destination
from wordferry.cli.output import show
from wordferry.core.printing import as_json


def info(model: str, /, *, json: bool = False) -> None:
    """Describe a model.

    Args:
        model: A model folder, or a Hugging Face name.
        json: Print every setting, as JSON.
    """
    from wordferry.bundle.card import facts

    config = api.info(model)
    if json:
        show([as_json(config.model_dump() | {"parameters": config.model.parameters})])
    else:
        show(f"{name:<11} {fact}" for name, fact in facts(config).items())


def export(
    model: str,
    /,
    *,
    out: Destination,
    format: Literal["ctranslate2"] = "ctranslate2",
    overwrite: bool = False,
) -> None:
    """Write a model for another runtime.

    Args:
        model: A model folder.
        out: The folder to write.
        format: The runtime.
        overwrite: Replace an earlier export in that folder.
    """
    api.export(model, out, format=format, overwrite=overwrite)
    show([f"Wrote {out}"])
