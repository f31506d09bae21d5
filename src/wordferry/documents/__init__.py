"""A file to segments and back. The format is told from the name."""

from importlib import import_module
from pathlib import Path

from wordferry.core.errors import InputError, SettingsError
from wordferry.documents.document import Document, Request
from wordferry.text.compression import unpacked_name

__all__ = ["FORMATS", "Document", "Request", "format_of", "read_document"]

# The module of each format, and the endings of its files.
FORMATS = {
    "markdown": ("md", "markdown"),
    "html": ("html", "htm", "xhtml"),
    "srt": ("srt",),
    "vtt": ("vtt",),
    "po": ("po", "pot"),
    "xliff": ("xlf", "xliff"),
    "docx": ("docx",),
    "csv": ("csv", "tsv"),
    "xlsx": ("xlsx",),
    "json": ("json", "arb"),
    "yaml": ("yaml", "yml"),
}
# Translated line by line, these would be ruined.
NOT_TEXT = "ass doc epub jsonl odp ods odt pdf pptx properties resx rtf sdlxliff strings tbx tmx toml xls xml".split()  # noqa: SIM905


def format_of(path: Path | None, ending: str | None = None) -> str | None:
    """By the file's name, unless an `ending` is given. None is plain text."""
    asked = ending.lower().lstrip(".") if ending else Path(unpacked_name(path or "")).suffix[1:].lower()
    found = next((name for name, endings in FORMATS.items() if asked in endings), None)
    if ending and not found and asked not in ("text", "txt"):
        choices = ", ".join(["text", *(endings[0] for endings in FORMATS.values())])
        raise SettingsError(f"There is no format {ending!r}. Choose one of: {choices}.")
    if not ending and asked in NOT_TEXT:
        raise InputError(
            f"{path}: {asked.upper()} files cannot be translated. Save it in another format, or add --format text."
        )
    return found


def read_document(path: Path, request: Request, format: str | None = None) -> Document:
    return import_module(f"{__name__}.{format or format_of(path)}").read(path, request)
