// Arrays to and from DLPack's capsules.
#pragma once

#include "frameworks.hpp"
#include "types.hpp"

namespace knap::python {

/// A tensor that has been taken out of its capsule.
class Tensor {
 public:
  /// `stream` is the consumer's, for `__dlpack__`.
  Tensor(nb::handle array, nb::handle stream);

  const dlpack::Tensor& description() const { return managed_.tensor; }
  bool is_read_only() const { return (managed_.flags & dlpack::Versioned::read_only) != 0; }
  /// The span keeps the memory alive until its work has finished, or until `release`.
  Array as_array(const Device& dev, const Type& type, bool is_writable) const;
  void release() const { owner_->reset(); }

 private:
  using Owner = std::shared_ptr<std::shared_ptr<void>>;

  dlpack::Versioned managed_{};
  Owner owner_ = std::make_shared<std::shared_ptr<void>>();
};

/// A result that any framework can take.
struct Exported {
  nb::capsule capsule(nb::handle stream, nb::handle max_version) const;
  nb::tuple home() const;

  Array array;
};

/// Asks the producer of a tensor not to order it before any stream.
constexpr int no_ordering = -1;

/// DLPack calls CUDA's default stream 1.
inline nb::object dlpack_stream(std::optional<uintptr_t> stream) {
  return stream ? nb::cast(std::max<uintptr_t>(*stream, 1)) : nb::none();
}

Stream wrapped_stream(const Device& dev, uintptr_t handle);

}  // namespace knap::python
