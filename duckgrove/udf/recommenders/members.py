"""The members of a blend: each one's settings, the values to try for them, and its fit."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from duckgrove.udf.arrays import Flags
from duckgrove.udf.recommenders import factors, matrices
from duckgrove.udf.recommenders.ease import ease_links
from duckgrove.udf.recommenders.matrices import Sparse
from duckgrove.udf.recommenders.options import BlendOptions
from duckgrove.udf.recommenders.scores import Scorer, popularity
from duckgrove.udf.recommenders.selection import nearest_items
from duckgrove.udf.stopping import check

Settings: TypeAlias = dict[str, Any]

_SGD = {"factors": 32, "penalty": 0.02, "epochs": 20, "learning_rate": 0.05, "negatives": 5}


class History(NamedTuple):
    """People by items: every opinion from -1 to 1, and the likes alone."""

    opinions: Sparse
    likes: Sparse

    @classmethod
    def of(cls, opinions: Sparse) -> "History":
        is_like = opinions.data > 0
        return cls(opinions, opinions if is_like.all() else matrices.only(opinions, is_like))


def search_space(member: str, options: BlendOptions) -> tuple[Settings, dict[str, list[float]]]:
    """Return a member's first settings, and a ladder of values for each that the user left open."""
    if member == "item_cf":
        if options.neighbours:
            return {"neighbours": options.neighbours}, {}
        return {"neighbours": 50}, {"neighbours": [5, 10, 20, 50, 200]}
    if member == "ease":
        return {"penalty": 300}, {"penalty": [10, 30, 100, 300, 1_000, 3_000, 10_000]}
    if member == "popular":
        return {}, {}
    given = options.model_dump(include=set(_SGD), exclude_none=True)
    if options.is_sgd:
        return {"solver": "sgd", **_SGD, **given}, {}
    ladders: dict[str, list[float]] = {
        "shrinkage": [0.03, 0.12, 0.25, 0.4, 0.6, 0.85, 1.2, 1.7],
        "confidence": [1, 4, 12, 40],
        "factors": [4, 8, 16, 32, 64, 128],
    }
    start = {
        "solver": "als",
        "shrinkage": 0.6,
        "factors": 32,
        "confidence": 4,
        "epochs": 8,
        **given,
    }
    if "penalty" in given:
        del start["shrinkage"]
    return start, {name: ladders[name] for name in ladders if name in start.keys() - given.keys()}


def fit_member(
    member: str,
    settings: Settings,
    history: History,
    seed: int,
    threads: int,
    stop: Flags,
    near: Scorer | None = None,
) -> Scorer:
    """Fit one member. ALS goes on from `near`, a fit with much the same settings and history."""
    check(stop)
    opinions, likes = history
    if member == "popular":
        return Scorer(base=popularity(likes))
    if member == "item_cf":
        nearest = nearest_items(likes, settings["neighbours"], threads)
        return Scorer(links=matrices.from_lists(*nearest, likes.shape[1]))
    if member == "ease":
        return Scorer(links=ease_links(likes, settings["penalty"], threads, settings.get("items")))
    chosen = {name: settings[name] for name in (*_SGD, "confidence") if name in settings}
    if settings["solver"] == "sgd":
        return Scorer(factors=factors.descend(opinions, **chosen, seed=seed, stop=stop))
    if "shrinkage" in settings:
        # Random likes would have about this top singular value, so it sets the scale of the noise.
        noise = sum(np.sqrt(float(np.square(likes.data).sum()) / count) for count in likes.shape)
        chosen["penalty"] = settings["shrinkage"] * (1 + settings["confidence"]) * noise
    chosen["start"] = near.factors if near else None
    return Scorer(
        factors=factors.alternate(opinions, **chosen, seed=seed, threads=threads, stop=stop)
    )
