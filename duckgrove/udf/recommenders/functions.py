"""The UDFs behind the recommender functions. Each imports what it needs when it first runs."""

from pathlib import Path
from typing import Any

import pyarrow as pa

from duckgrove.errors import GroveError
from duckgrove.udf import cache
from duckgrove.udf.family import Family, Udf, records
from duckgrove.udf.recommenders import plans
from duckgrove.udf.rows import Rows, one_list
from duckgrove.udf.stopping import stop_flag, stoppable

# DuckDB hashes a model's bytes in a fraction of the time that it takes to hand them over.
_KEY_OF: dict[int, str] = {}


@stoppable
def train_recommender(
    rows: pa.Array, schema: pa.Array, request: pa.Array, threads: pa.Array
) -> pa.Array:
    stop = stop_flag()
    from duckgrove.udf.recommenders.options import Request
    from duckgrove.udf.recommenders.training import train

    wanted = Request.model_validate_json(request[0].as_py())
    return one_list([train(Rows.whole(rows, schema), wanted, threads[0].as_py(), stop)])


def held_recommender(fingerprints: pa.Array) -> pa.Array:
    """Return the key of a model that is loaded already, or NULL."""
    try:
        key = _KEY_OF[fingerprints[0].as_py()]
        cache.recall(key)
    except (KeyError, GroveError):
        return pa.nulls(len(fingerprints), pa.string())
    return pa.repeat(key, len(fingerprints))


def load_recommender(fingerprints: pa.Array, data: pa.Array, versions: pa.Array) -> pa.Array:
    """Load the first model alone, since several are an error."""
    from duckgrove.udf.recommenders.model import Recommender

    blob, version = data[0].as_py(), versions[0].as_py()
    if version is None:
        raise GroveError("`model` must hold a model row, as `train_recommender` returns it.")
    contents = [b"recommender", blob or b"", str(version).encode()]
    key = cache.remember(contents, lambda: Recommender.from_bytes(blob, version))
    _KEY_OF[fingerprints[0].as_py()] = key
    return pa.repeat(key, len(data))


@stoppable
def recommend(
    keys: pa.Array,
    people: pa.Array,
    people_schema: pa.Array,
    items: pa.Array,
    items_schema: pa.Array,
    person_type: pa.Array,
    k: pa.Array,
    repeat: pa.Array,
    threads: pa.Array,
) -> pa.Array:
    from duckgrove.udf.recommenders import listing

    model, tables = _model(keys), (_rows(people, people_schema), _rows(items, items_schema))
    settings = (argument[0].as_py() for argument in (person_type, k, repeat, threads))
    return one_list(listing.recommend(model, *tables, *settings))


@stoppable
def similar_items(keys: pa.Array, k: pa.Array, threads: pa.Array) -> pa.Array:
    from duckgrove.udf.recommenders import listing

    return one_list(listing.similar_items(_model(keys), k[0].as_py(), threads[0].as_py()))


@stoppable
def evaluate_recommender(
    keys: pa.Array,
    rows: pa.Array,
    schema: pa.Array,
    k: pa.Array,
    repeat: pa.Array,
    threads: pa.Array,
) -> pa.Array:
    from duckgrove.udf.recommenders.evaluation import evaluate

    settings = (argument[0].as_py() for argument in (k, repeat, threads))
    return one_list(evaluate(_model(keys), Rows.whole(rows, schema), *settings))


def _rows(listed: pa.Array, schema: pa.Array) -> Rows | None:
    """Read an optional table, which may be empty."""
    return Rows.gathered(listed, schema) if schema[0].is_valid else None


def _model(keys: pa.Array) -> Any:
    if not keys[0].is_valid:
        raise GroveError("`model` has no rows.")
    if len(keys[0]) > 1:
        raise GroveError("`model` has several rows. Choose one, as in '(from models where ...)'.")
    return cache.recall(keys[0][0].as_py())


FAMILY = Family(
    udfs=[
        Udf(plans.plan_recommender, planner=True),
        Udf(plans.plan_recommend, planner=True),
        Udf(plans.plan_similar_items, planner=True),
        Udf(plans.plan_recommender_evaluation, planner=True),
        Udf(train_recommender, records({**plans.SHOWN, "last_ids": "varchar[]", "data": "blob"})),
        Udf(held_recommender),
        Udf(load_recommender),
        Udf(recommend, records(plans.RECOMMENDATION)),
        Udf(similar_items, records(plans.NEIGHBOUR)),
        Udf(
            evaluate_recommender,
            records({"metric": "varchar", "value": "double", "baseline": "double"}),
        ),
    ],
    macros=Path(__file__).with_name("macros.sql"),
)
