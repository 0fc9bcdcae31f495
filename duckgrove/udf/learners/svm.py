"""Support vector regression with a Gaussian kernel."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from threading import Thread
from typing import Any

import numpy as np
from numba import njit
from pydantic import Field

from duckgrove.udf.arrays import Array, Flags, Floats, Ints
from duckgrove.udf.learners.learner import (
    Fitted,
    Learner,
    Predictor,
    RegressionOptions,
    SeededOptions,
    Stages,
)
from duckgrove.udf.learners.storage import joined, stored
from duckgrove.udf.models.algorithm import Examples
from duckgrove.udf.models.model import Model
from duckgrove.udf.stopping import check

# The library cannot be interrupted, so a fit that will not settle must end by itself.
_MOST_STEPS_PER_ROW = 200


class SvmOptions(SeededOptions, RegressionOptions):
    c: float = Field(3, gt=0, le=1e6, description="The cost of an error, against smoothness.")
    epsilon: float = Field(0.1, ge=0, description="A free error, in standard deviations.")
    gamma: float | None = Field(None, gt=0, description="How fast a row's influence fades.")
    max_samples: int = Field(10_000, ge=2, le=100_000, description="The most rows learned from.")


class Svm(Learner):
    options = SvmOptions
    rows_for_importance = 200
    is_slow_to_score = True

    def learn(self, examples: Examples, options: SvmOptions) -> dict[str, Array]:
        machine = fit_svm(examples, options)
        return {
            "vectors": machine.support_vectors_.ravel(),
            "weights": machine.dual_coef_.ravel(),
            "constants": np.array([machine.gamma, machine.intercept_[0]], float),
        }

    def predictor(self, fitted: Sequence[Fitted]) -> Predictor:
        weights, first_weight = joined([stored(f.model, "weights", float) for f in fitted])
        widths = np.array([f.width for f in fitted])
        cells = zip(fitted, widths * np.diff(first_weight), strict=True)
        vectors, first_cell = joined([stored(f.model, "vectors", float, n) for f, n in cells])
        constants = np.array([stored(f.model, "constants", float, 2) for f in fitted])
        machines = (widths, vectors, first_cell, weights, first_weight, constants)
        return lambda matrix, which, _outputs: _sum_kernels(matrix, which, *machines)

    def stages(self, arrays: dict[str, Array], width: int) -> Stages:
        weights, gamma = arrays["weights"], arrays["constants"][0]
        vectors = arrays["vectors"].reshape(len(weights), width)

        def exponents(values: Floats, places: Ints) -> Floats:
            own = vectors[:, places]
            lengths = np.square(values).sum(axis=1, keepdims=True) + np.square(own).sum(axis=1)
            return gamma * (2 * values @ own.T - lengths)

        return Stages(exponents, lambda sums: np.exp(np.minimum(sums, 0)) @ weights[:, None])

    def notes(self, model: Model, rows: int) -> list[str]:
        most = model.options["max_samples"]
        sampled = [f"fitted on a sample of {most:,} rows (`max_samples`)"] * (rows > most)
        return super().notes(model, rows) + sampled


def fit_svm(examples: Examples, options: SvmOptions) -> Any:
    """Return the library's model. Its time grows with the square of the rows, hence the sample."""
    from sklearn.svm import SVR

    rows = np.random.RandomState(options.seed).permutation(len(examples.target))
    rows = rows[: options.max_samples]
    inputs = examples.inputs[rows]
    gamma = options.gamma or 0.5 / (inputs.var(axis=0).sum() or 1)
    steps = _MOST_STEPS_PER_ROW * len(rows)
    machine = SVR(C=options.c, epsilon=options.epsilon, gamma=gamma, max_iter=steps)
    return _abandonable(lambda: machine.fit(inputs, examples.target[rows]), examples.stop)


def _abandonable(work: Callable[[], Any], stop: Flags) -> Any:
    """Run work that cannot poll in a thread that neither Ctrl-C nor Python's exit waits for."""
    result: Future[Any] = Future()

    def run() -> None:
        try:
            result.set_result(work())
        except Exception as error:
            result.set_exception(error)

    Thread(target=run, daemon=True).start()
    while not wait([result], timeout=0.05).done:
        check(stop)
    return result.result()


@njit(cache=True, nogil=True, fastmath={"reassoc"})
def _sum_kernels(
    matrix: Floats,
    which: Ints,
    widths: Ints,
    vectors: Floats,
    first_cell: Ints,
    weights: Floats,
    first_weight: Ints,
    constants: Floats,
) -> Floats:
    values = np.empty((len(which), 1))
    for row in range(len(which)):
        model, point = which[row], matrix[row]
        at, total = first_cell[model], 0.0
        for place in range(first_weight[model], first_weight[model + 1]):
            vector, distance = vectors[at : at + widths[model]], 0.0
            for column in range(len(vector)):
                distance += (point[column] - vector[column]) ** 2
            total += weights[place] * np.exp(-constants[model, 0] * distance)
            at += widths[model]
        values[row, 0] = total + constants[model, 1]
    return values


ALGORITHM = Svm()
