"""What every request passes: the check of its site, safe headers, the metrics, and a log that holds no text."""

import logging
import time
import traceback

from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wordferry.server.access import Sites
from wordferry.server.limits import Refusal
from wordferry.server.metrics import Metrics

_HEADERS = [(b"x-content-type-options", b"nosniff"), (b"cache-control", b"no-store")]
_log = logging.getLogger("wordferry")


def error_reply(message: str, status: int, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"error": message}, status, {"retry-after": "1"} if status in (429, 503) else headers)


def failure() -> Response:
    return error_reply("The server failed. Its log says where.", 500)


class Gate:
    """Requests from a web page go to `shared`, which is `app` with the headers of CORS."""

    def __init__(self, app: ASGIApp, shared: ASGIApp, sites: Sites, metrics: Metrics) -> None:
        self._app, self._shared, self._sites, self._metrics = app, shared, sites, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start, status, headers = time.perf_counter(), 0, dict(scope["headers"])
        scope["path"] = "/" + scope["path"].lstrip("/")  # a client whose base address ends in a slash sends two

        async def send_safely(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], [*message["headers"], *_HEADERS]
            await send(message)

        try:
            origin = headers[b"origin"].decode("latin-1") if b"origin" in headers else None
            self._sites.check(headers.get(b"host", b"").decode("latin-1"), origin)
            await (self._app if origin is None else self._shared)(scope, receive, send_safely)
        except Refusal as refusal:
            await error_reply(refusal.message, refusal.status)(scope, receive, send_safely)
        except Exception as error:  # its message is left out, as that may quote the user.
            _log.error(
                "A request failed: %s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
            )
            if not status:
                await failure()(scope, receive, send_safely)
        self._metrics.record(getattr(scope.get("route"), "path", "other"), status, time.perf_counter() - start)
