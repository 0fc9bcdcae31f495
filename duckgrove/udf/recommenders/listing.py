"""`recommend` and `similar_items`: users' ids in, ranked rows out."""

from collections.abc import Callable
from typing import Any, TypeAlias

import duckdb
import numpy as np
import pyarrow as pa

from duckgrove.errors import GroveError
from duckgrove.udf.arrays import Array
from duckgrove.udf.recommenders import matrices, ranking
from duckgrove.udf.recommenders.model import Ids, Recommender
from duckgrove.udf.rows import Rows

# What `Rows.codes` returns: each row's place among some ids, and those ids.
_Coded: TypeAlias = tuple[Array, list[str]]


def recommend(
    model: Recommender,
    people: Rows | None,
    items: Rows | None,
    person_type: str,
    k: int,
    repeat: bool,
    threads: int,
) -> pa.Table:
    """Return rows by person and rank. Items listed by person also say who is asked about."""
    asked, owners = model.people, None
    if items is not None and len(items.names) > 1 and model.request.person in items:
        codes, ids = _people(model, items, person_type, "items")
        asked, owners = Ids(dict.fromkeys(ids)), (codes, ids)
    if people is not None:
        asked = Ids(dict.fromkeys(_people(model, people, person_type, "people")[1]))
    if not asked or (items is not None and not items.count):
        return pa.table({})
    allowed = None if items is None else _allowed(model, items, owners, asked)
    rows = model.people.find(asked)
    lists, scores = ranking.top_items(model, rows, k, repeat, allowed, threads)
    causes = ranking.reasons(model, rows, lists, threads)[lists >= 0]

    def wording(cause: int) -> str:
        return ranking.REASONS[cause] if cause < 0 else f"because they liked {model.items[cause]}"

    return _ranked(asked, model.items, lists, scores, reason=_texts(wording, causes))


def similar_items(model: Recommender, k: int, threads: int) -> pa.Table:
    return _ranked(model.items, model.items, *ranking.similar(model, k, threads))


def _ids(rows: Rows, name: str, argument: str) -> _Coded:
    """Read the column that the model knows by this name, or else the table's only one."""
    if len(rows.names) == 1:
        return rows.codes(rows.names[0])
    rows.require([name], f"`{argument}`")
    return rows.codes(name)


def _people(model: Recommender, rows: Rows, kind: str, argument: str) -> _Coded:
    """Read people, and spell each as the model's type does: among integers, '007' is 7."""
    codes, ids = _ids(rows, model.request.person, argument)
    if kind == "VARCHAR" or (model.people.find(ids) >= 0).all():
        return codes, ids
    with duckdb.connect() as scratch:
        scratch.register("given", pa.table({"text": ids}))
        # A cast would round 1.5 to the id of someone else.
        typed = scratch.sql(f"""
            select {{'id': if(text_number <> id_number, null, id)}} as listed
            from (
                select try_cast(text as {kind}) as id, try_cast(text as double) as text_number,
                    try_cast(id::varchar as double) as id_number
                from given
            )
        """).to_arrow_table()
    places, spellings = Rows(typed["listed"]).codes("id")
    if (places < 0).any():
        raise GroveError(
            f"`{argument}` lists '{ids[places.argmin()]}', which cannot be a value of column "
            f"'{model.request.person}'. In this model its type is {kind}."
        )
    return codes, [spellings[place] for place in places.tolist()]


def _allowed(model: Recommender, items: Rows, people: _Coded | None, asked: Ids) -> ranking.Allowed:
    """Return a list for each person asked, or one for all. Unknown items are passed over."""
    codes, ids = _ids(items, model.request.item, "items")
    columns = np.append(model.items.find(ids), -1)[codes]
    if ids and (columns < 0).all():
        raise GroveError(
            f"The model knows none of `items`. One of them is '{ids[0]}', and one of its own is "
            f"'{model.items[0]}'."
        )
    owners, list_of = np.zeros(items.count, np.int64), np.zeros(len(asked), np.int64)
    if people is not None:
        codes, ids = people
        owners, list_of = np.append(asked.find(ids), -1)[codes], np.arange(len(asked))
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
        "owner": _texts(owners.__getitem__, owner),
        "item": _texts(items.__getitem__, lists[owner, place]),
        "rank": (place + 1).astype(np.int32),
        "score": scores[owner, place].astype(float),
    }
    return pa.table(columns | more)


def _texts(text_of: Callable[[int], str], codes: Array) -> pa.Array:
    """Write only the texts that are used, and each of them once."""
    encoded = pa.array(codes).dictionary_encode()
    used = pa.array(map(text_of, encoded.dictionary.to_pylist()), pa.large_string())
    return used.take(encoded.indices)
