"""Fitting a model for each group of a table."""

import json
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from duckgrove.errors import GroveError
from duckgrove.udf.arrays import Ints
from duckgrove.udf.models.algorithm import Examples, Record
from duckgrove.udf.models.features import FeatureTable
from duckgrove.udf.models.model import Model
from duckgrove.udf.models.request import Request
from duckgrove.udf.parallel import spread
from duckgrove.udf.rows import Key, Rows, rows_of_each
from duckgrove.udf.stopping import stop_flag

MAX_CLASSES = 1_000
MIN_ROWS = 2


def train(rows: Rows, request: Request, threads: int) -> list[Record]:
    """Return the fields of one model row for each group, in the order of the keys."""
    trainer = Trainer(rows, request)
    options = json.dumps(request.options, ensure_ascii=False)

    def fit_group(group: tuple[Key, Ints]) -> Record:
        key, members = group
        usable = members[trainer.is_usable[members]]
        model, ids = trainer.fit(key, usable, max(1, threads // len(trainer.groups)))
        return {
            "key": key,
            "algorithm": model.algorithm,
            "target": model.target,
            "features": [feature.name for feature in model.features],
            "feature_types": [feature.type for feature in model.features],
            "options": options,
            "rows_used": len(usable) if model.is_fitted else 0,
            "rows_skipped": len(members) - len(usable) if model.is_fitted else len(members),
            "status": model.status,
            "note": f"left out, as it looks like an id: {', '.join(ids)}" if ids else None,
            "data": model.to_bytes(),
        }

    return spread(fit_group, trainer.groups, threads)


class Trainer:
    """A table made ready, so that any subset of its rows can be fitted cheaply."""

    def __init__(self, rows: Rows, request: Request) -> None:
        self._algorithm, self._options = request.learner()
        target = rows.resolve(request.target)
        group, keys = rows.groups(request.group_by)
        self.groups = list(zip(keys, rows_of_each(group, len(keys)), strict=True))
        self._target, self._classes = rows.codes(target)
        self.is_usable = self._target >= 0
        if not self.is_usable.any():
            raise GroveError(f"The target '{target}' is NULL in every row.")
        self._options.check_classes(self._classes)
        side = self._options.side_columns()
        self._side = {option: rows.numbers(name) for option, name in side.items()}
        self._stop = stop_flag()
        categorical = {rows.resolve(name) for name in self._options.categorical}
        self._table = FeatureTable(rows, _feature_names(rows, request, side.values()), categorical)
        self._blank = Model(
            algorithm=request.algorithm,
            task=request.task,
            target=target,
            target_type=rows.types[target],
            options=request.options,
            group_by=tuple(request.group_by),
            key=(),
        )

    def fit(self, key: Key, rows: Ints, threads: int) -> tuple[Model, list[str]]:
        """Fit one model on usable rows, and name the columns left out as ids."""
        if len(rows) < MIN_ROWS:
            status = f"too few rows: {len(rows)} with a target, and {MIN_ROWS} are needed"
            return replace(self._blank, key=key, status=status), []
        inputs, features, ids = self._table.select(rows)
        codes = self._target[rows]
        counts = np.bincount(codes)
        present = counts.nonzero()[0]
        if len(present) > MAX_CLASSES:
            raise GroveError(
                f"The target '{self._blank.target}' has {len(present):,} classes, and the limit "
                f"is {MAX_CLASSES:,}. If it is an amount, band it with `discretize`."
            )
        classes = tuple(self._classes[code] for code in present.tolist())
        side = {option: values[rows] for option, values in self._side.items()}
        target = present.searchsorted(codes)
        examples = Examples(inputs, target, features, classes, side, threads, self._stop)
        model = replace(
            self._blank,
            key=key,
            features=features,
            classes=classes,
            baseline=tuple(counts[present].tolist()),
            arrays=self._algorithm.fit(examples, self._options),
        )
        return model, ids


def _feature_names(rows: Rows, request: Request, side: Iterable[str]) -> list[str]:
    others = set(map(rows.resolve, [request.target, *request.group_by, *request.exclude, *side]))
    wanted = [rows.resolve(name) for name in request.features] or rows.names
    names = [name for name in wanted if name not in others]
    if not names:
        raise GroveError("No column is left to learn from, besides the target and the group keys.")
    return names
