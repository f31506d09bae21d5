"""Arguments that several commands have."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from wordferry.core.errors import SettingsError


def not_a_stream(_: object, path: Path | None) -> None:
    if path == Path("-"):
        raise ValueError("This result cannot go to standard output. Name a place for it.")


Columns = Annotated[list[str] | None, Parameter(allow_leading_hyphen=True)]
Models = Annotated[list[str] | None, Parameter(consume_multiple=True)]
Destination = Annotated[Path, Parameter(alias="-o", validator=not_a_stream)]
Files = Annotated[Path, Parameter(required=True)]  # of `*files`, which unlike a list may stand on both sides of a flag
Input = Path | None
Output = Annotated[Path | None, Parameter(alias="-o")]
Paths = Annotated[list[Path] | None, Parameter(consume_multiple=True)]
Text = Annotated[str | None, Parameter(allow_leading_hyphen=True)]  # as in --columns -,text

Device = Annotated[str, Parameter(help="cpu (the int8 engine), cuda, cuda:N, or torch (float32 on the CPU).")]
Encoding = Annotated[str | None, Parameter(help="Of text that is not UTF-8.")]
Overwrite = Annotated[bool, Parameter(help="Allow the output to replace an input.")]
Threads = Annotated[int | None, Parameter(help="The default is one for each core.")]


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
