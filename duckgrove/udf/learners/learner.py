"""What the library-fitted algorithms share: encoding, the target's scale, scoring, importance."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np
from pydantic import Field

from duckgrove.errors import GroveError
from duckgrove.udf.arrays import Array, Floats, Ints
from duckgrove.udf.learners import encoding
from duckgrove.udf.learners.libraries import quiet_libraries
from duckgrove.udf.learners.storage import joined, require, stored
from duckgrove.udf.models.algorithm import Algorithm, Examples, Scorer, Scores, TrainingOptions
from duckgrove.udf.models.model import Model
from duckgrove.udf.stopping import check

# Rows are encoded a batch at a time, so that scoring a long table needs little memory.
_BATCH_ROWS = 4_096
# The largest power of e that a double holds.
_MOST_LOG = 709.0


class SeededOptions(TrainingOptions):
    seed: int = Field(0, ge=0, lt=2**31, description="Starts the random numbers.")


class RegressionOptions(TrainingOptions):
    log1p: bool = Field(False, description="Learn ln(1 + target), and predict in its own units.")


@dataclass(frozen=True)
class Encoded(Examples):
    """Examples with a scaled target, whose inputs are the encoded `columns`."""

    columns: Array


class Fitted(NamedTuple):
    """A model's arrays, with its numbers of encoded columns and of outputs."""

    model: Model
    width: int
    outputs: int


class Stages(NamedTuple):
    """A model as sums over its columns, so that a change to one feature redoes only its part."""

    # Takes some columns' values and their places; returns what they add to each row's sums.
    contribution: Callable[[Floats, Ints], Floats]
    # Takes the sums; returns rows by outputs.
    finish: Callable[[Floats], Floats]


# Takes encoded rows, each row's model and the most outputs; returns rows by outputs.
Predictor: TypeAlias = Callable[[Floats, Ints, int], Floats]


class Learner(Algorithm):
    """A classifier or, where the examples have no classes, a regressor."""

    is_trees: ClassVar[bool] = False
    # Whether outputs are already probabilities or amounts, not logits or standard scores.
    is_averaging: ClassVar[bool] = False
    # How many training rows are shuffled to measure importance, where the library gives none.
    rows_for_importance: ClassVar[int] = 1_000

    def learn(self, examples: Encoded, options: Any) -> dict[str, Array]:
        """Return the model's arrays. `gains` may weigh each encoded column."""
        raise NotImplementedError

    def predictor(self, fitted: Sequence[Fitted]) -> Predictor:
        """Prepare to run these models, refusing arrays that are damaged."""
        raise NotImplementedError

    def stages(self, arrays: dict[str, Array], width: int) -> Stages:
        """Take apart a model that has no `gains`, to measure importance."""
        raise NotImplementedError

    def fit(self, examples: Examples, options: Any) -> dict[str, Array]:
        examples = examples.in_canonical_order()
        columns = encoding.learn_columns(examples.inputs, examples.features, self.is_trees)
        target, center, scale = examples.target, 0.0, 1.0
        is_log = not examples.classes and options.log1p
        if is_log:
            target = log_target(target)
        # On a log scale, a straight line through a far-out input would give an absurd amount.
        highest = min(target.max() + max(np.ptp(target), 3), _MOST_LOG) if is_log else np.inf
        if not examples.classes and not self.is_averaging:
            center, scale = encoding.mean_and_spread(target)
            target = (target - center) / scale
        inputs = encoding.encode(examples.inputs, columns)
        encoded = Encoded(**vars(replace(examples, inputs=inputs, target=target)), columns=columns)
        weights: Array
        with quiet_libraries():
            arrays = self.learn(encoded, options)
            if "gains" in arrays:
                gains = arrays.pop("gains")
                weights = np.bincount(columns["feature"], gains, len(examples.features))
            else:
                order = np.random.default_rng(0).permutation(len(target))
                sample = encoded.inputs[order[: self.rows_for_importance]]
                weights = self.shuffle_importance(encoded, sample, arrays)
        return arrays | {
            "columns": columns,
            "target_scale": np.array([center, scale, is_log, highest], float),
            "importance": weights[: len(examples.features)].astype(float),
        }

    def scorer(self, models: Sequence[Model]) -> Scorer:
        parts = [checked_columns(model) for model in models]
        columns, bounds = joined(parts)
        outputs = np.array([len(model.classes) or 1 for model in models])
        scales = np.array([stored(model, "target_scale", float, 4) for model in models])
        predict = self.predictor(list(map(Fitted, models, map(len, parts), outputs.tolist())))
        width, most_outputs = max(map(len, parts)), int(outputs.max())

        def score(inputs: Floats, which: Ints) -> Scores:
            values = np.empty((len(which), most_outputs))
            by_model = np.argsort(which, kind="stable")
            for start in range(0, len(which), _BATCH_ROWS):
                rows = by_model[start : start + _BATCH_ROWS]
                matrix = encoding.encode_rows(inputs[rows], which[rows], columns, bounds, width)
                values[rows] = predict(matrix, which[rows], most_outputs)
            if not models[0].classes:
                center, scale, is_log, highest = scales[which].T
                values[:, 0] = np.minimum(values[:, 0] * scale + center, highest)
                values[is_log > 0] = from_log(values[is_log > 0])
            elif not self.is_averaging:
                values = softmax(values, outputs[which])
            return Scores(values, values.argmax(axis=1), np.zeros(len(which), np.int64))

        return score

    def importance(self, model: Model) -> Floats:
        return stored(model, "importance", float, len(model.features))

    def notes(self, model: Model, rows: int) -> list[str]:
        columns = model.arrays["columns"]
        flags = np.bincount(columns["feature"], columns["level"] >= 0, len(model.features))
        pooled = [
            feature.name
            for feature, count in zip(model.features, flags, strict=False)
            if len(feature.values) - len(feature.absent) > count and not self.is_trees
        ]
        return [f"the rarer categories are pooled in: {', '.join(pooled)}"] if pooled else []

    def shuffle_importance(
        self, encoded: Encoded, sample: Floats, arrays: dict[str, Array]
    ) -> Floats:
        """Return how far the outputs move, in root mean square, when each feature is shuffled."""
        columns = encoded.columns
        contribution, finish = self.stages(arrays, len(columns))

        def run(sums: Floats) -> Floats:
            values = finish(sums)
            return softmax(values, np.array([values.shape[1]])) if encoded.classes else values

        sums = contribution(sample, np.arange(len(columns)))
        before, weights = run(sums), np.zeros(len(encoded.features))
        for feature in np.unique(columns["feature"][columns["level"] != encoding.ZERO]):
            check(encoded.stop)
            own = np.flatnonzero(columns["feature"] == feature)
            part = contribution(sample[:, own], own)
            moved = run(sums + (np.roll(part, 1, axis=0) - part))
            weights[feature] = np.sqrt(np.square(moved - before).mean())
        return weights


def checked_columns(model: Model) -> Array:
    columns = stored(model, "columns", encoding.COLUMN)
    read = columns["feature"][columns["level"] != encoding.ZERO]
    require(len(columns), read >= 0, read < len(model.features), columns["scale"] > 0)
    return columns


def log_target(target: Floats) -> Floats:
    if target.min() <= -1:
        raise GroveError(f"Option 'log1p' needs targets above -1, and one is {target.min():g}.")
    return np.log1p(target)


def from_log(values: Floats) -> Floats:
    return np.expm1(np.minimum(values, _MOST_LOG))


def softmax(logits: Floats, class_counts: Ints) -> Floats:
    logits = np.where(np.arange(logits.shape[1]) < class_counts[:, None], logits, -np.inf)
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    # Summed in order, so that padding for another group's classes changes no digit.
    return odds / odds.cumsum(axis=1)[:, -1:]
