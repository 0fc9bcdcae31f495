"""Choosing a table's features, and coding them for one group at a time."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa

from duckgrove.udf.arrays import Floats, Ints
from duckgrove.udf.memory import release, require_room
from duckgrove.udf.models.model import Feature
from duckgrove.udf.models.recoding import recode_by_use
from duckgrove.udf.parallel import side_by_side
from duckgrove.udf.rows import Rows, is_enum, is_moment, is_number

ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|key|no|number|row|rowid|rownum|index))$"
    r"|[a-z](Id|ID|No)$|^(?i:id_)|(编号|序号|卡号|单号|户号|学号|工号|编码)$"
)
# Below this many rows, values that all differ are no sign of an id unless the name is one too.
_ROWS_TO_JUDGE_AN_ID = 10
_ROWS_WORTH_THREADS = 20_000


class FeatureTable:
    """Every group's features in one matrix. They go by name, so column order cannot matter."""

    def __init__(
        self, rows: Rows, names: Sequence[str], categorical: Collection[str], threads: int
    ) -> None:
        require_room(8 * rows.count * len(names))
        self._inputs = np.empty((len(names), rows.count))
        self._not_finite: dict[int, np.ndarray] = {}
        self._features = side_by_side(
            lambda column: self._read(rows, column[1], column[0], column[1] in categorical),
            list(enumerate(sorted(names))),
            threads if rows.count > _ROWS_WORTH_THREADS else 1,
        )
        release()
        sizes = (len(f.values) * (f.kind == "category") for f in self._features)
        self._first_code = np.cumsum([0, *sizes])
        self._is_named_id = [bool(ID_NAME.search(f.name)) for f in self._features]

    def select(self, rows: Ints) -> tuple[Floats, tuple[Feature, ...], list[str]]:
        """Return these rows' inputs and features, as if alone, and the ids that were left out."""
        inputs, used, bounds, known = self._recode(rows)
        codes, ends = used.tolist(), bounds.tolist()
        kept, features, ids = [], [], []
        for place, feature in enumerate(self._features):
            if feature.kind == "category":
                values = tuple(feature.values[c] for c in codes[ends[place] : ends[place + 1]])
                feature = feature._replace(values=values)
            elif feature.kind == "ordered":
                absent = np.setdiff1d(np.arange(len(feature.values)), inputs[:, place])
                feature = feature._replace(absent=tuple(absent.tolist()))
            elif place in self._not_finite:
                feature = feature._replace(has_nan=bool(self._not_finite[place][rows].any()))
            if self._is_id(feature, place, inputs, known[place]):
                ids.append(feature.name)
            else:
                kept.append(place)
                features.append(feature)
        return (np.ascontiguousarray(inputs[:, kept]) if ids else inputs), tuple(features), ids

    def content(self, rows: Ints) -> Floats:
        """Return these rows' inputs as if alone, ids included."""
        return self._recode(rows)[0]

    def _recode(self, rows: Ints) -> tuple[Floats, Ints, Ints, Ints]:
        require_room(8 * len(rows) * len(self._inputs))
        return recode_by_use(self._inputs, rows, self._first_code)

    def _read(self, rows: Rows, name: str, place: int, as_category: bool) -> Feature:
        column = rows[name]
        if (is_number(column.type) or is_moment(column.type)) and not as_category:
            self._inputs[place] = values = rows.numbers(name)
            if np.isnan(values).sum() > column.null_count:
                is_given = column.is_valid().to_numpy(zero_copy_only=False)
                self._not_finite[place] = np.isnan(values) & is_given
            return Feature(name, rows.types[name], "number")
        codes, texts = rows.codes(name)
        self._inputs[place] = codes
        self._inputs[place, codes < 0] = np.nan
        is_ordered = is_enum(column.type) and not as_category
        has_nan = pa.types.is_floating(column.type) and (codes < 0).sum() > column.null_count
        kind = "ordered" if is_ordered else "category"
        return Feature(name, rows.types[name], kind, tuple(texts), has_nan=bool(has_nan))  # type: ignore[arg-type]

    def _is_id(self, feature: Feature, place: int, inputs: Floats, known: int) -> bool:
        """An id tells the training rows apart perfectly, and says nothing of a new row."""
        is_named = self._is_named_id[place]
        if feature.kind == "number":
            if not is_named or known < _ROWS_TO_JUDGE_AN_ID:
                return False
            values = inputs[~np.isnan(inputs[:, place]), place]
            return bool((values == values.round()).all()) and len(np.unique(values)) == known
        distinct = len(feature.values) - len(feature.absent)
        if is_named:
            return distinct == known >= 4 or distinct >= max(20, known / 5)
        is_alone = len(self._features) == 1
        return not is_alone and known >= _ROWS_TO_JUDGE_AN_ID and distinct >= 0.95 * known
