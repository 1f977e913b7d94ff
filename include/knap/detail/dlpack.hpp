// The type-erased interface to the import and export of DLPack tensors.
#pragma once

#include <complex>

#include "knap/complex.hpp"
#include "knap/stream.hpp"

// <dlpack/dlpack.h> defines these.
struct DLManagedTensor;
struct DLManagedTensorVersioned;

namespace knap::detail {

/// A span's static type, as DLPack needs it. A layout with two fields means complex elements.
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
/// Sets `tensor` to a new tensor. If `consumer` is null, the host waits for the work on the span.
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

}  // namespace knap::detail
