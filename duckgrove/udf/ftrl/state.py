"""What FTRL remembers of the rows so far, and the step that takes in another."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numba import njit

from duckgrove.udf.arrays import Flags, Floats, Ints
from duckgrove.udf.learners.storage import require
from duckgrove.udf.models.model import Feature, Model


class State(NamedTuple):
    """Slot 0 is the intercept. Each feature has a slot for NULL, then its number or categories.

    `z` and `n` are slots by classes, each class against the rest. One more column stands for any
    class not met yet, so that a late class starts where it would be had it been known all along.
    """

    z: Floats
    n: Floats
    # For each slot: its rows so far, and for a number their mean and summed squared deviation.
    moments: Floats
    # The greatest value of the ordering column so far.
    latest: Floats

    @classmethod
    def blank(cls, features: Sequence[Feature], classes: int) -> "State":
        slots = int(first_slots(features)[-1])
        z, n = np.zeros((2, slots, classes + 1))
        return cls(z, n, np.zeros((slots, 3)), np.array([-np.inf]))

    @classmethod
    def of(cls, model: Model) -> "State":
        """Return a model's state, refusing arrays that are damaged."""
        require(model.arrays.keys() == set(cls._fields))
        state, slots = cls(**model.arrays), first_slots(model.features)[-1]
        table = (slots, len(model.classes) + 1)
        require([part.shape for part in state] == [table, table, (slots, 3), (1,)])
        return state

    def take_over(
        self, earlier: Model, features: Sequence[Feature], classes: Sequence[str]
    ) -> None:
        """Copy in the state of a model whose categories and classes are among these."""
        old, slots = State.of(earlier), [0]
        for first, was, now in zip(first_slots(features), earlier.features, features, strict=False):
            slot_of = {value: slot for slot, value in enumerate(now.values, int(first) + 1)}
            own = [first + 1] if now.kind == "number" else map(slot_of.__getitem__, was.values)
            slots += [first, *own]
        column_of = {label: column for column, label in enumerate(earlier.classes)}
        columns = [column_of.get(label, -1) for label in classes] + [-1]
        self.z[slots], self.n[slots] = old.z[:, columns], old.n[:, columns]
        self.moments[slots], self.latest[:] = old.moments, old.latest


def first_slots(features: Sequence[Feature]) -> Ints:
    """Return each feature's first slot, and then the number of slots."""
    sizes = (2 if feature.kind == "number" else 1 + len(feature.values) for feature in features)
    return np.array(list(accumulate(sizes, initial=1)))


def weights(state: State, alpha: float, beta: float, l1: float, l2: float) -> Floats:
    """Return slots by classes. The intercept is not penalised."""
    is_penalised = np.arange(len(state.z))[:, None] > 0
    z, n = state.z[:, :-1], state.n[:, :-1]
    excess = np.maximum(np.abs(z) - l1 * is_penalised, 0)
    stiffness = (beta + np.sqrt(n)) / alpha + l2 * is_penalised
    return -np.sign(z) * np.divide(excess, stiffness, np.zeros(z.shape), where=excess > 0)


@njit(cache=True, nogil=True, error_model="numpy")
def learn(
    inputs: Floats,
    target: Ints,
    first: Ints,
    is_number: Flags,
    z: Floats,
    n: Floats,
    moments: Floats,
    rates: tuple[float, float, float, float],
    standardize: bool,
    stop: Flags,
) -> None:
    """Take in the rows in order. A row touches one slot of each feature, however many it has."""
    alpha, beta, l1, l2 = rates
    width = inputs.shape[1] + 1
    slots, x, w = np.zeros(width, np.int64), np.ones(width), np.ones(width)
    for row in range(len(target)):
        if stop[0]:
            return
        moments[0, 0] += 1
        for feature in range(width - 1):
            value, slot, amount = inputs[row, feature], first[feature], 1.0
            if not np.isnan(value):
                slot += 1 if is_number[feature] else 1 + int(value)
            moments[slot, 0] += 1
            if is_number[feature] and not np.isnan(value):
                # A running mean and spread, since a later batch must not change earlier steps.
                step = value - moments[slot, 1]
                moments[slot, 1] += step / moments[slot, 0]
                moments[slot, 2] += step * (value - moments[slot, 1])
                amount = value
                if standardize:
                    spread = np.sqrt(moments[slot, 2] / moments[slot, 0])
                    amount = (value - moments[slot, 1]) / spread if spread > 0 else 0.0
            slots[feature + 1], x[feature + 1] = slot, amount
        for label in range(z.shape[1]):
            logit = 0.0
            for place in range(width):
                slot = slots[place]
                excess = abs(z[slot, label]) - (l1 if place else 0.0)
                w[place] = 0.0
                if excess > 0:
                    stiffness = (beta + np.sqrt(n[slot, label])) / alpha + (l2 if place else 0.0)
                    w[place] = (excess if z[slot, label] < 0 else -excess) / stiffness
                logit += w[place] * x[place]
            error = 1 / (1 + np.exp(-logit)) - (1.0 if target[row] == label else 0.0)
            for place in range(width):
                slot, gradient = slots[place], error * x[place]
                before = np.sqrt(n[slot, label])
                n[slot, label] += gradient * gradient
                z[slot, label] += gradient - (np.sqrt(n[slot, label]) - before) / alpha * w[place]
