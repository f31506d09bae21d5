"""The errors that users can act on.

Each message is one line that names the file and line where there is one, the cause and the remedy.
The library raises them; only the command line prints them and exits.
"""

import warnings


class WordferryError(Exception):
    """Base of every error that is about the user's input or machine, and not a bug."""


class InputError(WordferryError):
    """A corpus or another text input is missing, unreadable or ambiguous."""


class SettingsError(WordferryError):
    """A setting or an argument is unknown or out of range."""


class ModelError(WordferryError):
    """A model folder is missing, damaged or from a later release."""


class OutputError(WordferryError):
    """A result cannot be written, or writing it would destroy something."""


class TrainingError(WordferryError):
    """Training cannot go on."""


class WordferryWarning(UserWarning):
    """The result stands, but the user should know something about it."""


def refuse_flags(reason: str, **flags: object) -> None:
    """Refuse the first that was given of some flags whose wish cannot be met."""
    for message in _complaints(reason, flags):
        raise SettingsError(message)


def ignore_flags(reason: str, **flags: object) -> None:
    """Warn of each that was given of some flags that do nothing here, and no harm."""
    for message in _complaints(reason, flags):
        warnings.warn(message, WordferryWarning, stacklevel=3)


def _complaints(reason: str, flags: dict[str, object]) -> list[str]:
    given = [name for name, value in flags.items() if value or type(value) in (int, float)]  # the number 0 counts
    return [f"--{name.replace('_', '-')} {reason}. Leave it out." for name in given]
