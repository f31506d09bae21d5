"""The commands under `screenplay`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter

from wordferry import api
from wordferry.cli.inputs import read_inputs
from wordferry.cli.options import Device, Encoding, Files, Input, Output, Overwrite, Text, Threads, model_files
from wordferry.cli.output import checked_output, destination
from wordferry.core.printing import as_json
from wordferry.core.progress import Progress, counted

app = App(name="screenplay", help="Draft ideas, plots and scenes with a language model, in Fountain.")


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Writing:
    """The flags of the commands that draft."""

    out: Annotated[Output, Parameter(help="Write to this file.")] = None
    seed: Annotated[int | None, Parameter(help="Another one gives another draft. The default is 1.")] = None
    temperature: Annotated[
        float | None, Parameter(help="Lower is safer, and higher more varied. The default is 0.7.")
    ] = None
    device: Device = "cpu"
    threads: Threads = None
    overwrite: Overwrite = False
    json: Annotated[bool, Parameter(help="Print the result as JSON.")] = False

    def run(self, model: str, key: str, work: Any, as_text: Any = str, script: Path | None = None) -> None:
        out = checked_output(self.out, [*model_files(model), script], self.overwrite)
        generator = api.load(model, task="generate", device=self.device, threads=self.threads)
        with destination(out) as write:
            result = work(api.screenwriter(generator, seed=self.seed, temperature=self.temperature))
            write([as_json({key: result}) if self.json else as_text(result)])


_USUAL = Writing()


@app.command(sort_key=1)
def ideas(model: str, storyline: str, /, *, samples: int = 3, options: Writing = _USUAL) -> None:
    """Several plot ideas from a storyline, one on each line.

    Args:
        model: A model folder, or a Hugging Face name such as HuggingFaceTB/SmolLM2-135M-Instruct.
        storyline: One sentence.
        samples: How many.
    """
    options.run(model, "ideas", lambda writer: writer.ideas(storyline, samples), "\n".join)


@app.command(sort_key=2)
def plot(model: str, storyline: str, /, *, options: Writing = _USUAL) -> None:
    """A plot in acts one, two A, two B and three, as an outline in Fountain.

    Args:
        model: A model folder, or a Hugging Face name.
        storyline: One sentence.
    """
    from wordferry.tasks.screenplay.forms import ACTS

    def outline(acts: dict[str, str]) -> str:
        return "\n\n".join(f"# {ACTS[act]}\n= {text}" for act, text in acts.items())

    options.run(model, "acts", lambda writer: writer.plot(storyline), outline)


@app.command(sort_key=3)
def scene(model: str, storyline: str, /, *, options: Writing = _USUAL) -> None:
    """A first scene from a storyline.

    Args:
        model: A model folder, or a Hugging Face name.
        storyline: One sentence.
    """
    options.run(model, "scene", lambda writer: writer.first_scene(storyline))


@app.command(name="next", sort_key=4)
def next_scene(model: str, script: Input = None, /, *, encoding: Encoding = None, options: Writing = _USUAL) -> None:
    """The next scene of a script.

    Args:
        model: A model folder, or a Hugging Face name.
        script: In Fountain. The default is standard input.
    """
    ((text,),) = read_inputs(script, encoding, lines=False)
    options.run(model, "scene", lambda writer: writer.next_scene(text), script=script)


@app.command(sort_key=5)
def records(
    *files: Files,
    out: Output = None,
    columns: Text = None,
    encoding: Encoding = None,
    overwrite: Overwrite = False,
) -> None:
    """Turn scripts and plots into JSON Lines for `train --task generate`.

    Args:
        files: Scripts in Fountain, and tables with a column `plot` and perhaps `storyline`.
        out: Write to this file.
        columns: Other headings, as in `plot=Story,storyline=Logline`.
    """
    out, found = (
        checked_output(out, files, overwrite),
        api.screenplay_records(files, columns=columns, encoding=encoding),
    )
    with destination(out) as write:
        write(api.record_lines(found))
    Progress().say(f"Made {counted(len(found), 'record')}. A plot gives one if it has 2 to 4, or 8 to 20, sentences.")
