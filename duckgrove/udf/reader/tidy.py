"""A table's rows without the titles, totals, notes and malformed rows around and among them."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from duckgrove.errors import GroveError
from duckgrove.udf.reader.layout import Layout, Row, cell_kind
from duckgrove.udf.reader.options import ReadOptions
from duckgrove.udf.reader.sums import RunningSums

MAX_MALFORMED_ROWS = 100_000
MAX_FOOTER_ROWS = 30
_SURE_TOTAL = (
    r"grand total|sub-?total|totals|[合总總小][ 　]*[计計]|总和|汇总|합계|총계|소계"
    r"|(?:zwischen|gesamt|end|tages|monats|jahres)?summe"
)
# Total is also a company, and Colgate Total a product.
_MAYBE_TOTAL = "total|totale|totaal|sum|gesamt|insgesamt"
ANY_TOTAL = rf"(?i)(?:.*[^a-z])?(?:{_SURE_TOTAL}|{_MAYBE_TOTAL}|\w*summe)(?:[^a-z].*)?"
_MEAN = "average|avg|mean|平均[值数]?|均值|日均|평균|durchschnitt|mittelwert|moyenne"
_STATISTIC = (
    rf"(?i)(?:daily |monthly )?(?:{_MEAN}|median|max(?:imum)?|min(?:imum)?|count|最[大小]值)"
)
# What a label must hold for ANY_TOTAL or _STATISTIC to be worth trying, in lower case.
SUMMARY_HINT = (
    "tota|gesamt|[合总總小][ 　]*[计計]|总和|汇总|[합총소]계|最[大小]值"
    r"|^(?:max|min|count)\b"
    f"|(?:sum|summe|{_MEAN}|median|imum)(?:[^a-z]|$)"
)
_HINT = re.compile(SUMMARY_HINT)


class Rejected(NamedTuple):
    """A row that was not loaded."""

    file: str
    line: int
    reason: str
    text: str


class Tidier:
    """Writes one table's data rows as plain CSV, and lists the other rows in `rejected`."""

    def __init__(self, label: str, layout: Layout, separator: str, options: ReadOptions) -> None:
        self.rejected: list[Rejected] = []
        self.label, self.layout, self.separator = label, layout, separator
        self._options = options
        self._width = len(layout.names)
        self._malformed: list[Rejected] = []
        # Rows that may be the footer are held until a plain row shows that they are not.
        self._held: list[Row] = []
        self._above, self._above_line = [""] * self._width, 0

    def write(self, rows: Iterable[Row], target: Path, delimiter: str) -> None:
        """Write the data rows, with no header. Raise on a malformed one, unless told to skip."""
        header, units, width = self.layout.header, self.layout.units, self._width
        first_header = header.cells[0].strip()
        held = self._held
        numbers = [n for n, kinds in enumerate(self.layout.kinds) if kinds["number"]]
        self._sums = RunningSums(target, delimiter, numbers)
        with target.open("w", encoding="utf-8", newline="") as self._out:
            self._write = csv.writer(self._out, delimiter=delimiter, lineterminator="\n").writerow
            for row in rows:
                line, cells, fault = row
                if line <= header.line:
                    if line < header.line and row.filled:
                        self._reject(row, "above the header")
                    continue
                if row == units:
                    self._reject(row, "a row of units")
                    continue
                is_plain = (
                    len(cells) == width
                    and (first := cells[0].strip())
                    and (width == 1 or cells[1].strip())
                    and first.lstrip("\ufeff") != first_header
                    and not (fault or _HINT.search(first.lower()))
                )
                while len(held) > (0 if is_plain else MAX_FOOTER_ROWS):
                    self._place(held.pop(0))
                if is_plain:
                    self._write(cells)
                    self._above, self._above_line = cells, line
                elif row.filled or (held[-1].filled if held else True):
                    held.append(row)
            self._finish(held)
        self.rejected = sorted(self.rejected + self._malformed)
        if self._malformed and self._options.bad_rows == "fail":
            raise self._malformed_error()

    def keep(self, lines: bytes) -> None:
        """Amid the rows of `write`, take lines that are known to be data, and not the last."""
        while self._held:
            self._place(self._held.pop(0))
        self._out.flush()
        self._out.buffer.write(lines)

    def _finish(self, held: list[Row]) -> None:
        end = len(held)
        while end and (not held[end - 1].filled or self._is_note(held[end - 1], held[: end - 1])):
            end -= 1
        # A total among averages and the like still ends the table.
        last = end
        if any(row.filled and _names_statistic(row) for row in held[:end]):
            while last and _may_sum_up(held[last - 1]):
                last -= 1
        for position, row in enumerate(held[:end], 1):
            self._place(row, is_last=position >= last)
        for row in held[end:]:
            if row.filled:
                self._reject(row, "a note below the table")

    def _place(self, row: Row, is_last: bool = False) -> None:
        """Write a row that is not plain, or set it aside."""
        cells, width = row.cells, self._width
        if not row.filled:
            return
        fitted = cells[:width] + [""] * (width - len(cells))
        is_short = len(cells) < width and self._options.short_rows == "fail"
        if [
            cell.lstrip("\ufeff") for cell in row.filled
        ] == self.layout.header.filled and width > 1:
            self._reject(row, "the header again")
        elif not row.fault and self._is_total(row, fitted, is_last):
            self._reject(row, "a totals row")
        elif not row.fault and self._is_statistic(row, fitted, is_last):
            self._reject(row, "a summary row")
        elif row.fault or is_short or "".join(cells[width:]).strip():
            reason = row.fault or f"{len(cells)} of {width} fields"
            if not row.fault and len(cells) > width:
                reason = f"{len(cells)} fields where the header has {width}"
            self._malformed.append(self._record(row, reason))
            if len(self._malformed) > MAX_MALFORMED_ROWS:
                raise self._malformed_error()
        else:
            self._write(fitted)
            self._above, self._above_line = fitted, row.line

    def _is_note(self, row: Row, above: list[Row]) -> bool:
        """Tell whether a row at the end of the file is a remark, such as who printed it."""
        if self._width == 1 or len(row.filled) > 1 or cell_kind(text := row.filled[0]) != "text":
            return False
        column = next(n for n, cell in enumerate(row.cells) if cell.strip())
        if column >= self._width or self.layout.usual_kind(column) in ("date", "number"):
            return not row.fault
        # In a column of text, it could be a row that was cut off or left unfilled.
        is_apart = any(
            not other.filled or re.fullmatch(ANY_TOTAL, other.filled[0]) for other in above
        )
        is_remark = re.search(r"[:：]|^[#*(`]| \S+ ", text) is not None
        if len(row.cells) < self._width:
            return not row.fault and (is_apart or is_remark)
        return is_apart and is_remark

    def _is_total(self, row: Row, cells: list[str], is_last: bool) -> bool:
        if self._options.totals == "keep" or self._width == 1:
            return False
        kinds = [cell_kind(cell) for cell in cells]
        usual = [self.layout.usual_kind(column) for column in range(self._width)]
        lacking = self._lacking(kinds)
        labels = [column for column, kind in enumerate(kinds) if kind in ("text", "date")]
        if not labels:
            is_bare = kinds[0] == "blank" and bool(lacking)
            return is_last and is_bare and self._adds_up(cells, at_least=2)
        label = cells[labels[0]].strip().rstrip(":： ")
        if not re.fullmatch(ANY_TOTAL, label) or "date" in kinds:
            return False
        is_sure = re.fullmatch(_SURE_TOTAL, label, re.IGNORECASE) is not None
        is_exact = is_sure or re.fullmatch(_MAYBE_TOTAL, label, re.IGNORECASE) is not None
        if usual[labels[0]] == "date" or (usual[labels[0]] == "number" and is_exact):
            return True
        if len(labels) > 1 or "number" in kinds[: labels[0]]:
            # Such as `合计,2笔,3`, or a total that has a row number.
            return is_exact and is_last and self._adds_up(cells, at_least=2)
        skips = self._options.totals == "skip"
        if is_sure or (is_exact and (skips or lacking & {"date", "text"})):
            return True
        # "North Total" may be a subtotal and "Colgate Total" a product: only the sums can tell.
        above = self._above[labels[0]].strip()
        ends_group = bool(above) and label != above and above in label
        if is_last or lacking or ends_group:
            is_likely = "date" in lacking or (is_exact and is_last)
            if self._adds_up(cells, at_least=1 if is_likely else 2):
                self._sums.end_group()
                return True
            if is_likely and (is_last or ends_group):
                if skips:
                    return True
                raise GroveError(
                    f"{self.label}, line {row.line}: '{self.separator.join(row.cells)}' is "
                    "labelled as a total but is not the sum of the rows above. Set the option "
                    "`totals` to 'skip' to leave it out, or to 'keep' if it is data."
                )
        return False

    def _is_statistic(self, row: Row, cells: list[str], is_last: bool) -> bool:
        """Tell whether a row such as `Average,,3.5` sums up the table. Average is also a grade."""
        if self._options.totals == "keep" or self._width == 1 or not _names_statistic(row):
            return False
        kinds = [cell_kind(cell) for cell in cells]
        if kinds.count("text") != 1 or "date" in kinds:
            return False
        usual = self.layout.usual_kind(kinds.index("text"))
        if usual == "date" or not is_last:
            return usual == "date"
        follows_total = bool(self.rejected) and self.rejected[-1].line > self._above_line
        if follows_total or self._lacking(kinds) & {"date", "text"}:
            return True
        self._out.flush()
        is_mean = re.search(_MEAN, row.filled[0].lower()) is not None
        return is_mean and (usual == "number" or self._sums.average_to(cells))

    def _lacking(self, kinds: list[str]) -> set[str]:
        """Return the kinds of the columns that are nearly always filled, and blank in this row."""
        return {
            self.layout.usual_kind(column)
            for column, counts in enumerate(self.layout.kinds)
            if kinds[column] == "blank" and counts["blank"] <= max(1, counts.total() // 10)
        } - {"blank"}

    def _adds_up(self, cells: list[str], at_least: int) -> bool:
        self._out.flush()
        return self._sums.add_up_to(cells, at_least)

    def _record(self, row: Row, reason: str) -> Rejected:
        if re.match("<{7} |>{7} ", row.cells[0]):
            raise GroveError(
                f"{self.label}, line {row.line}: '{row.cells[0][:60]}' marks an unfinished Git "
                "merge, so the file holds two versions of some rows. Keep one version, and "
                "delete the other with the lines <<<<<<<, ======= and >>>>>>>."
            )
        return Rejected(self.label, row.line, reason, self.separator.join(row.cells))

    def _reject(self, row: Row, reason: str) -> None:
        self.rejected.append(self._record(row, reason))

    def _malformed_error(self) -> GroveError:
        first, count = self._malformed[0], len(self._malformed)
        more = f" {count - 1:,} more rows are malformed." if count > 1 else ""
        pad = (
            ", or `short_rows` to 'pad' if its last cells are blank"
            if " of " in first.reason
            else ""
        )
        remedy = f"Mend it, or set the option `bad_rows` to 'skip' to set such rows aside{pad}."
        if count > MAX_MALFORMED_ROWS:
            remedy = "That is too many to set aside; check `separator` and `header_row`."
        return GroveError(
            f"{first.file}, line {first.line}: {first.reason}: '{first.text[:100]}'.{more} {remedy}"
        )


def _may_sum_up(row: Row) -> bool:
    return not row.filled or _names_statistic(row) or bool(re.fullmatch(ANY_TOTAL, row.filled[0]))


def _names_statistic(row: Row) -> bool:
    return re.fullmatch(_STATISTIC, row.filled[0].rstrip(":：. ")) is not None
