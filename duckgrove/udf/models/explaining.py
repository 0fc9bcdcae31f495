"""What a table of models says about itself: rules, nodes, importance and SQL."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from duckgrove.udf.models.algorithm import Algorithm, Record, find_algorithm
from duckgrove.udf.models.model import Model
from duckgrove.udf.models.scoring import ModelSet


def explain(models: ModelSet, view: str) -> Iterator[Record]:
    """Yield one view's records for each fitted model."""
    for index, model in models.fitted:
        for record in _VIEWS[view](find_algorithm(model.task, model.algorithm), model):
            yield {"model": index, **record}


def _importance(algorithm: Algorithm, model: Model) -> Iterator[Record]:
    weights = algorithm.importance(model)
    shares = weights / (weights.sum() or 1)
    for place in np.argsort(-shares, kind="stable").tolist():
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
