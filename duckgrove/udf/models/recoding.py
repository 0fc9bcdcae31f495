"""Kernels that turn a whole table's category codes into each model's own."""

import numpy as np
from numba import njit

from duckgrove.udf.arrays import Flags, Floats, Ints


@njit(cache=True, nogil=True)
def recode_by_use(table: Floats, rows: Ints, is_category: Flags) -> tuple[Floats, Ints, Ints, Ints]:
    """Copy some rows, numbering each category's values among those that the rows use.

    Also returns the old codes, feature by feature; where each feature's begin and end; and each
    feature's number of known values.
    """
    width = table.shape[1]
    inputs = np.empty((len(rows), width))
    known = np.zeros(width, np.int64)
    highest = np.full(width, -1, np.int64)
    for row in range(len(rows)):
        for feature in range(width):
            value = inputs[row, feature] = table[rows[row], feature]
            if not np.isnan(value):
                known[feature] += 1
                if is_category[feature]:
                    highest[feature] = max(highest[feature], int(value))
    used = np.empty(np.minimum(highest + 1, known).sum(), np.int64)
    bounds = np.zeros(width + 1, np.int64)
    for feature in range(width):
        end = bounds[feature]
        if is_category[feature]:
            column = inputs[:, feature]
            new_code = np.zeros(highest[feature] + 1, np.int64)
            for value in column:
                if not np.isnan(value):
                    new_code[int(value)] = 1
            for code in range(len(new_code)):
                if new_code[code]:
                    new_code[code], used[end] = end - bounds[feature], code
                    end += 1
            for row in range(len(rows)):
                if not np.isnan(column[row]):
                    column[row] = new_code[int(column[row])]
        bounds[feature + 1] = end
    return inputs, used, bounds, known


@njit(cache=True, nogil=True)
def recode_for_models(
    table: Floats, which: Ints, slots: Ints, entries: Ints, unseen_code: float
) -> tuple[Floats, Flags]:
    """Lay out each row as its model expects, and flag values that the model never saw.

    `table` is columns by rows. `slots[model, feature]` is the column (-1 past the model's last
    feature), then the start and end of its `entries` (-1 for a number). An entry is the table's
    code, the model's code and whether it was seen, sorted by the first.
    """
    inputs = np.full((len(which), slots.shape[1]), np.nan)
    unseen = np.zeros((len(which), table.shape[0]), np.bool_)
    for row, model in enumerate(which):
        for feature in range(slots.shape[1] if model >= 0 else 0):
            column, low = slots[model, feature, 0], slots[model, feature, 1]
            end = high = slots[model, feature, 2]
            if column < 0:
                break
            value = table[column, row]
            if low < 0 or np.isnan(value):
                inputs[row, feature] = value
                continue
            while low < high:
                middle = (low + high) // 2
                if entries[middle, 0] < value:
                    low = middle + 1
                else:
                    high = middle
            is_listed = low < end and entries[low, 0] == value
            inputs[row, feature] = entries[low, 1] if is_listed else unseen_code
            unseen[row, column] = not (is_listed and entries[low, 2])
    return inputs, unseen
