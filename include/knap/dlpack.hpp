// Exchanges arrays with NumPy, PyTorch, JAX and CuPy as DLPack tensors, without copying. Elements
// are numbers, `bool` or complex numbers.
#pragma once

#include <complex>

#include "knap/complex.hpp"
#include "knap/detail/dlpack.hpp"
#include "knap/stream.hpp"

namespace knap {

/// A span of the memory of a `DLManagedTensor` or a `DLManagedTensorVersioned`. Does not wait. knap
/// calls the tensor's deleter once the spans are gone and their work has finished.
///
/// Throws if the tensor is null, if its type, rank or device does not match, or if it is read-only
/// or broadcast while `T` is not const. The caller then still owns the tensor.
template <class T, int Rank = 1, class Tensor>
Span<T, Rank> from_dlpack(const Device& dev, Tensor* tensor, detail::Caller here = {}) {
  return Span<T, Rank>(
      detail::import_tensor(dev.knap_state(), tensor, detail::tensor_kind<T, Rank>(), here));
}

/// A new tensor that keeps the span's memory alive until the tensor's deleter is called. Waits for
/// the work on that memory. The consumer must likewise finish its work before it calls the deleter.
///
/// A span of const elements needs `to_dlpack<DLManagedTensorVersioned>`. Throws for a
/// default-constructed span, on Vulkan, during `Device::record`, or if the awaited work failed.
template <class Tensor = DLManagedTensor, class T, int Rank>
Tensor* to_dlpack(const Span<T, Rank>& span, detail::Caller here = {}) {
  return detail::exported<Tensor>(span, nullptr, here);
}

/// The same for a tensor that will be used on the stream `consumer`, which the tensor also keeps
/// alive. That stream waits for the span's work, so neither side has to block the host.
template <class Tensor = DLManagedTensor, class T, int Rank>
Tensor* to_dlpack(const Span<T, Rank>& span, const Stream& consumer, detail::Caller here = {}) {
  return detail::exported<Tensor>(span, &consumer, here);
}

}  // namespace knap
