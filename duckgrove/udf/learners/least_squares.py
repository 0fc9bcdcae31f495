"""Penalised least squares on centred columns. A library's checks take longer than a small fit."""

import numpy as np

from duckgrove.udf.arrays import Floats


def ridge_weights(matrix: Floats, target: Floats, penalty: float) -> Floats:
    """Solve by rows or by columns, whichever are fewer."""
    count, width = matrix.shape
    products = matrix @ matrix.T if count < width else matrix.T @ matrix
    products[np.diag_indices_from(products)] += penalty
    solution = np.linalg.solve(products, target if count < width else target @ matrix).astype(float)
    return solution @ matrix if count < width else solution


def best_ridge_weights(matrix: Floats, target: Floats, penalties: Floats) -> Floats:
    """Take the penalty with the least leave-one-out error. One decomposition serves them all."""
    count, width = matrix.shape
    if count < width:
        basis, square = np.linalg.qr(matrix.T)
        return basis @ best_ridge_weights(square.T, target, penalties)
    strengths, axes = np.linalg.eigh(matrix.T @ matrix)
    turned = matrix @ axes
    shrinking = 1 / (strengths[:, None] + penalties)
    weights = (target @ turned)[:, None] * shrinking
    leverage = turned**2 @ shrinking + 1 / count
    left_out = (target[:, None] - turned @ weights) / (1 - leverage)
    return axes @ weights[:, np.square(left_out).sum(axis=0).argmin()]
