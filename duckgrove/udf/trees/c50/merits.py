"""What each node says for each class. A model chooses the class whose merits sum highest."""

import numpy as np

from duckgrove.udf.arrays import Floats, Ints
from duckgrove.udf.trees.tree import Tree


def tree_merits(shares: Floats, costs: Floats | None) -> Floats:
    """Return the class shares or, with costs, minus each answer's expected cost."""
    return shares if costs is None else shares @ (costs.T / -costs.max())


def boosted_merits(tree: Tree, roots: Ints, costs: Floats | None) -> Floats:
    """Return each node's confidence in its own class, smoothed towards its root's."""
    weights = tree.weights
    if costs is not None:
        # Otherwise a rare and costly class would always be outvoted.
        weights = weights * costs.sum(axis=0) / costs.sum(axis=0).mean()
    priors = weights[roots] / weights[roots].sum(axis=1, keepdims=True)
    priors = priors.repeat(np.diff(roots, append=len(weights)), axis=0)
    smoothed = (weights + priors) / (weights.sum(axis=1, keepdims=True) + 1)
    return np.where(tree.nodes["prediction"][:, None] == np.arange(weights.shape[1]), smoothed, 0)


def tie_breaks(class_weights: Floats) -> Floats:
    """Return small merits that give a tie to the commoner class, and then to the first."""
    return np.argsort(np.argsort(-class_weights, kind="stable")).astype(np.float64) * -1e-9
