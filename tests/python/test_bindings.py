"""Users' kernels and functions."""

import pathlib
import sys
import threading
import weakref

import bindings
import numpy
import pytest

import knap


def floats(*shape):
    return numpy.arange(numpy.prod(shape), dtype="float32").reshape(shape)


def test_a_kernel_writes_in_place(framework):
    x, y = framework.array(floats(10)), framework.array(floats(20))
    if framework.name == "jax":
        with pytest.raises(ValueError, match="'y' is read-only"):
            bindings.saxpy(2, x, x)
        return
    bindings.saxpy(2, x, y=y[::2])
    assert list(framework.values(y)[:4]) == [0, 1, 4, 3]


def test_a_result_may_be_empty(framework):
    for shift, wanted in (2, [1]), (9, []):
        result = bindings.positive(framework.array(floats(4) - shift))
        assert list(framework.values(result)) == wanted


def test_elements_take_the_last_dimensions():
    scaled, total = bindings.vectors(floats(4, 3)[::-2], (1, 2, 3))
    assert (scaled.tolist(), total) == ([[9, 20, 33], [3, 8, 15]], [12, 14, 16])
    assert bindings.traces(floats(2, 2, 2)).tolist() == [3, 11]


def test_a_returned_span_keeps_its_argument_alive():
    x = floats(4)
    before = sys.getrefcount(x)
    tail = bindings.tail(x, 2)
    assert numpy.shares_memory(x, tail) and sys.getrefcount(x) == before + 1
    del tail
    assert sys.getrefcount(x) == before


def test_a_result_of_no_argument_is_for_any_framework():
    result = bindings.counting(3)
    consumer = numpy if result.__dlpack_device__()[0] == 1 else pytest.importorskip("torch")
    assert consumer.from_dlpack(result).tolist() == [0, 1, 2]


def test_nanobinds_own_def_overloads():
    assert [bindings.overloaded(numpy.zeros(1, each))[0] for each in ("f4", "f8")] == [1, 2]


def test_the_gil_is_released():
    other = threading.Thread(target=bindings.meet, args=(floats(1),))
    other.start()
    bindings.meet(floats(1))  # each waits for the other
    other.join()


def test_an_error_has_the_cpp_line():
    lines = (pathlib.Path(__file__).parent / "bindings.cpp").read_text().splitlines()
    number = next(i for i, each in enumerate(lines, 1) if "x.slice(" in each)
    with pytest.raises(knap.Error, match=f"bindings.cpp:{number}: "):
        bindings.tail(floats(2), 3)


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda x: bindings.saxpy(1, x, x.astype("f8")), TypeError, "'y' must be float32.*float64"),
        (lambda x: bindings.saxpy(1, x[None], x), TypeError, r"'x' .* rank 1, .* \(1, 6\)"),
        (lambda x: bindings.saxpy(1, x, x[1:]), ValueError, "'y' has 5 .* 'x' has 6"),
        (lambda x: bindings.saxpy(1, x, numpy.broadcast_to(x, 6)), ValueError, "'y' is read-only"),
        (lambda x: bindings.saxpy(1, 2.0, x), TypeError, "'x' must be an array"),
        (lambda x: bindings.unnamed(0, x), TypeError, "argument 2 must be float64"),
        (lambda x: bindings.vectors(x.reshape(3, 2), [1] * 3), TypeError, "3 in its last"),
        (lambda x: bindings.vectors(x.reshape(3, 2).T, [1] * 3), ValueError, "side by side"),
        (lambda x: bindings.mixed(x), TypeError, "one type of number"),
    ],
)
def test_mistakes_name_the_argument(call, error, text):
    with pytest.raises(error, match=text):
        call(floats(6))


def test_a_result_may_outlive_its_stream():
    cupy = pytest.importorskip("cupy")
    results = []
    for _ in range(3):
        with cupy.cuda.Stream() as stream:
            results.append(knap.sort(cupy.arange(1000)[::-1]))
            stream.synchronize()
    watched = weakref.ref(stream)
    del stream
    assert watched() is not None
    assert all((each.get() == numpy.arange(1000)).all() for each in results)
    results.clear()
    assert watched() is None
