"""The socket, and uvicorn on it."""

import errno
import gc
import ipaddress
import logging
import os
import socket
import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from wordferry.core.errors import SettingsError
from wordferry.core.signals import on_stop
from wordferry.server.notes import diverting_warnings
from wordferry.server.protocol import BoundedProtocol

_KEEP_ALIVE_SECONDS = 75  # longer than a proxy's, so that the proxy is the one to close
_SWITCH_SECONDS = 0.0002  # a search asks for the GIL at every step, and would wait 5 ms for a thread that parses


def is_loopback(host: str) -> bool:
    return ipaddress.ip_address(_resolved(host, 0)[1][0]).is_loopback


def listen(host: str, port: int) -> socket.socket:
    if not 0 <= port < 2**16:
        raise SettingsError(f"--port must be from 0 to 65535, not {port}.")
    family, address = _resolved(host, port)
    try:
        listener = socket.create_server(address, family=family)
    except OSError as error:
        cause = (
            "is in use" if error.errno == errno.EADDRINUSE else f"cannot be opened ({os.strerror(error.errno or 0)})"
        )
        raise SettingsError(f"Port {port} of {host} {cause}. Choose another with --port or --host.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def greeting(listener: socket.socket) -> str:
    """Nobody can visit an address such as 0.0.0.0, which stands for all of the machine's."""
    host, port, *_ = listener.getsockname()
    line = f"Serving at http://{f'[{host}]' if ':' in host else host}:{port}  (Ctrl-C stops)"
    if ipaddress.ip_address(host).is_unspecified:
        line += f"\nOther machines use this one's name or IP address, as in http://{socket.gethostname()}:{port}"
    return line


def _resolved(host: str, port: int) -> tuple[socket.AddressFamily, Any]:
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise SettingsError(f"--host {host}: is not an address. Give one of this machine, such as 127.0.0.1.") from None
    family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    return family, address


def run(app: ASGIApp, listener: socket.socket, announce: Callable[[], None]) -> None:
    """Until a signal. There is no access log: a query may hold a text and a key."""
    options: dict[str, Any] = {"access_log": False, "log_level": "error", "server_header": False, "lifespan": "off"}
    server = uvicorn.Server(
        uvicorn.Config(app, http=BoundedProtocol, ws="none", timeout_keep_alive=_KEEP_ALIVE_SECONDS, **options)
    )
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # it quotes what it cannot parse
    with ExitStack() as stack:
        stack.enter_context(diverting_warnings())
        stack.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(_SWITCH_SECONDS)
        # uvicorn raises its signal again once it has finished
        stack.enter_context(on_stop(lambda _: setattr(server, "should_exit", True)))
        gc.freeze()
        announce()
        server.run([listener])
