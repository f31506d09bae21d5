"""Serve models over HTTP, with the LibreTranslate API and a page."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from wordferry.api.arguments import File, Files, checked_threads, listed
from wordferry.core.errors import SettingsError
from wordferry.core.extras import SERVER, needs
from wordferry.core.progress import Progress


def serve(
    models: Files,
    *more: File,
    transcriber: File | None = None,
    voice: Files = (),
    host: str = "127.0.0.1",
    port: int = 5000,
    keys: File | None = None,
    no_keys: bool = False,
    allow_origin: str | Sequence[str] = (),
    url: str | None = None,
    files: File | None = None,
    source: str | None = None,
    target: str | None = None,
    beam: int | None = None,
    limits: Mapping[str, Any] | None = None,
    device: str = "cpu",
    threads: int | None = None,
    quiet: bool = False,
) -> None:
    """Serve until SIGTERM or Ctrl-C, and then finish the requests in hand. See docs/server.md.

    Args:
        models: folders or published names. Of those that have a language pair, the first serves it.
        transcriber: such as "openai/whisper-base", to take recordings.
        voice: such as "en_US-ljspeech-medium", to speak; or several, one for each language.
        port: 0 takes any that is free.
        keys: a file of API keys, one on a line. The variable WORDFERRY_API_KEYS may hold more.
        no_keys: allow an address other than loopback without keys.
        allow_origin: other web sites whose pages may use the server, as in "https://example.org".
        url: the server's address as its users see it, behind a proxy.
        files: a folder for translated files, which replicas can share. The default is a temporary one.
        source, target: the languages of a model that names none.
        limits: such as {"characters": 5000}, in place of the defaults.
    """
    with needs(SERVER, "Serving"):
        from wordferry.server.access import Keys, Sites
        from wordferry.server.app import build_app
        from wordferry.server.listening import greeting, is_loopback, listen, run
        from wordferry.server.service import Service
        from wordferry.server.speech import Speech
    from wordferry.api import load
    from wordferry.core.machine import usable_cores
    from wordferry.server.catalogue import Catalogue
    from wordferry.server.lanes import Lanes
    from wordferry.server.limits import limits_from
    from wordferry.server.store import open_store
    from wordferry.server.voices import Voices

    names, progress, bounds = [*listed(models), *more], Progress(quiet), limits_from(limits or {})
    if not names:
        raise SettingsError("No model was given. Name a model folder, or a published model.")
    known_keys, is_local = Keys.read(keys), is_loopback(host)
    if not (is_local or known_keys or no_keys):
        raise SettingsError(f"--host {host} lets other machines in. Add --keys FILE, or --no-keys to let anyone in.")
    sites = Sites([allow_origin] if isinstance(allow_origin, str) else allow_origin, url, is_local, bool(known_keys))
    listen(host, port).close()  # fail now; but let nobody connect, and wait, while the models load
    with ExitStack() as stack:
        store = stack.enter_context(open_store(Path(files) if files else None, bounds))
        loaded = {str(name): load(name, task="translate", device=device, threads=threads) for name in names}
        catalogue = Catalogue(loaded, source, target)
        hearer = load(transcriber, task="transcribe", device=device, threads=threads) if transcriber else None
        speakers = {str(name): load(name, task="speak", device=device, threads=threads) for name in listed(voice)}
        voices = Voices(speakers, catalogue.first_target)
        lanes = stack.enter_context(Lanes(checked_threads(threads) or usable_cores(), bounds))
        service = Service(catalogue, lanes, store, known_keys, bounds, beam, url)
        service.warm_up()
        (speech := Speech(service, hearer, voices)).warm_up()
        app, listener = build_app(service, speech, sites), stack.enter_context(listen(host, port))
        lines = [f"{name}: {model.config.direction}" for name, model in loaded.items()]
        lines += [f"{transcriber}: transcribes"] * bool(hearer)
        progress.say("\n".join(lines + [f"{name}: speaks {code}" for name, code in voices.languages.items()]))
        run(app, listener, lambda: progress.say(greeting(listener)))
