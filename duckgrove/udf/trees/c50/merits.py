"""What each node says for each class. A model chooses the class whose merits sum highest."""

import numpy as np

from duckgrove.udf.arrays import Floats, Ints
from duckgrove.udf.trees.tree import Tree, class_shares


def tree_merits(shares: Floats, costs: Floats | None) -> Floats:
    """Return the class shares or, with costs, minus each answer's expected cost."""
    return shares if costs is None else shares @ (costs.T / -costs.max())


def choices(weights: Floats, costs: Floats | None) -> Ints:
    """Return the class that each node of one tree chooses."""
    merits = tree_merits(class_shares(weights), costs)
    merits += tie_breaks(weights[0])
    return merits.argmax(axis=1)


def boosted_merits(tree: Tree, roots: Ints, costs: Floats | None) -> Floats:
    """Return each node's confidence in its own class, smoothed towards its root's."""
    weights = tree.weights * stakes(costs, tree.weights.shape[1])
    priors = class_shares(weights[roots]).repeat(np.diff(roots, append=len(weights)), axis=0)
    is_own = tree.nodes["prediction"][:, None] == np.arange(weights.shape[1])
    return np.where(is_own, smoothed(weights, priors), 0)


def stakes(costs: Floats | None, class_count: int) -> Floats:
    """Return each class's weight in a vote. Without it a rare, costly class is always outvoted."""
    return np.ones(class_count) if costs is None else costs.sum(axis=0) / costs.sum(axis=0).mean()


def smoothed(weights: Floats, priors: Floats) -> Floats:
    """Return class shares after one more row, which is divided as the priors are."""
    return (weights + priors) / (weights.sum(axis=1, keepdims=True) + 1)


def tie_breaks(class_weights: Floats) -> Floats:
    """Return small merits that give a tie to the commoner class, and then to the first."""
    return (-class_weights).argsort(kind="stable").argsort().astype(np.float64) * -1e-9
