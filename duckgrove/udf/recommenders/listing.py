"""`recommend` and `similar_items`: users' ids in, ranked rows out."""

from typing import Any

import numpy as np
import pyarrow as pa

from duckgrove.errors import GroveError
from duckgrove.udf.arrays import Array
from duckgrove.udf.recommenders import matrices, ranking
from duckgrove.udf.recommenders.model import Recommender, places
from duckgrove.udf.rows import Rows


def recommend(
    model: Recommender, k: int, repeat: bool, people: Rows | None, items: Rows | None, threads: int
) -> pa.Table:
    """Return rows by person and rank. Items listed by person also say who is asked about."""
    person = model.request.person
    is_by_person = items is not None and len(items.names) > 1 and person in items
    asked = model.people
    if people is not None:
        asked = _ids(people, person, "people")[1]
    elif items is not None and is_by_person:
        asked = items.codes(person)[1]
    if not asked or (items is not None and not items.count):
        return pa.table({})
    allowed = (
        None
        if items is None
        else _allowed(model, items, asked if is_by_person else None, len(asked))
    )
    rows = model.find_people(asked)
    lists, scores = ranking.top_items(model, rows, k, repeat, allowed, threads)
    causes = ranking.reasons(model, rows, lists, threads)[lists >= 0]
    wordings = [*(f"because they liked {item}" for item in model.items), *ranking.REASONS]
    return _ranked(
        asked, model.items, lists, scores, reason=_take(wordings, causes % len(wordings))
    )


def similar_items(model: Recommender, k: int, threads: int) -> pa.Table:
    return _ranked(model.items, model.items, *ranking.similar(model, k, threads))


def _ids(rows: Rows, name: str, argument: str) -> tuple[Array, list[str]]:
    """Read the column that the model knows by this name, or else the table's only one."""
    if len(rows.names) == 1:
        return rows.codes(rows.names[0])
    rows.require([name], f"`{argument}`")
    return rows.codes(name)


def _allowed(
    model: Recommender, items: Rows, people: list[str] | None, count: int
) -> ranking.Allowed:
    """Return a list for each of these people, or one for all. Unknown items are passed over."""
    codes, ids = _ids(items, model.request.item, "items")
    columns = np.append(model.find_items(ids), -1)[codes]
    if ids and (columns < 0).all():
        raise GroveError(
            f"The model knows none of `items`. One of them is '{ids[0]}', and one of its own is "
            f"'{model.items[0]}'."
        )
    owners, list_of = np.zeros(items.count, np.int64), np.zeros(count, np.int64)
    if people is not None:
        codes, ids = items.codes(model.request.person)
        owners, list_of = np.append(places(ids, people), -1)[codes], np.arange(count)
    elif len(items.names) > 1 and len(ids) < (codes >= 0).sum():
        # A misspelt person column would otherwise allow everyone's items to everyone.
        raise GroveError(
            f"`items` lists an item twice and has no column '{model.request.person}'. Add that "
            f"column for a list by person, or select only '{model.request.item}'."
        )
    is_known = (columns >= 0) & (owners >= 0)
    shape = (int(list_of[-1]) + 1, len(model.items))
    lists = matrices.csr(np.ones(is_known.sum()), owners[is_known], columns[is_known], shape)
    return ranking.Allowed(lists, list_of)


def _ranked(
    owners: list[str], items: list[str], lists: Array, scores: Array, **more: Any
) -> pa.Table:
    owner, place = np.nonzero(lists >= 0)
    columns = {
        "owner": _take(owners, owner),
        "item": _take(items, lists[owner, place]),
        "rank": (place + 1).astype(np.int32),
        "score": scores[owner, place].astype(float),
    }
    return pa.table(columns | more)


def _take(texts: list[str], which: Array) -> pa.Array:
    return pa.array(texts, pa.large_string()).take(which)
