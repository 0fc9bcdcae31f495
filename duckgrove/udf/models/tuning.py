"""`tune_forest`: each group split 6:2:2, encoded from its first part, and searched."""

from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from duckgrove.udf.arrays import Flags, Ints
from duckgrove.udf.learners.encoding import encode, learn_columns
from duckgrove.udf.learners.learner import RegressionOptions, log_target
from duckgrove.udf.learners.search import Part, SearchOptions, Trial, rmse, search_forest
from duckgrove.udf.models.algorithm import Record
from duckgrove.udf.models.folds import time_blocks
from duckgrove.udf.models.request import Request
from duckgrove.udf.models.training import Trainer, id_notes
from duckgrove.udf.options import parse_options
from duckgrove.udf.parallel import spread
from duckgrove.udf.rows import Key, Rows

_SHARES = (6, 2, 2)
_LEAST_ROWS = 10


class TuningOptions(SearchOptions, RegressionOptions):
    order_by: str | None = Field(None, description="Split in this column's order, not at random.")


class Tuning(BaseModel):
    """A call of `tune_forest`."""

    request: Request
    options: TuningOptions

    @classmethod
    def from_arguments(cls, arguments: dict[str, Any]) -> "Tuning":
        options = parse_options(TuningOptions, arguments["options"])
        forest = {"task": "regressor", "algorithm": "random_forest"}
        request = Request.from_arguments(
            arguments | forest | {"options": {"categorical": options.categorical}}
        )
        return cls(request=request.setting_aside(options.order_by), options=options)


def tune_forest(rows: Rows, plan: Tuning, threads: int, stop: Flags) -> list[Record]:
    """Return each group's trials, or one record whose status says why it has none."""
    options, trainer = plan.options, Trainer(rows, plan.request, threads, stop)
    times = trainer.times(rows, options.order_by) if options.order_by else None

    def search(group: tuple[Key, Ints]) -> list[Record]:
        key, members = group
        usable = members[trainer.is_usable[members]]
        blank = {
            "key": key,
            **dict.fromkeys([*Trial._fields, "baseline", "note"]),
            "is_best": False,
        }
        if len(usable) < _LEAST_ROWS:
            status = f"too few rows: {len(usable)} with a target, and {_LEAST_ROWS} are needed"
            return [blank | {"status": status}]
        usable = usable[trainer.shuffle(usable, options.seed)]
        if times is not None:
            usable = usable[np.argsort(times[usable], kind="stable")]
        part_of_row = time_blocks(
            np.arange(len(usable)) if times is None else times[usable], _SHARES
        )
        if part_of_row.max() < 2:
            return [blank | {"status": f"too few values of '{options.order_by}': 3 are needed"}]

        examples, ids = trainer.examples(usable, max(1, threads // len(trainer.groups)))
        target = log_target(examples.target) if options.log1p else examples.target
        columns = learn_columns(
            examples.inputs[part_of_row == 0], examples.features, for_trees=True
        )
        training, validation, test = (
            Part(encode(examples.inputs[part_of_row == n], columns), target[part_of_row == n])
            for n in range(3)
        )
        shared = blank | {
            "baseline": rmse(validation.target, training.target.mean()),
            "status": "ok",
            "note": "; ".join(id_notes(ids)) or None,
        }
        trials = search_forest(training, validation, test, options, examples.threads, stop)
        return [shared | trial._asdict() for trial in trials]

    return [record for part in spread(search, trainer.groups, threads) for record in part]
