"""What the server takes, and how it says no."""

from collections.abc import Mapping
from typing import Any

from pydantic import PositiveInt, ValidationError

from wordferry.core.errors import SettingsError
from wordferry.core.schema import Schema


class Limits(Schema):
    characters: PositiveInt = 1_000_000  # of a request's texts together; its glossary may have as many again
    texts: PositiveInt = 10_000
    body_bytes: PositiveInt = 16_000_000
    file_bytes: PositiveInt = 20_000_000
    held_bytes: PositiveInt = 200_000_000  # of all bodies in hand
    stored_bytes: PositiveInt = 1_000_000_000  # of all files that await their download
    file_seconds: PositiveInt = 1800
    queue: PositiveInt = 512  # short requests in hand
    long_queue: PositiveInt = 64
    sound_seconds: PositiveInt = 600  # which fit into a file as WAV at 16 kHz
    spoken_characters: PositiveInt = 10_000
    speech_queue: PositiveInt = 16


class Refusal(Exception):
    """A reply that is an error. Its message goes to the client alone, and never to a log."""

    def __init__(self, message: str, status: int = 400) -> None:
        self.message, self.status = message, status


def busy() -> Refusal:
    return Refusal("The server has all the work that it can take. Try again shortly.", 429)


def gone() -> Refusal:
    """Nobody reads it, but the metrics count it, under the status that nginx made usual."""
    return Refusal("The client has gone.", 499)


def limits_from(given: Mapping[str, Any]) -> Limits:
    try:
        return Limits.model_validate(given)
    except ValidationError as error:
        name, choices = error.errors()[0]["loc"][0], ", ".join(Limits.model_fields)
        raise SettingsError(f"--limit {name}: give a whole number above 0 for one of: {choices}.") from None
