"""How good predictions are. Arrays in, numbers out; an undefined figure is None."""

from collections.abc import Sequence

import numpy as np

from duckgrove.udf.arrays import Floats, Ints

# One confident mistake should cost much, but not everything.
_LEAST_PROBABILITY = 1e-15
# Reading one column of a wide table costs as much as reading its neighbours too.
_CLASSES_AT_A_TIME = 16

Metrics = dict[tuple[str, str | None], float | None]


def class_metrics(actual: Ints, chosen: Ints, chances: Floats, labels: Sequence[str]) -> Metrics:
    """Return figures by metric and class; the class is None for a figure over all of them.

    `chances` is rows by labels, or one row that holds for all. Balanced accuracy and AUC (each
    class against the rest) are means over the classes that occur.
    """
    count = len(labels)
    occurs, picked = np.bincount(actual, minlength=count), np.bincount(chosen, minlength=count)
    right = np.bincount(actual[actual == chosen], minlength=count)
    present = np.flatnonzero(occurs)
    of_actual = chances[np.arange(len(chances)), actual]
    metrics: Metrics = {
        ("accuracy", None): right.sum() / len(actual),
        ("balanced_accuracy", None): (right[present] / occurs[present]).mean(),
        ("auc", None): _mean_auc(actual, chances, present) if len(present) > 1 else None,
        # Sorted, so that the sum does not depend on the order of the rows.
        ("log_loss", None): 0 - np.sort(np.log(np.maximum(of_actual, _LEAST_PROBABILITY))).mean(),
    }
    for code, label in enumerate(labels):
        metrics["precision", label] = _share(right[code], picked[code])
        metrics["recall", label] = _share(right[code], occurs[code])
        metrics["f1", label] = _share(2 * right[code], occurs[code] + picked[code])
    return metrics


def amount_metrics(actual: Floats, predicted: Floats) -> Metrics:
    """Return RMSE, MAE, R² and WAPE. Sums are sorted, so the order of the rows cannot matter."""
    count, errors = len(actual), np.abs(predicted - actual)
    with np.errstate(over="ignore"):
        squared, absolute = np.sort(errors**2).sum(), np.sort(errors).sum()
    ascending = np.sort(actual)
    variation = ascending.var() * count if ascending[0] < ascending[-1] else 0
    return {
        ("rmse", None): np.sqrt(squared / count),
        ("mae", None): absolute / count,
        ("r2", None): 1 - squared / variation if variation else None,
        ("wape", None): _share(absolute, np.abs(ascending).sum()),
    }


def _mean_auc(actual: Ints, chances: Floats, present: Ints) -> float:
    """The chance that a class's row outscores another's, by class; a tie counts half."""
    if len(chances) == 1:
        return 0.5
    areas = []
    for start in range(0, len(present), _CLASSES_AT_A_TIME):
        codes = present[start : start + _CLASSES_AT_A_TIME]
        for code, scores in zip(codes, chances.take(codes, 1).T.copy(), strict=True):
            positives = np.sort(scores[actual == code])
            scores.sort()
            beaten = scores.searchsorted(positives) + scores.searchsorted(positives, "right")
            count = len(positives)
            areas.append((beaten.sum() - count**2) / (2 * count * (len(scores) - count)))
    return float(np.mean(areas))


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole else None
