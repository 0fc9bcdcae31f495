"""Cross-validation: each fold of each group is tested by a model that never saw it."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from duckgrove.errors import GroveError
from duckgrove.udf.arrays import Flags, Ints
from duckgrove.udf.models.algorithm import Record
from duckgrove.udf.models.evaluation import evaluate, without_a_model
from duckgrove.udf.models.folds import shuffled_folds, time_blocks
from duckgrove.udf.models.model import Model
from duckgrove.udf.models.request import MOST_FOLDS, Request, Validation
from duckgrove.udf.models.scoring import ModelSet
from duckgrove.udf.parallel import spread
from duckgrove.udf.rows import Key, Rows, is_number

# An integer target with more values than this is taken for an amount.
_MOST_INTEGER_CLASSES = 20
_BATCH_ROWS = 1_000


class _Fold(NamedTuple):
    key: Key
    rows: Ints
    fold_of_row: Ints
    number: int


def cross_validate(rows: Rows, plan: Validation, threads: int, stop: Flags) -> list[Record]:
    """Return `evaluate`'s records for each group and fold."""
    request = _choose_task(rows, plan.requests)
    if plan.method == "stratified" and request.task == "regressor":
        raise GroveError("Only classes can be stratified. Use method := 'random'.")
    trainer = request.learner()[0].trainer(rows, request, threads, stop)
    names: list[str] = []
    if plan.order_by:
        given = trainer.times(rows, plan.order_by)
    elif plan.fold_by:
        given, names = rows.codes(plan.fold_by)
        if (given[trainer.is_usable] < 0).any():
            raise GroveError(f"Column '{plan.fold_by}' gives the folds, so it cannot be NULL.")

    folds = []
    for key, members in trainer.groups:
        usable = members[trainer.is_usable[members]]
        if plan.order_by:
            fold = time_blocks(given[usable], [1] * (plan.folds + 1))
        elif plan.fold_by:
            fold = given[usable]
        else:
            is_stratified = request.task == "classifier" and plan.method != "random"
            strata = trainer.target[usable] if is_stratified else None
            fold = shuffled_folds(trainer.shuffle(usable, plan.seed), plan.folds, strata)
        numbers = np.unique(fold).tolist()
        if len(numbers) > MOST_FOLDS:
            raise GroveError(
                f"Column '{plan.fold_by}' gives {len(numbers):,} folds, and the limit is "
                f"{MOST_FOLDS:,}. Make fewer, as with hash(x) % 5."
            )
        # The earliest block is only learned from, unless it is all that there is.
        tested = numbers[1:] if plan.order_by and len(numbers) > 1 else numbers
        folds += [_Fold(key, usable, fold, number) for number in tested]

    def test(places: list[int]) -> dict[int, list[Record]]:
        found: dict[int, list[Record]] = {}
        fitted: dict[int, tuple[Model, Ints]] = {}
        for place in places:
            key, members, fold_of_row, number = folds[place]
            held = members[fold_of_row == number]
            learned = members[fold_of_row < number if plan.order_by else fold_of_row != number]
            model, _ = trainer.fit(key, learned, max(1, threads // len(folds)))
            found[place] = [] if model.is_fitted else [without_a_model(len(held))]
            if model.is_fitted:
                fitted[place] = model, held
        if fitted:
            models, tested = zip(*fitted.values(), strict=True)
            place_of_model = list(fitted)
            for record in evaluate(ModelSet(models), rows.take(np.concatenate(tested))):
                found[place_of_model[record["model"]]].append(record)
        return found

    found = dict(pair for part in spread(test, _batches(folds), threads) for pair in part.items())
    if all(record["model"] is None for part in found.values() for record in part):
        raise GroveError("No fold has two rows with a target to learn from, so none can be tested.")
    return [
        {"key": key, "fold": names[number] if names else str(number)}
        | {name: record[name] for name in record if name != "model"}
        for place, (key, _, _, number) in enumerate(folds)
        for record in found[place]
    ]


def _batches(folds: list[_Fold]) -> list[list[int]]:
    """Return the places of folds to test together, which is quicker for small groups.

    The folds of a batch share their number, so each is of another group.
    """
    batches: dict[tuple[int, int], list[int]] = defaultdict(list)
    rows: Counter[int] = Counter()
    for place, fold in enumerate(folds):
        rows[fold.number] += len(fold.rows)
        batches[fold.number, rows[fold.number] // _BATCH_ROWS].append(place)
    return list(batches.values())


def _choose_task(rows: Rows, requests: list[Request]) -> Request:
    """Where the algorithm can do either, the target says whether it holds classes or amounts."""
    if len(requests) == 1:
        return requests[0]
    target = requests[0].target
    kind, task = rows[target].type, "classifier"
    if is_number(kind):
        values = np.unique(rows.numbers(target))
        values = values[~np.isnan(values)]
        is_few = pa.types.is_integer(kind) and len(values) <= _MOST_INTEGER_CLASSES
        task = "classifier" if is_few or values.tolist() == [0, 1] else "regressor"
    return next(request for request in requests if request.task == task)
