"""A report as one HTML page, with no script and nothing to fetch."""

from collections.abc import Sequence
from pathlib import Path

from wordferry.core.errors import OutputError
from wordferry.core.files import writing
from wordferry.core.progress import Progress, counted
from wordferry.corpus import Corpus
from wordferry.drawing.markup import Markup, element
from wordferry.tasks.report import runs
from wordferry.tasks.report.outputs import Comparison
from wordferry.tasks.report.runs import Entry
from wordferry.text.languages import same_language

_HEAD = Markup("""
<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #222; background: #fff;
       max-width: 1080px; margin: auto; padding: 1em }
h2 { margin-top: 2em; border-bottom: 1px solid #ddd }
table { border-collapse: collapse; margin: .5em 0; font-variant-numeric: tabular-nums }
th, td { text-align: start; vertical-align: top; padding: .3em 1.2em .3em 0; border-bottom: 1px solid #eee }
small, summary { color: #666; overflow-wrap: anywhere }
svg { max-width: 100%; height: auto }
figure { margin: 0 }
.wide { overflow-x: auto }
.row { display: flex; flex-wrap: wrap; gap: 1.5em; align-items: start }
.model { margin-right: 1em; display: inline-block }
.model i { display: inline-block; width: .75em; height: .75em; border-radius: 50%; margin-right: .4em }
</style>
""")
_TITLE = "wordferry report: "
Section = tuple[str, object]  # a heading and its content
NO_TEST = "A model folder holds none of your sentences. Add --test CORPUS to compare the models' translations."


def report_page(
    entries: Sequence[Entry], tests: Sequence[Corpus], training: Sequence[Corpus], progress: Progress
) -> str:
    """`tests` and `training` have a corpus for each direction."""
    sections = [("Models", runs.models(entries)), ("Learning curves", runs.curves(entries))]
    sections.append(("Settings that differ" if entries[1:] else "Settings", runs.settings(entries)))
    for corpus in tests:
        (source, target), outputs = corpus.languages, []
        for entry in entries:
            progress.say(f"Translating {counted(len(corpus.pairs), 'line')} with {entry.name}.")
            outputs.append(entry.model.translate([pair[0] for pair in corpus.pairs], source=source, target=target))
        compared, which = Comparison(entries, corpus, outputs), f", {corpus.name}" * (len(tests) > 1)
        sections += [
            (f"Scores{which}", compared.scores()),
            (f"Quality by sentence length{which}", compared.by_length()),
            (f"Quality by word frequency{which}", compared.by_frequency(_texts_in(target, training))),
            (f"Best and worst sentences{which}", compared.sentences()),
            (f"Attention{which}", compared.attention()),
        ]
    if not tests:
        progress.say(NO_TEST)
        sections.append(("Translations", element("p", NO_TEST)))
    return html_page(entries, sections)


def html_page(entries: Sequence[Entry], sections: Sequence[Section]) -> str:
    title = f"{_TITLE}{', '.join(entry.name for entry in entries)}"
    body = element("h1", title), (element("section", element("h2", name), content) for name, content in sections)
    page = element("html", element("head", _HEAD, element("title", title)), element("body", body), lang="en")
    return f"<!doctype html>\n{page}\n"


def check_replaceable(path: Path) -> None:
    """Only an earlier report may be written over."""
    with writing(path):
        if path.is_file() and path.stat().st_size:
            with path.open("rb") as file:
                if f"<title>{_TITLE}".encode() not in file.read(2 * len(_HEAD)):
                    raise OutputError(f"{path}: exists, and is not a report. Name another with -o, or add --overwrite.")


def _texts_in(language: str | None, corpora: Sequence[Corpus]) -> list[str]:
    """Each corpus's side in that language; or its targets, if either lacks a name."""
    texts = []
    for corpus in corpora:
        fits = [same_language(label, language) for label in corpus.languages]
        if any(fits) or not (language and corpus.target_language):
            texts += [pair[fits != [True, False]] for pair in corpus.pairs]
    return texts
