"""What any member, or a blend of them, needs in order to score items for a person."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from duckgrove.udf.arrays import Array, Ints
from duckgrove.udf.recommenders import matrices
from duckgrove.udf.recommenders.matrices import Sparse


@dataclass
class Scorer:
    """A score sums the links from a person's likes, a product of factors and the item's own part."""

    links: Sparse | None = None
    factors: tuple[Array, Array] | None = None
    base: Array | None = None
    # If set, the links and the factors are blended as in the paper, and this is the links' share.
    paper_weight: float | None = None

    def block(self, likes: Sparse, people: Ints) -> Array:
        """Return a few people's scores for all the items."""
        if self.factors is None:
            scores = np.zeros((len(people), likes.shape[1]), np.float32)
        else:
            scores = self.factors[0][people] @ self.factors[1].T
        if self.paper_weight is not None:
            return _as_in_paper(
                matrices.product(likes, people, self.links), scores, self.paper_weight
            )
        if self.links is not None:
            matrices.product(likes, people, self.links, onto=scores)
        if self.base is not None:
            scores += self.base
        return scores

    def at(self, likes: Sparse, people: Ints, items: Array) -> Array:
        """Return a member's scores for just each person's row of `items`."""
        scores = np.take_along_axis(replace(self, factors=None).block(likes, people), items, 1)
        if self.factors is not None:
            scores += np.einsum("pf,pif->pi", self.factors[0][people], self.factors[1][items])
        return scores


def weighted_sum(scorers: Sequence[Scorer], weights: Sequence[float]) -> Scorer:
    """Fold members into one scorer. At most one has factors, and at most one a base."""
    total = Scorer()
    for scorer, weight in zip(scorers, map(np.float32, weights), strict=True):
        if scorer.links is not None:
            links = scorer.links * weight
            total.links = links if total.links is None else total.links + links
        if scorer.factors is not None:
            total.factors = (scorer.factors[0] * weight, scorer.factors[1])
        if scorer.base is not None:
            total.base = scorer.base * weight
    return total


def popularity(likes: Sparse) -> Array:
    """Return the share of people who like each item."""
    counts = np.bincount(likes.indices, minlength=likes.shape[1])
    return (counts / likes.shape[0]).astype(np.float32)


def _as_in_paper(linked: Array, latent: Array, weight: float) -> Array:
    """Blend ItemCF's candidates from 0 to 1. LFM ranks the other items after them, from -1 to 0."""
    tiny = np.finfo(np.float32).tiny
    latent -= latent.min(axis=1, keepdims=True)
    latent /= np.maximum(latent.max(axis=1, keepdims=True), tiny)
    linked /= np.maximum(linked.max(axis=1, keepdims=True), tiny)
    return np.where(linked > 0, weight * linked + (1 - weight) * latent, latent - 1)
