#pragma once

#include <map>
#include <mutex>

#include "drivers/opencl/adapter.hpp"

namespace knap::opencl {

/// A device's context and its buffers. OpenCL exposes no addresses, so knap makes up an address
/// from a buffer's number and an offset.
class Context {
 public:
  struct BufferLocation {
    cl_mem buffer;
    size_t offset;
  };
  static constexpr int offset_bits = 40;

  /// Uses the caller's context `given`, or creates a context if that is null.
  Context(const Adapter& device, cl_context given);

  cl_command_queue new_queue() const;
  runtime::Address allocate(int64_t bytes);
  runtime::Adopted adopt(cl_mem buffer, int64_t offset, int64_t bytes);
  void release(runtime::Address address) noexcept;
  /// The buffer is null for an empty array.
  BufferLocation locate(runtime::Address address) const;

  const Api& api = Api::get();
  const Adapter& adapter;
  cl_context handle = nullptr;
  /// A separate queue for mapping, which on a stream's queue would wait for the stream's work.
  cl_command_queue mapping_queue = nullptr;

 private:
  struct Entry {
    cl_mem buffer = nullptr;
    int references = 0;
  };

  /// Registers a buffer and takes over one reference to it. A buffer always gets the same number
  /// while it is registered, so that overlapping spans have overlapping addresses.
  runtime::Address enter(cl_mem buffer);

  mutable std::mutex mutex_;
  std::vector<Entry> buffers_{1};
  std::map<cl_mem, size_t> numbers_;
  std::vector<size_t> unused_numbers_;
};

}  // namespace knap::opencl
