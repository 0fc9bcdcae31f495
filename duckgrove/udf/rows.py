"""Arrow rows into arrays, and results back into Arrow."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from duckgrove.errors import GroveError, nearest, unknown
from duckgrove.udf import gathering
from duckgrove.udf.arrays import Floats, Ints
from duckgrove.udf.memory import require_room

Key: TypeAlias = tuple[str | None, ...]


class Rows:
    """The columns of an Arrow struct array, found by name in any case, as SQL finds them."""

    def __init__(self, structs: pa.Array, types: Mapping[str, str] | None = None) -> None:
        self._structs = plain(structs)
        self.count = len(structs)
        self.names: list[str] = list(types or (field.name for field in structs.type))
        self.types = types or {}
        self._by_lower = {name.lower(): name for name in self.names}

    @classmethod
    def gathered(cls, ticket: pa.Array, schema: pa.Array) -> "Rows":
        """Read the two arguments that `planning.whole_table` passes."""
        types = dict(schema[0].as_py())
        if ticket[0].is_valid:
            return cls(gathering.take(ticket[0].as_py()), types)
        return cls(pa.array([], pa.struct(dict.fromkeys(types, pa.null()))), types)

    @classmethod
    def whole(cls, ticket: pa.Array, schema: pa.Array, argument: str = "data") -> "Rows":
        """As `gathered`, where no rows is an error."""
        rows = cls.gathered(ticket, schema)
        if rows.count == 0:
            raise GroveError(f"`{argument}` has no rows.")
        return rows

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._by_lower

    def __getitem__(self, name: str) -> pa.Array:
        return self._structs.field(self.resolve(name))

    def take(self, rows: Ints) -> "Rows":
        require_room(self._structs.nbytes * len(rows) // max(1, self.count))
        return Rows(self._structs.take(rows), self.types)

    def resolve(self, name: str) -> str:
        """Return a column's name as the table spells it."""
        if name not in self:
            own = [known for known in self.names if not known.startswith("_grove_")]
            raise unknown("column", name, own)
        return self._by_lower[name.lower()]

    def require(self, needed: Sequence[str], needed_by: str) -> None:
        """Refuse a table that lacks columns, naming them and any that look misspelt."""
        wanted = {name.lower() for name in needed}
        spare = [name for name in self.names if name.lower() not in wanted]
        missing = [
            f"'{name}' (the nearest is '{match}')"
            if (match := nearest(name, spare))
            else f"'{name}'"
            for name in needed
            if name not in self
        ]
        if missing:
            raise GroveError(f"{needed_by} needs a column that is missing: {', '.join(missing)}.")

    def numbers(self, name: str) -> Floats:
        """Return a column as floats: times in microseconds, and NaN for NULL or infinity."""
        require_room(8 * self.count)
        column = self[name]
        kind = column.type
        try:
            if pa.types.is_date(kind) or pa.types.is_timestamp(kind):
                zone = getattr(kind, "tz", None)
                column = column.cast(pa.timestamp("us", zone), safe=False).cast(pa.int64())
            elif pa.types.is_time(kind):
                column = column.cast(pa.time64("us"), safe=False).cast(pa.int64())
            elif kind == pa.float32() or pa.types.is_decimal(kind) or is_enum(kind):
                # Through text, 1.4 stays 1.4; a direct cast gives a neighbour of it.
                column = column.cast(pa.large_string())
            values = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
            raise GroveError(f"Column '{name}' must hold numbers. {error}") from None
        return np.where(np.isfinite(values), values, np.nan)

    def codes(self, name: str, in_order: bool = True) -> tuple[Ints, list[str]]:
        """Return each row's place among a column's values (-1 for NULL), and those values as text.

        Equal numbers get one text whatever their type, and DuckDB can cast it back.
        """
        require_room(12 * self.count)
        column = self[name]
        if pa.types.is_null(column.type):
            return np.full(self.count, -1), []
        if not is_scalar(column.type):
            raise GroveError(
                f"Column '{name}' is of type {self.types.get(self.resolve(name), column.type)}. "
                "Cast it to text or a number, or leave it out."
            )
        if pa.types.is_floating(column.type):
            column = pc.if_else(pc.is_nan(column), None, pc.add(column, pa.scalar(0, column.type)))
        encoded = column.dictionary_encode()
        places = encoded.indices.cast(pa.int64()).fill_null(-1).to_numpy()
        values = encoded.dictionary
        if in_order and not is_enum(column.type):
            order = pc.sort_indices(values).to_numpy()
            places, values = np.append(np.argsort(order), -1)[places], values.take(order)
        return places, _texts(values)

    def groups(self, keys: Sequence[str]) -> tuple[Ints, list[Key]]:
        """Return each row's group, and the groups' keys in order. NULL is a key like any other."""
        if not keys:
            return np.zeros(self.count, np.int64), [()]
        coded = [self.codes(key) for key in keys]
        require_room(24 * self.count)
        group = np.zeros(self.count, np.int64)
        for places, texts in coded:
            combined = pa.array(group * (len(texts) + 1) + places % (len(texts) + 1))
            encoded = combined.dictionary_encode()
            ranks = np.argsort(np.argsort(encoded.dictionary.to_numpy()))
            group = ranks[encoded.indices.to_numpy()]
        example = np.empty(len(ranks), np.int64)
        example[group] = np.arange(self.count)
        parts = [
            [texts[place] if place >= 0 else None for place in places[example].tolist()]
            for places, texts in coded
        ]
        return group, list(zip(*parts, strict=True))


def rows_of_each(group: Ints, count: int) -> list[Ints]:
    """Return the row numbers of each of `count` groups. A row of group -1 is in none."""
    order = np.argsort(group, kind="stable")
    bounds = np.searchsorted(group[order], np.arange(count + 1)).tolist()
    return [order[bounds[index] : bounds[index + 1]] for index in range(count)]


def plain(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Return a UDF's argument as one array."""
    if not isinstance(array, pa.ChunkedArray):
        return array
    return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()


def one_list(records: Iterable[Mapping[str, Any]] | pa.Table) -> pa.Array:
    """Return a result as the single list of structs that a macro unnests."""
    table = records if isinstance(records, pa.Table) else pa.Table.from_pylist(list(records))
    if table.num_rows == 0:
        return pa.nulls(1)
    structs = plain(table.combine_chunks().to_struct_array())
    return pa.LargeListArray.from_arrays([0, len(structs)], structs)


def is_enum(kind: pa.DataType) -> bool:
    return pa.types.is_dictionary(kind)


def is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def is_moment(kind: pa.DataType) -> bool:
    return pa.types.is_date(kind) or pa.types.is_timestamp(kind) or pa.types.is_time(kind)


def is_scalar(kind: pa.DataType) -> bool:
    texts = (pa.string(), pa.large_string(), pa.string_view(), pa.bool_(), pa.null())
    return kind in texts or is_enum(kind) or is_number(kind) or is_moment(kind)


def _texts(values: pa.Array) -> list[str]:
    kind = values.type
    if pa.types.is_timestamp(kind) and kind.tz:
        values = values.cast(pa.timestamp(kind.unit, "UTC"))
    texts: list[str] = values.cast(pa.large_string()).to_pylist()
    if pa.types.is_decimal(kind) or is_moment(kind):
        return [re.sub(r"(?:\.0+|(\.\d*[1-9])0+)(Z?)$", r"\1\2", text) for text in texts]
    if pa.types.is_floating(kind):
        # Ids that passed through a spreadsheet are floats; Arrow would write 1e+10.
        return [str(int(float(text))) if "e+" in text else text for text in texts]
    return texts
