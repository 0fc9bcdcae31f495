"""The SQL that each model function expands to, at bind time."""

from typing import Any

from duckgrove.errors import GroveError
from duckgrove.udf import planning
from duckgrove.udf.planning import NO_KEY, relation, struct, typed
from duckgrove.udf.quoting import identifier, literal

# What a model row shows. Only `format_version` and `grove_model` are read back.
SHOWN = {
    "algorithm": "varchar",
    "target": "varchar",
    "features": "varchar[]",
    "feature_types": "varchar[]",
    "options": "varchar",
    "rows_used": "bigint",
    "rows_skipped": "bigint",
    "status": "varchar",
    "note": "varchar",
}
PREDICTED = {
    "prediction": "varchar",
    "probability": "double",
    "rule_id": "integer",
    "note": "varchar",
}
REPORTS = {
    "evaluate": {"metric": "varchar", "value": "double", "baseline": "double", "label": "varchar"},
    "confusion": {"actual": "varchar", "predicted": "varchar", "row_count": "bigint"},
    "rules": {
        "rule_id": "integer",
        "condition": "varchar",
        "prediction": "varchar",
        "row_count": "bigint",
        "support": "double",
        "confidence": "double",
        "lift": "double",
        "description": "varchar",
        "terms": 'struct(feature varchar, operator varchar, "values" varchar[], or_null boolean)[]',
        "trial": "integer",
    },
    "tree_nodes": {
        "node_id": "integer",
        "parent_id": "integer",
        "depth": "integer",
        "condition": "varchar",
        "feature": "varchar",
        "is_leaf": "boolean",
        "prediction": "varchar",
        "row_count": "bigint",
        "confidence": "double",
        "rule_id": "integer",
        "description": "varchar",
        "trial": "integer",
    },
    "importance": {"feature": "varchar", "importance": "double"},
    "model_sql": {"sql": "varchar"},
}
TRIALS = {
    "stage": "varchar",
    "n_estimators": "integer",
    "max_features": "integer",
    "rmse": "double",
    "is_best": "boolean",
    "baseline": "double",
    "test_rmse": "double",
    "status": "varchar",
    "note": "varchar",
}
_CLASS_COLUMNS = ("prediction", "actual", "predicted")
_KEY = "(select key from _grove_loaded)"
_OUTPUT = "(select output from _grove_loaded)"


def plan_training(arguments: dict[str, Any]) -> str:
    from duckgrove.udf.models.model import FORMAT_VERSION
    from duckgrove.udf.models.request import Request

    request = Request.from_arguments(arguments)
    keys = {key.lower() for key in request.group_by}
    for reserved in keys & {"format_version", "grove_model"}:
        raise GroveError(f"A group key cannot be called '{reserved}'. Rename the column.")
    source = relation("data", arguments["data"])
    # Only the types are read back, but a data frame would lose those of NULLs.
    output = {name: f"0::{kind}" for name, kind in PREDICTED.items()}
    output["prediction"] = typed("_grove_fit.label", f"_grove_types.{identifier(request.target)}")
    if request.task == "regressor":
        output["prediction"] = output.pop("probability")
    if not request.learner()[0].has_rules:
        del output["rule_id"]
    typed_keys = planning.typed_keys(request.group_by, "_grove_fit.key", "_grove_types")
    stored = struct({"keys": typed_keys, "output": struct(output), "data": "_grove_fit.data"})
    # A group key keeps its own name, so a column of ours with that name gives way.
    shown = ", ".join(f"_grove_fit.{name} as {'model_' * (name in keys)}{name}" for name in SHOWN)
    return f"""
        select * exclude ({NO_KEY}) from (
            select unnest({typed_keys}), {shown},
                {FORMAT_VERSION} as format_version, {stored} as grove_model
            from (
                select unnest(_grove_train(
                    {planning.whole_table(source, request.needed_columns())},
                    {literal(request.model_dump_json())}, {planning.THREADS}
                )) as _grove_fit
            ),
            {planning.typed_nulls(source, [request.target, *request.group_by])} as _grove_types
        )
    """


def plan_update(model: object, data: object) -> str:
    from duckgrove.udf.models.model import FORMAT_VERSION

    # Only the model's type knows the keys' names here, and JSON casts to a struct by name.
    texts = f"to_json(map(_grove_fit.key_names || ['{NO_KEY}'], _grove_fit.key || [null]))"
    label = typed("_grove_fit.label", "output.prediction")
    output = f"struct_update(output, prediction := {label})"
    columns = {name: f"_grove_fit.{name}" for name in SHOWN} | {
        "format_version": str(FORMAT_VERSION),
        "grove_model": struct({"keys": "_grove_keys", "output": output, "data": "_grove_fit.data"}),
    }
    rows = planning.whole_table(relation("data", data))
    updated = f"""(
        select _grove_fit, output, cast_to_type({texts}, keys[1]) as _grove_keys
        from (
            select unnest(_grove_update_model({_KEY}, {rows}, {planning.THREADS})) as _grove_fit
        ), _grove_loaded
    ) order by _grove_keys"""
    return _load(model) + _behind_model_keys("_grove_keys", columns, updated)


def plan_cross_validation(arguments: dict[str, Any]) -> str:
    from duckgrove.udf.models.request import Validation

    plan = Validation.from_arguments(arguments)
    request, source = plan.requests[0], relation("data", arguments["data"])
    fold_type = f"_grove_types.{identifier(plan.fold_by)}" if plan.fold_by else "null::integer"
    columns = {"fold": typed("_grove_result.fold", fold_type)}
    columns |= {name: f"_grove_result.{identifier(name)}" for name in REPORTS["evaluate"]}
    rows = planning.whole_table(source, request.needed_columns(plan.order_by, plan.fold_by))
    call = f"_grove_cross_validate({rows}, {literal(plan.model_dump_json())}, {planning.THREADS})"
    named = planning.names("group_by", [*request.group_by, plan.fold_by or request.target])
    types = planning.typed_nulls(source, named)
    return planning.behind_keys(call, columns, request.group_by, types)


def plan_tuning(arguments: dict[str, Any]) -> str:
    from duckgrove.udf.models.tuning import Tuning

    plan = Tuning.from_arguments(arguments)
    keys, source = plan.request.group_by, relation("data", arguments["data"])
    rows = planning.whole_table(source, plan.request.needed_columns(plan.options.order_by))
    call = f"_grove_tune_forest({rows}, {literal(plan.model_dump_json())}, {planning.THREADS})"
    columns = {name: f"_grove_result.{name}" for name in TRIALS}
    return planning.behind_keys(call, columns, keys, planning.typed_nulls(source, keys))


def plan_predict(model: object, data: object) -> str:
    return _beside_each_row(
        model,
        data,
        f"_grove_predict({_KEY}, _grove_row, {planning.THREADS})",
        f"cast_to_type(_grove_result, {_OUTPUT})",
        list(PREDICTED),
    )


def plan_class_probabilities(model: object, data: object) -> str:
    result = {
        "label": f"cast_to_type(_grove_result.label, {_OUTPUT}.prediction)",
        "probability": "_grove_result.probability",
    }
    scored = f"unnest(_grove_class_probabilities({_KEY}, _grove_row, {planning.THREADS}))"
    return _beside_each_row(model, data, scored, struct(result), list(result))


def plan_report(view: str, model: object, data: object) -> str:
    """Plan a function that returns a few rows for each model, behind its group keys."""
    rows = ""
    if view in ("evaluate", "confusion"):
        rows = f", {planning.whole_table(relation('data', data))}, {planning.THREADS}"
    columns = {name: f"_grove_result.{identifier(name)}" for name in REPORTS[view]}
    for name in columns.keys() & _CLASS_COLUMNS:
        columns[name] = f"cast_to_type({columns[name]}, _grove_loaded.output.prediction)"
    records = f"(select unnest(_grove_{view}({_KEY}{rows})) as _grove_result), _grove_loaded"
    keys = "_grove_loaded.keys[_grove_result.model + 1]"
    return _load(model) + _behind_model_keys(keys, columns, records)


def _behind_model_keys(keys: str, columns: dict[str, str], source: str) -> str:
    """Return a query for a struct of keys, then columns. One named like a key gains `model_`.

    Only the struct's type knows the keys' names, so a clash is told by DuckDB's suffix `_1`. Every
    name is marked meanwhile, so that a key's own `_1` is not taken for one.
    """
    marked = struct({f"{name}#": sql for name, sql in columns.items()})
    renamed = ", ".join(f'"{name}#_1" as "model_{name}#"' for name in columns)
    return rf"""
        select columns('(?s)(.*)#') as '\1' from (
            select * exclude ("{NO_KEY}#", "_grove_own#") rename ({renamed}) from (
                select columns('(?s)(.*)') as '\1#', unnest(_grove_own)
                from (select unnest({keys}), {marked} as _grove_own from {source})
            )
        )
    """


def _beside_each_row(
    model: object, data: object, scored: str, result: str, replaced: list[str]
) -> str:
    return f"""
        {_load(model)}
        select {planning.columns_except([*replaced, "_grove_result"])}, unnest({result})
        from (select *, {scored} as _grove_result from {relation("data", data)} as _grove_row)
    """


def _load(model: object) -> str:
    """Return a CTE that loads the models once, and has their key, group keys and output types."""
    # A table that is no model binds to these NULLs instead, and `load` then says what is wrong.
    blank = struct(
        {"keys": struct({NO_KEY: "null"}), "output": "{'prediction': ''}", "data": "null"}
    )
    return f"""
        with _grove_loaded as materialized (
            select
                _grove_load(list(stored.data), list(version)) as key,
                list(stored.keys) as keys,
                any_value(stored.output) as output
            from (select {blank} as grove_model, null as format_version), lateral (
                select grove_model as stored, format_version as version
                from {relation("model", model)}
            )
        )
    """
