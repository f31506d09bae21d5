"""The command `bpe`."""

from pathlib import Path
from typing import Literal

from wordferry import api
from wordferry.cli.options import Encoding, Output
from wordferry.cli.output import checked_output, destination
from wordferry.core.errors import OutputError, SettingsError
from wordferry.core.files import check_file, writing


def bpe(
    *corpus: Path,
    merges: int | None = None,
    out: Output = None,
    style: Literal["word-end", "joiner"] | None = None,
    codes: Path | None = None,
    undo: bool = False,
    encoding: Encoding = None,
    overwrite: bool = False,
) -> None:
    """Learn, apply or undo byte-pair encoding. Lines and tabs stay where they are.

    Args:
        corpus: Text or tables. The default is standard input.
        merges: Learn so many, jointly over all files and columns.
        out: Write to this file; for several files, to this folder.
        style: `word-end` writes `G o. </w>`, and `joiner` writes `G@@ o.` as subword-nmt does. The default is that
            of the codes, or else word-end.
        codes: With --merges, save them in this file. Without, read them from it.
        undo: Join the pieces again.
        overwrite: Allow the output to replace an input, and new codes to replace old ones.
    """
    from wordferry.tasks.bpe import result_name

    files = None if corpus in ((), (Path("-"),)) else corpus
    outs = [out]
    if files and files[1:]:
        if out is None and not (codes and merges is not None):
            raise SettingsError("Several files need a folder to go to. Name one with -o.")
        outs = [out / result_name(file) for file in files] if out else []
    if len(set(outs)) < len(outs) or (codes and codes.resolve() in [path.resolve() for path in outs if path]):
        raise OutputError("Two of the results would have one name. Rename a file, or choose another --codes.")
    if out and outs[1:]:
        with writing(out):
            out.mkdir(parents=True, exist_ok=True)
    outs = [checked_output(path, files or [None], overwrite) for path in outs]
    if codes and merges is not None:
        check_file(codes)
    results = api.bpe(files, merges=merges, style=style, codes=codes, undo=undo, encoding=encoding, overwrite=overwrite)
    for path, lines in zip(outs, results, strict=False):
        with destination(path) as write:
            write(lines)
