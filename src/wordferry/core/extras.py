"""Turn a missing optional library into the command that installs it."""

from collections.abc import Iterator
from contextlib import contextmanager

from wordferry.core.errors import WordferryError

SERVER = "fastapi", "httptools", "prometheus_client", "py3langid", "python_multipart", "starlette", "uvicorn"
_EXTRAS = {
    "ctranslate2": "export",
    **dict.fromkeys(("indicnlp", "sacremoses", "simplemma", "snowballstemmer", "stopwordsiso", "trafilatura"), "text"),
    **dict.fromkeys(("gensim", "tomotopy"), "text"),
    "screenplain": "screenplay",
    "resvg_py": "png",
    "tensorboardX": "tensorboard",
    **dict.fromkeys(("jiwer", "onnxruntime", "silero_vad", "soundfile", "soxr"), "speech"),
    "piper_tts": "voices",
    **dict.fromkeys(SERVER, "server"),
}


@contextmanager
def needs(libraries: str | tuple[str, ...], purpose: str) -> Iterator[None]:
    """Wrap the imports that bring in a library, or several."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (library := error.name or "") not in ([libraries] if isinstance(libraries, str) else libraries):
            raise
        what = f'".[{_EXTRAS[library]}]" in the wordferry checkout' if library in _EXTRAS else library
        raise WordferryError(f"{purpose} needs {library}, which is not installed. Run pip install {what}.") from None
