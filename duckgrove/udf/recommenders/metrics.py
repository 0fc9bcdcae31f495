"""How good ranked lists are."""

import numpy as np

from duckgrove.udf.arrays import Array, Flags, Floats, Ints


def hits(lists: Array, wanted: Ints, items: int) -> Flags:
    """Flag the listed items that were wanted. `wanted` is sorted, and holds row * items + item."""
    pairs = np.arange(len(lists))[:, None] * items + lists
    return (np.append(wanted, -1)[wanted.searchsorted(pairs)] == pairs) & (lists >= 0)


def ndcg(is_hit: Flags, wanted_counts: Ints, k: int) -> Floats:
    """Return each list's discounted gain over the best possible in k places."""
    discounts = 1 / np.log2(np.arange(k) + 2)
    gains = (is_hit * discounts[: is_hit.shape[1]]).sum(axis=1)
    return gains / discounts.cumsum()[np.minimum(wanted_counts, k) - 1]
