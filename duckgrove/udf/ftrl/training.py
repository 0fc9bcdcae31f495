"""Training FTRL models, from nothing or from where earlier ones stopped."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from duckgrove.errors import GroveError
from duckgrove.udf.arrays import Flags, Ints
from duckgrove.udf.ftrl.state import State, first_slots, learn
from duckgrove.udf.ftrl.table import Categories, OpenTable, learning_order
from duckgrove.udf.models.model import Model
from duckgrove.udf.models.request import Request
from duckgrove.udf.models.training import Trainer, status_for
from duckgrove.udf.rows import Key, Rows, is_enum
from duckgrove.udf.stopping import check

# Each of the two tables of slots by classes then takes 400 MB.
_MOST_WEIGHTS = 50_000_000
_ROWS_TO_JUDGE_AN_ID = 10


class OnlineTrainer(Trainer):
    """Whatever it decides for a row depends on that row and those before it, never on later ones."""

    def __init__(self, rows: Rows, request: Request, threads: int, stop: Flags) -> None:
        order_by = request.options["order_by"]
        if order_by and order_by.lower() == request.target.lower():
            raise GroveError(f"The column that orders the rows cannot be the target, '{order_by}'.")
        super().__init__(rows, request, threads, stop)
        self._times = np.zeros(rows.count)
        if order_by:
            places = self.times(rows, order_by)
            is_ranked = is_enum(rows[order_by].type)
            self._times = places.astype(float) if is_ranked else rows.numbers(order_by)
        self._labels = Categories(rows, request.target)
        # A group that has only said yes still gets a graded chance of no.
        classes = ("false", "true") if self.blank.target_type == "BOOLEAN" else ()
        self.blank = replace(self.blank, features=self._open.features, classes=classes)

    def fit(
        self, key: Key, rows: Ints, threads: int, is_last: bool = False
    ) -> tuple[Model, list[str]]:
        return self.advance(replace(self.blank, key=key), rows)

    def advance(self, earlier: Model, rows: Ints) -> tuple[Model, list[str]]:
        """Return a model after these usable rows too, with notes for the user."""
        rows = rows[self._order(rows)]
        inputs, features = self._open.beside(earlier.features, rows)
        codes, classes = self._labels.beside(earlier.classes, rows)
        first, target = first_slots(features), codes.astype(np.int64)
        self._check_class_count(len(classes))
        if first[-1] * len(classes) > _MOST_WEIGHTS:
            raise GroveError(
                f"{first[-1]:,} categories by {len(classes):,} classes is past the limit of "
                f"{_MOST_WEIGHTS:,} weights. Exclude the columns with the most values."
            )
        state, counts = State.blank(features, len(classes)), np.bincount(target, None, len(classes))
        if earlier.arrays:
            state.take_over(earlier, features, classes)
            counts[list(map(classes.index, earlier.classes))] += np.array(earlier.baseline, int)
        late = int((self._times[rows] < state.latest).sum())
        state.latest[0] = self._times[rows].max(initial=state.latest[0])
        options = earlier.options
        rates = tuple(float(options[name]) for name in ("alpha", "beta", "l1", "l2"))
        is_number = np.array([feature.kind == "number" for feature in features])
        learn(
            inputs, target, first, is_number, *state[:3], rates, options["standardize"], self._stop
        )
        check(self._stop)
        if not np.isfinite(state.z).all():
            raise GroveError("The weights diverged. Lower `alpha`, or raise `beta`.")
        model = replace(
            earlier,
            status=status_for(int(counts.sum())),
            features=features,
            classes=classes,
            baseline=tuple(counts.tolist()),
            arrays=state._asdict(),
        )
        notes = [f"{late:,} rows were learned after rows that are later than they"] if late else []
        return model, notes + id_notes(model)

    def shuffle(self, rows: Ints, seed: int) -> Ints:
        return np.random.RandomState(seed).permutation(self._order(rows))

    def _order(self, rows: Ints) -> Ints:
        content = np.column_stack([self._open.content(rows), self._labels.marks[rows]])
        return learning_order(content, self._times[rows])

    def _read_columns(
        self, rows: Rows, names: Sequence[str], categorical: Collection[str], threads: int
    ) -> None:
        self._open = OpenTable(rows, names, categorical)


def id_notes(model: Model) -> list[str]:
    """Name the columns that no row has repeated. They stay, since a later row may."""
    rows = sum(model.baseline)
    ids = [f.name for f in model.features if len(f.values) >= 0.95 * rows >= _ROWS_TO_JUDGE_AN_ID]
    return [f"looks like an id, and adds nothing until it repeats: {', '.join(ids)}"] if ids else []
