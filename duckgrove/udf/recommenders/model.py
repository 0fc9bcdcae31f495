"""A trained recommender, and the bytes that its model row keeps it in."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from duckgrove.errors import GroveError
from duckgrove.udf.arrays import Array, Ints
from duckgrove.udf.learners.storage import require
from duckgrove.udf.models.model import pack, unpack
from duckgrove.udf.recommenders import matrices
from duckgrove.udf.recommenders.matrices import Sparse
from duckgrove.udf.recommenders.members import History
from duckgrove.udf.recommenders.options import Request
from duckgrove.udf.recommenders.scores import Scorer, popularity


class Ids(list[str]):
    """Distinct ids as text, in the order of a matrix's rows or columns."""

    def find(self, wanted: Sequence[str | None]) -> Ints:
        """Return each wanted id's place, or -1."""
        return np.array([self._place_of.get(text, -1) for text in wanted], np.int64)

    @cached_property
    def _place_of(self) -> dict[str | None, int]:
        return {text: place for place, text in enumerate(self)}


@dataclass
class Recommender:
    """Items come most liked first, so that a tie goes to the more popular."""

    request: Request
    scale: tuple[float, float] | None
    people: Ids
    items: Ids
    history: History
    scorer: Scorer

    @cached_property
    def popularity(self) -> Array:
        return popularity(self.history.likes)

    @cached_property
    def item_factors(self) -> Array:
        factors = self.scorer.factors
        return np.zeros((len(self.items), 0), np.float32) if factors is None else factors[1]

    @cached_property
    def lengths(self) -> Array:
        """The length of each item's factors."""
        return np.linalg.norm(self.item_factors, axis=1)

    @cached_property
    def directions(self) -> Array:
        """The items' factors at length 1. An item that nobody likes resembles nothing."""
        has_one = (self.popularity > 0) & (self.lengths > 0)
        return self.item_factors / np.where(has_one, self.lengths, np.inf)[:, None]

    def to_bytes(self) -> bytes:
        links = self.scorer.links
        return pack(
            {
                "task": "recommender",
                "request": self.request.model_dump(),
                "scale": self.scale,
                "people": self.people,
                "items": self.items,
                "opinions": matrices.parts(self.history.opinions),
                **vars(self.scorer),
                "links": None if links is None else matrices.parts(links),
            }
        )

    @classmethod
    def from_bytes(cls, data: bytes | None, version: int) -> "Recommender":
        """Read a model, refusing indices and shapes that would lead a kernel astray."""
        fields = unpack(data, version)
        if fields["task"] != "recommender":
            raise GroveError(
                f"This model is a {fields['task']}, not a recommender. Use `predict`, or train one "
                "with `train_recommender`."
            )
        people, items = Ids(fields["people"]), Ids(fields["items"])
        scorer = Scorer(base=fields["base"], paper_weight=fields["paper_weight"])
        require(scorer.base is None or scorer.base.shape == (len(items),))
        if fields["links"]:
            scorer.links = _checked(fields["links"], len(items), len(items))
        if fields["factors"]:
            left, right = (np.array(table, np.float32) for table in fields["factors"])
            scorer.factors = left, right
            require(right.ndim == 2, len(right) == len(items))
            require(left.shape == (len(people), right.shape[1]))
        history = History.of(_checked(fields["opinions"], len(people), len(items)))
        return cls(Request(**fields["request"]), fields["scale"], people, items, history, scorer)


def _checked(parts: Any, height: int, width: int) -> Sparse:
    bounds, columns, values = map(np.array, parts, (np.int32, np.int32, np.float32))
    require(bounds.shape == (height + 1,), columns.ndim == 1, columns.shape == values.shape)
    require(bounds[0] == 0, bounds[-1] == len(columns), bounds[1:] >= bounds[:-1])
    require(columns >= 0, columns < width, np.isfinite(values))
    return sparse.csr_array((values, columns, bounds), shape=(height, width))
