"""Kernels that send rows down trees.

A model has one root or several: those of model m are `roots[bounds[m] : bounds[m + 1]]`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

from duckgrove.udf.arrays import Array, Flags, Floats, Ints
from duckgrove.udf.trees.tree import LEAF, NO_BRANCH, Grove

SPREAD = -1
# A rule sifts this many adjacent rows of one model at a time.
_BLOCK = 256


def walker(grove: Grove, values: Floats) -> Callable[[Floats, Ints], tuple[Floats, Ints]]:
    """Return `_walk` on these trees, as a function of some inputs and the model for each."""
    tree, parts = grove.tree, grove.tree.parts()
    return lambda inputs, which: _walk(
        tree.nodes, tree.edges, parts, values, grove.roots, grove.bounds, which, inputs
    )


def finder(grove: Grove) -> Callable[[Floats, Ints], Ints]:
    """Return a function for the node where each row ends in its model's first tree, or SPREAD."""
    walk = walker(grove, np.empty((len(grove.tree.nodes), 0)))
    return lambda inputs, which: walk(inputs, which)[1][:, 0]


@njit(cache=True, nogil=True)
def _walk(
    nodes: Array,
    edges: Array,
    parts: Floats,
    values: Floats,
    roots: Ints,
    bounds: Ints,
    which: Ints,
    inputs: Floats,
) -> tuple[Floats, Ints]:
    """Sum the `values` of the nodes where each row ends, and return those nodes, tree by tree.

    A missing value with no branch of its own takes them all, each by its part, and ends as SPREAD.
    """
    most_roots = 1
    for model in which:
        most_roots = max(most_roots, bounds[model + 1] - bounds[model])
    sums = np.zeros((len(which), values.shape[1]))
    ends = np.empty((len(which), most_roots), np.int64)
    waiting, fractions = np.empty(len(nodes), np.int64), np.empty(len(nodes))
    for row, model in enumerate(which):
        for tree in range(most_roots):
            top = np.int64(tree < bounds[model + 1] - bounds[model])
            waiting[0], fractions[0] = roots[bounds[model] + tree * top], 1.0
            is_whole, ends[row, tree] = True, SPREAD
            while top:
                top -= 1
                index, fraction = waiting[top], fractions[top]
                node = nodes[index]
                while node.feature != LEAF:
                    branch = _branch(node, edges, inputs[row, node.feature])
                    if not 0 <= branch < node.child_count:
                        break
                    index = node.first_child + branch
                    node = nodes[index]
                if node.feature != LEAF and np.isnan(inputs[row, node.feature]):
                    if not values.shape[1]:
                        break
                    is_whole = False
                    for child in range(
                        node.first_child, node.first_child + min(node.child_count, len(nodes) - top)
                    ):
                        waiting[top], fractions[top] = child, fraction * parts[child]
                        top += 1
                    continue
                for column in range(values.shape[1]):
                    sums[row, column] += fraction * values[index, column]
                ends[row, tree] = index if is_whole else SPREAD
    return sums, ends


@njit(cache=True, nogil=True)
def vote(
    nodes: Array,
    edges: Array,
    weights: Floats,
    roots: Ints,
    bounds: Ints,
    which: Ints,
    inputs: Floats,
) -> tuple[Floats, Floats, Ints]:
    """Let rule sets vote. Return each class's votes, its best confidence, and the node with it.

    A rule is a chain of tests, with its confidence in thousandths as its leaf's weight. A bare leaf
    closes a set, and answers if no rule did. Of several sets, each votes for its own winner.
    It is quickest when each model's rows are together.
    """
    shape = (len(which), weights.shape[1])
    votes, surest, voters = np.zeros(shape), np.zeros(shape), np.zeros(shape, np.int64)
    tally, best = np.zeros((_BLOCK, shape[1])), np.zeros((_BLOCK, shape[1]), np.int64)
    live, start = np.empty(_BLOCK, np.uint64), 0
    while start < len(which):
        model, size, is_alone = which[start], 1, True
        while size < _BLOCK and start + size < len(which) and which[start + size] == model:
            size += 1
        block = inputs[start : start + size]
        for place in range(bounds[model], bounds[model + 1]):
            index, count = roots[place], size
            for row in range(size):
                live[row] = row
            while count and nodes[index].feature != LEAF:
                count = _keep_passing(nodes[index], edges, block, live, count)
                index = nodes[index].first_child
            label, is_closing = nodes[index].prediction, index == roots[place]
            is_alone &= not is_closing or place == bounds[model + 1] - 1
            for row in live[:count]:
                winner = 0
                for rival in range(shape[1] if is_closing else 0):
                    winner = rival if tally[row, rival] > tally[row, winner] else winner
                if not is_closing or not tally[row, winner]:
                    weight = weights[index, label]
                    if not tally[row, label] or weight > weights[best[row, label], label]:
                        best[row, label] = index
                    tally[row, label] += weight
                    winner = label
                at = start + np.int64(row)
                for rival in range(shape[1] if is_closing else 0):
                    if tally[row, rival] and (is_alone or rival == winner):
                        confidence = weights[best[row, rival], rival]
                        votes[at, rival] += tally[row, rival] if is_alone else confidence
                        if confidence > surest[at, rival]:
                            surest[at, rival], voters[at, rival] = confidence, best[row, rival]
                    tally[row, rival] = 0
        start += size
    return votes, surest, voters


@njit(_nrt=False, no_cpython_wrapper=True)
def _keep_passing(node: Any, edges: Array, inputs: Floats, live: Array, count: int) -> int:
    """Keep the first `count` rows that pass a rule's test, with no jump that depends on a value."""
    column, kept = inputs[:, node.feature], 0
    own = edges[node.first_edge : node.first_edge + node.edge_count]
    if not len(own):
        return 0
    if node.is_cut:
        low, high = own[0].value if len(own) > 1 else -np.inf, own[-1].value
        for row in live[:count]:
            live[np.uint64(kept)] = row
            kept += (column[row] > low) & (column[row] <= high)
        return kept
    for row in live[:count]:
        value, at, span = column[row], 0, len(own)
        while span > 1:
            at += (span >> 1) * (own[np.uint64(at + (span >> 1))].value <= value)
            span -= span >> 1
        live[np.uint64(kept)] = row
        kept += own[np.uint64(at)].value == value
    return kept


@njit(cache=True, nogil=True)
def count_rows(
    nodes: Array, edges: Array, roots: Ints, inputs: Floats, target: Ints, stop: Flags
) -> Ints:
    """Count the rows that each node's condition selects, and those of its predicted class."""
    counts = np.zeros((len(nodes), 2), np.int64)
    for row in range(len(inputs)):
        for index in roots[: 0 if stop[0] else len(roots)]:
            branch = 0
            while branch != NO_BRANCH:
                node = nodes[index]
                counts[index, 0] += 1
                counts[index, 1] += node.prediction == target[row]
                if node.feature == LEAF:
                    break
                branch = _branch(node, edges, inputs[row, node.feature])
                index = node.first_child + branch
    return counts


# Otherwise every call would count references to `edges`.
@njit(_nrt=False, no_cpython_wrapper=True)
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
