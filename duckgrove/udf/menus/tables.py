"""Reading `foods` and `targets`, each of which may hold any of the group keys."""

from collections.abc import Mapping, Sequence

import numpy as np

from duckgrove.errors import GroveError, unknown
from duckgrove.udf.arrays import Floats, Ints
from duckgrove.udf.rows import Key, Rows, rows_of_each


class Keyed:
    """A table's rows by the keys that it has. They hold for every group that shares those."""

    def __init__(self, rows: Rows, keys: Sequence[str]) -> None:
        self.places = [place for place, key in enumerate(keys) if key in rows]
        self.members: dict[Key, Ints] = {}
        if rows.count:
            group, own = rows.groups([keys[place] for place in self.places])
            self.members = dict(zip(own, rows_of_each(group, len(own)), strict=True))

    def own_key(self, key: Key) -> Key:
        return tuple(key[place] for place in self.places)

    def __getitem__(self, key: Key) -> Ints:
        return self.members.get(self.own_key(key), np.empty(0, np.int64))


def every_group(keys: Sequence[str], tables: Mapping[str, tuple[Rows, Keyed]]) -> list[Key]:
    """Return the groups of the tables that have all the keys."""
    names = [name for rows, _ in tables.values() for name in rows.names]
    for key in keys:
        if not any(key in rows for rows, _ in tables.values()):
            raise unknown("column", key, names)
    complete = [keyed for _, keyed in tables.values() if len(keyed.places) == len(keys)]
    if not complete:
        raise GroveError(f"One of {', '.join(tables)} must have all of {', '.join(keys)}.")
    return list(dict.fromkeys(key for keyed in complete for key in keyed.members))


class Foods:
    """Each row's item, bounds and amounts a gram. A missing amount is NaN, never zero."""

    def __init__(self, rows: Rows, nutrients: Sequence[str]) -> None:
        rows.require(["item", "min_grams", "max_grams"], "`foods`")
        rows.require(nutrients, "For the nutrients in `targets`, `foods`")
        self.item, self.items = named(rows, "item", "foods")
        self.low, self.high = (
            amounts(rows, "min_grams", "foods"),
            amounts(rows, "max_grams", "foods"),
        )
        wrong = np.flatnonzero(~(self.low <= self.high))
        if len(wrong):
            raise GroveError(
                f"Item '{self.items[self.item[wrong].min()]}' needs a min_grams, and a max_grams that is not below it."
            )
        self.per_gram = np.column_stack([amounts(rows, name, "foods") for name in nutrients]) / 100

    def in_order(self, rows: Ints, *places: Ints) -> Ints:
        """Sort rows by `places` and then item, refusing an item that is twice in one place."""
        columns = np.array([self.item[rows], *(place[rows] for place in places[::-1])])
        order = np.lexsort(columns)
        twice = ~np.diff(columns[:, order]).any(axis=0)
        if twice.any():
            raise GroveError(
                f"`foods` lists '{self.items[columns[0, order[twice.argmax()]]]}' twice. "
                "If the rows are for different groups, name their keys in `group_by`."
            )
        return rows[order]


class Targets:
    """Each row's nutrient and figures. A figure that is not given is NaN."""

    def __init__(self, rows: Rows, figures: Sequence[str]) -> None:
        rows.require(["nutrient"], "`targets`")
        codes, spellings = named(rows, "nutrient", "targets")
        self.nutrients = sorted({spelling.lower() for spelling in spellings})
        self._nutrient = np.array([self.nutrients.index(name.lower()) for name in spellings])[codes]
        self._figures = np.array([amounts(rows, name, "targets") for name in figures])

    def of(self, rows: Ints) -> Floats:
        """Return these rows' figures, by nutrient."""
        counts = np.bincount(self._nutrient[rows], minlength=1)
        if counts.max() > 1:
            raise GroveError(
                f"`targets` lists '{self.nutrients[counts.argmax()]}' twice. If the rows are for "
                "different people, name their key in `group_by`, or for `choose_dishes` in the "
                "option `person`."
            )
        figures = np.full((len(self._figures), len(self.nutrients)), np.nan)
        figures[:, self._nutrient[rows]] = self._figures[:, rows]
        return figures


def named(rows: Rows, name: str, table: str) -> tuple[Ints, list[str]]:
    codes, texts = rows.codes(name)
    if (codes < 0).any():
        raise GroveError(f"A row of `{table}` has no {name}.")
    return codes, texts


def amounts(rows: Rows, name: str, table: str) -> Floats:
    """Return a column that cannot be negative, or NaNs if it is not there."""
    values = rows.numbers(name) if name in rows else np.full(rows.count, np.nan)
    if (values < 0).any():
        raise GroveError(f"'{name}' cannot be negative, and `{table}` has {np.nanmin(values):g}.")
    return values
