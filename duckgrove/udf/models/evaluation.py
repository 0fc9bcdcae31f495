"""Comparing each group's predictions with what happened."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from duckgrove.errors import GroveError
from duckgrove.udf.arrays import Floats, Ints
from duckgrove.udf.memory import require_room
from duckgrove.udf.models.algorithm import Record, Scores
from duckgrove.udf.models.metrics import Metrics, amount_metrics, class_metrics
from duckgrove.udf.models.model import Model
from duckgrove.udf.models.scoring import ModelSet
from duckgrove.udf.models.training import amounts
from duckgrove.udf.rows import Rows, rows_of_each


class Outcome(NamedTuple):
    """One model's test rows. `labels` are its classes, then those that it never saw."""

    labels: list[str]
    actual: Ints
    chosen: Ints
    chances: Floats


def evaluate(models: ModelSet, rows: Rows, threads: int = 1) -> Iterator[Record]:
    """Yield each metric beside that of the training rows' naive answer."""
    members, scores, unscored = _test_rows(models, rows, threads)
    target = models.models[0].target
    if models.is_regression:
        actual = amounts(rows, target)
        compared = {
            index: _against_mean(models.models[index], actual[own], scores.values[own, 0])
            for index, own in members.items()
        }
    else:
        outcomes = _outcomes(models, rows, members, scores)
        compared = {index: _against_majority(models.models[index], o) for index, o in outcomes}
    for index, (found, naive) in compared.items():
        for (metric, label), value in found.items():
            figures = {"metric": metric, "value": value, "baseline": naive[metric, label]}
            yield {"model": index, **figures, "label": label}
    if unscored:
        yield without_a_model(unscored)


def without_a_model(count: int) -> Record:
    blank = dict.fromkeys(["model", "metric", "value", "baseline", "label"])
    return blank | {"metric": "rows_without_a_model", "value": float(count)}


def confusion(models: ModelSet, rows: Rows, threads: int) -> Iterator[Record]:
    """Yield a record for each pair of actual and predicted class that occurs."""
    models.require_classes("confusion")
    members, scores, _ = _test_rows(models, rows, threads)
    for index, (labels, actual, chosen, _) in _outcomes(models, rows, members, scores):
        pairs, counts = np.unique(actual * len(labels) + chosen, return_counts=True)
        for pair, count in zip(pairs.tolist(), counts.tolist(), strict=True):
            was, said = (labels[code] for code in divmod(pair, len(labels)))
            yield {"model": index, "actual": was, "predicted": said, "row_count": count}


def _against_mean(model: Model, actual: Floats, predicted: Floats) -> tuple[Metrics, Metrics]:
    mean = np.full_like(actual, model.baseline[0])
    return amount_metrics(actual, predicted), amount_metrics(actual, mean)


def _against_majority(model: Model, outcome: Outcome) -> tuple[Metrics, Metrics]:
    labels, actual, chosen, chances = outcome
    prior = np.zeros(len(labels))
    prior[: len(model.classes)] = np.array(model.baseline) / sum(model.baseline)
    majority = np.full_like(actual, prior.argmax())
    naive = class_metrics(actual, majority, prior[None], labels)
    return class_metrics(actual, chosen, chances, labels), naive


def _test_rows(models: ModelSet, rows: Rows, threads: int) -> tuple[dict[int, Ints], Scores, int]:
    """Return the rows of each model that has any, all the scores, and how many had no model."""
    target = models.models[0].target
    rows.require([target], "Comparing predictions with the truth")
    is_known = (
        ~np.isnan(amounts(rows, target)) if models.is_regression else rows.codes(target)[0] >= 0
    )
    _, which, scores, _ = models.score(rows, threads)
    each = rows_of_each(np.where(is_known, which, -1), len(models.models))
    members = {index: own for index, own in enumerate(each) if len(own)}
    if not members:
        raise GroveError(f"No row of `data` has both a fitted model and a value of '{target}'.")
    return members, scores, int(((which < 0) & is_known).sum())


def _outcomes(
    models: ModelSet, rows: Rows, members: dict[int, Ints], scores: Scores
) -> Iterator[tuple[int, Outcome]]:
    target = models.models[0].target
    codes, texts = rows.codes(target)
    for index, own in members.items():
        classes = models.models[index].classes
        present, place = np.unique(codes[own], return_inverse=True)
        seen = [texts[code] for code in present.tolist()]
        code_of = {label: code for code, label in enumerate(dict.fromkeys([*classes, *seen]))}
        if len(code_of) > 2 * len(classes) + 1_000:
            raise GroveError(f"Column '{target}' does not hold the model's classes.")
        chances = scores.values[:, : len(classes)]
        if len(own) < len(chances):
            require_room(8 * len(own) * len(classes))
            chances = chances[own]
        if len(code_of) > len(classes):
            require_room(8 * len(own) * len(code_of))
            chances = np.hstack([chances, np.zeros((len(own), len(code_of) - len(classes)))])
        actual = np.array([code_of[label] for label in seen])[place]
        yield index, Outcome(list(code_of), actual, scores.choice[own], chances)
