#pragma once

#include <map>
#include <mutex>

#include "drivers/opencl/adapter.hpp"

namespace knap::opencl {

/// A device's context and its buffers. OpenCL gives no addresses, so one is made of a
/// buffer's number and an offset.
class Context {
 public:
  struct ScalarRef {
    cl_mem buffer;
    size_t offset;
  };
  static constexpr int offset_bits = 40;

  /// It makes one, unless it is given the caller's.
  Context(const Adapter& device, cl_context given);

  cl_command_queue new_queue() const;
  runtime::Address allocate(int64_t bytes);
  runtime::Adopted adopt(cl_mem buffer, int64_t offset, int64_t bytes);
  void release(runtime::Address address) noexcept;
  /// The buffer is null for an empty array.
  ScalarRef locate(runtime::Address address) const;

  const Api& api = Api::get();
  const Adapter& adapter;
  cl_context handle = nullptr;
  /// Mapping on a stream would wait for its work.
  cl_command_queue mapping_queue = nullptr;

 private:
  struct Entry {
    cl_mem buffer = nullptr;
    int references = 0;
  };

  /// It takes over one reference. A buffer has one number, so that overlaps show in addresses.
  runtime::Address enter(cl_mem buffer);

  mutable std::mutex mutex_;
  std::vector<Entry> buffers_{1};
  std::map<cl_mem, size_t> numbers_;
  std::vector<size_t> unused_numbers_;
};

}  // namespace knap::opencl
