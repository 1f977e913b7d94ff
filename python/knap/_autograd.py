"""Joins a tape to PyTorch's autograd."""

from collections.abc import Callable
from typing import Any

import torch

from knap import _core


def _plain(arguments: tuple[Any, ...], wanted: list[int]) -> list[Any]:
    """Without autograd. A tape has one gradient for each address, so repeated memory is copied."""
    plain = [each.detach() if torch.is_tensor(each) else each for each in arguments]
    homes = [each.untyped_storage().data_ptr() for each in plain if torch.is_tensor(each)]
    for i in wanted:
        each = plain[i].resolve_conj().resolve_neg()
        if not each.is_contiguous() or homes.count(each.untyped_storage().data_ptr()) > 1:
            each = each.clone(memory_format=torch.contiguous_format)
        plain[i] = each
    return plain


def function_class(function: Callable[..., Any]) -> Any:
    # PyTorch's own operations inside a Python function would be invisible to the tape.
    if type(function).__module__ != "nanobind":
        raise TypeError("differentiable takes a function that C++ has exported, and nothing else")

    def forward(context: Any, written: list[int], *arguments: Any) -> tuple[Any, ...]:
        wanted = [i for i, is_wanted in enumerate(context.needs_input_grad[1:]) if is_wanted]
        plain = _plain(arguments, wanted)
        tape = _core.Tape([plain[i] for i in wanted], lambda: function(*plain))
        written += [[each is array for each in plain].index(True) for array in tape.take_written()]
        context.set_materialize_grads(False)
        context.tape, context.wanted = tape, wanted
        # The tape holds the plain tensors, which as outputs would hold the tape.
        return (*map(torch.from_dlpack, tape.results), *(plain[i].detach() for i in written))

    @torch.autograd.function.once_differentiable
    def backward(context: Any, *cotangents: Any) -> tuple[Any, ...]:
        given = [None if each is None else each.resolve_conj().resolve_neg() for each in cotangents]
        found = dict(zip(context.wanted, context.tape.gradients(given), strict=True))
        places = range(len(context.needs_input_grad) - 1)
        return None, *(torch.from_dlpack(found[i]) if i in found else None for i in places)

    # mark_dirty gives wrong gradients for a view that is not the first argument. copy_ does not.
    def apply(own_class: Any, *arguments: Any) -> Any:
        written: list[int] = []
        outputs = list(super(own_class, own_class).apply(written, *arguments))
        for k, i in enumerate(written, len(outputs) - len(written)):
            outputs[k] = arguments[i].copy_(outputs[k])
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    members = {
        "forward": staticmethod(forward),
        "backward": staticmethod(backward),
        "apply": classmethod(apply),
    }
    return type(function.__name__, (torch.autograd.Function,), members)
