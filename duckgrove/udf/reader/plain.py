"""The quick proof that a large file's rows are all as plain as its first ones.

One regular expression over the raw bytes costs a fraction of looking at each cell in SQL.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
from pyarrow import compute

from duckgrove.udf.parallel import side_by_side
from duckgrove.udf.reader.delimited import MAX_CELL_CHARACTERS
from duckgrove.udf.reader.layout import Layout
from duckgrove.udf.reader.spellings import BLANKS
from duckgrove.udf.reader.tidy import SUMMARY_HINT
from duckgrove.udf.reader.traits import Trait, familiar

# With the rest of its last line, a block is too short to hold a cell that is past the limit.
_BLOCK_BYTES = MAX_CELL_CHARACTERS // 2
_BLOCKS_AT_ONCE = 16
_MAX_THREADS = 8
# The automaton for a wider row outgrows its memory, and is then slower than SQL.
_MAX_COLUMNS = 100


def is_plain(path: Path, separator: str, layout: Layout, seen: Sequence[Trait]) -> bool:
    """Tell whether each line under the header is a row of data, with nothing to trim.

    Where a column's `seen` traits have a `familiar` pattern, its cells must match that.
    """
    # With one column, DuckDB would take a blank line for a NULL.
    if separator not in ",;|\t" or not 1 < len(seen) <= _MAX_COLUMNS:
        return False
    mark = re.escape(separator)
    first = _cell(seen[0], mark)
    others = (f'{mark}(?:{_cell(traits, mark)}|""|)' for traits in seen[1:])
    rows = rf"\A(?:{first}{''.join(others)}\n)*\z"
    # Only a first cell that takes any text can be the label of a total, or the header again.
    header = re.escape(layout.header.cells[0].strip()) or "\0"
    labelled = rf'(?im)^(?:"[^"\n]*|[^\n{mark}]*)(?:{SUMMARY_HINT}|{header}"?(?:{mark}|$))'
    may_be_labelled = not familiar(seen[0])

    def holds(blocks: pa.Array) -> bool:
        is_labelled = may_be_labelled and _count(blocks, labelled)
        return not is_labelled and _count(blocks, rows) == len(blocks)

    threads = min(pa.cpu_count(), _MAX_THREADS)
    with path.open("rb") as stream:
        if layout.header.line:
            stream.readline()
        while batches := [batch for _ in range(threads) if len(batch := _blocks(stream))]:
            if not all(side_by_side(holds, batches, threads)):
                return False
    return True


def _blocks(stream: BinaryIO) -> pa.Array:
    """Read some blocks of whole lines. One that is cut short has no line end, and so fails."""
    blocks: list[bytes] = []
    while len(blocks) < _BLOCKS_AT_ONCE and (block := stream.read(_BLOCK_BYTES)):
        rest = stream.readline(_BLOCK_BYTES)
        is_cut = len(rest) == _BLOCK_BYTES
        blocks.append((block + rest).rstrip(b"\n") + (b"" if is_cut else b"\n"))
    return pa.array(blocks, pa.binary()).view(pa.string())


def _cell(seen: Trait, mark: str) -> str:
    if pattern := familiar(seen):
        return f'(?:{pattern}|"{pattern}")'
    bare, quoted = f'[^{BLANKS}"={mark}]', f'(?:[^{BLANKS}"=]|"")'
    return rf'(?:{bare}(?:[^\n"{mark}]*{bare})?|"{quoted}(?:(?:[^\n"]|"")*{quoted})?")'


def _count(blocks: pa.Array, pattern: str) -> int:
    return int(compute.match_substring_regex(blocks, pattern).true_count)
