"""Arguments that several commands have."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from wordferry.core.errors import SettingsError

Columns = Annotated[list[str] | None, Parameter(allow_leading_hyphen=True)]
Models = Annotated[list[str] | None, Parameter(consume_multiple=True)]
Destination = Annotated[Path, Parameter(alias="-o")]
Input = Annotated[Path | None, Parameter(allow_leading_hyphen=True)]
Output = Annotated[Path | None, Parameter(alias="-o", allow_leading_hyphen=True)]


def parse_assignments(
    assignments: list[str] | None, flag: str = "--set", example: str = "training.dropout=0.2"
) -> dict[str, str]:
    """Split each "KEY=VALUE"; validation turns the values into numbers."""
    values = {}
    for assignment in assignments or ():
        key, equals, value = assignment.partition("=")
        if not equals:
            raise SettingsError(f"{flag} {assignment}: expected KEY=VALUE, as in {flag} {example}.")
        values[key.strip()] = value.strip().strip("\"'")
    return values


def model_files(model: str) -> list[Path]:
    from wordferry.bundle.config import FILES

    return [Path(model, name) for name in FILES]
