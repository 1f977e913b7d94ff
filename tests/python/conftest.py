import importlib

import numpy
import pytest


class Framework:
    """Moves NumPy's arrays to a framework's device, and back."""

    def __init__(self, name):
        self.name, _, self.device = name.partition(":")
        self.module = pytest.importorskip(self.name)
        if self.name == "jax":
            self.module.config.update("jax_enable_x64", True)
        if self.name == "torch" and self.device == "cuda" and not self.module.cuda.is_available():
            pytest.skip("PyTorch has no GPU")

    def array(self, values):
        if self.name == "torch":
            return self.module.tensor(values.copy(), device=self.device)
        if self.name == "jax":
            return importlib.import_module("jax.numpy").asarray(values)
        return self.module.asarray(values)

    def values(self, array):
        assert type(array) is type(self.array(numpy.zeros(1)))
        if self.name == "torch":
            assert array.device.type == self.device
            return array.cpu().numpy()
        return array.get() if self.name == "cupy" else numpy.asarray(array)


@pytest.fixture(params=["numpy", "torch:cpu", "torch:cuda", "jax", "cupy"])
def framework(request):
    return Framework(request.param)


@pytest.fixture(params=["torch:cpu", "torch:cuda"])
def torch_device(request):
    return Framework(request.param).device
