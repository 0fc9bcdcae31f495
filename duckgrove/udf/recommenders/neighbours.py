"""ItemCF: each item's nearest items, by the cosine of who likes them."""

import numpy as np

from duckgrove.udf.arrays import Array, Ints
from duckgrove.udf.recommenders import matrices
from duckgrove.udf.recommenders.matrices import Sparse


def nearest_items(likes: Sparse, k: int, threads: int) -> tuple[Array, Array]:
    """Return each item's neighbours, padded with -1, and their cosines over the row's greatest."""
    size = likes.shape[1]
    who = matrices.with_values(likes, np.ones(likes.nnz))
    fans = who.T.tocsr()
    # A row's own count cancels when it is divided by its maximum.
    roots = np.sqrt(np.maximum(np.diff(fans.indptr), 1)).astype(np.float32)

    def nearest(items: Ints) -> tuple[Array, Array]:
        block = matrices.product(fans, items, who)
        block /= roots
        block[np.arange(len(items)), items] = 0
        columns, cosines = matrices.best(block, k, floor=0)
        return columns, cosines / np.where(cosines[:, :1] > 0, cosines[:, :1], 1)

    return matrices.stacked(matrices.in_blocks(nearest, np.arange(size), size, threads))
