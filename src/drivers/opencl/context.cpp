#include "drivers/opencl/context.hpp"

#include <array>
#include <utility>

namespace knap::opencl {

Context::Context(const Adapter& device) : adapter(device) {
  // By default, PoCL 7 moves loads across barriers and lets one item branch for all.
  if (device.pocl_version() >= 7) {
    setenv("POCL_WORK_GROUP_METHOD", "cbs", 0);
    setenv("POCL_PREGION_VALUE_REMAT", "0", 0);
  }
  const std::array<cl_context_properties, 3> properties{
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(device.platform), 0};
  cl_int result = CL_SUCCESS;
  handle = api.clCreateContext(properties.data(), 1, &device.id, nullptr, nullptr, &result);
  check(result, "making a context");
  mapping_queue = new_queue();
}

cl_command_queue Context::new_queue() const {
  cl_int result = CL_SUCCESS;
  cl_command_queue queue =
      api.clCreateCommandQueue(handle, adapter.id, CL_QUEUE_PROFILING_ENABLE, &result);
  check(result, "making a queue");
  return queue;
}

runtime::Address Context::allocate(int64_t bytes) {
  cl_int result = CL_SUCCESS;
  cl_mem buffer = api.clCreateBuffer(handle, CL_MEM_READ_WRITE, bytes, nullptr, &result);
  if (result == CL_MEM_OBJECT_ALLOCATION_FAILURE || result == CL_INVALID_BUFFER_SIZE) return 0;
  check(result, "an allocation");
  const std::lock_guard lock(mutex_);
  if (unused_numbers_.empty()) {
    unused_numbers_.push_back(buffers_.size());
    buffers_.push_back(nullptr);
  }
  const size_t number = unused_numbers_.back();
  unused_numbers_.pop_back();
  buffers_[number] = buffer;
  return number << offset_bits;
}

// OpenCL keeps a buffer until the work that uses it is done.
void Context::release(runtime::Address address) noexcept {
  const std::lock_guard lock(mutex_);
  api.clReleaseMemObject(std::exchange(buffers_[address >> offset_bits], nullptr));
  unused_numbers_.push_back(address >> offset_bits);
}

Context::Place Context::locate(runtime::Address address) const {
  const size_t number = address >> offset_bits;
  const std::lock_guard lock(mutex_);
  return {number < buffers_.size() ? buffers_[number] : nullptr, address - (number << offset_bits)};
}

}  // namespace knap::opencl
