"""Runs the extension on NumPy's arrays, and differentiates it with PyTorch if that is installed."""

import importlib.util

import knap_example
import numpy

import knap


def with_numpy() -> None:
    x = numpy.arange(12, dtype=numpy.float32).reshape(3, 4)
    y = numpy.ones((4, 3), dtype=numpy.float32)
    knap_example.saxpy(2, x, y.T)  # any strides will do
    assert (2 * x + 1 == y.T).all()
    print("the three largest:", knap.top_k(y, 3, axis=None)[0])


def with_torch() -> None:
    import torch

    potentials = knap.differentiable(knap_example.potentials)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    points = torch.rand(500, 3, device=device, requires_grad=True)
    optimiser = torch.optim.Adam([points], lr=0.02)
    energies = []
    for _ in range(50):
        optimiser.zero_grad()
        energy = potentials.apply(points).sum() + 100 * points.square().sum()
        energy.backward()
        optimiser.step()
        energies.append(energy.item())
    assert energies[-1] < energies[0]
    print(f"on {device}, the energy fell from {energies[0]:.0f} to {energies[-1]:.0f}")


with_numpy()
if importlib.util.find_spec("torch"):
    with_torch()
else:
    print("PyTorch is skipped: it is not installed")
