"""The commands `generate` and `summarize`."""

import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from wordferry import api
from wordferry.cli.inputs import MARKUP, read_inputs, read_rows
from wordferry.cli.options import (
    Device,
    Encoding,
    Input,
    Output,
    Overwrite,
    Text,
    Threads,
    model_files,
    parse_assignments,
)
from wordferry.cli.output import checked_output, destination, row_destination, show, standard_output
from wordferry.core.errors import SettingsError, ignore_flags, refuse_flags
from wordferry.core.printing import as_json

_BETWEEN_SAMPLES = "\n\n* * *\n\n"


def generate(
    model: str,
    file: Input = None,
    /,
    *,
    prompt: Text = None,
    lines: bool = False,
    out: Output = None,
    examples: Path | None = None,
    columns: Text = None,
    system: str | None = None,
    raw: bool = False,
    max_tokens: int | None = None,
    temperature: float | None = None,
    top_k: int | None = None,
    top_p: float | None = None,
    repetition_penalty: float | None = None,
    stop: Annotated[list[str] | None, Parameter(json_list=False, allow_leading_hyphen=True)] = None,
    pattern: Text = None,
    samples: int = 1,
    seed: int | None = None,
    encoding: Encoding = None,
    device: Device = "cpu",
    threads: Threads = None,
    overwrite: Overwrite = False,
    json: bool = False,
) -> None:
    """Continue or answer a prompt with a language model.

    Args:
        model: A model folder, or a Hugging Face name such as HuggingFaceTB/SmolLM2-135M-Instruct.
        file: The prompt. The default is standard input.
        prompt: The prompt itself, in place of a file.
        lines: Each line is a prompt, and gets one line of output, with tabs between samples.
        out: Write to this file.
        examples: A table of prompts and their answers, to show the model first.
        columns: Those of the examples, as in `prompt=English,completion=German`.
        system: The instruction for a chat model.
        raw: Give the model the prompt as it is, without its chat template or separator.
        max_tokens: The most for each text. The default is 200.
        temperature: 0 takes the likeliest token, as is the default for an answer. That for a free text is 0.8.
        top_k: Choose among only so many tokens.
        top_p: Choose among only the likeliest tokens, with so much probability together.
        repetition_penalty: Above 1, a token that has occurred is less likely.
        stop: End at this text; `\\n` is a line break. May be repeated.
        pattern: A regular expression that the whole output must match.
        samples: Write so many texts for each prompt.
        seed: The same one gives the same text. The default is 1.
        json: Print a JSON object for each prompt, with each text's tokens and why it ended.
    """
    if prompt is not None and (file or lines):
        raise SettingsError(
            "Give --prompt or a file, not both." if file else "--lines reads a file. Leave --prompt out."
        )
    if not examples:
        refuse_flags("serves --examples", columns=columns)
        ignore_flags("serves a file", encoding=prompt is not None and encoding)
    out = checked_output(out, [file, *filter(None, [examples]), *model_files(model)], overwrite)
    options: dict[str, Any] = {
        **{"max_tokens": max_tokens, "temperature": temperature, "top_k": top_k, "top_p": top_p, "seed": seed},
        **{"repetition_penalty": repetition_penalty, "pattern": pattern, "system": system, "raw": raw},
        "stop": [text.replace("\\n", "\n").replace("\\t", "\t") for text in stop or ()],
        "examples": examples and api.read_examples(examples, columns=columns, encoding=encoding),
    }
    generator = api.load(model, task="generate", device=device, threads=threads)
    blocks = read_inputs(file, encoding, lines) if prompt is None else iter([[prompt]])
    if not (lines or json or out or samples != 1):
        with standard_output() as stream, warnings.catch_warnings(record=True) as caught:
            for piece in generator.stream(next(blocks)[0], **options):
                stream.write(piece.encode())
                stream.flush()
        show([""])
        for warning in caught:  # not in the middle of the text's last line
            warnings.warn(warning.message, stacklevel=1)
        return
    with row_destination(out, [], json) if lines else destination(out) as write:
        for block in blocks:
            asked = [text for text in block if text.strip() or not lines]
            found = iter(generator.samples(asked, samples, **options))
            write(_shown(next(found) if text.strip() or not lines else [], lines, json) for text in block)


def _shown(found: list[Any], is_line: bool, json: bool) -> str:
    if json:
        return as_json({"text": found[0].text if found else "", "samples": list(map(asdict, found))})
    return (
        "\t".join(" ".join(x.text.split()) for x in found) if is_line else _BETWEEN_SAMPLES.join(x.text for x in found)
    )


def summarize(
    model: str,
    file: Input = None,
    /,
    *,
    lines: bool = False,
    out: Output = None,
    columns: Text = None,
    sentences: int | None = None,
    beam: int | None = None,
    max_tokens: int | None = None,
    set: list[str] | None = None,
    encoding: Encoding = None,
    device: Device = "cpu",
    threads: Threads = None,
    overwrite: Overwrite = False,
    json: bool = False,
) -> None:
    """Summarise a document.

    Args:
        model: `textrank`, which picks sentences; a model folder; or a name such as facebook/bart-large-cnn.
        file: The document: plain text, HTML, Markdown, DOCX or subtitles; or a folder of them. The default is
            standard input.
        lines: Each line is a document, and gets one line of output.
        out: Write to this file.
        columns: The file is a table, with a document in this column of each row, as in `text=body`.
        sentences: How many textrank picks. The default is 3.
        beam: The width of a model's search; 1 is greedy.
        max_tokens: The most that a model writes for each part of the document.
        set: A setting of the search, as in length_penalty=2. May be repeated.
        json: Print a JSON object for each document.
    """
    out = checked_output(out, [file, *model_files(model)], overwrite)
    summarizer = api.load(model, task="summarize", device=device, threads=threads, settings=parse_assignments(set))
    blocks, files = read_rows(file, encoding, False, columns, markup=MARKUP, by_line=lines)
    if files or columns:
        ignore_flags("serves one text, and here each file or row is a document", lines=lines)
    with row_destination(out, files, json) as write:
        for block in blocks:
            found = summarizer.summarize(block, beam=beam, max_tokens=max_tokens, sentences=sentences)
            write(as_json({"text": text}) if json else text for text in found)
