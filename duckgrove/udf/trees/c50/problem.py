"""Coding a group's examples for C5.0's kernels."""

import functools
from itertools import accumulate

import numpy as np
import pyarrow as pa

from duckgrove.udf.arrays import Array, Floats
from duckgrove.udf.models.algorithm import Examples
from duckgrove.udf.models.model import Feature
from duckgrove.udf.parallel import side_by_side
from duckgrove.udf.trees.c50.draft import (
    CATEGORY,
    MAX_BLOCKS,
    MISSING,
    NUMBER,
    ORDERED,
    Cases,
    Problem,
)
from duckgrove.udf.trees.c50.growing import SMALL
from duckgrove.udf.trees.c50.options import C50Options

# C5.0 reads its normal deviate off this table, so that a cf of 0.25 gives 0.6925 and not 0.6745.
_CONFIDENCES = (0, 0.001, 0.005, 0.01, 0.05, 0.1, 0.2, 0.4, 1)
_DEVIATES = (4, 3.09, 2.58, 2.33, 1.65, 1.28, 0.84, 0.25, 0)
# Up to this many rows, numpy's calls cost more than their work.
_FEW = 2_000

# The codes, every feature's levels end to end, and how many each has.
Ranks = tuple[Array, Floats, list[int]]


def pose(examples: Examples, options: C50Options, costs: Floats | None) -> tuple[Problem, Cases]:
    """Every row must have weight. With two classes, costs become weights too."""
    count, class_count = len(examples.target), len(examples.classes)
    codes, levels, sizes = _rank_together(examples) or _rank_each(examples)
    kinds = [
        NUMBER
        if feature.kind == "number"
        else CATEGORY
        if feature.kind == "category" and size > 3
        else ORDERED
        for feature, size in zip(examples.features, sizes, strict=True)
    ]
    given = examples.side.get("weights")
    weights = np.ones(count) if given is None else given / given.mean()
    multipliers = np.ones(class_count)
    if class_count == 2 and costs is not None:
        multipliers = costs.sum(axis=0)
        multipliers /= weights @ multipliers[examples.target] / count
    largeness = min(1, max(0, (count // class_count - 500) / 500))
    problem = Problem(
        kinds=np.array(kinds, np.int64),
        levels=levels,
        first_level=np.array([0, *accumulate(sizes)]),
        has_missing=codes.min(axis=1) == MISSING,
        usable=np.array([place for place, size in enumerate(sizes) if size > 2], np.int64),
        is_tested=np.zeros(len(codes), np.bool_),
        multipliers=multipliers,
        n_log_n=_n_log_n(count) if options.criterion == "entropy" else np.empty(0),
        log_stirling=_log_stirling(),
        stop=examples.stop,
        min_cases=float(options.min_cases * multipliers.min()),
        cf=options.cf,
        z=_deviate(options.cf),
        floor_by_mean=1.0 - largeness,
        floor_by_bits=0.9 * largeness,
        leaves_per_case=1e9,
    )
    return problem, Cases(
        codes, examples.target.astype(np.uint32), weights * multipliers[examples.target]
    )


def _rank_together(examples: Examples) -> Ranks | None:
    """Rank a few rows in one sort, unless they lack a category's value, which needs a code too."""
    count, width = examples.inputs.shape
    if count > _FEW:
        return None
    values, each = np.full((width, count + 1), -np.inf), np.arange(width)[:, None]
    np.fmax(examples.inputs.T, -np.inf, out=values[:, 1:])
    order = values.argsort(axis=1)
    ordered, is_new = values[each, order], np.ones(values.shape, np.bool_)
    np.not_equal(ordered[:, 1:], ordered[:, :-1], out=is_new[:, 1:])
    ranks, codes = is_new.cumsum(axis=1), np.empty(values.shape, np.uint32)
    codes[each, order], sizes = ranks - 1, ranks[:, -1].tolist()
    for feature, size in zip(examples.features, sizes, strict=True):
        if feature.kind == "category" and size <= len(feature.values):
            return None
    return codes[:, 1:].copy(), ordered[is_new], sizes


def _rank_each(examples: Examples) -> Ranks:
    codes = np.empty(examples.inputs.shape[::-1], np.uint32)
    levels = side_by_side(
        lambda place: _rank(examples.features[place], examples.inputs[:, place], codes[place]),
        range(len(codes)),
        examples.threads if len(examples.target) > SMALL else 1,
    )
    return codes, np.concatenate([np.empty(0), *levels]), list(map(len, levels))


def _rank(feature: Feature, column: Floats, codes: Array) -> Floats:
    """Fill in the codes, and return their values. MISSING stands for minus infinity."""
    if feature.kind == "category":
        codes[:] = np.fmax(column + 1, MISSING)
        return np.append(-np.inf, np.arange(len(feature.values)))
    # Hashing first leaves only the distinct values to sort.
    encoded = pa.array(np.ascontiguousarray(column)).dictionary_encode()
    values, places = encoded.dictionary.to_numpy(), encoded.indices.to_numpy()
    levels, ranks = np.unique(np.append(np.fmax(values, -np.inf), -np.inf), return_inverse=True)
    codes[:] = ranks[:-1].astype(np.uint32)[places]
    return levels


@functools.lru_cache
def _deviate(cf: float) -> float:
    return float(np.interp(cf, _CONFIDENCES, _DEVIATES))


def _n_log_n(count: int) -> Floats:
    """Round to a grid on which sums are exact, so that whole weights may come in any order."""
    whole = np.arange(count + 1.0)
    terms = whole * np.log2(np.maximum(whole, 1))
    coarse = 4 * terms[-1]
    return terms + coarse - coarse


@functools.cache
def _log_stirling() -> Floats:
    """Return the bits that name one way to put v values in b blocks, by v and b."""
    bits = np.full((MAX_BLOCKS + 1, MAX_BLOCKS + 1), -np.inf)
    bits[0, 0], blocks = 0, np.log2(np.arange(1, MAX_BLOCKS + 1))
    for values in range(1, MAX_BLOCKS + 1):
        bits[values, 1:] = np.logaddexp2(blocks + bits[values - 1, 1:], bits[values - 1, :-1])
    return bits
