"""Fitting a model for each group of a table."""

import json
import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np

from duckgrove.errors import GroveError
from duckgrove.udf.arrays import Array, Flags, Floats, Ints
from duckgrove.udf.models.algorithm import Examples, Record
from duckgrove.udf.models.features import FeatureTable
from duckgrove.udf.models.model import Model
from duckgrove.udf.models.ordering import canonical_order
from duckgrove.udf.models.request import Request
from duckgrove.udf.parallel import Item, spread
from duckgrove.udf.rows import Key, Rows, is_enum, is_moment, is_number, rows_of_each
from duckgrove.udf.stopping import check

MAX_CLASSES = 1_000
MIN_ROWS = 2
# Models leave the UDF in one Arrow array, which holds under 2 GB.
MAX_MODEL_BYTES = 1_500_000_000
# Squares of larger amounts would overflow.
MAX_AMOUNT = 1e100
# A smaller group's fit is mostly Python, which threads only make slower.
_GROUP_ROWS_WORTH_THREADS = 100


def train(rows: Rows, request: Request, threads: int, stop: Flags) -> list[Record]:
    """Return the fields of one model row for each group, in the order of the keys."""
    trainer = request.learner()[0].trainer(rows, request, threads, stop)
    if rows.count < _GROUP_ROWS_WORTH_THREADS * len(trainer.groups):
        threads = 1

    def fit_group(group: tuple[Key, Ints]) -> tuple[Model, list[str]]:
        key, members = group
        usable = members[trainer.is_usable[members]]
        count = len(trainer.groups)
        model, notes = trainer.fit(key, usable, max(1, threads // count), is_last=count == 1)
        model.rows, model.rows_with_a_target = len(members), len(usable)
        return model, notes

    return model_rows(fit_group, trainer.groups, threads)


def model_rows(
    fit: Callable[[Item], tuple[Model, list[str]]], groups: Sequence[Item], threads: int
) -> list[Record]:
    """Return the fields of a model row for each group, from its model and its notes."""
    size = 0

    def model_row(group: Item) -> Record:
        nonlocal size
        model, notes = fit(group)
        data = model.to_bytes()
        size += len(data)
        if size > MAX_MODEL_BYTES:
            raise GroveError(
                f"These models take more than {MAX_MODEL_BYTES / 1e9:g} GB, which is the limit for "
                "one call. Train fewer groups at a time, or fewer or smaller trees."
            )
        used = model.rows_with_a_target if model.is_fitted else 0
        return {
            "key": model.key,
            "algorithm": model.algorithm,
            "target": model.target,
            "features": [feature.name for feature in model.features],
            "feature_types": [feature.type for feature in model.features],
            "options": json.dumps(model.options, ensure_ascii=False),
            "rows_used": used,
            "rows_skipped": model.rows - used,
            "status": model.status,
            "note": "; ".join(notes) or None,
            # The last class is the widest number, for a data frame to take the type from.
            "label": model.classes[-1] if model.classes else None,
            "data": data,
        }

    return spread(model_row, groups, threads)


def status_for(rows: int) -> str:
    """Return the status of a model that has this many usable rows."""
    if rows >= MIN_ROWS:
        return "ok"
    return f"too few rows: {rows} with a target, and {MIN_ROWS} are needed"


class Trainer:
    """A table made ready, so that any subset of its rows can be fitted cheaply."""

    def __init__(self, rows: Rows, request: Request, threads: int, stop: Flags) -> None:
        self._algorithm, self._options = request.learner()
        target = rows.resolve(request.target)
        group, keys = rows.groups(request.group_by)
        self.groups = list(zip(keys, rows_of_each(group, len(keys)), strict=True))
        self.target: Array
        if request.task == "classifier":
            self.target, self._classes = rows.codes(target)
            self.is_usable = self.target >= 0
        else:
            self.target, self._classes = amounts(rows, target), []
            self.is_usable = ~np.isnan(self.target)
        if not self.is_usable.any():
            raise GroveError(f"The target '{target}' is NULL in every row.")
        self._options.check_classes(self._classes)
        side = self._options.side_columns()
        self._stop = stop
        categorical = {rows.resolve(name) for name in self._options.categorical}
        names = _feature_names(rows, request, side.values())
        self._read_columns(rows, names, categorical, threads)
        self.blank = Model(
            algorithm=request.algorithm,
            task=request.task,
            target=target,
            target_type=rows.types[target],
            options=request.options,
            group_by=tuple(request.group_by),
            key=(),
        )

    def fit(
        self, key: Key, rows: Ints, threads: int, is_last: bool = False
    ) -> tuple[Model, list[str]]:
        """Fit one model on usable rows, with notes for the user. The last fit frees the table."""
        if len(rows) < MIN_ROWS:
            return replace(self.blank, key=key, status=status_for(len(rows))), []
        examples, ids = self.examples(rows, threads)
        if is_last:
            del self._table
        target = examples.target
        model = replace(
            self.blank,
            key=key,
            features=examples.features,
            classes=examples.classes,
            baseline=tuple(
                np.bincount(target).tolist()
                if examples.classes
                else [math.fsum(target) / len(rows)]
            ),
            arrays=self._algorithm.fit(examples, self._options),
        )
        return model, id_notes(ids) + self._algorithm.notes(model, len(rows))

    def examples(self, rows: Ints, threads: int) -> tuple[Examples, list[str]]:
        """Return usable rows as if they were the whole table, and the columns left out as ids."""
        check(self._stop)
        inputs, features, ids = self._table.select(rows)
        target, classes = self._own_target(rows)
        side = {option: values[rows] for option, values in self._side.items()}
        return Examples(inputs, target, features, classes, side, threads, self._stop), ids

    def shuffle(self, rows: Ints, seed: int) -> Ints:
        """Return places in `rows`, in a random order that depends on the seed and their content."""
        side = (values[rows] for values in self._side.values())
        order = canonical_order([self._table.content(rows), self._own_target(rows)[0], *side])
        return np.random.RandomState(seed).permutation(order)

    def times(self, rows: Rows, name: str) -> Array:
        """Return numbers that rise with a column of times, which every usable row must have."""
        kind = rows[name].type
        if not (is_enum(kind) or is_moment(kind) or is_number(kind)):
            raise GroveError(
                f"Column '{name}' gives the order in time, so it must hold dates, times or "
                "numbers. As text, '10/1' sorts before '9/1'. Cast it."
            )
        times = rows.codes(name)[0]
        if (times[self.is_usable] < 0).any():
            raise GroveError(f"Column '{name}' gives the order in time, so it cannot be NULL.")
        return times

    def _read_columns(
        self, rows: Rows, names: Sequence[str], categorical: Collection[str], threads: int
    ) -> None:
        side = self._options.side_columns()
        self._side = {option: rows.numbers(name) for option, name in side.items()}
        self._table = FeatureTable(rows, names, categorical, threads)

    def _own_target(self, rows: Ints) -> tuple[Array, tuple[str, ...]]:
        target = self.target[rows]
        if self.blank.task == "regressor":
            return target, ()
        present = np.bincount(target).nonzero()[0]
        self._check_class_count(len(present))
        return present.searchsorted(target), tuple(self._classes[c] for c in present.tolist())

    def _check_class_count(self, count: int) -> None:
        if count > MAX_CLASSES:
            raise GroveError(
                f"The target '{self.blank.target}' has {count:,} classes, and the limit "
                f"is {MAX_CLASSES:,}. If it is an amount, use `train_regressor` or `discretize`."
            )


def id_notes(ids: list[str]) -> list[str]:
    return [f"left out, as it looks like an id: {', '.join(ids)}"] if ids else []


def amounts(rows: Rows, target: str) -> Floats:
    """Return a regressor's target, with NaN where it is missing."""
    if is_moment(rows[target].type):
        raise GroveError(f"The target '{target}' must hold numbers. Try a count of days instead.")
    values = rows.numbers(target)
    if (np.abs(values) > MAX_AMOUNT).any():
        raise GroveError(f"The target '{target}' has a value beyond {MAX_AMOUNT:g}, the limit.")
    return values


def _feature_names(rows: Rows, request: Request, side: Iterable[str]) -> list[str]:
    others = set(map(rows.resolve, [request.target, *request.group_by, *request.exclude, *side]))
    wanted = [rows.resolve(name) for name in request.features] or rows.names
    names = [name for name in wanted if name not in others]
    if not names:
        raise GroveError("No column is left to learn from, besides the target and the group keys.")
    return names
