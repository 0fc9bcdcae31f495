"""Ridge regression, and its model as SQL."""

import numpy as np
from pydantic import Field

from duckgrove.udf.arrays import Array, Floats
from duckgrove.udf.learners.encoding import IS_MISSING, VALUE, ZERO
from duckgrove.udf.learners.layers import Layers, checked_layers, layer_arrays
from duckgrove.udf.learners.learner import Encoded, Fitted, RegressionOptions, checked_columns
from duckgrove.udf.learners.least_squares import best_ridge_weights, ridge_weights
from duckgrove.udf.learners.storage import stored
from duckgrove.udf.memory import require_room
from duckgrove.udf.models.algorithm import Examples
from duckgrove.udf.models.model import Feature, Model
from duckgrove.udf.quoting import identifier, literal

_ALPHAS = np.logspace(-3, 4, 15)
# On a larger table the penalty hardly matters, and choosing it is slow.
_MOST_CELLS_TO_CHOOSE = 5_000_000


class RidgeOptions(RegressionOptions):
    alpha: float | None = Field(None, ge=0, description="The penalty on squared weights.")


class Ridge(Layers):
    options = RidgeOptions

    def learn(self, examples: Examples, options: RidgeOptions) -> dict[str, Array]:
        require_room(examples.inputs.nbytes)
        means, mean = examples.inputs.mean(axis=0), examples.target.mean()
        matrix, target = examples.inputs - means, examples.target - mean
        if options.alpha is None and matrix.size <= _MOST_CELLS_TO_CHOOSE:
            weights = best_ridge_weights(matrix, target, _ALPHAS)
        else:
            # One-hot columns sum to 1, so with no penalty at all there is no single answer.
            alpha = 1 if options.alpha is None else max(options.alpha, 1e-12 * len(target))
            weights = ridge_weights(matrix, target, alpha)
        return layer_arrays([weights[:, None]], [np.array([mean - means @ weights])])

    def shuffle_importance(
        self, encoded: Encoded, sample: Floats, arrays: dict[str, Array]
    ) -> Floats:
        """A line moves by just the shuffled feature's term, so one pass serves every feature."""
        features, firsts = np.unique(encoded.columns["feature"], return_index=True)
        terms = np.add.reduceat(sample * arrays["weights"][1:], firsts, axis=1)
        squares = np.square(np.roll(terms, 1, axis=0) - terms).mean(axis=0)
        return np.bincount(features, np.sqrt(squares), len(encoded.features)).astype(float)

    def sql(self, model: Model) -> str:
        columns = checked_columns(model)
        weights = checked_layers(Fitted(model, len(columns), 1))[0]
        center, scale, is_log, highest = stored(model, "target_scale", float, 4).tolist()
        terms = [literal(weights[0] * scale + center)]
        for place, feature in enumerate(model.features):
            own = (columns["feature"] == place) & (columns["level"] != ZERO)
            if own.any():
                terms.append(term_sql(feature, columns[own], weights[1:][own] * scale))
        total = sum_sql(terms)
        return f"(exp(least({total}, {literal(highest)})) - 1)" if is_log else total


def term_sql(feature: Feature, columns: Array, weights: Array) -> str:
    name = identifier(feature.name)
    weight_of = dict(zip(columns["level"].tolist(), map(literal, weights.tolist()), strict=True))
    if_missing = weight_of.pop(IS_MISSING, "0")
    is_float = feature.type in ("DOUBLE", "FLOAT")
    if feature.kind != "number":
        is_missing = f"{name} is null" + f" or isnan({name})" * is_float
        cases = "".join(
            f" when {name} = {literal(feature.values[level])} then {weight}"
            for level, weight in weight_of.items()
        )
        return f"case when {is_missing} then {if_missing}{cases} else 0 end"
    if feature.type.startswith(("DATE", "TIME")):
        number = f"cast(epoch_us({name}) as double)"
    else:
        # A FLOAT is read by its digits, as in training.
        digits = f"cast({name} as varchar)" if feature.type == "FLOAT" else name
        number = f"cast({digits} as double)"
    effect = "0"
    if VALUE in weight_of:
        center, slope = columns[0]["center"], weights[0] / columns[0]["scale"]
        effect = f"({number} - {literal(center)}) * {literal(slope)}"
    return f"case when isfinite({number}) then {effect} else {if_missing} end"


def sum_sql(terms: list[str]) -> str:
    """Add in halves, since an expression may nest only so deep."""
    if len(terms) <= 50:
        return f"({' + '.join(terms)})"
    return f"({sum_sql(terms[: len(terms) // 2])} + {sum_sql(terms[len(terms) // 2 :])})"


ALGORITHM = Ridge()
