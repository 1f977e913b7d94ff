"""Times the module's calls beside PyTorch's, as a Python program sees them.

usage: python bench/from_python.py [cuda|cpu] [LARGEST]
"""

import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import torch

import knap

Call = Callable[[Any], Any]

# PyTorch's sort always finds the positions too, so argsort is the like-for-like row.
CALLS: dict[str, tuple[Call, Call]] = {
    "sort": (knap.sort, lambda x: x.sort().values),
    "argsort": (knap.argsort, lambda x: x.argsort(stable=True)),
    "top_k, 100": (lambda x: knap.top_k(x, 100)[0], lambda x: x.topk(100).values),
    "unique": (knap.unique, torch.unique),
}
SHAPES = [(10_000,), (1_000_003,), (100_000_000,), (10_000, 5_000)]


def milliseconds(call: Call, x: Any) -> float:
    wait = torch.cuda.synchronize if x.is_cuda else lambda: None
    wait()
    start = time.perf_counter()
    call(x)
    wait()
    return 1000 * (time.perf_counter() - start)


def main(device: str = "cuda", largest: str = "1e9") -> None:
    torch.manual_seed(1)
    for shape in SHAPES:
        if torch.Size(shape).numel() > float(largest):
            continue
        floats = torch.randn(shape, device=device)
        for x in floats, floats.half(), torch.randint(1 << 62, shape, device=device):
            for name, (ours, theirs) in CALLS.items():
                if not torch.equal(ours(x), theirs(x)):
                    sys.exit(f"{name} of {shape} {x.dtype} differs from PyTorch's")
                turns = [(milliseconds(ours, x), milliseconds(theirs, x)) for _ in range(15)]
                own, peer = map(statistics.median, zip(*turns, strict=True))
                work = f"{name:11}{shape!s:15}{x.dtype!s:14}"
                print(f"{work}{own:9.3f} ms{peer:9.3f} ms{peer / own:7.2f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
