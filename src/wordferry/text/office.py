"""Open the zip archive of an Office file, unless it is a bomb, and copy it with some parts replaced."""

import io
import zipfile
from collections.abc import Mapping
from copy import copy
from pathlib import Path

from wordferry.core.errors import InputError
from wordferry.text.compression import brief, read_blocks
from wordferry.text.limits import MAX_BYTES

MAX_PARTS = 20_000
MAX_RATIO = 200  # of unpacked to packed size. Real files stay under 50.
_HARMLESS_BYTES = 10_000_000
_OLE = b"\xd0\xcf\x11\xe0"


class Package:
    """The parts of a DOCX or XLSX file.

    Attributes:
        data: the archive itself, for a library to read.
    """

    def __init__(self, path: str | Path, kind: str, limit: int = MAX_BYTES, remedy: str = "Split it.") -> None:
        """`kind` is what errors call the file, such as "XLSX workbook". `remedy` is for one over `limit` bytes."""
        self._path, self._kind = path, kind
        too_large = InputError(
            f"{path}: unpacks to over {limit // 10**6} MB, {MAX_RATIO} times its size or {MAX_PARTS:,} parts. {remedy}"
        )
        self.data = io.BytesIO()
        for block in read_blocks(path, unzip=Path(path).suffix.lower() == ".zip"):
            if not self.data.tell() and block.startswith(_OLE):
                raise self.unreadable("it has a password, or the format of Office 2003")
            if self.data.tell() + self.data.write(block) > limit:
                raise too_large
        allowed = min(limit, max(_HARMLESS_BYTES, MAX_RATIO * self.data.tell()))
        try:
            self._archive = zipfile.ZipFile(self.data)
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            raise self.unreadable(error) from None
        members = self._archive.infolist()
        if len(members) > MAX_PARTS or sum(member.file_size for member in members) > allowed:
            raise too_large
        # With other methods, zipfile cannot stop a part at the size that it states.
        if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
            raise self.unreadable("it is not packed as Office does it")
        self.names = self._archive.namelist()

    def read(self, name: str) -> bytes:
        try:
            with self._archive.open(name) as part:
                return part.read(self._archive.getinfo(name).file_size + 1)  # The stated size may be a lie.
        except MemoryError:
            raise
        except Exception as error:  # zipfile and zlib have many error types.
            raise self.unreadable(error) from None

    def with_parts(self, parts: Mapping[str, bytes]) -> bytes:
        """The archive with these parts replaced, and all others as they were."""
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w") as archive:
            for name in dict.fromkeys(self.names):
                archive.writestr(copy(self._archive.getinfo(name)), parts[name] if name in parts else self.read(name))
        return data.getvalue()

    def unreadable(self, cause: object) -> InputError:
        remedy = f"Save it again as {self._kind.split()[0]}."
        return InputError(f"{self._path}: is not a readable {self._kind} ({brief(cause)}). {remedy}")
