"""Runs the extension on NumPy's arrays, and on PyTorch's if there is a GPU.

usage: PYTHONPATH=build/release/examples python3 examples/python/use.py
"""

import importlib.util
import sys

import knap_example
import numpy


def with_numpy() -> None:
    x = numpy.arange(12, dtype=numpy.float32).reshape(3, 4)
    y = numpy.ones((4, 6), dtype=numpy.float32)
    references = sys.getrefcount(x)
    knap_example.saxpy(2, x, y[::-1, ::2].T)  # any strides will do
    written = y[::-1, ::2].T
    assert (written == 2 * x + 1).all() and (y[:, 1::2] == 1).all()
    try:
        knap_example.saxpy(2, x, x.astype(numpy.float64))
        raise AssertionError("float64 was taken")
    except ValueError as error:
        assert "tensor is float64" in str(error) and "span is float32" in str(error)
    assert sys.getrefcount(x) == references
    print("NumPy's array was changed in place")


def with_torch() -> None:
    torch = importlib.import_module("torch") if importlib.util.find_spec("torch") else None
    if torch is None or not torch.cuda.is_available():
        print("PyTorch is skipped: it is not installed, or has no GPU")
        return
    for stream in torch.cuda.default_stream(), torch.cuda.Stream():
        with torch.cuda.stream(stream):
            ones = torch.ones(4096, 4096, device="cuda")
            y = torch.zeros_like(ones)
            for _ in range(10):  # nothing waits, and each product is dropped while knap reads it
                knap_example.saxpy(0.5, ones @ ones, y.T, stream.cuda_stream)
            assert (y == 5 * 4096).all()
    print("PyTorch's tensor was changed in place, in order on its stream")


with_numpy()
with_torch()
