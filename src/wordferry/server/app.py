"""The routes."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic_core import to_json
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import FileResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from wordferry.audio.reading import ENDINGS as SOUND_ENDINGS
from wordferry.core.printing import as_bytes
from wordferry.core.version import VERSION
from wordferry.server import schemas
from wordferry.server.access import EXTENSION, Sites
from wordferry.server.catalogue import SYNONYMS, name_of
from wordferry.server.gate import Gate, error_reply, failure
from wordferry.server.limits import Refusal
from wordferry.server.notes import as_field
from wordferry.server.reference import reference_page
from wordferry.server.service import Service
from wordferry.server.speech import Speech
from wordferry.server.uploads import ENDINGS

_PAGE = Path(__file__).with_name("page")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = {
    "content-security-policy": "default-src 'self'; media-src blob:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'"
}
_TRANSCRIPTS = {"text": "text/plain", "srt": "application/x-subrip", "vtt": "text/vtt"}
_FORMS = "application/json", "application/x-www-form-urlencoded", "multipart/form-data"
_ERRORS: dict[int | str, dict[str, Any]] = {
    "4XX": {
        "model": schemas.Error,
        "description": "400: a bad parameter, or too much text. 403: a bad key or site. 413: a large file. 429: busy.",
    }
}


def build_app(service: Service, speech: Speech, sites: Sites) -> ASGIApp:
    about = "Machine translation, with the API of LibreTranslate."
    app = FastAPI(
        title="wordferry",
        version=VERSION,
        description=about,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},  # those hold queries
    )
    _add_translating(app, service)
    _add_speech(app, speech)
    _add_describing(app, service, speech)
    contents = {
        f"/{file.name}": (file.read_bytes(), _TYPES[file.suffix]) for file in _PAGE.iterdir() if file.suffix in _TYPES
    }
    contents |= {"/": contents["/index.html"], "/docs": (reference_page(app.openapi()).encode(), "text/html")}
    for path, (content, kind) in contents.items():
        app.add_route(path, _constant(content, kind), include_in_schema=False)

    @app.exception_handler(Refusal)
    async def refused(_: object, refusal: Refusal) -> Response:
        return error_reply(refusal.message, refusal.status)

    @app.exception_handler(HTTPException)
    async def unknown(_: Request, error: HTTPException) -> Response:
        return error_reply(f"{error.detail}. /docs lists the requests.", error.status_code, dict(error.headers or {}))

    app.add_exception_handler(Exception, lambda *_: failure())
    route = next(route for route in app.routes if getattr(route, "path", None) == "/translate")

    async def shortcut(scope: Scope, receive: Receive, send: Send) -> None:
        """FastAPI's way to a route takes a third as long as translating a sentence, and holds the GIL."""
        if scope["path"] != "/translate" or scope["method"] != "POST":
            return await app(scope, receive, send)
        scope["route"] = route
        try:
            reply = _json(await service.translate(Request(scope, receive)))
        except Refusal as refusal:
            reply = await refused(None, refusal)
        return await reply(scope, receive, send)

    shared = CORSMiddleware(shortcut, sites.origins, ["GET", "POST"], ["Authorization"], allow_origin_regex=EXTENSION)
    return Gate(shortcut, shared, sites, service.metrics)


def _taking(kind: type[schemas.Described], forms: tuple[str, ...] = _FORMS) -> dict[str, Any]:
    """The handlers read the body themselves, as it comes in three forms and is limited while it is read."""
    schema = kind.model_json_schema()
    schema["properties"]["api_key"] = {"type": "string", "description": "If the server needs keys."}
    body = {"required": True, "content": {form: {"schema": schema} for form in forms}}
    return {"openapi_extra": {"requestBody": body}, "responses": _ERRORS}


def _add_translating(app: FastAPI, service: Service) -> None:
    @app.post("/translate", response_model=schemas.Translated, **_taking(schemas.Translating))
    async def translate(request: Request) -> Response:
        """Translate text or HTML. Without a JSON body, parameters may also be in the query."""
        return _json(await service.translate(request))

    @app.post("/detect", response_model=list[schemas.Detected], **_taking(schemas.Detecting))
    async def detect(request: Request) -> Response:
        """Tell which of the served languages a text is in, best first."""
        return _json(await service.detect(request))

    @app.post("/translate_file", response_model=schemas.TranslatedFile, **_taking(schemas.TranslatingFile, _FORMS[2:]))
    async def translate_file(request: Request) -> Response:
        """Translate a document. The reply comes when the work is done."""
        return _json(await service.translate_file(request))

    @app.get("/download_file/{name:path}", response_class=FileResponse, responses=_ERRORS)
    async def download_file(name: str) -> Response:
        """Fetch a translated file."""
        return FileResponse(
            service.store.get(name), media_type="application/octet-stream", filename=name.partition(".")[2]
        )

    @app.post("/suggest", include_in_schema=False)
    async def suggest() -> None:
        raise Refusal("This server takes no suggestions.", 403)


def _add_speech(app: FastAPI, speech: Speech) -> None:
    class Wav(Response):
        media_type = "audio/wav"

    @app.post("/transcribe", response_model=schemas.Heard, **_taking(schemas.Transcribing, _FORMS[2:]))
    async def transcribe(request: Request) -> Response:
        """Write down what is said in a recording. The server needs --transcriber."""
        format, transcript, notes = await speech.transcribe(request)
        if format == "json":
            return _json(transcript.as_dict() | as_field(notes))
        content = as_bytes(x.text for x in transcript.segments) if format == "text" else transcript.subtitles(format)
        return Response(content, media_type=f"{_TRANSCRIPTS[format]}; charset=utf-8")

    @app.post("/interpret", response_model=schemas.Interpreted, **_taking(schemas.Interpreting, _FORMS[2:]))
    async def interpret(request: Request) -> Response:
        """Translate a recording into text, subtitles and speech. The server needs --transcriber."""
        return _json(await speech.interpret(request))

    @app.post("/speak", response_class=Wav, **_taking(schemas.Speaking))
    async def speak(request: Request) -> Response:
        """Read a text aloud. The reply is a WAV file. The server needs --voice."""
        return Wav(await speech.speak(request))


def _add_describing(app: FastAPI, service: Service, speech: Speech) -> None:
    targets, limits, has_keys = service.catalogue.targets, service.limits, bool(service.keys)
    listed = [{"code": code, "name": name_of(code), "targets": targets[code]} for code in sorted(targets, key=name_of)]
    target, short = service.catalogue.first_target, {code: synonym for synonym, code in SYNONYMS.items()}
    source = {"code": "auto", "name": "Detect language"}
    voiced = [code for code in targets if speech.voices.find(code)]

    @app.get("/languages", response_model=list[schemas.Language])
    async def languages() -> Response:
        """List the languages, each with those that it can be translated into."""
        return _json(listed)

    @app.get("/frontend/settings")
    async def settings() -> dict[str, Any]:
        """Give the limits, the file formats, the languages that have a voice, and the first pair of languages."""
        return {
            "charLimit": limits.characters,
            "fileLimit": limits.file_bytes,
            "frontendTimeout": 500,
            "apiKeys": has_keys,
            "keyRequired": has_keys,
            "suggestions": False,
            "filesTranslation": True,
            "supportedFilesFormat": ENDINGS,
            "transcription": bool(speech.transcriber),
            "supportedSoundFormat": SOUND_ENDINGS,
            "secondsLimit": limits.sound_seconds,
            "voices": voiced,
            "language": {"source": source, "target": {"code": short.get(target, target), "name": name_of(target)}},
        }

    @app.api_route("/health", methods=["HEAD"], include_in_schema=False)
    @app.get("/health")
    async def health() -> dict[str, str]:
        """Say `ok`."""
        return {"status": "ok"}

    @app.get("/metrics", response_class=Response)
    async def metrics(request: Request) -> Response:
        """Give counts and times for Prometheus. If the server needs keys, send one as a bearer token."""
        service.keys.check(request.query_params.get("api_key"), request.headers.get("authorization", ""))
        return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)


def _json(value: object) -> Response:
    return Response(to_json(value), media_type="application/json")


def _constant(content: bytes, kind: str) -> Callable[[Request], Awaitable[Response]]:
    async def give(_: Request) -> Response:
        return Response(content, headers=_POLICY, media_type=kind)

    return give
