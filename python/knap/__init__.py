"""Sorts, scans, products and transforms for NumPy, PyTorch, JAX and CuPy, and your own kernels."""

import pathlib
from collections.abc import Callable
from typing import Any, Protocol

from knap._core import (
    Error,
    argsort,
    bincount,
    cumsum,
    fft,
    ifft,
    matmul,
    searchsorted,
    sort,
    top_k,
    unique,
)

__all__ = [
    "Array",
    "Error",
    "argsort",
    "bincount",
    "cmake_dir",
    "cumsum",
    "differentiable",
    "fft",
    "ifft",
    "matmul",
    "searchsorted",
    "sort",
    "top_k",
    "unique",
]


class Array(Protocol):
    """Any array that supports DLPack."""

    def __dlpack__(self) -> Any: ...

    def __dlpack_device__(self) -> Any: ...


def cmake_dir() -> str:
    """The value of knap_DIR with which CMake finds this installation."""
    return str(pathlib.Path(__file__).parent / "lib" / "cmake" / "knap")


def differentiable(function: Callable[..., Any]) -> Any:
    """A torch.autograd.Function from a function that C++ has exported, or one of knap's.

    Its apply returns the function's results, and then the tensors that it has written.
    """
    from knap import _autograd

    return _autograd.function_class(function)
