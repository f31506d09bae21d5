"""Split lines into cells: TSV, CSV and `source ||| target`."""

import csv
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from wordferry.core.errors import InputError
from wordferry.core.spool import IN_MEMORY, spooled
from wordferry.corpus.grid import Grid
from wordferry.text.lines import MAX_LINE_CHARACTERS

_QUOTED_CELL = re.compile(r'"(?<![^\t\n]")((?:[^"]++|"")*+)"(?![^\t\n])')
_BARS = re.compile(r"(?:^| )\|\|\|(?: |$)")
# Rarest in sentences first, which settles ties.
_CSV_SEPARATORS = "\t|;,"
# Between any two of them, or cut by the end of a sample.
_ANY_QUOTED_CELL = re.compile(r'(?<![^\t|;,\n]) *+"(?:[^"]++|"")*+(?:"(?![^\t|;,\r\n])|\Z)')


def parse_tsv(lines: Sequence[str], name: str) -> Grid:
    """Split at tabs. Quotes are ordinary text, unless a spreadsheet evidently put them there."""
    if _is_spreadsheet_quoted(lines[:IN_MEMORY]):
        return _parse_quoted(lines, "\t", "quoted TSV", name)
    return Grid("TSV", spooled(line.split("\t") for line in lines), range(1, len(lines) + 1), "\t")


def parse_named_tsv(lines: Sequence[str], name: str) -> Grid:
    """Read a file that is called TSV, which a spreadsheet may all the same have saved with commas or semicolons."""
    return parse_tsv(lines, name) if any("\t" in line for line in lines) else parse_csv(lines, name)


def parse_bars(lines: Sequence[str], name: str) -> Grid:
    """Split the `source ||| target` lines of word aligners."""
    return Grid("source ||| target", spooled(map(_BARS.split, lines)), range(1, len(lines) + 1), "|||")


def parse_csv(lines: Sequence[str], name: str) -> Grid:
    """Split at the separator that Excel's `sep=` line names, or else at the one that gives the most even rows."""
    if lines and (stated := re.fullmatch(r'"?sep=([^"\r])"?', lines[0].rstrip(" "), re.IGNORECASE)):
        return _parse_quoted(chain([""], islice(lines, 1, None)), stated[1], "CSV", name)
    bare = _ANY_QUOTED_CELL.sub("", "\n".join(lines[:1000])).split("\n")
    separator = max(_CSV_SEPARATORS, key=lambda separator: _evenness(bare, separator))
    if separator == "\t":
        return parse_tsv(lines, name)
    return _parse_quoted(lines, separator, "CSV", name)


def _evenness(lines: Sequence[str], separator: str) -> int:
    """Count the rows that share the commonest width above one."""
    return max(Counter(line.count(separator) for line in lines if separator in line).values(), default=0)


def _is_spreadsheet_quoted(lines: Sequence[str]) -> bool:
    """Tell whether quotes wrap whole cells only, and for a reason that a spreadsheet has."""
    text = "\n".join(lines)
    if not (quoted := _QUOTED_CELL.findall(text)):
        return False
    bare = _QUOTED_CELL.sub("", text)
    if bare.startswith('"') or '\t"' in bare or '\n"' in bare:
        return False
    if any('""' in cell for cell in quoted):
        return True
    if '"' in bare:
        return False
    if any("\t" in cell or "\n" in cell for cell in quoted):
        # If every line is a whole row, this is speech that opens on one line and closes on another.
        return len({line.count("\t") for line in lines if line}) > 1
    all_text_is_quoted = len(lines) > 1 and not re.search(r"[^\W\d]", bare.partition("\n")[2])
    commas_are_quoted = "," not in bare and all("," in cell or ";" in cell for cell in quoted)  # Excel's habit
    return all_text_is_quoted or commas_are_quoted


def _parse_quoted(lines: Iterable[str], separator: str, format: str, name: str) -> Grid:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    ended, starts = (line + "\n" for line in lines), array("q", [1])
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=separator not in "\t ", strict=True)

    def noting_starts() -> Iterator[list[str]]:
        for row in reader:
            starts.append(reader.line_num + 1)
            yield row

    try:
        rows = spooled(noting_starts())
    except csv.Error as error:
        cause = "a bare carriage return" if "new-line" in str(error) else "a quote that is unclosed or out of place"
        raise InputError(
            f'{name}:{starts[-1]}: the row has {cause}. Put the whole cell in quotes, and write a quote in it as "".'
        ) from None
    return Grid(format, rows, starts[:-1], separator)
