"""From a locally pruned draft to a tree: global pruning, merging leaves, and plain values."""

import math

import numpy as np
from numba import njit

from duckgrove.udf.arrays import Array, Flags, Floats, Ints
from duckgrove.udf.trees import tree as final
from duckgrove.udf.trees.c50.draft import EMPTY, NO_CUT, NODE, Draft, Problem
from duckgrove.udf.trees.tree import LEAF, NO_BRANCH, Tree


def subtree(draft: Draft, root: int) -> Draft:
    """Return a copy of what lies under a node, level by level and with nothing left over."""
    nodes, edges, sources = _subtree(draft.nodes, draft.edges, root, *draft.used)
    return Draft(nodes, edges, draft.weights[sources], np.array([len(nodes), len(edges)]))


def prune_globally(draft: Draft) -> Draft:
    """Spend one standard error of the training errors on the subtrees that buy least a leaf."""
    _collapse_cheapest(draft.nodes)
    return subtree(draft, 0)


def finish(draft: Draft, problem: Problem, is_category: Flags, predictions: Ints) -> Tree:
    """Return the tree without its empty leaves, and with sibling leaves of one class as one."""
    weights = draft.weights
    nodes, edges, sources = _finish(
        draft.nodes,
        draft.edges,
        weights,
        predictions,
        problem.levels,
        problem.first_level,
        is_category,
    )
    return Tree(nodes, edges, weights[sources])


@njit(cache=True, nogil=True)
def _subtree(
    old_nodes: Array, old_edges: Array, root: int, node_count: int, edge_count: int
) -> tuple[Array, Array, Ints]:
    nodes, edges = np.empty(node_count, NODE), np.empty((edge_count, 2), np.int32)
    sources = np.empty(node_count, np.int64)
    sources[0], index, node_count, edge_count = root, 0, 1, 0
    while index < node_count:
        nodes[index] = old_nodes[sources[index]]
        node = nodes[index]
        for child in range(node.child_count):
            sources[node_count + child] = node.first_child + child
        for edge in range(node.edge_count):
            for part in range(2):
                edges[edge_count + edge, part] = old_edges[node.first_edge + edge, part]
        node.first_child, node.first_edge = node_count, edge_count
        node_count += node.child_count
        edge_count += node.edge_count
        index += 1
    return nodes[:node_count], edges[:edge_count], sources[:node_count]


@njit(cache=True, nogil=True, error_model="numpy")
def _collapse_cheapest(nodes: Array) -> None:
    errors, leaves, prices = np.empty(len(nodes)), np.empty(len(nodes)), np.empty(len(nodes))
    # A node is settled once it lies under a leaf, or under a subtree that is about to be one.
    is_settled, is_chosen = np.zeros(len(nodes), np.bool_), np.zeros(len(nodes), np.bool_)
    budget = -1.0
    while True:
        for index in range(len(nodes) - 1, -1, -1):
            node = nodes[index]
            errors[index], leaves[index] = node.leaf_errors, node.weight >= EMPTY
            if node.child_count:
                errors[index] = leaves[index] = 0
            for child in range(node.first_child, node.first_child + node.child_count):
                errors[index] += errors[child]
                leaves[index] += leaves[child]
        if budget < 0:
            budget = math.sqrt(errors[0] * (1 - errors[0] / nodes[0].weight))
        lowest = np.inf
        for index, node in enumerate(nodes):
            added, prices[index] = node.leaf_errors - errors[index], np.inf
            if node.child_count and not is_settled[index] and added <= budget:
                prices[index] = added / max(leaves[index] - 1, 1)
                lowest = min(lowest, prices[index])
        if lowest == np.inf:
            return
        for index, node in enumerate(nodes):
            is_chosen[index] = not is_settled[index] and prices[index] <= lowest + 1e-9
            if is_chosen[index]:
                budget -= node.leaf_errors - errors[index]
            for child in range(node.first_child, node.first_child + node.child_count):
                is_settled[child] |= is_settled[index] or is_chosen[index]
        if budget < 0:
            return
        for index, node in enumerate(nodes):
            if is_chosen[index]:
                node.child_count = node.edge_count = 0


@njit(cache=True, nogil=True)
def _finish(
    old_nodes: Array,
    old_edges: Array,
    weights: Floats,
    predictions: Ints,
    levels: Floats,
    first_level: Ints,
    is_category: Flags,
) -> tuple[Array, Array, Ints]:
    # Bottom up, find the sibling that stands for each node: itself, an earlier leaf, or none.
    stand_in, is_leaf = np.empty(len(old_nodes), np.int64), np.empty(len(old_nodes), np.bool_)
    for index in range(len(old_nodes) - 1, -1, -1):
        old, kept, has_test = old_nodes[index], 0, False
        for child in range(old.first_child, old.first_child + old.child_count):
            is_empty = old.cut == NO_CUT and old_nodes[child].weight < EMPTY
            stand_in[child] = NO_BRANCH if is_empty else child
            for earlier in range(old.first_child, child if is_leaf[child] and not is_empty else 0):
                if (
                    is_leaf[earlier]
                    and stand_in[earlier] == earlier
                    and predictions[earlier] == predictions[child]
                ):
                    stand_in[child] = earlier
                    for label in range(weights.shape[1]):
                        weights[earlier, label] += weights[child, label]
            kept += stand_in[child] == child
            has_test |= not is_leaf[child]
        is_leaf[index] = kept < 2 and not has_test

    nodes = np.zeros(len(old_nodes), final.NODE)
    edges = np.empty(len(old_edges) + len(old_nodes), final.EDGE)
    sources, branch_of = np.empty(len(old_nodes), np.int64), np.empty(len(old_nodes), np.int64)
    sources[0], index, node_count, edge_count = 0, 0, 1, 0
    while index < node_count:
        node, source, old = nodes[index], sources[index], old_nodes[sources[index]]
        index += 1
        node.feature, node.prediction = LEAF, predictions[source]
        node.other = node.missing = NO_BRANCH
        if is_leaf[source]:
            continue
        node.feature, node.is_cut = old.feature, not is_category[old.feature]
        node.first_child, node.first_edge = node_count, edge_count
        values = levels[first_level[old.feature] : first_level[old.feature + 1]]
        like_parent = NO_BRANCH
        for child in range(old.first_child, old.first_child + old.child_count):
            if stand_in[child] != child:
                branch_of[child] = NO_BRANCH if stand_in[child] < 0 else branch_of[stand_in[child]]
                continue
            branch_of[child], sources[node_count] = node_count - node.first_child, child
            node_count += 1
            if is_leaf[child] and predictions[child] == node.prediction:
                like_parent = branch_of[child]
        for edge in range(old.edge_count if old.cut == NO_CUT else 2):
            if old.cut == NO_CUT:
                code, branch = (
                    old_edges[old.first_edge + edge, 0],
                    old_edges[old.first_edge + edge, 1],
                )
                value = values[code]
            else:
                branch = edge
                value = np.inf if edge and node.is_cut else values[old.cut + edge]
            edges[edge_count].value = value
            edges[edge_count].branch = branch_of[old.first_child + branch]
            edge_count += edges[edge_count].branch != NO_BRANCH
        node.child_count, node.edge_count = (
            node_count - node.first_child,
            edge_count - node.first_edge,
        )
        if old.cut == NO_CUT:
            node.other = branch_of[old.first_child + old.child_count - 1]
            # Values that never came here get the node's own class, through a leaf if one has it.
            if node.other == NO_BRANCH and node.edge_count < len(values) - 1:
                node.other = like_parent
    return nodes[:node_count], edges[:edge_count], sources[:node_count]
