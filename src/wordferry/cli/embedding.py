"""The commands `embed` and `vectors`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from wordferry import api
from wordferry.cli.inputs import markup_for, read_rows
from wordferry.cli.options import Device, Encoding, Input, Output, Overwrite, Text, Threads, model_files
from wordferry.cli.output import check_picture, checked_output, destination, on_one_line, row_destination, show
from wordferry.core.errors import SettingsError, ignore_flags, refuse_flags
from wordferry.core.files import new_file
from wordferry.core.printing import as_json

_MATCHES, _NEAREST = 5, 10


def embed(
    model: str,
    file: Input = None,
    /,
    *,
    out: Output = None,
    words: bool = False,
    search: Path | None = None,
    top: int | None = None,
    mine: Path | None = None,
    margin: float | None = None,
    whole: bool = False,
    columns: Text = None,
    encoding: Encoding = None,
    device: Device = "cpu",
    threads: Threads = None,
    overwrite: Overwrite = False,
    json: bool = False,
) -> None:
    """Print a vector for each line, as JSON Lines; or search with the vectors.

    Args:
        model: A model folder, or a Hugging Face name such as sentence-transformers/all-MiniLM-L6-v2.
        file: A text on each line; or a folder, whose files each get a line. The default is standard input.
        out: Write to this file. One that ends in .npy gets a NumPy array with a row for each line.
        words: Give each word a vector, in its context.
        search: Print the nearest lines of this file, each as `NUMBER COSINE TEXT`, with tabs between them.
        top: How many lines a search gives. The default is 5.
        mine: Print the pairs of lines, one from the input and one from this file, that translate each other.
        margin: The least margin of a mined pair. The default is 1.06; more gives fewer and surer pairs.
        whole: The whole file is one text.
        columns: The file is a table, with the text in this column, as in `text=body`. Each row gets a line.
        json: With --search and --mine, print JSON objects.
    """
    from wordferry.text.lines import read_lines

    is_array, other = bool(out and out.suffix.lower() == ".npy"), search or mine
    if sum(map(bool, (words, search, mine, is_array))) > 1:
        raise SettingsError("Give only one of --words, --search, --mine and an output that ends in .npy.")
    refuse_flags("serves --mine", margin=None if mine else margin)
    ignore_flags("serves --search", top=None if search else top)
    ignore_flags("does not serve a NumPy array", json=json and is_array)
    out = checked_output(out, [file, *filter(None, [other]), *model_files(model)], overwrite)
    lines = read_lines(other, encoding) if other else []
    embedder = api.load(model, task="embed", device=device, threads=threads)
    blocks, files = read_rows(file, encoding, whole, columns, markup=markup_for(embedder))
    if out and is_array:
        _write_array(out, map(embedder.embed, blocks), embedder.width)
        return
    with row_destination(out, [] if mine else files, json or not other) as write:
        if mine:
            found = embedder.mine(
                (x for block in blocks for x in block), lines, **({} if margin is None else {"margin": margin})
            )
            write(as_json(pair._asdict()) if json else "\t".join(map(on_one_line, pair[:2])) for pair in found)
        elif search:
            index = embedder.index(lines)
            for block in blocks:
                write(_matches(matches, json) for matches in index.search(block, top=_MATCHES if top is None else top))
        else:
            for block in blocks:
                write(map(_by_word, embedder.embed_words(block)) if words else map(_vector, embedder.embed(block)))


def _numbers(vector: Any) -> str:
    return f"[{(', %.6g' * len(vector) % tuple(vector.tolist()))[2:]}]"


def _vector(vector: Any) -> str:
    return f'{{"vector": {_numbers(vector)}}}'


def _by_word(found: Any) -> str:
    return f'{{"words": {as_json(found.words)}, "vectors": [{", ".join(map(_numbers, found.vectors))}]}}'


def _matches(matches: list[Any], json: bool) -> str:
    if json:
        return as_json({"matches": [{"line": x.index + 1, "cosine": x.cosine, "text": x.text} for x in matches]})
    return "\t".join(on_one_line(f"{x.index + 1} {x.cosine:.4f} {x.text}") for x in matches)


def _write_array(out: Path, blocks: Iterable[Any], width: int) -> None:
    """As they come. NumPy leaves room in the header for any number of rows."""
    from numpy.lib.format import write_array_header_1_0

    with new_file(out) as stream:
        write_array_header_1_0(stream, header := {"descr": "<f4", "fortran_order": False, "shape": (0, width)})
        rows = sum(stream.write(block.astype("<f4").tobytes()) for block in blocks) // (4 * width)
        stream.seek(0)
        write_array_header_1_0(stream, header | {"shape": (rows, width)})


def vectors(
    model: str,
    /,
    *words: str,
    analogy: bool = False,
    top: int | None = None,
    plot: Path | None = None,
    out: Output = None,
    encoding: Encoding = None,
    overwrite: Overwrite = False,
    json: bool = False,
) -> None:
    """Print the nearest words to each word, with their cosines; or draw or export word vectors.

    Args:
        model: A model folder of the task vectors, or a file in word2vec's or GloVe's text format.
        words: The words to look up.
        analogy: Given three words, as `man king woman`, print what is to the third as the second is to the first.
        top: How many words to print. The default is 10.
        plot: Draw the words and their nearest, or else frequent words, in this .svg or .png file.
        out: Write all vectors to this file, in word2vec's text format.
        json: Print a JSON object for each word.
    """
    if not (words or plot or out):
        raise SettingsError("Name some words, or give --plot or --out.")
    if analogy and len(words) != 3:
        raise SettingsError(f"--analogy needs three words, not {len(words)}, as in man king woman.")
    if not words:
        ignore_flags("serves the words to look up", top=top, json=json)
    ignore_flags("serves a file of vectors, and not a folder", encoding=Path(model).is_dir() and encoding)
    check_picture(plot)
    place, top = checked_output(out, [Path(model), *model_files(model)], overwrite), _NEAREST if top is None else top
    table = api.load(model, task="vectors", encoding=encoding)
    if analogy:
        found = [(" ".join(words), table.analogy(*words, top=top))]
    else:
        found = [(word, table.nearest(word, top=top)) for word in words]
    if plot:
        from wordferry.drawing.saving import save_picture

        save_picture(table.svg([*words, *(other for _, near in found for other, _ in near)]), plot)
    if out:
        with destination(place) as write:
            for line in table.lines():
                write([line])
    for asked, near in found:
        show(
            [
                as_json({"word": asked, "nearest": dict(near)})
                if json
                else "\t".join([asked, *(f"{x} {c:.3f}" for x, c in near)])
            ]
        )
