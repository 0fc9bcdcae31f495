"""A back-propagation network: scikit-learn's multi-layer perceptron."""

from itertools import pairwise
from typing import Annotated, Any

import numpy as np
from pydantic import Field, field_validator

from duckgrove.udf.arrays import Array
from duckgrove.udf.learners.layers import Layers, layer_arrays
from duckgrove.udf.learners.learner import SeededOptions
from duckgrove.udf.models.algorithm import Examples
from duckgrove.udf.stopping import check

# Up to this many rows times weights, a whole L-BFGS fit takes about a second.
_SMALL_WORK = 20_000_000
_FEW_ROWS = 2_000
_BATCH_ROWS = 128
# Rows times weights between polls for Ctrl-C.
_WORK_PER_POLL = 500_000_000
_MOST_HELD_ROWS = 10_000
# Progress is judged on held-out rows once in so many rows, or once a pass if that is sooner.
_ROWS_PER_CHECK = 50_000
_CHECKS_WITHOUT_GAIN = 8


class NetworkOptions(SeededOptions):
    hidden: list[Annotated[int, Field(ge=1, le=1_024)]] = Field(
        [64], min_length=1, max_length=5, description="The units in each hidden layer."
    )
    alpha: float | None = Field(None, ge=0, le=1e9, description="The penalty on squared weights.")
    epochs: int = Field(200, ge=1, le=100_000, description="The most passes over the rows.")

    @field_validator("hidden", mode="before")
    @classmethod
    def _one_layer(cls, given: object) -> object:
        return [given] if isinstance(given, int) else given


class Network(Layers):
    options = NetworkOptions

    def learn(self, examples: Examples, options: NetworkOptions) -> dict[str, Array]:
        if len(examples.classes) == 1:
            return layer_arrays([np.zeros((examples.inputs.shape[1], 1))], [np.zeros(1)])
        network = fit_network(examples, options)
        weights, biases = list(network.coefs_), list(network.intercepts_)
        if len(examples.classes) == 2:
            # The library has one output, the second class's logit.
            weights[-1], biases[-1] = np.insert(weights[-1], 0, 0, 1), np.insert(biases[-1], 0, 0)
        return layer_arrays(weights, biases)


def fit_network(examples: Examples, options: NetworkOptions) -> Any:
    """Return the library's network: by L-BFGS on a small table, and otherwise by Adam."""
    from sklearn.neural_network import MLPClassifier

    count, width = examples.inputs.shape
    size = sum(a * b for a, b in pairwise([width, *options.hidden, len(examples.classes)]))
    random = np.random.RandomState(options.seed)
    # With many classes each has few rows, which a heavy penalty would drown.
    alpha = min(2, 8 / len(examples.classes)) if options.alpha is None else options.alpha
    network = MLPClassifier(options.hidden, alpha=alpha, random_state=random)
    if count <= _FEW_ROWS and count * size <= _SMALL_WORK:
        network.set_params(solver="lbfgs", max_iter=options.epochs, tol=1e-3)
        return network.fit(examples.inputs, examples.target)
    # The library charges the penalty to every batch, and we mean it once for all the rows.
    alpha *= min(1, _BATCH_ROWS / count)
    network.set_params(alpha=alpha, batch_size=_BATCH_ROWS, learning_rate_init=0.005, shuffle=False)
    _descend(network, examples, options.epochs, max(_BATCH_ROWS, _WORK_PER_POLL // size), random)
    return network


def _descend(
    network: Any, examples: Examples, epochs: int, rows_per_poll: int, random: np.random.RandomState
) -> None:
    """Train until a held-out tenth stops improving, and keep the best weights."""
    inputs, target, classes = examples.inputs, examples.target, np.arange(len(examples.classes))
    order = random.permutation(len(target))
    # One row of each class is always learned from.
    spare = np.delete(order, np.unique(target[order], return_index=True)[1])
    held = spare[: min(len(target) // 10, _MOST_HELD_ROWS)]
    learned = np.setdiff1d(order, held)
    held = held if len(held) else learned
    stretches = (
        stretch
        for _ in range(epochs)
        for stretch in np.array_split(
            random.permutation(learned), -(-len(learned) // _ROWS_PER_CHECK)
        )
    )
    least_loss, idle, best = np.inf, 0, []
    for stretch in stretches:
        for rows in np.array_split(stretch, -(-len(stretch) // rows_per_poll)):
            check(examples.stop)
            network.partial_fit(inputs[rows], target[rows], classes=classes)
        chances = network.predict_proba(inputs[held])[np.arange(len(held)), target[held]]
        loss = -np.log(chances.clip(1e-15)).mean()
        idle = 0 if loss < least_loss - 1e-4 else idle + 1
        if loss < least_loss:
            least_loss = loss
            best = [[a.copy() for a in part] for part in (network.coefs_, network.intercepts_)]
        if idle == _CHECKS_WITHOUT_GAIN:
            break
    network.coefs_, network.intercepts_ = best


ALGORITHM = Network()
