"""`train_recommender`: from a table to a model row."""

import json
from typing import Any

import numpy as np

from duckgrove.errors import GroveError
from duckgrove.udf.arrays import Flags
from duckgrove.udf.learners.libraries import quiet_libraries
from duckgrove.udf.models.training import MAX_MODEL_BYTES
from duckgrove.udf.recommenders import matrices
from duckgrove.udf.recommenders.members import History, fit_member, search_space
from duckgrove.udf.recommenders.model import Ids, Recommender
from duckgrove.udf.recommenders.options import BlendOptions, Request
from duckgrove.udf.recommenders.ratings import Opinions, read_opinions
from duckgrove.udf.recommenders.scores import Scorer, weighted_sum
from duckgrove.udf.recommenders.tuning import Choice, tune
from duckgrove.udf.rows import Rows

# Finding neighbours takes time in proportion to the square of this.
MOST_ITEMS = 250_000
# The first serves alone where the likes are too few to tune on.
_MEMBERS = ("item_cf", "ease", "lfm", "popular")


def train(rows: Rows, request: Request, threads: int, stop: Flags) -> dict[str, Any]:
    """Return the fields of the model row."""
    options = BlendOptions(**request.options)
    found = read_opinions(rows, request.person, request.item, request.rating, options)
    notes = _rating_notes(found)
    items, history = _most_liked_first(found)
    people, scale, rows_used = found.people, found.scale, found.rows_used
    last_ids = [found.people[-1], found.items[-1]]
    del found
    is_paper = options.method == "paper"
    with quiet_libraries():
        choices, is_too_small = _choose(request.algorithm, history, options, threads, stop)
        used = {m: choice for m, choice in choices.items() if choice.weight or is_paper}
        members = [
            fit_member(m, c.settings, history, options.seed, threads, stop, c.near)
            for m, c in used.items()
        ]
    if is_paper:
        scorer = Scorer(members[0].links, members[1].factors, paper_weight=used["item_cf"].weight)
    else:
        scorer = weighted_sum(members, [choice.weight / choice.scale for choice in used.values()])
    data = Recommender(request, scale, Ids(people), Ids(items), history, scorer).to_bytes()
    if len(data) > MAX_MODEL_BYTES:
        raise GroveError(
            f"This model takes more than {MAX_MODEL_BYTES / 1e9:g} GB, which is the limit. "
            "Use fewer `factors` or `neighbours`."
        )
    chosen = {
        member: {"weight": round(choice.weight, 3), **choice.settings}
        | ({} if choice.ndcg is None else {"held_out_ndcg": round(choice.ndcg, 4)})
        for member, choice in choices.items()
    }
    return {
        "algorithm": request.algorithm,
        "person_column": request.person,
        "item_column": request.item,
        "rating_column": request.rating,
        "options": json.dumps(request.options, ensure_ascii=False),
        "chosen": json.dumps(chosen),
        "people": len(people),
        "items": len(items),
        "likes": history.likes.nnz,
        "rows_used": rows_used,
        "rows_skipped": rows.count - rows_used,
        "status": "ok",
        "note": "; ".join(notes + ["too few likes to tune on"] * is_too_small) or None,
        "last_ids": last_ids,
        "data": data,
    }


def _rating_notes(found: Opinions) -> list[str]:
    """Say how the ratings were read, and refuse a table with no likes."""
    if found.scale is None:
        return []
    low, high = found.scale
    reading = (
        f"on a scale from {low:g} to {high:g}, a rating above {low / 2 + high / 2:g} is a like"
    )
    if not (found.value > 0).any():
        raise GroveError(f"Nobody likes anything: {reading}. If that is wrong, set option 'scale'.")
    return [reading]


def _most_liked_first(found: Opinions) -> tuple[list[str], History]:
    size = len(found.items)
    if size > MOST_ITEMS:
        raise GroveError(
            f"There are {size:,} items, and the limit is {MOST_ITEMS:,}. Leave out the rarest."
        )
    likes, dislikes = (
        np.bincount(found.item[flags], minlength=size)
        for flags in (found.value > 0, found.value < 0)
    )
    order = np.lexsort((dislikes, -likes))
    columns = np.argsort(order).astype(np.int32)[found.item]
    opinions = matrices.csr(found.value, found.person, columns, (len(found.people), size))
    return [found.items[item] for item in order.tolist()], History.of(opinions)


def _choose(
    algorithm: str, history: History, options: BlendOptions, threads: int, stop: Flags
) -> tuple[dict[str, Choice], bool]:
    """Return the members' settings and weights, and whether tuning was due but impossible."""
    if options.method == "paper":
        share = 0.5 if options.item_cf_weight is None else options.item_cf_weight
        shares = {"item_cf": share, "lfm": 1 - share}
        return {m: Choice(search_space(m, options)[0], shares[m]) for m in shares}, False
    members = [algorithm]
    if algorithm == "blend":
        members = [member for member in _MEMBERS if member in (options.members or _MEMBERS)]
    settings, ladders = search_space(members[0], options)
    is_open = len(members) > 1 or bool(ladders)
    tuned = tune(members, history, options, threads, stop) if is_open else None
    return tuned or {members[0]: Choice(settings, 1.0)}, is_open and not tuned
