// DLPack tensors, which NumPy, PyTorch, JAX and CuPy exchange with no copy.
#pragma once

#include <complex>

#include "knap/complex.hpp"
#include "knap/stream.hpp"

// <dlpack/dlpack.h> defines these.
struct DLManagedTensor;
struct DLManagedTensorVersioned;

namespace knap {
namespace detail {

/// What a span is to DLPack. Its elements are complex if the layout has two fields.
struct TensorKind {
  const Layout& layout;
  int rank;
  bool is_writable;
};

template <class T, int Rank>
TensorKind tensor_kind() {
  using Value = std::remove_const_t<T>;
  static_assert(Number<Value> || std::same_as<Value, std::complex<float>> ||
                    std::same_as<Value, std::complex<double>>,
                "knap: a tensor's elements are real or complex numbers");
  return {layout_of<Value>(), Rank, !std::is_const_v<T>};
}

UntypedSpan import_tensor(DeviceState& device, DLManagedTensor* tensor, TensorKind kind,
                          SourceLocation here);
UntypedSpan import_tensor(DeviceState& device, DLManagedTensorVersioned* tensor, TensorKind kind,
                          SourceLocation here);
/// `consumer` may be null.
void export_tensor(const UntypedSpan& span, TensorKind kind, const Stream* consumer,
                   DLManagedTensor*& tensor, SourceLocation here);
void export_tensor(const UntypedSpan& span, TensorKind kind, const Stream* consumer,
                   DLManagedTensorVersioned*& tensor, SourceLocation here);

template <class Tensor, class T, int Rank>
Tensor* exported(const Span<T, Rank>& span, const Stream* consumer, SourceLocation here) {
  static_assert(!std::is_const_v<T> || std::same_as<Tensor, DLManagedTensorVersioned>,
                "knap: only a DLManagedTensorVersioned can say that it is read-only");
  Tensor* tensor = nullptr;
  export_tensor(span.knap_span(), tensor_kind<T, Rank>(), consumer, tensor, here);
  return tensor;
}

}  // namespace detail

/// A span of a `DLManagedTensor` or a `DLManagedTensorVersioned`. knap calls the tensor's deleter
/// once the spans are gone and their work is done; but if this throws, the tensor is still yours.
template <class T, int Rank = 1, class Tensor>
Span<T, Rank> from_dlpack(const Device& dev, Tensor* tensor,
                          detail::SourceLocation here = detail::SourceLocation::current()) {
  return Span<T, Rank>(
      detail::import_tensor(dev.knap_state(), tensor, detail::tensor_kind<T, Rank>(), here));
}

/// A tensor that keeps the span's memory until its deleter is called. This waits for the work on
/// that memory, and the tensor's user must likewise finish before deleting it.
template <class Tensor = DLManagedTensor, class T, int Rank>
Tensor* to_dlpack(const Span<T, Rank>& span,
                  detail::SourceLocation here = detail::SourceLocation::current()) {
  return detail::exported<Tensor>(span, nullptr, here);
}

/// The same for use on a stream, which the tensor also keeps. Neither side has to wait.
template <class Tensor = DLManagedTensor, class T, int Rank>
Tensor* to_dlpack(const Span<T, Rank>& span, const Stream& consumer,
                  detail::SourceLocation here = detail::SourceLocation::current()) {
  return detail::exported<Tensor>(span, &consumer, here);
}

}  // namespace knap
