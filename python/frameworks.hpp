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

/// DLPack cannot say so, and PyTorch exports such a view all the same.
bool is_negated(Framework framework, nb::handle array);

/// Lets the framework's autograd know that the array is about to change.
void note_write(Framework framework, nb::handle array);

/// `exported`, which has `__dlpack__`, as the same kind of array as `model`, if that can be found.
nb::object array_like(nb::handle model, nb::object exported);

}  // namespace knap::python
