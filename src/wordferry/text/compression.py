"""Read the bytes of a file or a pipe, unpacked. Turning them into text belongs to `lines`."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path, PurePosixPath
from typing import Any

from wordferry.core.errors import InputError

BLOCK_BYTES = 256 * 1024
MAX_ZIP_BYTES = 1_000_000_000

_SIGNATURES = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bz2>BZh\d(?:1AY&SY|\x17rE8P))|(?P<lzma>\xfd7zXZ)|(?P<zip>PK\x03\x04)"
)
_SUFFIXES = re.compile(r"\.(gz|bz2|xz|zip)$", re.IGNORECASE)


def is_packed(data: bytes) -> bool:
    return bool(_SIGNATURES.match(data))


def brief(cause: object) -> str:
    """A library's error as a part of one line."""
    return f"{cause!s:.200}".partition("\n")[0]


def display_name(path: str | Path | None) -> str:
    """Return what messages call an input."""
    return "standard input" if path is None else str(path)


def unpacked_name(path: str | Path) -> str:
    """Return the name that a file would have once unpacked, without its folder."""
    file = Path(path)
    if file.suffix.lower() == ".zip":
        import zipfile

        try:
            with zipfile.ZipFile(file) as archive:
                return PurePosixPath(_data_member(archive, str(path)).filename).name
        except (OSError, zipfile.BadZipFile):
            pass  # Reading the file reports this.
    return _SUFFIXES.sub("", file.name)


def read_blocks(path: str | Path | None, *, unzip: bool = True) -> Iterator[bytes]:
    """Yield the bytes of a file (None is standard input) as they become available, unpacked if they are compressed."""
    name = display_name(path)
    try:
        stream: Any
        with nullcontext(sys.stdin.buffer) if path is None else Path(path).open("rb") as stream:
            block = stream.read1(BLOCK_BYTES)
            signature = _SIGNATURES.match(block)
            if signature and signature.lastgroup and (unzip or signature.lastgroup != "zip"):
                yield from _unpack(signature.lastgroup, block, stream, name)
                return
            while block:
                yield block
                block = stream.read1(BLOCK_BYTES)
    except FileNotFoundError:
        raise InputError(f"{name}: no such file. Check its name and folder.") from None
    except IsADirectoryError:
        raise InputError(f"{name}: is a folder. Name a file in it.") from None
    except OSError as error:
        raise InputError(f"{name}: cannot be read ({error.strerror or error}). Check the file.") from None


def _unpack(kind: str, head: bytes, rest: Any, name: str) -> Iterator[bytes]:
    try:
        if kind == "zip":
            import zipfile

            archive = zipfile.ZipFile(rest if rest.seekable() else io.BytesIO(head + rest.read(MAX_ZIP_BYTES)))
            unpacked = archive.open(_data_member(archive, name))
        else:
            unpacked = import_module(kind).open(io.BufferedReader(_Rewound(head, rest)))
        with unpacked:
            read = unpacked.read if rest.seekable() else unpacked.read1  # type: ignore[attr-defined]
            while block := read(BLOCK_BYTES):
                yield block
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Each format has error types of its own.
        raise InputError(
            f"{name}: the archive is cut short, damaged or encrypted ({brief(error)}). Download or pack it again."
        ) from None


def _data_member(archive: Any, name: str) -> Any:
    """Return the one file of a zip archive that is neither a note (`_about.txt`) nor a system's litter."""
    if "[Content_Types].xml" in archive.namelist():
        raise InputError(f"{name}: is an Office file, not text. Save it as text, or end a workbook's name in .xlsx.")
    litter = re.compile(r"(^|/)([._]|readme|licen[cs]e)[^/]*$|/$", re.IGNORECASE)
    members = [member for member in archive.infolist() if not litter.search(member.filename)]
    if len(members) != 1:
        raise InputError(f"{name}: is a zip archive of {len(members)} data files, not one. Unpack the text first.")
    if members[0].file_size > MAX_ZIP_BYTES:
        raise InputError(f"{name}: unpacks to more than {MAX_ZIP_BYTES // 10**9} GB. Unpack it first.")
    return members[0]


class _Rewound(io.RawIOBase):
    """A stream with its first bytes put back, since a pipe cannot seek."""

    def __init__(self, head: bytes, rest: Any) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._head.readinto(buffer) or self._rest.readinto1(buffer)
