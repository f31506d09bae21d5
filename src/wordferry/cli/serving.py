"""The command `serve`."""

from pathlib import Path

from wordferry import server
from wordferry.cli.options import parse_assignments


def serve(
    models: list[str],
    /,
    *,
    transcriber: str | None = None,
    voice: list[str] | None = None,
    host: str = "127.0.0.1",
    port: int = 5000,
    keys: Path | None = None,
    no_keys: bool = False,
    allow_origin: list[str] | None = None,
    url: str | None = None,
    files: Path | None = None,
    source: str | None = None,
    target: str | None = None,
    beam: int | None = None,
    limit: list[str] | None = None,
    device: str = "cpu",
    threads: int | None = None,
) -> None:
    """Serve models with the LibreTranslate API, and a page for people.

    Args:
        models: Model folders, or Hugging Face names. Of those that have a language pair, the first serves it.
        transcriber: A model that takes recordings, such as openai/whisper-base.
        voice: A voice, such as en_US-ljspeech-medium. May be repeated, with one for each language.
        host: The address to listen on. One that other machines can reach needs --keys or --no-keys.
        port: 0 takes any that is free.
        keys: A file of API keys, one on a line. The variable WORDFERRY_API_KEYS may hold more.
        no_keys: Let anyone in who can reach the address.
        allow_origin: Another web site whose pages may use the server, as in https://example.org. May be repeated.
        url: The server's address as its users see it, behind a proxy.
        files: A folder for translated files, which replicas can share. The default is a temporary one.
        source: The source language of a model that names none.
        target: The target language, likewise.
        beam: The width of the search; 1 is greedy. The default is 5, or a published model's own.
        limit: A limit, as in characters=5000. May be repeated.
        device: cpu (the int8 engine), cuda, cuda:N, or torch (float32 on the CPU).
        threads: The default is one for each core.
    """
    server.serve(
        models, host=host, port=port, keys=keys, no_keys=no_keys, allow_origin=allow_origin or (), url=url, files=files,
        source=source, target=target, beam=beam, limits=parse_assignments(limit, "--limit", "characters=5000"),
        transcriber=transcriber, voice=voice or (), device=device, threads=threads,
    )  # fmt: skip
