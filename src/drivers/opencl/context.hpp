#pragma once

#include <mutex>

#include "drivers/opencl/adapter.hpp"

namespace knap::opencl {

/// A device's context and its buffers. OpenCL gives no addresses, so one is made of a
/// buffer's number and an offset.
class Context {
 public:
  struct Place {
    cl_mem buffer;
    size_t offset;
  };
  static constexpr int offset_bits = 40;

  explicit Context(const Adapter& device);

  cl_command_queue new_queue() const;
  runtime::Address allocate(int64_t bytes);
  void release(runtime::Address address) noexcept;
  /// The buffer is null for an empty array.
  Place locate(runtime::Address address) const;

  const Api& api = Api::get();
  const Adapter& adapter;
  cl_context handle = nullptr;
  /// Mapping on a stream would wait for its work.
  cl_command_queue mapping_queue = nullptr;

 private:
  mutable std::mutex mutex_;
  std::vector<cl_mem> buffers_{nullptr};
  std::vector<size_t> unused_numbers_;
};

}  // namespace knap::opencl
