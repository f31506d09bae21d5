"""The commands, and their parser."""

from importlib import import_module

from cyclopts import App, Parameter

from wordferry.core.version import VERSION

# Each is a function, or a group of commands, in a module of `cli/`. The help has them in this order.
_COMMANDS = (
    *("training.demo", "training.train", "translating.translate", "serving.serve"),
    *("writing.generate", "writing.summarize", "labelling.classify", "labelling.tag"),
    *("embedding.embed", "embedding.vectors", "topics.topics"),
    *("transcribing.transcribe", "speaking.speak", "transcribing.subtitle", "speaking.interpret"),
    *("scoring.evaluate", "scoring.score", "models.info", "models.export", "splitting.bpe"),
    *("inspecting.align", "inspecting.report", "screenplay.app"),
)

app = App(
    name="wordferry",
    help="From a file of sentence pairs to a fast translator, with one command.",
    version=VERSION,
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
    print_error=False,
    exit_on_error=False,
)
for _place, _name in enumerate(_COMMANDS):
    _module, _, _member = _name.partition(".")
    _command = getattr(import_module(f"wordferry.cli.{_module}"), _member)
    app.command(_command) if isinstance(_command, App) else app.command(_command, sort_key=_place)
