"""Comparing each group's predictions with what happened."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from duckgrove.errors import GroveError
from duckgrove.udf.arrays import Floats, Ints
from duckgrove.udf.models.algorithm import Record
from duckgrove.udf.models.metrics import class_metrics
from duckgrove.udf.models.model import Model
from duckgrove.udf.models.scoring import ModelSet
from duckgrove.udf.rows import Rows, rows_of_each


class Outcome(NamedTuple):
    """One model's test rows. `labels` are its classes, then those that it never saw."""

    labels: list[str]
    actual: Ints
    chosen: Ints
    chances: Floats


def evaluate(models: ModelSet, rows: Rows) -> Iterator[Record]:
    """Yield each metric beside that of the training rows' naive answer."""
    outcomes, unscored = _outcomes(models, rows)
    for index, outcome in outcomes.items():
        for record in against_baseline(models.models[index], outcome):
            yield {"model": index, **record}
    if unscored:
        blank = dict.fromkeys(["model", "metric", "value", "baseline", "label"])
        yield blank | {"metric": "rows_without_a_model", "value": float(unscored)}


def confusion(models: ModelSet, rows: Rows) -> Iterator[Record]:
    """Yield a record for each pair of actual and predicted class that occurs."""
    for index, (labels, actual, chosen, _) in _outcomes(models, rows)[0].items():
        pairs, counts = np.unique(actual * len(labels) + chosen, return_counts=True)
        for pair, count in zip(pairs.tolist(), counts.tolist(), strict=True):
            was, said = (labels[code] for code in divmod(pair, len(labels)))
            yield {"model": index, "actual": was, "predicted": said, "row_count": count}


def against_baseline(model: Model, outcome: Outcome) -> Iterator[Record]:
    labels, actual, chosen, chances = outcome
    prior = np.zeros(len(labels))
    prior[: len(model.classes)] = np.array(model.baseline) / sum(model.baseline)
    majority = np.full_like(actual, prior.argmax())
    naive = class_metrics(actual, majority, np.broadcast_to(prior, chances.shape), labels)
    for (metric, label), value in class_metrics(actual, chosen, chances, labels).items():
        yield {"metric": metric, "value": value, "baseline": naive[metric, label], "label": label}


def _outcomes(models: ModelSet, rows: Rows) -> tuple[dict[int, Outcome], int]:
    """Return the outcome of each model that has rows, and how many rows had no model."""
    target = models.models[0].target
    rows.require([target], "Comparing predictions with the truth")
    codes, texts = rows.codes(target)
    _, which, scores, _ = models.score(rows)
    outcomes = {}
    for index, members in enumerate(
        rows_of_each(np.where(codes < 0, -1, which), len(models.models))
    ):
        if len(members):
            classes = models.models[index].classes
            present, place = np.unique(codes[members], return_inverse=True)
            seen = [texts[code] for code in present.tolist()]
            code_of = {label: code for code, label in enumerate(dict.fromkeys([*classes, *seen]))}
            if len(code_of) > 2 * len(classes) + 1_000:
                raise GroveError(f"Column '{target}' does not hold the model's classes.")
            chances = np.zeros((len(members), len(code_of)))
            chances[:, : len(classes)] = scores.values[members, : len(classes)]
            actual = np.array([code_of[label] for label in seen])[place]
            outcomes[index] = Outcome(list(code_of), actual, scores.choice[members], chances)
    if not outcomes:
        raise GroveError(f"No row of `data` has both a fitted model and a value of '{target}'.")
    return outcomes, int(((which < 0) & (codes >= 0)).sum())
