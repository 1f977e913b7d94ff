"""PyTorch's autograd and streams."""

import weakref

import bindings
import pytest

import knap

torch = pytest.importorskip("torch")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="PyTorch has no GPU")

chained, scale = knap.differentiable(bindings.chained), knap.differentiable(bindings.scale)


def variable(device, *shape):
    torch.manual_seed(sum(shape))
    return torch.rand(shape, dtype=torch.double, device=device, requires_grad=True)


def scaled_twice(by, x):
    state = torch.cat([x, x])[::2]
    return scale.apply(by, scale.apply(by, state))


def test_gradients_agree_with_differences(torch_device):
    a, b = variable(torch_device, 5), variable(torch_device, 10)
    for function in (
        lambda a, b: chained.apply(a, b[::2])[:2],
        lambda a, b: chained.apply(a, a)[1] + chained.apply(b[:1].expand(5), b[2:7])[0],
        lambda a, b: scaled_twice(a, b[:5]),
        lambda a, b: scale.apply(a, 2 * b[:5]) + scale.apply(a, torch.ones_like(a)),
        lambda a, b: knap.differentiable(knap.sort).apply(a * b[5:]),
        lambda a, b: knap.differentiable(knap.matmul).apply(b.reshape(2, 5), a),
        lambda a, b: knap.differentiable(knap.fft).apply(torch.complex(a, b[5:])).conj(),
    ):
        assert torch.autograd.gradcheck(function, (a, b), nondet_tol=1e-12)


def test_any_tensor_may_change_before_the_backward_pass(torch_device):
    a = variable(torch_device, 3)
    b = torch.ones_like(a)
    product, square, _ = chained.apply(a, b)
    product.detach().zero_()
    b.zero_()
    square.sum().backward()
    assert torch.allclose(a.grad, 2 * a)


def test_a_tape_ends_with_its_results(torch_device):
    a = variable(torch_device, 3)
    result = scale.apply(a, chained.apply(a, a)[0])
    context = weakref.ref(result.grad_fn.next_functions[1][0])
    assert context().tape
    del result
    assert context() is None


def test_no_gradient_is_lost(torch_device):
    a, b = variable(torch_device, 3), torch.ones(3, dtype=torch.double, device=torch_device)
    with pytest.raises(ValueError, match=r"'a' cannot be shared: .*gradient"):
        knap.sort(a)
    with pytest.raises(TypeError, match="exported"):
        knap.differentiable(lambda x: bindings.chained(2 * x, x))
    with pytest.raises(knap.Error, match=r"bindings.cpp:\d+: .*off the device"):
        knap.differentiable(bindings.leaky).apply(a)
    product = a * b
    bindings.scale(b, b)
    with pytest.raises(RuntimeError, match="modified by an inplace"):
        product.sum().backward()
    assert not chained.apply(b, b)[0].requires_grad


def test_a_lazily_negated_tensor_is_not_misread(torch_device):
    z = torch.tensor([1j, 2j], device=torch_device)
    with pytest.raises(ValueError, match="'a' cannot be shared"):
        knap.sort(z.conj().imag)


@needs_gpu
def test_work_is_in_order_on_the_current_stream():
    for stream in torch.cuda.default_stream(), torch.cuda.Stream():
        with torch.cuda.stream(stream):
            ones = torch.ones(4096, 4096, device="cuda")
            assert bindings.stream(ones[0]) == max(stream.cuda_stream, 1)
            y = torch.zeros_like(ones).flatten()
            for _ in range(10):  # nothing waits, and each product is dropped while knap reads it
                bindings.saxpy(0.5, knap.sort((ones @ ones).flatten()), y)
            assert (y == 5 * 4096).all()


@needs_gpu
def test_no_argument_is_held_after_the_call():
    before = torch.cuda.memory_allocated()
    knap.sort(torch.rand(1 << 26, device="cuda"))
    assert torch.cuda.memory_allocated() == before


@needs_gpu
def test_a_wrong_device_is_named():
    with pytest.raises(ValueError, match=r"'y' is on (cpu|check).* cuda:0"):
        bindings.saxpy(1, torch.ones(2, device="cuda"), torch.ones(2))
