"""Features coded so that later rows can add to them, and rows ordered by their content."""

import zlib
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa

from duckgrove.errors import GroveError
from duckgrove.udf.arrays import Floats, Ints
from duckgrove.udf.memory import require_room
from duckgrove.udf.models.features import ID_NAME
from duckgrove.udf.models.model import Feature
from duckgrove.udf.models.ordering import canonical_order
from duckgrove.udf.models.training import MAX_AMOUNT
from duckgrove.udf.rows import Rows, is_moment, is_number


class Categories:
    """A column's values as text, which each model numbers in its own way."""

    def __init__(self, rows: Rows, name: str) -> None:
        self._codes, self._texts = rows.codes(name, in_order=False)
        # Unlike a code, a value's checksum is the same in every batch.
        self.marks = np.array([zlib.crc32(t.encode()) for t in self._texts] + [-1])[self._codes]

    def beside(self, known: Sequence[str], rows: Ints) -> tuple[Floats, tuple[str, ...]]:
        """Return these rows' codes (NaN for NULL) among their own values and the known ones."""
        used, places = np.unique(self._codes[rows], return_inverse=True)
        texts = [self._texts[code] if code >= 0 else None for code in used.tolist()]
        values = sorted({*known, *(text for text in texts if text is not None)})
        code_of: dict[str | None, float] = {value: code for code, value in enumerate(values)}
        return np.array([code_of.get(text, np.nan) for text in texts], float)[places], tuple(values)


class OpenTable:
    """Every group's features. Only names and types decide their kinds, so every batch agrees."""

    def __init__(self, rows: Rows, names: Sequence[str], categorical: Collection[str]) -> None:
        require_room(8 * rows.count * len(names))
        self._content = np.empty((rows.count, len(names)))
        self._categories: dict[int, Categories] = {}
        features = []
        for place, name in enumerate(sorted(names)):
            if name not in categorical and _is_amount(name, rows[name].type):
                self._content[:, place] = values = rows.numbers(name) + 0.0
                if (np.abs(values) > MAX_AMOUNT).any():
                    raise GroveError(
                        f"Column '{name}' has a value beyond {MAX_AMOUNT:g}, the limit."
                    )
                features.append(Feature(name, rows.types[name], "number"))
            else:
                self._categories[place] = Categories(rows, name)
                self._content[:, place] = self._categories[place].marks
                features.append(Feature(name, rows.types[name], "category"))
        self.features = tuple(features)

    def content(self, rows: Ints) -> Floats:
        """Return these rows as numbers that do not depend on the other rows."""
        require_room(2 * len(rows) * self._content[0].nbytes)  # Callers add a column.
        return self._content[rows]

    def beside(self, known: Sequence[Feature], rows: Ints) -> tuple[Floats, tuple[Feature, ...]]:
        """Return these rows' inputs, and the known features with these rows' categories added."""
        inputs, features = self._content[rows], list(known)
        for place, categories in self._categories.items():
            inputs[:, place], values = categories.beside(known[place].values, rows)
            features[place] = known[place]._replace(values=values)
        return inputs, tuple(features)


def learning_order(content: Floats, times: Floats) -> Ints:
    """Return row numbers by time. Rows of one time are shuffled, the same way in any batch."""
    require_room(2 * content.nbytes)
    table = np.column_stack([content, times])
    order = canonical_order([table])
    table = table[order]
    # Equal rows adjoin, and a run of them would drag the weights. Numbering them scatters them.
    differs = ((table[1:] != table[:-1]) & ~(np.isnan(table[1:]) & np.isnan(table[:-1]))).any(
        axis=1
    )
    places = np.arange(len(order))
    copy = places - np.maximum.accumulate(places * np.append(True, differs))
    order = order[canonical_order([table, copy])]
    return order[np.argsort(times[order], kind="stable")]


def _is_amount(name: str, kind: pa.DataType) -> bool:
    is_id = pa.types.is_integer(kind) and ID_NAME.search(name)
    return is_moment(kind) or (is_number(kind) and not is_id)
