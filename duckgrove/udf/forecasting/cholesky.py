"""LAPACK's Cholesky routines, called so as to release the GIL, which SciPy's wrappers hold.

Both work in place on the upper triangle of a square C-ordered matrix, and ignore the rest.
"""

import ctypes
from functools import cache
from typing import Any

import numpy as np
from numba.extending import get_cython_function_address

from duckgrove.udf.arrays import Floats


def factorise(matrix: Floats) -> None:
    """Replace K by the upper triangular U for which K = U'U."""
    _call("dpotrf", matrix)


def invert_factorised(matrix: Floats) -> None:
    """Replace U by the inverse of U'U."""
    _call("dpotri", matrix)


def _call(name: str, matrix: Floats) -> None:
    size, failure = ctypes.c_int(len(matrix)), ctypes.c_int()
    # LAPACK reads by columns, so its lower triangle is our upper one.
    _routine(name)(b"L", size, matrix, size, failure)
    if failure.value:
        raise np.linalg.LinAlgError("The covariance is not positive definite.")


@cache
def _routine(name: str) -> Any:
    number = ctypes.POINTER(ctypes.c_int)
    matrix = np.ctypeslib.ndpointer(np.float64, 2, flags=["C_CONTIGUOUS", "WRITEABLE"])
    signature = ctypes.CFUNCTYPE(None, ctypes.c_char_p, number, matrix, number, number)
    return signature(get_cython_function_address("scipy.linalg.cython_lapack", name))
