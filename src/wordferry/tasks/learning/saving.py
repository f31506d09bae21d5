"""Where a run's model goes: one that was cut short never replaces a finished one."""

import json
import shutil
from pathlib import Path

from wordferry.bundle.config import CONFIG, WEIGHTS
from wordferry.tasks.learning.job import Request

_ASIDE = "interrupted"


def destination(request: Request, is_interrupted: bool) -> Path:
    out = request.out
    if not (is_interrupted and (out / WEIGHTS).is_file()) or _was_interrupted(out):
        return out
    request.progress.say(f"{out} keeps its finished model until a run ends. This one goes to {out / _ASIDE}.")
    return out / _ASIDE


def remove_aside(folder: Path) -> None:
    """The interrupted model in a folder that has just got a newer one."""
    if _was_interrupted(folder / _ASIDE):
        shutil.rmtree(folder / _ASIDE, ignore_errors=True)


def _was_interrupted(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / CONFIG).read_bytes())["run"]["interrupted"])
    except (OSError, ValueError, LookupError, TypeError):
        return False
