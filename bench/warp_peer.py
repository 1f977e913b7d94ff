# mypy: disable-error-code="untyped-decorator, misc"
"""Warp on the CPU as a peer, with the kernels of tape_rows.cpp.

Each line has a case and a number of floats; each answer is the ms of a forward and a backward pass.
"""

import functools
import json
import math
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np  # type: ignore[import-not-found]
import warp as wp  # type: ignore[import-not-found]

Floats: Any = wp.array(dtype=float)
Grid: Any = wp.array2d(dtype=float)
Points: Any = wp.array(dtype=wp.vec3)


@wp.kernel
def curve(x: Floats, y: Floats) -> None:
    v = x[wp.tid()]
    y[wp.tid()] = wp.sin(v) * wp.exp(-v * v)


@wp.kernel
def total(x: Floats, y: Floats) -> None:
    v = x[wp.tid()] - 0.5
    wp.atomic_add(y, 0, v * v)


@wp.kernel
def diffuse(u: Grid, out: Grid) -> None:
    r, c = wp.tid()
    across = u[r, wp.max(c - 1, 0)] + u[r, wp.min(c + 1, u.shape[1] - 1)]
    down = u[wp.max(r - 1, 0), c] + u[wp.min(r + 1, u.shape[0] - 1), c]
    out[r, c] = 0.6 * u[r, c] + 0.1 * (across + down)


@wp.kernel
def attract(bodies: Points, out: Points) -> None:
    own = bodies[wp.tid()]
    pull = wp.vec3()
    for j in range(bodies.shape[0]):
        apart = bodies[j] - own
        near = 1.0 / wp.sqrt(wp.dot(apart, apart) + 0.01)
        pull += apart * (near * near * near)
    out[wp.tid()] = pull


@functools.lru_cache(maxsize=1)
def both_ways(case: str, count: int) -> Callable[[], None]:
    side = math.isqrt(count)
    kernel, shape, dtype = {
        "map": (curve, (count,), float),
        "sum": (total, (count,), float),
        "stencil": (diffuse, (side, side), float),
        "nbody": (attract, (count // 3, 3), wp.vec3),
    }[case]
    random = np.random.default_rng(1)
    result = (1,) if case == "sum" else shape
    x, y, cotangent = (
        wp.array(random.random(each), dtype=dtype, device="cpu", requires_grad=True)
        for each in (shape, result, result)
    )

    def run() -> None:
        x.grad.zero_()
        with wp.Tape() as tape:
            wp.launch(kernel, x.shape, inputs=[x], outputs=[y], device="cpu")
        tape.backward(grads={y: cotangent})

    return run


def main() -> None:
    answers, sys.stdout = sys.stdout, sys.stderr  # Warp prints as it compiles
    for line in sys.stdin:
        run = both_ways(*json.loads(line))
        start = time.perf_counter()
        run()
        print(1000 * (time.perf_counter() - start), file=answers, flush=True)


if __name__ == "__main__":
    main()
