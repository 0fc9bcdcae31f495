"""Dense layers with ReLU between them: the stored form of networks and linear models."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from duckgrove.udf.arrays import Array, Floats, Ints
from duckgrove.udf.learners.learner import Fitted, Learner, Predictor, Stages
from duckgrove.udf.learners.storage import joined, require, stored


def layer_arrays(weights: Sequence[Floats], biases: Sequence[Floats]) -> dict[str, Array]:
    """Store each layer as its biases, then its inputs-by-outputs weights."""
    layers = [np.vstack([b, w]).ravel() for w, b in zip(weights, biases, strict=True)]
    sizes = [len(weights[0]), *map(len, biases)]
    return {"weights": np.concatenate(layers, dtype=float), "sizes": np.array(sizes, np.int64)}


class Layers(Learner):
    def predictor(self, fitted: Sequence[Fitted]) -> Predictor:
        parts = zip(*map(checked_layers, fitted), strict=True)
        (weights, first_weight), (sizes, first_size) = map(joined, parts)
        widest = int(sizes.max())

        def predict(matrix: Floats, which: Ints, outputs: int) -> Floats:
            values = np.zeros((len(which), outputs))
            _forward(matrix, which, weights, first_weight, sizes, first_size, widest, values)
            return values

        return predict

    def stages(self, arrays: dict[str, Array], width: int) -> Stages:
        sizes = arrays["sizes"]
        parts = np.split(arrays["weights"], np.cumsum((sizes[:-1] + 1) * sizes[1:])[:-1])
        first, *later = (part.reshape(-1, n) for part, n in zip(parts, sizes[1:], strict=True))

        def finish(sums: Floats) -> Floats:
            values = sums + first[0]
            for layer in later:
                values = np.maximum(values, 0) @ layer[1:] + layer[0]
            return values

        return Stages(lambda values, places: values @ first[1 + places], finish)


def checked_layers(fitted: Fitted) -> tuple[Floats, Ints]:
    sizes = stored(fitted.model, "sizes", np.int64)
    require(len(sizes) >= 2, sizes > 0, sizes < 2**24)
    require(sizes[0] == fitted.width, sizes[-1] == fitted.outputs)
    return stored(fitted.model, "weights", float, (sizes[:-1] + 1) @ sizes[1:]), sizes


@njit(cache=True, nogil=True)
def _forward(
    matrix: Floats,
    which: Ints,
    weights: Floats,
    first_weight: Ints,
    sizes: Ints,
    first_size: Ints,
    widest: int,
    values: Floats,
) -> None:
    # Not BLAS, whose last digits depend on which other rows are in the batch.
    below, above = np.empty(widest), np.empty(widest)
    for row in range(len(which)):
        model = which[row]
        at, first, last = first_weight[model], first_size[model], first_size[model + 1] - 1
        for unit in range(sizes[first]):
            below[unit] = matrix[row, unit]
        for layer in range(first, last):
            size = sizes[layer + 1]
            for unit in range(size):
                above[unit] = weights[at + unit]
            for source in range(sizes[layer]):
                at += size
                signal = below[source]
                if signal > 0 or (signal < 0 and layer == first):
                    outgoing = weights[at : at + size]
                    for unit in range(size):
                        above[unit] += signal * outgoing[unit]
            at += size
            below, above = above, below
        for unit in range(sizes[last]):
            values[row, unit] = below[unit]
