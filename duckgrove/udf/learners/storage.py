"""Reading stored arrays. Kernels do not check indices, so everything is checked here first."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from duckgrove.udf.arrays import Array, Ints
from duckgrove.udf.models.model import Model, damaged


def stored(model: Model, name: str, kind: DTypeLike, length: int | None = None) -> Array:
    """Return one of a model's flat arrays, if it has this type and length."""
    array = model.arrays.get(name)
    if not isinstance(array, np.ndarray) or array.dtype != kind or array.ndim != 1:
        raise damaged()
    require(length in (None, len(array)))
    return array


def require(*conditions: Any) -> None:
    if not all(np.all(condition) for condition in conditions):
        raise damaged()


def joined(parts: Sequence[Array]) -> tuple[Array, Ints]:
    """Return arrays end to end, and the bounds of each."""
    return np.concatenate(parts), np.cumsum([0, *map(len, parts)])
