// One call from Python, and the arrays that it takes and gives.
#pragma once

#include <knap/detail/python.hpp>

#include "tensors.hpp"

namespace knap::python {

/// The class `knap.Error`, once the module has made it.
inline nb::handle error_class;

class Call final : public detail::PythonCall {
 public:
  struct Argument {
    nb::object object;
    Tensor tensor;
    Array array;
    /// Its framework frees memory in the order of the call's stream.
    bool is_in_order;
    bool is_written;
  };

  /// The call that this thread is in, or a new one.
  static std::shared_ptr<Call> join();

  Call() = default;
  ~Call() override;

  /// `name` is the argument's, in quotes.
  Array take_array(nb::handle object, const std::string& name, bool is_written = false);
  nb::object give_array(Array array) const;
  Device chosen_device();

  std::optional<detail::UntypedSpan> take(PyObject* array, detail::SpanType kind,
                                          const char* name) noexcept override;
  PyObject* give(const detail::UntypedSpan& span, detail::SpanType kind) noexcept override;
  std::optional<Device> device() noexcept override;

  const std::vector<Argument>& arguments() const { return arguments_; }

  /// Results stay as `Exported`, since a tape lets no other library have them.
  bool is_on_tape = false;

 private:
  void choose_stream(nb::handle object, Framework framework, const std::string& name);

  std::optional<Stream> stream_;
  detail::StreamState* outer_stream_ = nullptr;
  /// On CUDA: the stream's handle, and the framework whose stream it is.
  std::optional<uintptr_t> handle_;
  std::optional<Framework> owner_;
  std::vector<Argument> arguments_;
};

/// Raises `type`, with "argument NAME" and then `rest`.
[[noreturn]] void refuse(PyObject* type, const std::string& name, const std::string& rest);

}  // namespace knap::python
