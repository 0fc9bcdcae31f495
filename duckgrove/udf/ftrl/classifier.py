"""FTRL's options, and its models as scores, importance and SQL."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from duckgrove.udf.arrays import Flags, Floats, Ints
from duckgrove.udf.ftrl.state import State, first_slots, weights
from duckgrove.udf.ftrl.training import OnlineTrainer
from duckgrove.udf.learners.encoding import COLUMN, IS_MISSING, VALUE
from duckgrove.udf.learners.learner import softmax
from duckgrove.udf.learners.ridge import sum_sql, term_sql
from duckgrove.udf.models.algorithm import UNSEEN, Algorithm, Scorer, Scores, TrainingOptions
from duckgrove.udf.models.model import Model
from duckgrove.udf.quoting import literal

if TYPE_CHECKING:
    from duckgrove.udf.models.request import Request
    from duckgrove.udf.rows import Rows

# Two effects of this size still add up to a number.
_LARGEST_EFFECT = 1e300


class FtrlOptions(TrainingOptions):
    alpha: float = Field(0.3, ge=1e-9, le=1e9, description="The learning rate.")
    beta: float = Field(1.0, ge=0, description="Damps each weight's first steps.")
    l1: float = Field(0.1, ge=0, description="The penalty that holds weak weights at zero.")
    l2: float = Field(0.1, ge=0, description="The penalty on squared weights.")
    order_by: str | None = Field(None, description="The column that orders the rows.")
    standardize: bool = Field(True, description="Scale numbers by their running mean and spread.")

    def side_columns(self) -> dict[str, str]:
        return {"order_by": self.order_by} if self.order_by else {}


class _Line:
    """A model's weights, and the centre and scale of each slot."""

    def __init__(self, model: Model) -> None:
        state, options = State.of(model), model.options
        self.first = first_slots(model.features)
        self.weights = weights(state, *(options[name] for name in ("alpha", "beta", "l1", "l2")))
        if len(model.classes) == 2:
            # They mirror each other but for rounding, which would part `predict` from the SQL.
            self.weights[:, 0] = -self.weights[:, 1]
        self.counts, mean, squares = state.moments.T
        self.spread = np.sqrt(squares / np.maximum(self.counts, 1))
        self.center = mean * options["standardize"]
        self.scale = np.where((self.spread > 0) & options["standardize"], self.spread, 1)


class Ftrl(Algorithm):
    options = FtrlOptions

    def trainer(self, rows: "Rows", request: "Request", threads: int, stop: Flags) -> OnlineTrainer:
        return OnlineTrainer(rows, request, threads, stop)

    def scorer(self, models: Sequence[Model]) -> Scorer:
        lines = [_Line(model) for model in models]
        starts = np.cumsum([0, *(len(line.weights) for line in lines)])
        class_counts = np.array([len(model.classes) for model in models])
        # A last slot of zeros serves unseen categories, and models with fewer features.
        slopes = np.zeros((starts[-1] + 1, class_counts.max()))
        centers = np.concatenate([*(line.center for line in lines), [0]])
        first = np.full((len(models), max(len(model.features) for model in models)), -1)
        is_number = np.zeros(first.shape, bool)
        for index, (model, line) in enumerate(zip(models, lines, strict=True)):
            own = slice(starts[index], starts[index + 1])
            slopes[own, : len(model.classes)] = line.weights / line.scale[:, None]
            first[index, : len(model.features)] = starts[index] + line.first[:-1]
            is_number[index, : len(model.features)] = [f.kind == "number" for f in model.features]

        def score(inputs: Floats, which: Ints) -> Scores:
            logits = slopes[starts[which]]
            for place in range(first.shape[1]):
                value = inputs[:, place]
                is_known = np.isfinite(value)
                is_amount = is_known & is_number[which, place]
                code = np.where(is_known & ~is_amount, value, 0).astype(np.int64)
                slot = np.where(value == UNSEEN, -1, first[which, place] + is_known + code)
                amount = np.where(is_amount, value - centers[slot], 1)
                logits += (slopes[slot] * amount[:, None]).clip(-_LARGEST_EFFECT, _LARGEST_EFFECT)
            logits[np.arange(logits.shape[1]) >= class_counts[which, None]] = -np.inf
            chances = softmax(-np.logaddexp(0, -logits), class_counts[which])
            return Scores(chances, logits.argmax(axis=1), np.zeros(len(which), np.int64))

        return score

    def importance(self, model: Model) -> Floats:
        """Return the standard deviation, over the training rows, of what each feature adds."""
        line, found = _Line(model), []
        for feature, start, end in zip(model.features, line.first, line.first[1:], strict=False):
            shares, own = line.counts[start:end] / line.counts[0], line.weights[start:end]
            # A category met once has moved no prediction yet.
            effects, within = own * (line.counts[start:end, None] > 1), 0
            if feature.kind == "number":
                effects[1] = 0
                within = shares[1] * np.square(own[1] * line.spread[end - 1] / line.scale[end - 1])
            between = shares @ np.square(effects - shares @ effects)
            found.append(np.sqrt((between + within).mean()))
        return np.array(found)

    def sql(self, model: Model) -> str:
        line, labels = _Line(model), [literal(label) for label in model.classes]
        if len(labels) == 1:
            return labels[0]
        if len(labels) == 2:
            return f"case when {_logit(model, line, 1)} > 0 then {labels[1]} else {labels[0]} end"
        entries = ", ".join(
            f"{{'logit': {_logit(model, line, place)}, 'tie': {-place}, 'label': {label}}}"
            for place, label in enumerate(labels)
        )
        return f"struct_extract(list_max([{entries}]), 'label')"


def _logit(model: Model, line: _Line, label: int) -> str:
    """Return one class's log-odds as SQL, without the weights that are zero."""
    terms = [literal(line.weights[0, label])]
    for feature, start, end in zip(model.features, line.first, line.first[1:], strict=False):
        # A number's own column comes first.
        slots = np.roll(np.arange(start, end), -1)
        columns = np.zeros(len(slots), COLUMN)
        levels = [VALUE] if feature.kind == "number" else range(len(feature.values))
        columns["level"] = [*levels, IS_MISSING]
        columns["center"], columns["scale"] = line.center[slots], line.scale[slots]
        own = line.weights[slots, label]
        if own.any():
            terms.append(term_sql(feature, columns[own != 0], own[own != 0]))
    return sum_sql(terms)


ALGORITHM = Ftrl()
