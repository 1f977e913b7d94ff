"""PyTorch's side of the sweep. Each line has a shape and an expression; each answer is in ms."""

import json
import sys

import torch  # type: ignore[import-not-found]


def main() -> None:
    names: dict[str, object] = {"torch": torch}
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
