"""Quick proofs that the lines of a large file are plain rows of data.

One regular expression over the raw bytes costs a fraction of looking at each cell.
"""

import io
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
from pyarrow import compute

from duckgrove.udf.parallel import side_by_side
from duckgrove.udf.reader.delimited import MAX_CELL_CHARACTERS
from duckgrove.udf.reader.layout import Layout
from duckgrove.udf.reader.spellings import BLANKS
from duckgrove.udf.reader.tidy import MAX_FOOTER_ROWS, SUMMARY_HINT
from duckgrove.udf.reader.traits import Trait, familiar

SEPARATORS = ",;|\t"
_BLOCK_BYTES = 2**16
_BLOCKS_AT_ONCE = 64
_MAX_THREADS = 8
# The automaton for a wider row outgrows its memory, and is then slower than SQL.
_MAX_COLUMNS = 100
# All that `Row.filled` takes for blank, but the line end.
_SPACES = r"\x00-\x09\x0b-\x20\x{85}\x{a0}\x{1680}\x{2000}-\x{205f}\x{3000}\x{feff}"


def is_plain(path: Path, separator: str, layout: Layout, seen: Sequence[Trait]) -> bool:
    """Tell whether each line under the header is a row of data, with nothing to trim.

    Where a column's `seen` traits have a `familiar` pattern, its cells must match that.
    """
    # With one column, DuckDB would take a blank line for a NULL.
    if separator not in SEPARATORS or not 1 < len(seen) <= _MAX_COLUMNS:
        return False
    mark = re.escape(separator)
    first = _cell(seen[0], mark)
    others = (f'{mark}(?:{_cell(traits, mark)}|""|)' for traits in seen[1:])
    rows = rf"\A(?:{first}{''.join(others)}(?:\n|\z)|\n)*\z"
    # Only a first cell that takes any text can be the label of a total, or the header again.
    header = re.escape(layout.header.cells[0].strip()) or "\0"
    labelled = rf'(?im)^(?:"[^"\n]*|[^\n{mark}]*)(?:{SUMMARY_HINT}|{header}"?(?:{mark}|$))'
    with path.open("rb") as stream:
        if layout.header.line:
            stream.readline()
        stretches = _stretches(stream, rows, None if familiar(seen[0]) else labelled)
        return all(holds for holds, _ in stretches)


def lines_to_tidy(path: Path, separator: str, layout: Layout) -> Iterator[str | bytes]:
    """Yield a file's lines, with each stretch that the `Tidier` would only copy as one `bytes`."""
    mark = re.escape(separator)
    cell = rf'(?:[^\n"{mark} ][^\n"{mark}]*|"(?:[^\n"]|"")*"|)'
    rows = rf"\A(?:{mark.join([cell] * len(layout.names))}\n)*\z"
    header = re.escape(next(iter(layout.header.filled), "\0").replace('"', '""'))
    edge = rf'[{_SPACES}"{mark}]'
    hint = SUMMARY_HINT.replace("|^", r"|\b")
    # A label counts in the first cell, and anywhere in a row whose first or second cell is blank.
    gap = rf'(?:{cell}{mark})?(?:"?[{_SPACES}{mark}]|"")'
    before = rf'(?:"(?:[^\n"]|"")*|[^\n{mark}]*|{gap}.*)'
    again = rf"(?:{edge}*|{gap}(?:.*{edge})?){header}(?:{edge}|$)"
    odd = rf"(?im)^(?:{before}(?:{hint})|{again}|{edge}*\n)"
    with path.open("rb") as stream:
        yield stream.readline().decode("utf-8-sig")
        for _ in range(1, (layout.units or layout.header).line):
            yield stream.readline().decode()
        for holds, lines in _stretches(stream, rows, odd):
            text = lines.decode()
            # Enough rows stay behind to show that those before them are no footer.
            if holds and (cut := _start_of_last(lines, MAX_FOOTER_ROWS + 1)):
                yield lines[:cut]
                text = lines[cut:].decode()
            yield from io.StringIO(text)


def _start_of_last(lines: bytes, count: int) -> int:
    at = len(lines)
    for _ in range(count + 1):
        at = lines.rfind(b"\n", 0, max(at, 0))
    return at + 1


def _stretches(stream: BinaryIO, rows: str, odd: str | None) -> Iterator[tuple[bool, bytes]]:
    """Yield stretches of whole lines, each with whether it matches `rows` and has nothing `odd`."""

    def judge(lines: bytes) -> list[tuple[bool, bytes]]:
        cuts = [0]
        while cuts[-1] < len(lines):
            cuts.append(lines.find(b"\n", cuts[-1] + _BLOCK_BYTES) + 1 or len(lines))
        buffers = [None, pa.array(cuts, pa.int32()).buffers()[1], pa.py_buffer(lines)]
        blocks = pa.Array.from_buffers(pa.string(), len(cuts) - 1, buffers)
        holds = compute.and_(
            compute.match_substring_regex(blocks, rows),
            compute.less_equal(compute.binary_length(blocks), MAX_CELL_CHARACTERS),
        )
        if odd:
            holds = compute.and_not(holds, compute.match_substring_regex(blocks, odd))
        stretches, start = [], 0
        for verdict, run in groupby(holds.to_pylist()):
            end = start + len(list(run))
            stretches.append((verdict, lines[cuts[start] : cuts[end]]))
            start = end
        return stretches

    threads, size = min(pa.cpu_count(), _MAX_THREADS), _BLOCK_BYTES * _BLOCKS_AT_ONCE
    while batch := [own for _ in range(threads) if (own := stream.read(size) + stream.readline())]:
        for stretches in side_by_side(judge, batch, threads):
            yield from stretches


def _cell(seen: Trait, mark: str) -> str:
    if pattern := familiar(seen):
        return f'(?:{pattern}|"{pattern}")'
    bare, quoted = f'[^{BLANKS}"={mark}]', f'(?:[^{BLANKS}"=]|"")'
    return rf'(?:{bare}(?:[^\n"{mark}]*{bare})?|"{quoted}(?:(?:[^\n"]|"")*{quoted})?")'
