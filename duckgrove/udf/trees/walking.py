"""Kernels that send rows down trees."""

from typing import Any

import numpy as np
from numba import njit

from duckgrove.udf.arrays import Array, Floats, Ints
from duckgrove.udf.trees.tree import LEAF


@njit(cache=True, nogil=True)
def score_trees(
    nodes: Array, edges: Array, weights: Floats, roots: Ints, inputs: Floats
) -> tuple[Floats, Ints, Ints]:
    """Return each row's class shares, class and rule, from the tree at its root."""
    shares = np.empty((len(roots), weights.shape[1]))
    choice, rule = np.empty(len(roots), np.int64), np.empty(len(roots), np.int64)
    for row, index in enumerate(roots):
        while nodes[index].feature != LEAF:
            node = nodes[index]
            branch = _branch(node, edges, inputs[row, node.feature])
            if not 0 <= branch < node.child_count:
                break
            index = node.first_child + branch
        total = weights[index].sum()
        for label in range(weights.shape[1]):
            shares[row, label] = weights[index, label] / total
        choice[row], rule[row] = nodes[index].prediction, nodes[index].rule_id
    return shares, choice, rule


@njit(cache=True, nogil=True, inline="always")
def _branch(node: Any, edges: Array, value: float) -> int:
    if np.isnan(value):
        return node.missing
    low = node.first_edge
    end = high = low + node.edge_count
    while low < high:
        middle = (low + high) // 2
        if edges[middle].value < value:
            low = middle + 1
        else:
            high = middle
    # UNSEEN is infinite: a level that the model does not know has no place in an enum's order.
    if low < end and (edges[low].value == value or (node.is_cut and not np.isinf(value))):
        return edges[low].branch
    return node.other
