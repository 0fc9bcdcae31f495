"""Text files as rows of cells: the encoding, the separator and the quoting."""

import csv
import io
import re
import shutil
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from itertools import dropwhile
from pathlib import Path

from duckgrove.errors import GroveError
from duckgrove.udf.reader.files import File, scratch_file
from duckgrove.udf.reader.layout import SAMPLE_ROWS, Row

MAX_CELL_CHARACTERS = 1_000_000
MAX_LINE_BYTES = 8_000_000
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5", "cp932", "cp949", "cp1252"),
)
# A tie goes to the earlier: commas turn up inside values far more often than the others do.
_SEPARATORS = "\t;|,，"
_CHUNK_BYTES = 2**20
_ENCODING_SAMPLE_BYTES = 200_000
# Figures show no language, and a column of them outweighs the words that do. No match here can
# be part of a character in UTF-8.
_FIGURES = re.compile(
    rb"""
        (?<![\x80-\xff]) \d+
        | (?: \xa3[\xa1-\xba] ){2,}  # Full-width, in both GBK and CP949
        | (?<![\xf0-\xf4]) (?: \xa2[\xaf-\xb8] | \xa1[A-D] ){2,}  # and in Big5.
        | (?<![\x80-\xff]) (?: \xa3[\xb0-\xb9] | \xa2[\xaf-\xb8] )  # One that starts a word.
    """,
    re.VERBOSE,
)


def as_utf8(file: File, encoding: str | None, scratch: Path) -> Path:
    """Return the file in UTF-8 with plain line ends: itself if it is so already, or else a copy."""
    import chardet

    sample, has_returns = _survey(file)
    encoding = encoding or chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise GroveError(f"{file.label} is not text, a workbook or a Parquet file.")
    if encoding == "utf-8" and not has_returns:
        return file.path
    copy = scratch_file(scratch, ".csv")
    with (
        file.path.open(encoding=encoding) as source,
        copy.open("w", encoding="utf-8", newline="\n") as target,
    ):
        shutil.copyfileobj(source, target, _CHUNK_BYTES)
    return copy


def find_separator(path: Path) -> str:
    """Return the separator that cuts the most of the first rows to one width."""
    with path.open(encoding="utf-8-sig") as text:
        lines = [line for line in text.readlines(_CHUNK_BYTES)[:SAMPLE_ROWS] if line.strip()]
    if lines and (hint := re.fullmatch(r'"?sep=([^"\n])"?\s*', lines[0])):
        return hint[1]
    amount = r"\W*\d[\d. ]*(,\d+)?\W*"
    if lines and "," not in lines[0] and all(re.fullmatch(amount, line) for line in lines[1:]):
        return ";"  # One column, perhaps with decimal commas.

    def rows_in_step(separator: str) -> int:
        widths = [len(row.cells) for row in split(lines, separator) if not row.fault]
        counts = Counter(width for width in widths if width > 1)
        most = max(counts.values(), default=0)
        # Unsplit rows above the table are titles; many among it mean that this is one column.
        unsplit = list(dropwhile(lambda width: width == 1, widths)).count(1)
        return most if most and (widths[0] > 1 or most > max(1, unsplit)) else 0

    start = "".join(lines)
    found = [separator for separator in _SEPARATORS if separator in start]
    if found in ([], [","]):
        return ","
    best = max(found, key=rows_in_step)
    return best if rows_in_step(best) else ","


def read_rows(path: Path, separator: str) -> Iterator[Row]:
    """Yield every row of a UTF-8 file."""
    with path.open(encoding="utf-8-sig") as lines:
        yield from split(lines, separator)


def split(
    lines: Iterable[str | bytes], separator: str, keep: Callable[[bytes], None] | None = None
) -> Iterator[Row]:
    """Cut lines into rows. A broken quote spoils its own line, and not the lines after it.

    Bytes are many lines at once. They go to `keep` uncut, unless they lie inside a quote.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    unread = iter(lines)
    again: deque[str] = deque()
    taken: list[str] = []
    number = 1
    padding = re.compile(f'(?<=") +(?={re.escape(separator)}|$)')

    def feed() -> Iterator[str]:
        nonlocal number
        while line := again.popleft() if again else next(unread, ""):
            if isinstance(line, str):
                taken.append(line)
                yield line
            elif keep and not taken:
                keep(line)
                number += line.count(b"\n")
            else:
                again.extend(io.StringIO(line.decode()))

    def parse(source: Iterable[str]) -> Iterator[list[str]]:
        return csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)

    while True:
        try:
            for cells in parse(feed()):
                yield Row(number, cells)
                number += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            try:
                yield Row(number, next(parse([padding.sub("", taken[0])])))
            except csv.Error:
                too_long = f"a cell is longer than {MAX_CELL_CHARACTERS:,} characters"
                is_long = "limit" in str(error) and len(taken) == 1
                fault = too_long if is_long else "a quote is not closed properly"
                yield Row(number, [taken[0].rstrip("\n")], fault)
            again.extendleft(reversed(taken[1:]))
            number += 1
            taken.clear()


def _survey(file: File) -> tuple[bytes, bool]:
    """Return the words that tell the encoding, wherever they are, and whether a line ends in CR."""
    sample = bytearray()
    has_returns = False
    unended = 0
    with file.path.open("rb") as stream:
        start = stream.read(_ENCODING_SAMPLE_BYTES)
        is_wide = b"\0" in start  # UTF-16 cannot be cut into lines as bytes.
        stream.seek(0)
        while chunk := stream.read(_CHUNK_BYTES) + stream.readline(_CHUNK_BYTES):
            has_returns = has_returns or b"\r" in chunk
            ends = [at for at in (chunk.find(b"\n"), chunk.find(b"\r")) if at >= 0]
            if unended + min(ends, default=len(chunk)) > MAX_LINE_BYTES:
                raise GroveError(
                    f"{file.label} has a line longer than {MAX_LINE_BYTES:,} bytes, the limit."
                )
            last_end = max(chunk.rfind(b"\n"), chunk.rfind(b"\r"))
            unended = len(chunk) - last_end - 1 + (0 if ends else unended)
            if len(sample) < _ENCODING_SAMPLE_BYTES and not is_wide and not chunk.isascii():
                sample += b"".join(line for line in chunk.splitlines(True) if not line.isascii())
    # Each word once, or a few dishes named in every row would drown the other evidence.
    words = _non_ascii_words(_FIGURES.sub(b"", _non_ascii_words(bytes(sample))))
    return (start, True) if is_wide else (words, has_returns)


def _non_ascii_words(text: bytes) -> bytes:
    words = dict.fromkeys(re.split(rb"[\0-/;]", text))
    return b" ".join(word for word in words if not word.isascii())
