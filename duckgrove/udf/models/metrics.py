"""How good predictions are. Arrays in, numbers out; an undefined figure is None."""

from collections.abc import Sequence

import numpy as np

from duckgrove.udf.arrays import Flags, Floats, Ints

# One confident mistake should cost much, but not everything.
_LEAST_PROBABILITY = 1e-15

Metrics = dict[tuple[str, str | None], float | None]


def class_metrics(actual: Ints, chosen: Ints, chances: Floats, labels: Sequence[str]) -> Metrics:
    """Return figures by metric and class; the class is None for a figure over all of them.

    `chances` is rows by labels. Balanced accuracy and AUC (each class against the rest) are
    means over the classes that occur.
    """
    count = len(labels)
    occurs, picked = np.bincount(actual, minlength=count), np.bincount(chosen, minlength=count)
    right = np.bincount(actual[actual == chosen], minlength=count)
    present = np.flatnonzero(occurs)
    areas = [_auc(actual == c, chances[:, c]) for c in present] if len(present) > 1 else []
    of_actual = np.maximum(chances[np.arange(len(actual)), actual], _LEAST_PROBABILITY)
    metrics: Metrics = {
        ("accuracy", None): right.sum() / len(actual),
        ("balanced_accuracy", None): (right[present] / occurs[present]).mean(),
        ("auc", None): float(np.mean(areas)) if areas else None,
        # Sorted, so that the sum does not depend on the order of the rows.
        ("log_loss", None): 0 - np.sort(np.log(of_actual)).mean(),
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


def _auc(is_positive: Flags, score: Floats) -> float:
    """The chance that a positive row outscores a negative one; a tie counts half."""
    positives, negatives = np.sort(score[is_positive]), np.sort(score[~is_positive])
    beaten = negatives.searchsorted(positives) + negatives.searchsorted(positives, "right")
    return beaten.sum() / (2 * len(positives) * len(negatives))


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole else None
