"""LAPACK's Cholesky routines, called so as to release the GIL, which SciPy's wrappers hold.

Both work in place on the upper triangle of a square C-ordered matrix, and ignore the rest.
"""

import ctypes
from functools import cache
from typing import Any

import numpy as np
from numba.extending import get_cython_function_address

from duckgrove.udf.arrays import Array


def factorise(matrix: Array) -> None:
    """Replace K by the upper triangular U for which K = U'U."""
    _call("potrf", matrix)


def invert_factorised(matrix: Array) -> None:
    """Replace U by the inverse of U'U."""
    _call("potri", matrix)


def _call(name: str, matrix: Array) -> None:
    size, failure = ctypes.c_int(len(matrix)), ctypes.c_int()
    # LAPACK reads by columns, so its lower triangle is our upper one.
    _routine(name, matrix.dtype)(b"L", size, matrix, size, failure)
    if failure.value:
        raise np.linalg.LinAlgError("The matrix is not positive definite.")


@cache
def _routine(name: str, kind: np.dtype[Any]) -> Any:
    number = ctypes.POINTER(ctypes.c_int)
    matrix = np.ctypeslib.ndpointer(kind, 2, flags=["C_CONTIGUOUS", "WRITEABLE"])
    signature = ctypes.CFUNCTYPE(None, ctypes.c_char_p, number, matrix, number, number)
    prefix = "s" if kind == np.float32 else "d"
    return signature(get_cython_function_address("scipy.linalg.cython_lapack", prefix + name))
