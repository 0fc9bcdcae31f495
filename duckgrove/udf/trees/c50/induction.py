"""Kernels that grow a C5.0 tree and prune it locally, in one walk.

`induce` calls them all, and numba's cache would miss an edit in another file, so they share this one.
A node's cases are a slice of one array of rows, which is reordered in place. A case that lacks the
tested value visits each child in turn, with its weight scaled on the way in and restored on the way out.
"""

import math
from typing import Any

import numpy as np
from numba import njit

from duckgrove.udf.arrays import Array, Floats, Ints
from duckgrove.udf.trees.c50.draft import (
    CATEGORY,
    MAX_BLOCKS,
    MISSING,
    NO_CUT,
    NUMBER,
    Cases,
    Draft,
    Problem,
)
from duckgrove.udf.trees.tree import MAX_DEPTH

# What a node needs next.
DONE, GROW, DESCEND, NO_ROOM = range(4)

_LEAST_GAIN = 1e-4
# Sums of fractional weights closer than this are equal.
_NOISE = 1e-7
_FRAME = np.dtype(
    [(name, "i8") for name in ("node", "low", "high", "branch", "start", "end", "regrows")]
)

# Python calls the entries. Kernels that allocate nothing are lean: they skip the atomic reference
# counts that threads would fight over.
_SHARED = {"error_model": "numpy", "no_cfunc_wrapper": True}
_entry = njit(**_SHARED, cache=True, nogil=True)
_lean_entry = njit(**_SHARED, cache=True, nogil=True, _nrt=False)
_inner = njit(**_SHARED, no_cpython_wrapper=True)
_lean = njit(**_SHARED, no_cpython_wrapper=True, _nrt=False)


@_entry
def induce(
    problem: Problem,
    draft: Draft,
    cases: Cases,
    rows: Array,
    offers: Array,
    offered_edges: Array,
    depth: int,
    regrows: bool,
) -> bool:
    """Grow what is ungrown, and prune what has new cases. Return False if the draft filled up."""
    frames = np.empty(MAX_DEPTH + 2, _FRAME)
    top, frame = 0, frames[0]
    frame.node, frame.low, frame.high, frame.branch, frame.regrows = 0, 0, len(rows), -1, regrows
    while top >= 0 and not problem.stop[0]:
        frame = frames[top]
        index, members = frame.node, rows[frame.low : frame.high]
        if frame.branch < 0:
            step = arrive(problem, draft, index, cases, members, depth + top)
            if step == GROW:
                rate(problem, cases, members, problem.usable, offers, offered_edges)
                step = split(problem, draft, index, offers, offered_edges)
            if step == NO_ROOM:
                return False
            if step == DONE:
                top -= 1
                continue
            if problem.has_missing[draft.nodes[index].feature]:
                share_out(problem, draft, index, cases, members)
            frame.start = frame.low
        else:
            frame.start += leave(
                problem, draft, index, frame.branch, cases, rows[frame.start : frame.end]
            )
        frame.branch += 1
        if frame.branch < draft.nodes[index].child_count:
            waiting = rows[frame.start : frame.high]
            frame.end = frame.start + enter(problem, draft, index, frame.branch, cases, waiting)
            top += 1
            child = frames[top]
            child.node = draft.nodes[index].first_child + frame.branch
            child.low, child.high = frame.start, frame.end
            child.branch, child.regrows = -1, frame.regrows
        elif prune(problem, draft, index, cases, members, frame.regrows > 0):
            frame.branch, frame.regrows = -1, 0
        else:
            top -= 1
    return True


# Moving cases through the tree


@_lean_entry
def arrive(
    problem: Problem, draft: Draft, index: int, cases: Cases, rows: Array, depth: int
) -> int:
    """Weigh a node's cases, and say what it needs."""
    node, counts = draft.nodes[index], draft.weights[index]
    labels, weights = cases.labels, cases.weights
    for label in range(len(counts)):
        counts[label] = 0
    for row in rows:
        counts[labels[row]] += weights[row]
    weight, errors, estimate = _as_leaf(counts, problem.multipliers, problem.cf, problem.z)
    if node.is_grown and abs(weight - node.weight) < _NOISE:
        return DONE
    node.weight, node.leaf_errors, node.estimate = weight, errors, estimate
    if node.is_grown:
        return DESCEND if node.child_count else DONE
    node.is_grown, node.child_count, node.edge_count, node.grown_errors = 1, 0, 0, errors
    is_settled = errors <= 0.001 * weight or weight < 2 * problem.min_cases - _NOISE
    return (
        DONE if is_settled or depth >= MAX_DEPTH or weight * problem.leaves_per_case < 1.5 else GROW
    )


@_lean_entry
def share_out(problem: Problem, draft: Draft, index: int, cases: Cases, rows: Array) -> None:
    """Give each child its share of the known cases, whatever their costs."""
    nodes, edges = draft.nodes, draft.edges
    node = nodes[index]
    children = nodes[node.first_child : node.first_child + node.child_count]
    column, known = cases.codes[node.feature], 0.0
    labels, weights, multipliers = cases.labels, cases.weights, problem.multipliers
    for child in children:
        child.share = 0
    for row in rows:
        if column[row] != MISSING:
            weight = weights[row] / multipliers[labels[row]]
            children[_branch(node, edges, column[row])].share += weight
            known += weight
    for child in children:
        child.share /= known


@_entry
def enter(
    problem: Problem, draft: Draft, index: int, branch: int, cases: Cases, rows: Array
) -> int:
    """Bring a branch's cases to the front, in order, and return how many they are."""
    node, edges, weights = draft.nodes[index], draft.edges, cases.weights
    column, share = cases.codes[node.feature], draft.nodes[node.first_child + branch].share
    rest, taken, left = np.empty(len(rows), np.uint32), 0, 0
    for row in rows:
        if column[row] == MISSING:
            is_taken = share > 0
            weights[row] *= share if is_taken else 1
        else:
            is_taken = _branch(node, edges, column[row]) == branch
        rows[taken] = rest[left] = row
        taken += is_taken
        left += not is_taken
    for place in range(left):
        rows[taken + place] = rest[place]
    return taken


@_lean_entry
def leave(
    problem: Problem, draft: Draft, index: int, branch: int, cases: Cases, rows: Array
) -> int:
    """Restore the shared cases and put them last, for the next branch. Count the others."""
    node, weights = draft.nodes[index], cases.weights
    if not problem.has_missing[node.feature]:
        return len(rows)
    column, share = cases.codes[node.feature], draft.nodes[node.first_child + branch].share
    known = 0
    for place, row in enumerate(rows):
        if column[row] == MISSING:
            weights[row] /= share
        else:
            rows[place], rows[known] = rows[known], row
            known += 1
    return known


@_lean
def _branch(node: Any, edges: Array, code: int) -> int:
    if node.cut != NO_CUT:
        return int(code > node.cut)
    low, count = np.int64(node.first_edge), np.int64(node.edge_count)
    while count > 1:
        half = count >> 1
        low += half * (edges[low + half, 0] <= code)
        count -= half
    return int(edges[low, 1]) if edges[low, 0] == code else node.child_count - 1


# Choosing a test


@_entry
def rate(
    problem: Problem, cases: Cases, rows: Array, features: Ints, offers: Array, offered_edges: Array
) -> None:
    """Find the best test on each of these features."""
    count, class_count = len(rows), len(problem.multipliers)
    labels, weights = np.empty(count, np.uint32), np.empty(count)
    every_label, every_weight, total = cases.labels, cases.weights, 0.0
    for place, row in enumerate(rows):
        labels[place], weights[place] = every_label[row], every_weight[row]
        total += weights[place]
    # Each cell is a code in its high half and a label in its low half, with a weight beside it.
    cells, masses = np.empty(count + 1, np.int64), np.empty(count + 1)
    scratch, sums = np.empty(2 * count + 4096, np.int64), np.empty((4, class_count))
    for feature in features:
        offer = offers[feature]
        offer.gain, offer.edge_count = 0, 0
        levels = problem.levels[problem.first_level[feature] : problem.first_level[feature + 1]]
        if problem.stop[0]:
            continue
        end = _tally(
            cases.codes[feature],
            rows,
            labels,
            weights,
            len(levels),
            class_count,
            cells,
            masses,
            scratch,
        )
        start = 0
        while start < end and cells[start] >> 32 == MISSING:
            start += 1
        if start == end or cells[start] >> 32 == cells[end - 1] >> 32:
            continue
        known, mass = cells[start:end], masses[start:end]
        if problem.kinds[feature] == CATEGORY:
            _best_subsets(
                known,
                mass,
                total,
                class_count,
                problem.min_cases,
                problem.n_log_n,
                problem.log_stirling,
                offer,
                offered_edges[feature],
            )
        else:
            _best_cut(
                known,
                mass,
                total,
                levels,
                problem.kinds[feature] == NUMBER,
                problem.min_cases,
                problem.n_log_n,
                sums,
                offer,
            )


@_lean
def _tally(
    column: Array,
    rows: Array,
    labels: Array,
    weights: Floats,
    level_count: int,
    class_count: int,
    cells: Ints,
    masses: Floats,
    scratch: Ints,
) -> int:
    """Fill the cells in order of code, by counting where codes are few and sorting otherwise."""
    count, low, high = len(rows), 0, level_count - 1
    if level_count * class_count > count:
        low, high = high, low
        for place in range(count):
            code = int(column[rows[place]])
            low, high = min(low, code), max(high, code)
            scratch[place] = code << 32 | place
        if low == high:
            return 0
    if (high - low + 1) * class_count <= 2 * count:
        table = scratch[: (high - low + 1) * class_count].view(np.float64)
        for cell in range(len(table)):
            table[cell] = 0
        for place in range(count):
            slot = np.uint64((column[rows[place]] - low) * class_count + labels[place])
            table[slot] += weights[place]
        filled = cell = 0
        for code in range(low, high + 1):
            for label in range(class_count):
                cells[filled], masses[filled] = code << 32 | label, table[cell]
                filled += table[cell] > 0
                cell += 1
        return filled
    is_moved = _sort(scratch[:count], scratch[count : 2 * count], scratch[2 * count :], low, high)
    keys = scratch[count * is_moved :]
    for place in range(count):
        source = np.uint32(keys[place])
        cells[place], masses[place] = keys[place] - source + labels[source], weights[source]
    return count


@_lean
def _sort(keys: Ints, spare: Ints, starts: Ints, low: int, high: int) -> bool:
    """Radix sort by the high half, and return whether the keys ended in `spare`."""
    count = len(keys)
    if count <= 40:
        for key in keys:
            rank = 0
            for other in keys:
                rank += other < key
            spare[rank] = key
        return True
    bits, widest = 1, 6
    while (high - low) >> bits:
        bits += 1
    while widest < 11 and count >> widest:
        widest += 1
    passes = (bits + widest - 1) // widest
    width = (bits + passes - 1) // passes
    base, mask = low << 32, (1 << width) - 1
    for shift in range(32, 32 + bits, width):
        for digit in range(mask + 1):
            starts[digit] = 0
        for key in keys:
            starts[np.uint64((key - base) >> shift & mask)] += 1
        filled = 0
        for digit in range(mask + 1):
            starts[digit], filled = filled, filled + starts[digit]
        for key in keys:
            bucket = np.uint64((key - base) >> shift & mask)
            spare[np.uint64(starts[bucket])] = key
            starts[bucket] += 1
        keys, spare = spare, keys
    return (bits + width - 1) // width % 2 == 1


@_lean
def _best_cut(
    cells: Ints,
    masses: Floats,
    total: float,
    levels: Floats,
    is_number: bool,
    least: float,
    n_log_n: Floats,
    sums: Floats,
    offer: Any,
) -> None:
    """Offer the cut with the most gain, less the bits that it takes to say which cut it is."""
    class_count = sums.shape[1]
    every, below, below_terms, above_terms = sums[0], sums[1], sums[2], sums[3]
    for label in range(class_count):
        every[label] = below[label] = below_terms[label] = 0
    for place in range(len(cells)):
        every[np.uint32(cells[place])] += masses[place]
    known = below_sum = above_sum = weight = 0.0
    for label in range(class_count):
        known += every[label]
        above_terms[label] = _term(every[label], n_log_n)
        above_sum += above_terms[label]
    before = _impurity(known, above_sum, n_log_n)
    if is_number:
        least = max(least, min(25, 0.1 * known / class_count))
    least -= _NOISE
    tries, best, best_weight, lowest = 0, -1, 0.0, np.inf
    for place in range(len(cells) - 1):
        weight += masses[place]
        if known - weight < least:
            break
        moved = np.uint32(cells[place])
        below[moved] += masses[place]
        lower, upper = _term(below[moved], n_log_n), _term(every[moved] - below[moved], n_log_n)
        below_sum += lower - below_terms[moved]
        above_sum += upper - above_terms[moved]
        below_terms[moved], above_terms[moved] = lower, upper
        if cells[place] >> 32 != cells[place + 1] >> 32 and weight >= least:
            tries += 1
            after = _impurity(weight, below_sum, n_log_n) + _impurity(
                known - weight, above_sum, n_log_n
            )
            if after < lowest - _NOISE:
                best, best_weight, lowest = place, weight, after
    if best < 0:
        return
    cut, above, choices = cells[best] >> 32, cells[best + 1] >> 32, float(tries)
    if is_number:
        reach = levels[cells[-1] >> 32] - levels[cells[0] >> 32]
        choices = min(choices, reach / (levels[above] - levels[cut]))
        # The threshold is the whole table's greatest value that is not past the midpoint.
        middle = levels[cut] / 2 + levels[above] / 2
        while above - cut > 1:
            probe = (cut + above) // 2
            cut, above = (probe, above) if levels[probe] <= middle else (cut, probe)
    sizes = _term(best_weight, n_log_n) + _term(known - best_weight, n_log_n)
    offer.gain = (before - lowest - math.log2(choices)) / total
    offer.spread = _impurity(total, sizes + _term(total - known, n_log_n), n_log_n) / total
    offer.branches, offer.cut = 2, cut


@_inner
def _best_subsets(
    cells: Ints,
    masses: Floats,
    total: float,
    class_count: int,
    least: float,
    n_log_n: Floats,
    log_stirling: Floats,
    offer: Any,
    edges: Array,
) -> None:
    """Merge blocks of values, least loss first, and offer the stage with the best gain ratio."""
    values = _count_codes(cells)
    size = min(values, MAX_BLOCKS)
    # A row for each block and one for them all: the classes' weights, their sum and their impurity.
    blocks = np.empty((size + 1, class_count + 2))
    _fill_blocks(cells, masses, values, blocks, edges)
    weights, impurities = blocks[:, class_count], blocks[:, class_count + 1]
    for block in range(size + 1):
        impurities[block] = _joint_impurity(blocks, block, block, 0.5, n_log_n)
    # A block lives until it joins another. `joined` has that one, now and at the best stage.
    joined, losses = np.empty((2, size), np.int64), np.empty((size, size))
    for block in range(size):
        joined[0, block] = block if weights[block] > 0 else -1
        for other in range(block):
            losses[other, block] = _loss(blocks, other, block, n_log_n)
    known, best_ratio, is_first = weights[size], -np.inf, True
    while True:
        count = ample = 0
        gain, sizes = impurities[size], _term(total - known, n_log_n)
        for block in range(size):
            if weights[block] > 0:
                count += 1
                ample += weights[block] >= least - _NOISE
                gain -= impurities[block]
                sizes += _term(weights[block], n_log_n)
        if count < 2 or (is_first and not ample):
            break
        kept, gone, loss = _cheapest_merger(losses, weights, least if ample == 2 else np.inf)
        if values <= MAX_BLOCKS:
            bits = log_stirling[values, count]
        else:
            bits = values * math.log2(count) - math.lgamma(count + 1) / math.log(2)
        spread = _impurity(total, sizes, n_log_n)
        # Blocks that are alike all merge before a stage is scored.
        is_scored = is_first or (loss >= 0 and ample >= 2)
        if is_scored and (gain - bits) / spread >= best_ratio - _NOISE:
            best_ratio, offer.branches = (gain - bits) / spread, count
            offer.gain, offer.spread = gain / total - bits / known, spread / total
            for block in range(size):
                joined[1, block] = joined[0, block]
        if count == 2 or kept < 0:
            break
        for column in range(class_count + 1):
            blocks[kept, column] += blocks[gone, column]
        impurities[kept] = _joint_impurity(blocks, kept, kept, 0.5, n_log_n)
        weights[gone], joined[0, gone], is_first = 0, kept, False
        for block in range(size):
            if block != kept and weights[block] > 0:
                losses[min(block, kept), max(block, kept)] = _loss(blocks, block, kept, n_log_n)
    if offer.gain > 0:
        branches = 0
        for block in range(size):
            is_branch = joined[1, block] == block
            joined[0, block] = branches if is_branch else joined[0, joined[1, block]]
            branches += is_branch
        for value in range(values):
            edges[value, 1] = joined[0, edges[value, 1]]
        offer.cut, offer.edge_count = NO_CUT, values


@_lean
def _count_codes(cells: Ints) -> int:
    count = 1
    for place in range(1, len(cells)):
        count += cells[place] >> 32 != cells[place - 1] >> 32
    return count


@_lean
def _cheapest_merger(losses: Floats, weights: Floats, spared: float) -> tuple[int, int, float]:
    """Return the two blocks that lose least. Two as heavy as `spared` merge only if alike."""
    kept, gone, least_loss = -1, -1, np.inf
    for block in range(len(losses)):
        for other in range(block + 1, len(losses) if weights[block] > 0 else 0):
            lighter, loss = min(weights[block], weights[other]), losses[block, other]
            is_allowed = lighter > 0 and (lighter < spared - _NOISE or loss < 0)
            if is_allowed and loss < least_loss - _NOISE:
                kept, gone, least_loss = block, other, loss
    return kept, gone, least_loss


@_inner
def _fill_blocks(cells: Ints, masses: Floats, values: int, blocks: Floats, edges: Array) -> None:
    """Give each value a block. Where they are too many, those of like majority share one."""
    size, class_count = len(blocks) - 1, blocks.shape[1] - 2
    for block in range(size + 1):
        for label in range(class_count + 1):
            blocks[block, label] = 0
    counts, start, steps = np.empty(class_count), 0, max(1, size // class_count)
    for value in range(values):
        code, end, weight, top = cells[start] >> 32, start, 0.0, 0
        for label in range(class_count):
            counts[label] = 0
        while end < len(cells) and cells[end] >> 32 == code:
            counts[np.uint32(cells[end])] += masses[end]
            weight += masses[end]
            end += 1
        for label in range(class_count):
            top = label if counts[label] > counts[top] else top
        block = value
        if values > size:
            block = (top * steps + int(counts[top] / weight * (steps - 1))) % size
        for target in (block, size):
            blocks[target, class_count] += weight
            for label in range(class_count):
                blocks[target, label] += counts[label]
        edges[value, 0], edges[value, 1], start = code, block, end


@_lean
def _loss(blocks: Floats, first: int, second: int, n_log_n: Floats) -> float:
    """Return the gain that merging two blocks loses, or -1 if their classes are mixed alike."""
    sum_at = blocks.shape[1] - 2
    one, other = blocks[first, sum_at], blocks[second, sum_at]
    for label in range(sum_at):
        if abs(blocks[first, label] * other - blocks[second, label] * one) > 0.001 * one * other:
            apart = blocks[first, sum_at + 1] + blocks[second, sum_at + 1]
            return max(0, _joint_impurity(blocks, first, second, 1.0, n_log_n) - apart)
    return -1.0


@_lean
def _joint_impurity(
    blocks: Floats, first: int, second: int, scale: float, n_log_n: Floats
) -> float:
    sum_at, terms = blocks.shape[1] - 2, 0.0
    for label in range(sum_at):
        terms += _term(scale * (blocks[first, label] + blocks[second, label]), n_log_n)
    return _impurity(scale * (blocks[first, sum_at] + blocks[second, sum_at]), terms, n_log_n)


@_lean
def _term(weight: float, n_log_n: Floats) -> float:
    if not len(n_log_n):
        return weight * weight
    whole = np.int64(weight)
    if whole == weight and np.uint64(whole) < np.uint64(len(n_log_n)):
        return n_log_n[np.uint64(whole)]
    return weight * math.log2(weight) if weight > 0 else 0.0


@_lean
def _impurity(weight: float, terms: float, n_log_n: Floats) -> float:
    """Return weight times entropy, in bits, from the sum of its parts' terms."""
    if len(n_log_n):
        return _term(weight, n_log_n) - terms
    # With ln q taken as q - 1, entropy is Gini impurity over ln 2.
    return (weight - terms / weight) * (1 / math.log(2)) if weight > 0 else 0.0


@_lean_entry
def split(problem: Problem, draft: Draft, index: int, offers: Array, offered_edges: Array) -> int:
    """Of the offers with enough gain, give a node the one with the best gain ratio."""
    node = draft.nodes[index]
    candidates, gains, most_branches = 0, 0.0, node.weight * problem.leaves_per_case + 1.5
    for feature in problem.usable:
        if offers[feature].gain >= _LEAST_GAIN and offers[feature].branches <= most_branches:
            candidates += 1
            gains += offers[feature].gain
        else:
            offers[feature].gain = -1
    if not candidates:
        return DONE
    floor = problem.floor_by_mean * gains / candidates
    floor += problem.floor_by_bits * math.log2(candidates) / node.weight
    best, best_ratio = -1, 0.0
    for feature in problem.usable:
        offer = offers[feature]
        if offer.gain < 0.999 * floor:
            continue
        ratio = offer.gain / offer.spread
        if ratio > 1.001 * best_ratio or (
            ratio > 0.999 * best_ratio
            and (
                offer.branches < offers[best].branches
                or (
                    offer.branches == offers[best].branches
                    and offer.gain > offers[best].gain + _NOISE
                )
            )
        ):
            best, best_ratio = feature, ratio
    if best < 0:
        return DONE
    offer, first_child, first_edge = offers[best], draft.used[0], draft.used[1]
    draft.used[0] += offer.branches + (offer.cut == NO_CUT)
    draft.used[1] += offer.edge_count
    if draft.used[0] > len(draft.nodes) or draft.used[1] > len(draft.edges):
        return NO_ROOM
    node.feature, node.cut, node.grown_errors = best, offer.cut, -1
    node.first_child, node.child_count = first_child, draft.used[0] - first_child
    node.first_edge, node.edge_count = first_edge, offer.edge_count
    for edge in range(offer.edge_count):
        for part in range(2):
            draft.edges[first_edge + edge, part] = offered_edges[best, edge, part]
    for child in draft.nodes[first_child : draft.used[0]]:
        child.is_grown = child.is_saved = child.child_count = child.edge_count = 0
        child.share = 0
    return DESCEND


# Local pruning


@_entry
def prune(
    problem: Problem, draft: Draft, index: int, cases: Cases, rows: Array, regrows: bool
) -> bool:
    """Keep a subtree, make it a leaf, or raise a child. Return True if it must be walked again."""
    nodes = draft.nodes
    node = nodes[index]
    grown_errors = 0.0
    for child in nodes[node.first_child : node.first_child + node.child_count]:
        grown_errors += child.grown_errors
    if node.grown_errors < 0:
        node.grown_errors = min(grown_errors, node.leaf_errors)
        if grown_errors >= 0.999 * node.leaf_errors:
            node.child_count = node.edge_count = 0
            return False
        problem.is_tested[node.feature] = True
    pooled = np.empty(draft.weights.shape[1])
    kept, raised = _children_estimate(problem, draft, index, pooled), np.inf
    heaviest = _raisable_child(nodes, index, problem.kinds[node.feature] == NUMBER)
    if heaviest >= 0:
        raised = _raised_estimate(problem, draft, index, heaviest, cases, rows)
    if node.estimate <= min(kept, raised) + 0.1:
        node.child_count = node.edge_count = 0
        return False
    if raised > kept + 0.1:
        node.estimate = kept
        return False
    regrows = regrows and nodes[heaviest].weight < 0.95 * node.weight
    share, grown_errors = node.share, node.grown_errors
    nodes[index] = nodes[heaviest]
    node.share, node.grown_errors, node.weight = share, grown_errors, -1
    for child in nodes[node.first_child : node.first_child + node.child_count]:
        child.is_grown = not regrows
    return True


@_lean
def _raisable_child(nodes: Array, index: int, is_number: bool) -> int:
    """Return the heaviest test that holds a tenth of the node and cuts no number again, or -1."""
    node = nodes[index]
    heaviest, most = -1, 0.1 * node.weight - _NOISE
    for place in range(node.first_child, node.first_child + node.child_count):
        child = nodes[place]
        is_retest = is_number and child.feature == node.feature
        if child.child_count and child.weight > most and not is_retest:
            heaviest, most = place, child.weight
    return heaviest


@_inner
def _raised_estimate(
    problem: Problem, draft: Draft, index: int, raised: int, cases: Cases, rows: Array
) -> float:
    """Estimate a child with all its parent's cases, by adding the others to it for a moment."""
    nodes, edges, counts = draft.nodes, draft.edges, draft.weights
    codes, labels, weights = cases
    node, class_count = nodes[index], counts.shape[1]
    column, branch = codes[node.feature], raised - node.first_child
    # The nodes reached, parents first, each with its figures and weights as they were.
    reached, saved = np.empty(draft.used[0], np.int64), np.empty((draft.used[0], class_count + 2))
    waiting, parts = np.empty(draft.used[0], np.int64), np.empty(draft.used[0])
    count, pooled = 0, np.empty(class_count)
    for row in rows:
        if column[row] != MISSING and _branch(node, edges, column[row]) == branch:
            continue
        waiting[0], top = raised, 1
        parts[0] = weights[row] * (1 - nodes[raised].share if column[row] == MISSING else 1)
        while top:
            top -= 1
            place, part = waiting[top], parts[top]
            while True:
                inner = nodes[place]
                if not inner.is_saved:
                    inner.is_saved, reached[count] = 1, place
                    saved[count, class_count] = inner.weight
                    saved[count, class_count + 1] = inner.estimate
                    for label in range(class_count):
                        saved[count, label] = counts[place, label]
                    count += 1
                counts[place, labels[row]] += part
                if not inner.child_count:
                    break
                code = codes[inner.feature, row]
                if code == MISSING:
                    for child in range(inner.first_child, inner.first_child + inner.child_count):
                        waiting[top], parts[top] = child, part * nodes[child].share
                        top += parts[top] > _NOISE
                    break
                place = inner.first_child + _branch(inner, edges, code)
    for visit in range(count - 1, -1, -1):
        inner = nodes[reached[visit]]
        figures = _as_leaf(counts[reached[visit]], problem.multipliers, problem.cf, problem.z)
        inner.weight, _, inner.estimate = figures
        if inner.child_count:
            inner.estimate = _children_estimate(problem, draft, reached[visit], pooled)
    estimate = nodes[raised].estimate
    for visit in range(count):
        inner = nodes[reached[visit]]
        inner.is_saved = 0
        inner.weight, inner.estimate = saved[visit, class_count], saved[visit, class_count + 1]
        for label in range(class_count):
            counts[reached[visit], label] = saved[visit, label]
    return estimate


@_lean
def _children_estimate(problem: Problem, draft: Draft, index: int, pooled: Floats) -> float:
    """Sum the children's estimates. Those too light to stand alone count as one leaf."""
    node = draft.nodes[index]
    estimate, light = 0.0, 0
    least = problem.min_cases - _NOISE
    for child in draft.nodes[node.first_child : node.first_child + node.child_count]:
        estimate += child.estimate
        light += 0 < child.weight < least
    if light < 2:
        return estimate
    for label in range(len(pooled)):
        pooled[label] = 0
    for place in range(node.first_child, node.first_child + node.child_count):
        if draft.nodes[place].weight < least:
            estimate -= draft.nodes[place].estimate
            for label in range(len(pooled)):
                pooled[label] += draft.weights[place, label]
    return estimate + _as_leaf(pooled, problem.multipliers, problem.cf, problem.z)[2]


@_lean
def _as_leaf(
    counts: Floats, multipliers: Floats, cf: float, z: float
) -> tuple[float, float, float]:
    """Return a leaf's weight, its errors, and the errors to expect of it on new cases."""
    weight, plain, best = 0.0, 0.0, 0
    for label in range(len(counts)):
        weight += counts[label]
        plain += counts[label] / multipliers[label]
        best = label if counts[label] > counts[best] else best
    if plain < 1e-6:
        return weight, 0.0, 0.0
    errors, wrong = weight - counts[best], plain - counts[best] / multipliers[best]
    extra = _extra_errors(plain, max(wrong, 1.0) if plain > 1 else wrong, z)
    if wrong < 1e-6 or (wrong < 1 and plain > 1):
        faultless = plain * (1 - math.exp(math.log(cf) / plain))
        extra = faultless + wrong * (extra - faultless)
    return weight, errors, errors + extra * multipliers[len(counts) - 1 - best]


@_lean
def _extra_errors(weight: float, errors: float, z: float) -> float:
    """Return how far the upper confidence limit lies above the errors seen."""
    high = errors + 0.5
    if high >= weight:
        return 0.67 * (weight - errors)
    root = math.sqrt(high * (1 - high / weight) + z * z / 4)
    return weight * (high + z * z / 2 + z * root) / (weight + z * z) - errors
