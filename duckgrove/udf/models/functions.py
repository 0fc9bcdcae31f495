"""The UDFs behind the model functions. Each imports what it needs when it first runs."""

from pathlib import Path
from typing import Any

import pyarrow as pa

from duckgrove.errors import GroveError
from duckgrove.udf import cache
from duckgrove.udf.family import Family, Udf, records
from duckgrove.udf.gathering import refuse_correlated
from duckgrove.udf.models import plans
from duckgrove.udf.parallel import share_of
from duckgrove.udf.rows import Rows, one_list
from duckgrove.udf.stopping import stop_flag, stoppable


@stoppable
def train(rows: pa.Array, schema: pa.Array, request: pa.Array, threads: pa.Array) -> pa.Array:
    from duckgrove.udf.models import training
    from duckgrove.udf.models.request import Request

    wanted = Request.model_validate_json(request[0].as_py())
    found = training.train(Rows.whole(rows, schema), wanted, threads[0].as_py(), stop_flag())
    return one_list(found)


@stoppable
def update_model(key: pa.Array, rows: pa.Array, schema: pa.Array, threads: pa.Array) -> pa.Array:
    from duckgrove.udf.ftrl.updating import update

    models, new = _models(key).models, Rows.gathered(rows, schema)
    found = update(models, new, threads[0].as_py(), stop_flag())
    return one_list({"key_names": models[0].group_by, **record} for record in found)


@stoppable
def cross_validate(rows: pa.Array, schema: pa.Array, plan: pa.Array, threads: pa.Array) -> pa.Array:
    from duckgrove.udf.models import validation
    from duckgrove.udf.models.request import Validation

    wanted = Validation.model_validate_json(plan[0].as_py())
    found = validation.cross_validate(
        Rows.whole(rows, schema), wanted, threads[0].as_py(), stop_flag()
    )
    return one_list(found)


@stoppable
def tune_forest(rows: pa.Array, schema: pa.Array, plan: pa.Array, threads: pa.Array) -> pa.Array:
    from duckgrove.udf.models import tuning

    wanted = tuning.Tuning.model_validate_json(plan[0].as_py())
    found = tuning.tune_forest(Rows.whole(rows, schema), wanted, threads[0].as_py(), stop_flag())
    return one_list(found)


def load(data: pa.Array, versions: pa.Array) -> pa.Array:
    from duckgrove.udf.models.model import Model
    from duckgrove.udf.models.scoring import ModelSet

    refuse_correlated(data)
    if not data[0].is_valid:
        raise GroveError("`model` has no rows.")
    stored = list(zip(data[0].as_py(), versions[0].as_py(), strict=True))
    if any(version is None for _, version in stored):
        raise GroveError("`model` must hold model rows, as a train_ function returns them.")
    contents = (part for blob, version in stored for part in (blob or b"", str(version).encode()))
    key = cache.remember(contents, lambda: ModelSet([Model.from_bytes(*row) for row in stored]))
    return pa.array([key])


def predict(key: pa.Array, rows: pa.Array, threads: pa.Array) -> pa.Array:
    with share_of(threads[0].as_py()) as own:
        return _models(key).predict(Rows(rows), own)


def class_probabilities(key: pa.Array, rows: pa.Array, threads: pa.Array) -> pa.Array:
    with share_of(threads[0].as_py()) as own:
        return _models(key).class_probabilities(Rows(rows), own)


@stoppable
def evaluate(key: pa.Array, rows: pa.Array, schema: pa.Array, threads: pa.Array) -> pa.Array:
    from duckgrove.udf.models import evaluation

    return one_list(evaluation.evaluate(_models(key), Rows.whole(rows, schema), threads[0].as_py()))


@stoppable
def confusion(key: pa.Array, rows: pa.Array, schema: pa.Array, threads: pa.Array) -> pa.Array:
    from duckgrove.udf.models import evaluation

    return one_list(
        evaluation.confusion(_models(key), Rows.whole(rows, schema), threads[0].as_py())
    )


def rules(key: pa.Array) -> pa.Array:
    return _explain(key, "rules")


def tree_nodes(key: pa.Array) -> pa.Array:
    return _explain(key, "tree_nodes")


def importance(key: pa.Array) -> pa.Array:
    return _explain(key, "importance")


def model_sql(key: pa.Array) -> pa.Array:
    return _explain(key, "model_sql")


def _explain(key: pa.Array, view: str) -> pa.Array:
    from duckgrove.udf.models.explaining import explain

    return one_list(explain(_models(key), view))


def _models(key: pa.Array) -> Any:
    return cache.recall(key[0].as_py())


_MODEL_ROW = {"key": "varchar[]", **plans.SHOWN, "label": "varchar", "data": "blob"}

FAMILY = Family(
    udfs=[
        Udf(plans.plan_training, planner=True),
        Udf(plans.plan_cross_validation, planner=True),
        Udf(plans.plan_update, planner=True),
        Udf(plans.plan_tuning, planner=True),
        Udf(plans.plan_predict, planner=True),
        Udf(plans.plan_class_probabilities, planner=True),
        Udf(plans.plan_report, planner=True),
        Udf(train, records(_MODEL_ROW)),
        Udf(update_model, records({"key_names": "varchar[]", **_MODEL_ROW})),
        Udf(
            cross_validate,
            records({"key": "varchar[]", "fold": "varchar", **plans.REPORTS["evaluate"]}),
        ),
        Udf(tune_forest, records({"key": "varchar[]", **plans.TRIALS})),
        Udf(load),
        Udf(predict, records(plans.PREDICTED).removesuffix("[]")),
        Udf(class_probabilities, records({"label": "varchar", "probability": "double"})),
        *(
            Udf(report, records({"model": "integer", **plans.REPORTS[report.__name__]}))
            for report in (evaluate, confusion, rules, tree_nodes, importance, model_sql)
        ),
    ],
    macros=Path(__file__).with_name("macros.sql"),
)
