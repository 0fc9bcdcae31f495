"""`update_model`: a table of FTRL models after more rows."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from duckgrove.errors import GroveError
from duckgrove.udf.arrays import Flags, Ints
from duckgrove.udf.ftrl.training import OnlineTrainer, id_notes
from duckgrove.udf.models.algorithm import Record
from duckgrove.udf.models.model import Model
from duckgrove.udf.models.request import Request
from duckgrove.udf.models.training import model_rows
from duckgrove.udf.rows import Key, Rows


def update(models: Sequence[Model], rows: Rows, threads: int, stop: Flags) -> list[Record]:
    """Return a model row for every group, old or new. A group with no new rows is unchanged."""
    first = models[0]
    by_key = _by_key(models)
    if not rows.count:
        return model_rows(lambda model: (model, id_notes(model)), models, threads)
    rows = _as_in_training(first, rows)
    names = [feature.name for feature in first.features]
    categorical = [feature.name for feature in first.features if feature.kind == "category"]
    request = Request(
        task="classifier",
        algorithm="ftrl",
        target=first.target,
        features=names,
        exclude=[],
        group_by=list(first.group_by),
        options=first.options | {"categorical": categorical},
    )
    trainer = OnlineTrainer(rows, request, threads, stop)
    blank = replace(trainer.blank, options=first.options)
    groups: dict[Key, Ints] = dict.fromkeys(by_key, np.zeros(0, np.int64)) | dict(trainer.groups)

    def advance(key: Key) -> tuple[Model, list[str]]:
        earlier, members = by_key.get(key) or replace(blank, key=key), groups[key]
        if not len(members):
            return earlier, id_notes(earlier)
        usable = members[trainer.is_usable[members]]
        model, notes = trainer.advance(earlier, usable)
        model.rows += len(members)
        model.rows_with_a_target += len(usable)
        return model, notes

    return model_rows(advance, list(groups), threads)


def _by_key(models: Sequence[Model]) -> dict[Key, Model]:
    for model in models:
        if model.algorithm != "ftrl":
            raise GroveError(
                f"`update_model` needs a model of 'ftrl', and this is one of '{model.algorithm}'. "
                "Train it again on all the rows."
            )
    by_key = {model.key: model for model in models}
    setups = [(m.target, m.group_by, m.options, [f[:3] for f in m.features]) for m in models]
    if len(by_key) < len(models) or any(setup != setups[0] for setup in setups):
        raise GroveError(
            "`model` must hold the rows of one training call, with one model for each group. "
            "Choose them, as in '(from models where ...)'."
        )
    return by_key


def _as_in_training(model: Model, rows: Rows) -> Rows:
    """Return the columns that a model needs, under the names and types that it knows."""
    types = {model.target: model.target_type} | {f.name: f.type for f in model.features}
    order_by = [model.options["order_by"]] if model.options["order_by"] else []
    rows.require([*types, *model.group_by, *order_by], "The model")
    for name, was in types.items():
        now = rows.types[rows.resolve(name)]
        if _family(now) != _family(was) and rows[name].null_count < rows.count:
            raise GroveError(
                f"Column '{name}' was {was} in training, and is {now}. Cast it to match."
            )
    others = {name: rows.types[rows.resolve(name)] for name in [*model.group_by, *order_by]}
    types = others | types
    return Rows(pa.StructArray.from_arrays([rows[name] for name in types], list(types)), types)


def _family(sql_type: str) -> str:
    """Return a name that is the same for types whose equal values read as equal text."""
    if re.match(r"U?[A-Z]*INT(EGER)?$|DECIMAL|DOUBLE|FLOAT", sql_type):
        return "number"
    return "text" if sql_type.startswith(("VARCHAR", "ENUM", "UUID", '"NULL"')) else sql_type
