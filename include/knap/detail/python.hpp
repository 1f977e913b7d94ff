// The interface between an extension and the module `knap`, which python/ implements. No exception
// crosses it, since the two may have been built with different versions of nanobind.
#pragma once

#include <Python.h>

#include "knap/complex.hpp"
#include "knap/stream.hpp"

namespace knap::detail {

/// A span's static type. Elements of several numbers take an array's last dimensions.
struct SpanType {
  const Layout& layout;
  int rank;
  bool is_writable;
  bool is_complex;
};

template <class T, int Rank>
SpanType span_type() {
  using Value = std::remove_const_t<T>;
  return {layout_of<Value>(), Rank, !std::is_const_v<T>,
          std::same_as<Value, std::complex<float>> || std::same_as<Value, std::complex<double>>};
}

/// One call from Python. Its first array decides its device, its stream and the kind of its
/// results.
class PythonCall {
 public:
  PythonCall() = default;
  PythonCall(const PythonCall&) = delete;
  PythonCall& operator=(const PythonCall&) = delete;
  virtual ~PythonCall() = default;

  // If one of these fails, it raises a Python exception, and returns nothing or null.

  virtual std::optional<UntypedSpan> take(PyObject* array, SpanType kind,
                                          const char* name) noexcept = 0;
  virtual PyObject* give(const UntypedSpan& span, SpanType kind) noexcept = 0;
  virtual std::optional<Device> device() noexcept = 0;
};

/// The capsule that holds a `JoinCall`.
inline constexpr const char* join_call_name = "knap._core._join_call";

/// Returns the call that this thread is in, or begins one.
using JoinCall = std::shared_ptr<PythonCall> (*)();

/// Null if the module cannot be imported.
inline std::shared_ptr<PythonCall> join_call() noexcept {
  static constinit void* join = nullptr;  // the GIL guards it, and an import may release that
  if (join == nullptr) join = PyCapsule_Import(join_call_name, 0);
  return join == nullptr ? nullptr : (*static_cast<JoinCall*>(join))();
}

}  // namespace knap::detail
