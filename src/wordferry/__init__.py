"""wordferry: from a file of sentence pairs to a fast translator.

    model = wordferry.train("pairs.tsv", out="model", time="2m")
    model.translate("Ein Hund rennt.")

`__init__.pyi` lists the public names. Each is imported when it is first used, so that a command pays only for what it
runs.
"""

from functools import cache
from importlib import import_module

from wordferry.core.version import VERSION

__version__ = VERSION


@cache
def _homes() -> dict[str, str]:
    import ast
    from pathlib import Path

    lines = ast.parse(Path(__file__).with_suffix(".pyi").read_bytes()).body
    return {name.name: line.module for line in lines if isinstance(line, ast.ImportFrom) for name in line.names}


def __getattr__(name: str) -> object:
    if name == "__all__":
        return __dir__()
    if name not in _homes():
        raise AttributeError(f"module 'wordferry' has no attribute {name!r}")
    return getattr(import_module(_homes()[name]), name)


def __dir__() -> list[str]:
    return [*_homes(), "__version__"]
