"""Whether a row's number is the sum of rows above it, as a total's is."""

import csv
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from duckgrove.udf.reader.layout import cell_kind

# Either may be the decimal mark: the columns have no types yet.
_MARKS = ".,"
# How many groups back a total of subtotals may reach, besides one of the whole table.
_MAX_GROUPS = 100
_ROWS_AT_ONCE = 500
# By column and decimal mark, the sum so far and the count of numbers in it.
_Sums = dict[tuple[int, str], tuple[float, int]]


class RunningSums:
    """Sums of the columns of a CSV file that is being written. Each row is read at most once."""

    def __init__(self, path: Path, delimiter: str, columns: Sequence[int]) -> None:
        self._path, self._delimiter = path, delimiter
        self._read_to = 0
        self._sums: _Sums = {(column, mark): (0.0, 0) for column in columns for mark in _MARKS}
        self._group_starts = [dict(self._sums)]

    def end_group(self) -> None:
        """Note a subtotal: a later one may count from here."""
        self._catch_up()
        self._group_starts.append(dict(self._sums))
        del self._group_starts[1:-_MAX_GROUPS]

    def add_up_to(self, cells: Sequence[str], at_least: int) -> bool:
        """Tell whether a cell sums `at_least` or more numbers, from the top or from a subtotal."""
        self._catch_up()
        for (column, mark), (total, count) in self._sums.items():
            if cell_kind(cells[column]) == "number" and (own := _rough(cells[column], mark)):
                for start in self._group_starts:
                    before, counted = start[column, mark]
                    is_sum = math.isclose(own, total - before, abs_tol=0.006)
                    if is_sum and count - counted >= at_least:
                        return True
        return False

    def average_to(self, cells: Sequence[str]) -> bool:
        """Tell whether a cell is the mean of three or more numbers above it, to the cent."""
        self._catch_up()
        return any(
            count > 2 and math.isclose(_rough(cells[column], mark), total / count, abs_tol=0.006)
            for (column, mark), (total, count) in self._sums.items()
        )

    def _catch_up(self) -> None:
        with self._path.open(encoding="utf-8", newline="") as written:
            written.seek(self._read_to)
            reader = csv.reader(written, delimiter=self._delimiter)
            while columns := list(zip(*islice(reader, _ROWS_AT_ONCE), strict=True)):
                for (column, mark), (total, count) in self._sums.items():
                    amounts = _amounts(columns[column], mark)
                    count += len(amounts) - amounts.count(0.0)
                    self._sums[column, mark] = sum(amounts, total), count
            self._read_to = written.tell()


def _amounts(cells: Sequence[str], mark: str) -> list[float]:
    """Read cells as `_rough` does, all at once if they hold only digits, marks and signs."""
    if re.fullmatch(r"[-0-9.,]*", "".join(cells)):
        text = " ".join(cells).replace(_MARKS.replace(mark, ""), "").replace(mark, ".")
        with suppress(ValueError):
            return list(map(float, text.split()))
    return [_rough(cell, mark) for cell in cells]


def _rough(cell: str, mark: str) -> float:
    try:
        amount = float(re.sub(rf"[^\d{mark}]", "", cell).replace(mark, "."))
    except ValueError:
        return 0.0
    return -amount if re.search("[-−(]", cell) else amount
