"""`evaluate_recommender`: a model's lists against later likes, beside popularity's."""

from dataclasses import replace
from typing import Any

import numpy as np

from duckgrove.errors import GroveError
from duckgrove.udf.recommenders import matrices, metrics, ranking
from duckgrove.udf.recommenders.model import Recommender
from duckgrove.udf.recommenders.options import RatingOptions
from duckgrove.udf.recommenders.ratings import read_opinions
from duckgrove.udf.recommenders.scores import Scorer
from duckgrove.udf.rows import Rows


def evaluate(
    model: Recommender, rows: Rows, k: int, repeat: bool, threads: int
) -> list[dict[str, Any]]:
    """Average over the people who like something in `rows`. An unknown item is a miss."""
    request, size = model.request, len(model.items)
    rows.require(
        [name for name in (request.person, request.item, request.rating) if name], "The model"
    )
    time = request.options["time"] if (request.options["time"] or "") in rows else None
    options = RatingOptions(
        scale=None, time=time, half_life=request.options["half_life"] if time else None
    )
    found = read_opinions(rows, request.person, request.item, request.rating, options, model.scale)
    people, item = model.people.find(found.people), model.items.find(found.items)[found.item]
    is_wanted = found.value > 0
    if not repeat:
        opinions = model.history.opinions[people]
        seen = matrices.row_of_each(opinions) * size + opinions.indices
        is_known = (people[found.person] >= 0) & (item >= 0)
        is_wanted &= ~(is_known & np.isin(found.person * size + item, seen))
    if not is_wanted.any():
        raise GroveError(
            "`data` has no like to look for. Give it likes that training did not see or, for items "
            "that people want again, add repeat := true."
        )
    judges, row, counts = np.unique(
        found.person[is_wanted], return_inverse=True, return_counts=True
    )
    item = item[is_wanted]
    wanted = np.sort((row * size + item)[item >= 0])

    def measure(recommender: Recommender) -> dict[str, float]:
        lists = ranking.top_items(recommender, people[judges], k, repeat, None, threads)[0]
        is_hit = metrics.hits(lists, wanted, size)
        return {
            "precision": is_hit.sum(axis=1).mean() / k,
            "recall": (is_hit.sum(axis=1) / counts).mean(),
            "ndcg": metrics.ndcg(is_hit, counts, k).mean(),
            "coverage": len(np.unique(lists[lists >= 0])) / size,
        }

    own, popular = measure(model), measure(replace(model, scorer=Scorer(base=model.popularity)))
    return [{"metric": name, "value": own[name], "baseline": popular[name]} for name in own]
