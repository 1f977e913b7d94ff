// What DLPack leaves to each framework: its current stream, and how it takes an array.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <optional>

namespace knap::python {

namespace nb = nanobind;

enum class Framework : uint8_t { other, numpy, torch, jax, cupy };

Framework framework_of(nb::handle array);

/// The CUDA stream on which the framework now queues its work for the array, if it says.
std::optional<uintptr_t> current_stream(Framework framework, nb::handle array);

/// What keeps a stream alive, if it is the current stream of CuPy, which destroys unused ones.
/// Otherwise this is null.
nb::object owner_of_stream(uintptr_t stream, int ordinal);

/// DLPack cannot say so, and PyTorch exports such a view all the same.
bool is_negated(Framework framework, nb::handle array);

/// Lets the framework's autograd know that the array is about to change.
void note_write(Framework framework, nb::handle array);

/// `exported`, which has `__dlpack__` or for PyTorch may be a capsule, as the same kind of array as
/// `model`, if that can be found.
nb::object array_like(nb::handle model, Framework framework, nb::object exported);

}  // namespace knap::python
