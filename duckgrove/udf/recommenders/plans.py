"""The SQL that each recommender function expands to, at bind time."""

from typing import Any
from uuid import UUID

from duckgrove.errors import GroveError
from duckgrove.udf import planning
from duckgrove.udf.planning import NO_KEY, THREADS, relation, struct
from duckgrove.udf.quoting import identifier, literal

# What a model row shows. Only `format_version` and `grove_model` are read back.
SHOWN = {
    "algorithm": "varchar",
    "person_column": "varchar",
    "item_column": "varchar",
    "rating_column": "varchar",
    "options": "varchar",
    "chosen": "varchar",
    "people": "bigint",
    "items": "bigint",
    "likes": "bigint",
    "rows_used": "bigint",
    "rows_skipped": "bigint",
    "status": "varchar",
    "note": "varchar",
}
NEIGHBOUR = {"owner": "varchar", "item": "varchar", "rank": "integer", "score": "double"}
RECOMMENDATION = {**NEIGHBOUR, "reason": "varchar"}
_MOST_K = 1_000_000
_KEYS = "(select keys from _grove_loaded)"
_PERSON_TYPE = "(select typeof(struct_extract_at(recommendation, 1)) from _grove_loaded)"


def plan_recommender(arguments: dict[str, Any]) -> str:
    from duckgrove.udf.models.model import FORMAT_VERSION
    from duckgrove.udf.recommenders.options import Request

    request, source = Request.from_arguments(arguments), relation("data", arguments["data"])
    # Only the types are read back, but a data frame would lose those of NULLs.
    person, item = (
        planning.typed(f"_grove_fit.last_ids[{place}]", f"_grove_types.{identifier(name)}")
        for place, name in enumerate((request.person, request.item), 1)
    )
    ranked = {"rank": "0", "score": "0::double"}
    stored = {
        # With these two, `predict` and its kin bind, and can then say what is wrong.
        "keys": struct({NO_KEY: "null::boolean"}),
        "output": struct({"prediction": "''"}),
        "data": "_grove_fit.data",
        "recommendation": struct(
            {request.person: person, request.item: item, **ranked, "reason": "''"}
        ),
        "neighbour": struct({request.item: item, "similar_item": item, **ranked}),
    }
    rows = planning.whole_table(source, planning.columns_among(request.columns()))
    return f"""
        select {", ".join(f"_grove_fit.{name}" for name in SHOWN)},
            {FORMAT_VERSION} as format_version, {struct(stored)} as grove_model
        from (
            select unnest(
                _grove_train_recommender({rows}, {literal(request.model_dump_json())}, {THREADS})
            ) as _grove_fit
        ),
        {planning.typed_nulls(source, [request.person, request.item])} as _grove_types
    """


def plan_recommend(arguments: dict[str, Any]) -> str:
    listed = ", ".join(_listed(name, arguments[name]) for name in ("people", "items"))
    call = f"_grove_recommend({_KEYS}, {listed}, {_PERSON_TYPE}, {_k_and_repeat(arguments)}, {THREADS})"
    return _in_own_names(arguments["model"], call, "recommendation", RECOMMENDATION)


def plan_similar_items(model: object, k: object) -> str:
    call = f"_grove_similar_items({_KEYS}, {planning.whole_number('k', k, 1, _MOST_K)}, {THREADS})"
    return _in_own_names(model, call, "neighbour", NEIGHBOUR)


def plan_recommender_evaluation(arguments: dict[str, Any]) -> str:
    rows = planning.whole_table(relation("data", arguments["data"]))
    call = f"_grove_evaluate_recommender({_KEYS}, {rows}, {_k_and_repeat(arguments)}, {THREADS})"
    return f"{_load(arguments['model'])} select unnest({call}, recursive := true)"


def _k_and_repeat(arguments: dict[str, Any]) -> str:
    if not isinstance(arguments["repeat"], bool):
        raise GroveError(f"`repeat` must be true or false; got {arguments['repeat']!r}.")
    return f"{planning.whole_number('k', arguments['k'], 1, _MOST_K)}, {arguments['repeat']}"


def _listed(argument: str, value: object) -> str:
    """Return the two arguments of `whole_table` for a list of ids or a table; NULL means all."""
    if value is None:
        return "null::integer, null::integer"
    if isinstance(value, str):
        return planning.whole_table(relation(argument, value))
    if not isinstance(value, list | tuple) or any(
        isinstance(i, list | dict | bytes) for i in value
    ):
        raise GroveError(f"`{argument}` must be a list of ids, or name a table; got {value!r}.")
    ids = [str(each) if isinstance(each, UUID) else each for each in value]
    return planning.whole_table(f"(select unnest({literal([*ids, None])}) as _grove_id)")


def _in_own_names(model: object, call: str, template: str, fields: dict[str, str]) -> str:
    values = ", ".join(f"_grove_result.{name}" for name in fields)
    return f"""
        {_load(model)}
        select unnest(cast_to_type(row({values}), (select {template} from _grove_loaded)))
        from (select unnest({call}) as _grove_result)
    """


def _load(model: object) -> str:
    """Return a CTE that loads the model once, with a key for each row and the results' types."""
    # Whatever is no recommender binds to these blanks instead, and loading says what is wrong.
    return f"""
        with _grove_loaded as materialized (
            select
                list(coalesce(
                    _grove_held_recommender(fingerprint),
                    _grove_load_recommender(fingerprint, stored, version)
                )) as keys,
                any_value(first_shape) as recommendation,
                any_value(second_shape) as neighbour
            from (
                select {{'data': null}} as grove_model, null as format_version,
                    {_blank(RECOMMENDATION)} as recommendation, {_blank(NEIGHBOUR)} as neighbour
            ), lateral (
                select data as stored, version, hash(data, version) as fingerprint,
                    recommendation as first_shape, neighbour as second_shape
                from (
                    select unnest(_grove_model), version
                    from (
                        select grove_model as _grove_model, format_version as version
                        from {relation("model", model)}
                    )
                )
            )
        )
    """


def _blank(fields: dict[str, str]) -> str:
    return struct({name: f"null::{kind}" for name, kind in fields.items()})
