"""PyTorch as a peer. Each line has a shape and an expression; each answer is in ms."""

import functools
import json
import sys
from typing import Any

import torch  # type: ignore[import-not-found]


@functools.lru_cache(maxsize=1)
def attention_inputs(shape: tuple[int, ...]) -> list[object]:
    return [torch.rand(shape, device="cuda", dtype=torch.bfloat16) * 2 - 1 for _ in range(3)]


def cudnn_attention(shape: tuple[int, ...], causal: bool) -> object:
    with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.CUDNN_ATTENTION):
        inputs = attention_inputs(shape)
        return torch.nn.functional.scaled_dot_product_attention(*inputs, is_causal=causal)


@functools.cache
def gpt2_weights(dtype: Any) -> tuple[Any, Any, list[Any]]:
    """The embeddings of tokens and of positions, and each layer's modules and cache."""
    nn = torch.nn
    layers = []
    for _ in range(6):
        norms = [nn.LayerNorm(768), nn.LayerNorm(768)]
        dense = [nn.Linear(*shape) for shape in [(768, 2304), (768, 768), (768, 3072), (3072, 768)]]
        cache = torch.empty(1024, 2304, device="cuda", dtype=dtype)
        layers.append([*nn.ModuleList(norms + dense).to("cuda", dtype), cache])
    tokens, positions = (
        torch.randn(n, 768, device="cuda", dtype=dtype) / 50 for n in (50257, 1024)
    )
    return tokens, positions, layers


def gpt2(dtype: Any, prompt: int, count: int) -> None:
    """The work of examples/gpt2, with the same cache of keys and values."""
    embedded, positions, layers = gpt2_weights(dtype)
    functional = torch.nn.functional
    tokens, first = torch.arange(prompt, device="cuda"), 0
    with torch.inference_mode():
        for end in range(prompt, prompt + count):
            x = embedded[tokens] + positions[first:end]
            for first_norm, second_norm, into, out, up, down, cache in layers:
                torch.addmm(into.bias, first_norm(x), into.weight.T, out=cache[first:end])
                q, k, v = cache[:end].view(1, end, 3, 12, 64).permute(2, 0, 3, 1, 4)
                mixed = functional.scaled_dot_product_attention(
                    q[:, :, first:], k, v, is_causal=first == 0
                )
                x += out(mixed.transpose(1, 2).reshape(-1, 768))
                x += down(functional.gelu(up(second_norm(x)), approximate="tanh"))
            tokens, first = (layers[0][0](x[-1:]) @ embedded.T).argmax(1), end


def main() -> None:
    names: dict[str, object] = {"torch": torch, "cudnn_attention": cudnn_attention, "gpt2": gpt2}
    shape: list[int] = []
    for line in sys.stdin:
        wanted, expression = json.loads(line)
        if wanted != shape:
            shape = wanted
            names["x"] = torch.rand(shape, device="cuda")
            names["row"] = torch.rand(shape[-1], device="cuda")
            torch.cuda.empty_cache()
        code = compile(expression, "case", "eval")
        start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        eval(code, names)
        # The device is busy while Python queues the call, so only the device's time counts.
        torch.cuda._sleep(400_000)
        start.record()
        eval(code, names)
        stop.record()
        stop.synchronize()
        print(start.elapsed_time(stop), flush=True)


if __name__ == "__main__":
    main()
