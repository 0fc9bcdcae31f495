"""Kernels that turn a whole table's category codes into each model's own."""

import numpy as np
from numba import njit

from duckgrove.udf.arrays import Flags, Floats, Ints


@njit(cache=True, nogil=True)
def recode_by_use(table: Floats, rows: Ints, first_code: Ints) -> tuple[Floats, Ints, Ints, Ints]:
    """Copy some rows, numbering each category's values among those that the rows use.

    `table` is features by rows. A feature has `first_code[f + 1] - first_code[f]` codes, and a
    number has none. Also returns the old codes, feature by feature; where each feature's begin and
    end; and each feature's number of known values.
    """
    width = len(table)
    new_code = np.zeros(first_code[width], np.int32)
    used, bounds = np.empty(len(new_code), np.int64), np.empty(width + 1, np.int64)
    known, end = np.empty(width, np.int64), 0
    for feature in range(width):
        column, own = table[feature], new_code[first_code[feature] : first_code[feature + 1]]
        bounds[feature], count = end, 0
        for row in rows:
            if not np.isnan(column[row]):
                count += 1
                if len(own):
                    own[int(column[row])] = 1
        for code in range(len(own)):
            if own[code]:
                own[code], used[end] = end - bounds[feature], code
                end += 1
        known[feature] = count
    bounds[width] = end
    inputs = np.empty((len(rows), width))
    for place, row in enumerate(rows):
        for feature in range(width):
            value = table[feature, row]
            if first_code[feature + 1] > first_code[feature] and not np.isnan(value):
                value = new_code[first_code[feature] + int(value)]
            inputs[place, feature] = value
    return inputs, used[:end], bounds, known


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
