"""Who may use the server: which keys, and which web sites."""

import hashlib
import hmac
import ipaddress
import os
import re
import socket
from collections.abc import Iterable
from functools import lru_cache
from typing import Self
from urllib.parse import urlsplit

from wordferry.core.errors import SettingsError
from wordferry.server.limits import Refusal
from wordferry.text.lines import read_lines

VARIABLE = "WORDFERRY_API_KEYS"
EXTENSION = r"(chrome|moz|safari-web)-extension://[\w-]+"  # the user installed it, and no web site can pose as one
_ADDRESS = re.compile(r"(https?)://([\w.-]+|\[[0-9a-f:.]+\])(:\d{1,5})?(/[^?#\s]*)?", re.IGNORECASE)


class Keys:
    def __init__(self, keys: Iterable[str]) -> None:
        self._digests = list(map(_digest, keys))

    @classmethod
    def read(cls, file: str | os.PathLike[str] | None) -> Self:
        lines = [line.strip() for line in read_lines(os.fspath(file))] if file else []
        keys = [line for line in lines if line and not line.startswith("#")]
        if odd := next((key for key in keys if len(key.split()) > 1), None):  # a heading would let its guessers in
            raise SettingsError(f"{file}:{lines.index(odd) + 1}: a key cannot have spaces. Start a comment with #.")
        if file and not keys:
            raise SettingsError(f"{file}: holds no key. Put one on each line.")
        keys += (more := os.environ.get(VARIABLE, "").replace(",", " ").split())
        if VARIABLE in os.environ and not more:
            raise SettingsError(f"{VARIABLE} is set, but holds no key. Give it one, or unset it.")
        return cls(keys)

    def __bool__(self) -> bool:
        return bool(self._digests)

    def check(self, given: object, authorization: str) -> None:
        """The time depends neither on how much of a key is right, nor on its length, nor on which one it is."""
        if not self:
            return
        scheme, _, token = authorization.partition(" ")
        if not (given := given or (scheme.lower() == "bearer" and token)):
            raise Refusal("api_key: is missing. This server needs a key.")
        digest = _digest(given if isinstance(given, str) else "")
        if not sum(hmac.compare_digest(digest, known) for known in self._digests):
            raise Refusal("api_key: is not a key of this server.", 403)


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="backslashreplace")).digest()


class Sites:
    """A page of another site can make a browser send requests here, or point its own name at this machine.

    Attributes:
        origins: those that are allowed.
    """

    def __init__(self, origins: Iterable[str], url: str | None, is_loopback: bool, has_keys: bool) -> None:
        self.origins = [x if x == "*" else _origin("--allow-origin", x) for x in origins]
        self.origins += [_origin("--url", url)] if url else []
        self._is_private, self._has_keys = is_loopback and not url, has_keys

    def check(self, host: str, origin: str | None) -> None:
        is_own_name = self._has_keys or _is_own(host)
        if self._is_private and not is_own_name:
            raise Refusal("The server does not know that it has this name. Behind a proxy, start it with --url.", 403)
        if origin is None or (is_own_name and origin.partition("://")[2] == host):
            return
        if not (origin in self.origins or "*" in self.origins or re.fullmatch(EXTENSION, origin)):
            raise Refusal("This web site may not use the server. Start it with --allow-origin, or with --url.", 403)


def _origin(flag: str, address: str) -> str:
    """As a browser writes it."""
    if not (found := _ADDRESS.fullmatch(address)):
        raise SettingsError(f"{flag} {address}: is not a web address. Write it as in https://example.org.")
    scheme, name, port = (x.lower() for x in found.groups("")[:3])
    return f"{scheme}://{name}{port * (port != {'http': ':80', 'https': ':443'}[scheme])}"


@lru_cache(64)
def _is_own(host: str) -> bool:
    """Whether no other site can have this name."""
    try:
        name, machine = urlsplit(f"//{host}").hostname or "localhost", socket.gethostname().lower()
        if name not in ("localhost", machine, f"{machine}.local") and not name.endswith(".localhost"):
            ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
