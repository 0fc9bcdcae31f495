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


@stoppable
def train_recommender(
    rows: pa.Array, schema: pa.Array, request: pa.Array, threads: pa.Array
) -> pa.Array:
    stop = stop_flag()
    from duckgrove.udf.recommenders.options import Request
    from duckgrove.udf.recommenders.training import train

    wanted = Request.model_validate_json(request[0].as_py())
    return one_list([train(Rows.whole(rows, schema), wanted, threads[0].as_py(), stop)])


def load_recommender(data: pa.Array, versions: pa.Array) -> pa.Array:
    from duckgrove.udf.recommenders.model import Recommender

    if not data[0].is_valid:
        raise GroveError("`model` has no rows.")
    blob, version = data[0][0].as_py(), versions[0][0].as_py()
    if version is None:
        raise GroveError("`model` must hold a model row, as `train_recommender` returns it.")
    contents = [b"recommender", blob or b"", str(version).encode()]
    key = cache.remember(contents, lambda: Recommender.from_bytes(blob, version))
    if len(data[0]) > 1:
        raise GroveError("`model` has several rows. Choose one, as in '(from models where ...)'.")
    return pa.array([key])


@stoppable
def recommend(
    key: pa.Array,
    k: pa.Array,
    repeat: pa.Array,
    people: pa.Array,
    people_schema: pa.Array,
    items: pa.Array,
    items_schema: pa.Array,
    threads: pa.Array,
) -> pa.Array:
    from duckgrove.udf.recommenders import listing

    wanted = (
        k[0].as_py(),
        repeat[0].as_py(),
        _rows(people, people_schema),
        _rows(items, items_schema),
    )
    return one_list(listing.recommend(_model(key), *wanted, threads[0].as_py()))


@stoppable
def similar_items(key: pa.Array, k: pa.Array, threads: pa.Array) -> pa.Array:
    from duckgrove.udf.recommenders import listing

    return one_list(listing.similar_items(_model(key), k[0].as_py(), threads[0].as_py()))


@stoppable
def evaluate_recommender(
    key: pa.Array,
    rows: pa.Array,
    schema: pa.Array,
    k: pa.Array,
    repeat: pa.Array,
    threads: pa.Array,
) -> pa.Array:
    from duckgrove.udf.recommenders.evaluation import evaluate

    settings = (argument[0].as_py() for argument in (k, repeat, threads))
    return one_list(evaluate(_model(key), Rows.whole(rows, schema), *settings))


def _rows(listed: pa.Array, schema: pa.Array) -> Rows | None:
    """Read an optional table, which may be empty."""
    return Rows.gathered(listed, schema) if schema[0].is_valid else None


def _model(key: pa.Array) -> Any:
    return cache.recall(key[0].as_py())


FAMILY = Family(
    udfs=[
        Udf(plans.plan_recommender, planner=True),
        Udf(plans.plan_recommend, planner=True),
        Udf(plans.plan_similar_items, planner=True),
        Udf(plans.plan_recommender_evaluation, planner=True),
        Udf(train_recommender, records({**plans.SHOWN, "data": "blob"})),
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
