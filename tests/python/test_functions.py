"""The library's calls against NumPy's."""

import numpy
import pytest

import knap

INTEGERS = [f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)]
REAL = ["bool", *INTEGERS, "float16", "float32", "float64"]


def noise(shape, dtype="float32"):
    values = numpy.random.default_rng(1).integers(-20, 20, shape)
    if numpy.dtype(dtype).kind == "c":
        values = values + 1j * values**2
    return numpy.asarray(values).astype(dtype)


def assert_same(got, wanted):
    if isinstance(wanted, tuple):
        for pair in zip(got, wanted, strict=True):
            assert_same(*pair)
        return
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
    numpy.testing.assert_array_equal(got, wanted)


@pytest.mark.parametrize("dtype", REAL)
def test_each_type(dtype):
    a = noise(40, dtype)
    assert_same(knap.sort(a), numpy.sort(a))
    assert_same(knap.argsort(a), numpy.argsort(a, kind="stable"))
    assert_same(knap.top_k(a, 3)[0], numpy.sort(a)[:-4:-1])
    assert_same(knap.unique(a), numpy.unique(a))
    assert_same(knap.cumsum(a), numpy.cumsum(a))
    assert_same(knap.searchsorted(knap.sort(a), a), numpy.searchsorted(numpy.sort(a), a))
    m = noise((3, 4), dtype)
    assert_same(knap.matmul(m, m.T), m @ m.T)


@pytest.mark.parametrize("axis", [0, 1, -1, None])
@pytest.mark.parametrize("shape", [(5, 6, 7), (3, 0, 2), (1, 1, 1)])
def test_axes_of_a_strided_array(axis, shape):
    a = noise(shape)[::-1].transpose(1, 2, 0)
    assert_same(knap.sort(a, axis), numpy.sort(a, axis))
    assert_same(knap.argsort(a, axis, descending=True), numpy.argsort(-a, axis, kind="stable"))
    assert_same(knap.cumsum(a, axis), numpy.cumsum(a, axis))
    k = min(2, a.size if axis is None else a.shape[axis])
    wanted = numpy.sort(a, axis), numpy.argsort(a, axis, kind="stable")
    first = tuple(each.take(range(k), axis) for each in wanted)
    assert_same(knap.top_k(a, k, axis=axis, mode="smallest"), first)


@pytest.mark.parametrize("shape", [(6, 9), (0,), ()])
def test_unique(shape):
    a = noise(shape)
    a[a > 15] = numpy.nan
    assert_same(knap.unique(a, True, True, True), numpy.unique(a, True, True, True))


def test_searches_and_bins():
    a = numpy.array([1, 2, 2, numpy.nan], "float32")
    for v in noise((2, 9)), numpy.array(numpy.nan, "float32"):
        assert_same(knap.searchsorted(a, v, "right"), numpy.asarray(a.searchsorted(v, "right")))
    x, weights = abs(noise(50, "int16")), noise(50)
    assert_same(knap.bincount(x), numpy.bincount(x))
    assert_same(knap.bincount(x, weights, 30), numpy.bincount(x, weights, 30))
    assert_same(knap.bincount(x[:0], minlength=2), numpy.bincount(x[:0], minlength=2))


def test_products_broadcast():
    batch, vector = noise((2, 1, 3, 4)), noise(4)
    for a, b in (batch, noise((5, 4, 2))), (batch, vector), (vector, vector):
        assert_same(knap.matmul(a, b), numpy.asarray(a @ b))


@pytest.mark.parametrize("dtype", ["int32", "float16", "float32", "complex64", "complex128"])
def test_transforms(dtype):
    a = noise((6, 5), dtype)
    for options in {}, {"n": 9, "axis": 0, "norm": "ortho"}, {"n": 3, "norm": "forward"}:
        for name in "fft", "ifft":
            got, wanted = getattr(knap, name)(a, **options), getattr(numpy.fft, name)(a, **options)
            assert got.dtype == wanted.dtype
            numpy.testing.assert_allclose(got, wanted, atol=2e-3 * abs(wanted).max())


def test_the_result_is_the_callers_kind(framework):
    a = noise((7, 300))
    given = framework.array(a)
    assert_same(framework.values(knap.sort(given)), numpy.sort(a))
    assert_same(framework.values(knap.argsort(given, 0)), numpy.argsort(a, 0, kind="stable"))
    assert_same(framework.values(knap.top_k(given, 4)[0]), numpy.sort(a)[:, :-5:-1])
    assert_same(framework.values(knap.unique(given)), numpy.unique(a))
    assert_same(framework.values(knap.cumsum(given, 1)), numpy.cumsum(a, 1))
    assert_same(framework.values(knap.matmul(given, given.T)), a @ a.T)
    assert_same(framework.values(knap.matmul(given[0], given[1])), numpy.asarray(a[0] @ a[1]))
    bins = abs(a[0]).astype("int32")
    assert_same(framework.values(knap.bincount(framework.array(bins))), numpy.bincount(bins))
    found = knap.searchsorted(knap.sort(given[0]), given)
    assert_same(framework.values(found), numpy.sort(a[0]).searchsorted(a))
    numpy.testing.assert_allclose(framework.values(knap.fft(given)), numpy.fft.fft(a), atol=1e-2)
    assert_same(framework.values(given), a)


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda a: knap.sort([1, 2]), TypeError, "'a' must be an array"),
        (lambda a: knap.sort(a + 1j), TypeError, "'a' must be real"),
        (lambda a: knap.sort(a.astype(object)), ValueError, "'a' cannot be shared"),
        (lambda a: knap.sort(a.reshape((1,) * 8 + (4,))), TypeError, "'a' has 9 dimensions"),
        (lambda a: knap.sort(a, 1), ValueError, "axis 1"),
        (lambda a: knap.top_k(a, 5), ValueError, "'k' must be from 0 to 4"),
        (lambda a: knap.searchsorted(a, a, "up"), ValueError, "'side'"),
        (lambda a: knap.searchsorted(a, a.astype(int)), TypeError, "'v' must be float32"),
        (lambda a: knap.bincount(a), TypeError, "'x' must be of integers"),
        (lambda a: knap.bincount(-abs(a).astype(int)), ValueError, "negative"),
        (lambda a: knap.matmul(a, a[1:]), knap.Error, "do not multiply"),
        (lambda a: knap.fft(a, 0), ValueError, "0 points"),
    ],
)
def test_mistakes(call, error, text):
    with pytest.raises(error, match=text):
        call(noise(4))
