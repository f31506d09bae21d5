"""Turn a missing optional library into the command that installs it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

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
        raise WordferryError(f"{purpose} needs {library}, which is not installed. Run {_command(library)}.") from None


def _command(library: str) -> str:
    """It names this Python, since the `pip` on the path may belong to another."""
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    if library not in _EXTRAS:
        return f"{python} -m pip install {library}"
    is_slim = library in SERVER and not find_spec("torch")  # the extra would bring torch, and with it CUDA
    what = "-r requirements-server.txt" if is_slim else f'".[{_EXTRAS[library]}]"'
    return f"{python} -m pip install {what} in the wordferry checkout"
