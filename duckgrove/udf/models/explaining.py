"""What a table of models says about itself: rules, nodes, importance and SQL."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache

import pyarrow as pa

from duckgrove.udf.models.algorithm import Algorithm, Record, find_algorithm
from duckgrove.udf.models.model import Model
from duckgrove.udf.models.scoring import ModelSet

# Arrow would take longer to infer this type than to convert the terms.
_TERM = {
    "feature": pa.string(),
    "operator": pa.string(),
    "values": pa.list_(pa.string()),
    "or_null": pa.bool_(),
}
_TYPES = {"terms": pa.list_(pa.struct(_TERM))}


def explain(models: ModelSet, view: str) -> pa.Table:
    """Return one view's records for each fitted model."""
    records: list[Record] = []
    owners: list[int] = []
    algorithm_of = cache(find_algorithm)
    for index, model in models.fitted:
        records += _VIEWS[view](algorithm_of(model.task, model.algorithm), model)
        owners += [index] * (len(records) - len(owners))
    names = records[0] if records else ()
    columns = {name: pa.array([r[name] for r in records], _TYPES.get(name)) for name in names}
    return pa.table({"model": owners, **columns})


def _importance(algorithm: Algorithm, model: Model) -> Iterator[Record]:
    weights = algorithm.importance(model)
    shares = (weights / (weights.sum() or 1)).tolist()
    for place in sorted(range(len(shares)), key=shares.__getitem__, reverse=True):
        yield {"feature": model.features[place].name, "importance": shares[place]}


def _model_sql(algorithm: Algorithm, model: Model) -> Iterator[Record]:
    sql = algorithm.sql(model)
    needs_cast = model.classes and model.target_type != "VARCHAR"
    yield {"sql": f"cast({sql} as {model.target_type})" if needs_cast else sql}


_VIEWS: dict[str, Callable[[Algorithm, Model], Iterable[Record]]] = {
    "rules": lambda algorithm, model: algorithm.rules(model),
    "tree_nodes": lambda algorithm, model: algorithm.tree_nodes(model),
    "importance": _importance,
    "model_sql": _model_sql,
}
