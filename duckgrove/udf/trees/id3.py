"""Quinlan's ID3: information gain, a branch for each value, and pruning by support."""

from typing import Literal

import numpy as np
from numba import njit
from pydantic import Field

from duckgrove.udf.arrays import Array, Flags, Floats, Ints
from duckgrove.udf.models.algorithm import Examples, TrainingOptions
from duckgrove.udf.trees.classifier import TreeClassifier
from duckgrove.udf.trees.tree import EDGE, LEAF, MAX_DEPTH, NODE

# Gains closer than this, in nats a row, are a tie, which the first feature by name wins.
_TIE = 1e-10


class Id3Options(TrainingOptions):
    min_support: float = Field(
        0.02, ge=0, le=1, description="The share of the rows that a branch needs to be kept."
    )
    bins: int = Field(5, ge=2, le=1000, description="How many quantile bins a number is put in.")
    max_depth: int = Field(MAX_DEPTH, ge=0, le=MAX_DEPTH, description="The most tests in a rule.")
    pruning: Literal["during", "after"] = Field(
        "during",
        description="`during` gives a test no credit for branches too small to keep; "
        "`after` chooses by plain gain and then prunes, as the paper does.",
    )


class Id3(TreeClassifier):
    options = Id3Options

    def fit(self, examples: Examples, options: Id3Options) -> dict[str, Array]:
        is_number = np.array([feature.kind == "number" for feature in examples.features], np.bool_)
        least_rows = max(1, int(np.ceil(options.min_support * len(examples.target) - 1e-9)))
        nodes, edges, weights = _grow(
            examples.inputs,
            is_number,
            examples.target,
            len(examples.classes),
            options.bins,
            least_rows,
            least_rows if options.pruning == "during" else 1,
            options.max_depth,
        )
        return {"nodes": nodes, "edges": edges, "weights": weights}


ALGORITHM = Id3()


@njit(cache=True, nogil=True)
def _grow(
    inputs: Floats,
    is_number: Flags,
    target: Ints,
    class_count: int,
    bins: int,
    least_rows: int,
    least_credited: int,
    max_depth: int,
) -> tuple[Array, Array, Floats]:
    """Grow a tree depth first. Every test ends with an "otherwise" leaf, so no row is left out."""
    codes, tops, sizes = _to_codes(inputs, is_number, bins)
    rows, spare = np.arange(len(target)), np.empty(len(target), np.int64)
    nodes, edges = np.zeros(16, NODE), np.zeros(16, EDGE)
    weights = np.zeros((16, class_count))
    node_count, edge_count, rule_count = 1, 0, 0
    tally = np.zeros(sizes.max() + 1 if len(sizes) else 1, np.int64)
    # The node, its parent, its rows, its depth, and whether it may split.
    waiting = [(0, 0, 0, len(rows), 0, True)]
    while waiting:
        index, parent, start, end, depth, may_split = waiting.pop()
        members, node = rows[start:end], nodes[index]
        counts = np.zeros(class_count)
        for row in members:
            counts[target[row]] += 1
        weights[index] = counts if end - start >= least_rows else weights[parent]
        best, inherited = weights[index].argmax(), nodes[parent].prediction
        is_tied = index > 0 and weights[index, inherited] == weights[index, best]
        node.prediction = inherited if is_tied else best
        node.row_count, node.right_count = end - start, counts[node.prediction]
        node.feature = LEAF
        if may_split and depth < max_depth and counts.max() < end - start:
            node.feature = _choose(codes, sizes, target, members, counts, least_credited, tally)
        branch_of, branches = spare[:0], 0
        if node.feature != LEAF:
            branch_of, branches = _branches(
                codes[node.feature], sizes[node.feature], members, least_rows
            )
        if branches == 0:
            rule_count += 1
            node.feature, node.rule_id = LEAF, rule_count
            continue

        feature, size = node.feature, sizes[node.feature]
        while edge_count + size > len(edges):
            edges = np.concatenate((edges, np.zeros(len(edges), EDGE)))
        node.first_edge = edge_count
        for code in range(size):
            if is_number[feature] or branch_of[code] < branches:
                edges[edge_count].value = tops[feature, code] if is_number[feature] else code
                edges[edge_count].branch = branch_of[code]
                edge_count += 1
        # Kept bins and a branch for NULL leave nothing over.
        is_whole = is_number[feature] and branches == size + 1
        node.is_cut, node.edge_count = is_number[feature], edge_count - node.first_edge
        node.first_child, node.child_count = node_count, branches + (not is_whole)
        node.other, node.missing = node.child_count - 1, branch_of[size]
        bounds = start + _partition(members, codes[feature], branch_of, branches + 1, spare)
        for branch in range(node.child_count - 1, -1, -1):
            span = bounds[branch], bounds[branch + 1]
            waiting.append((node_count + branch, index, *span, depth + 1, branch < branches))
        node_count += node.child_count
        while node_count > len(nodes):
            nodes = np.concatenate((nodes, np.zeros(len(nodes), NODE)))
            weights = np.concatenate((weights, np.zeros_like(weights)))
    return nodes[:node_count], edges[:edge_count], weights[:node_count]


@njit(cache=True, nogil=True)
def _to_codes(inputs: Floats, is_number: Flags, bins: int) -> tuple[Array, Floats, Ints]:
    """Return codes (features by rows), each bin's top, and each feature's code for NULL."""
    count, width = inputs.shape
    codes = np.empty((width, count), np.int32)
    tops, sizes = np.full((width, bins), np.inf), np.zeros(width, np.int64)
    for feature in range(width):
        column = inputs[:, feature]
        known = column[~np.isnan(column)]
        if len(known) and is_number[feature]:
            sizes[feature] = _fill_tops(np.sort(known), tops[feature])
        elif len(known):
            sizes[feature] = int(known.max()) + 1
        for row, value in enumerate(column):
            if np.isnan(value):
                codes[feature, row] = sizes[feature]
            elif is_number[feature]:
                codes[feature, row] = np.searchsorted(tops[feature], value)
            else:
                codes[feature, row] = int(value)
    return codes, tops, sizes


@njit(cache=True, nogil=True)
def _fill_tops(ordered: Floats, tops: Floats) -> int:
    """Bin as `discretize` does, and return how many bins there are. The last has no top."""
    ends = np.flatnonzero(ordered[1:] != ordered[:-1]) + 1
    start, last_slot, count = 0, -1, 0
    for run in range(len(ends) + 1):
        end = ends[run] if run < len(ends) else len(ordered)
        slot = run if len(ends) < len(tops) else (start + end) * len(tops) // (2 * len(ordered))
        count += slot != last_slot
        tops[count - 1], start, last_slot = ordered[start], end, slot
    tops[count - 1] = np.inf
    return count


@njit(cache=True, nogil=True)
def _choose(
    codes: Array, sizes: Ints, target: Ints, rows: Ints, counts: Floats, least: int, slot_of: Ints
) -> int:
    """Return the feature with the most gain, counting values of under `least` rows as one branch.

    With no gain anywhere it is still the first that divides the rows: two features may tell
    together what neither does alone.
    """
    best, least_entropy = LEAF, np.inf
    for feature in range(len(codes)):
        column, size = codes[feature], sizes[feature] + 1
        slot_of[:size] = 0
        for row in rows:
            slot_of[column[row]] += 1
        if slot_of[column[rows[0]]] == len(rows):
            continue
        slots = 1
        for code in range(size):
            is_kept = slot_of[code] >= least
            slot_of[code] = slots if is_kept else 0
            slots += is_kept
        table = np.zeros((slots, len(counts)))
        for row in rows:
            table[slot_of[column[row]], target[row]] += 1
        entropy = 0.0
        for branch in table:
            total = branch.sum()
            for count in branch:
                if count > 0:
                    entropy += count * np.log(total / count) / len(rows)
        if slots > 1 and entropy < least_entropy - _TIE:
            best, least_entropy = feature, entropy
    return best


@njit(cache=True, nogil=True)
def _branches(column: Array, size: int, rows: Ints, least: int) -> tuple[Ints, int]:
    """Number the values that have enough rows, and give the rest the next number."""
    counts = np.zeros(size + 1, np.int64)
    for row in rows:
        counts[column[row]] += 1
    branch_of = np.cumsum(counts >= least) - 1
    branches = branch_of[-1] + 1
    for code in range(size + 1):
        if counts[code] < least:
            branch_of[code] = branches
    return branch_of, branches


@njit(cache=True, nogil=True)
def _partition(rows: Ints, column: Array, branch_of: Ints, branches: int, spare: Ints) -> Ints:
    """Order `rows` by branch in place, and return where each branch starts and the last ends."""
    bounds = np.zeros(branches + 1, np.int64)
    for row in rows:
        bounds[branch_of[column[row]] + 1] += 1
    bounds = np.cumsum(bounds)
    filled = bounds.copy()
    for row in rows:
        spare[filled[branch_of[column[row]]]] = row
        filled[branch_of[column[row]]] += 1
    for place in range(len(rows)):
        rows[place] = spare[place]
    return bounds
