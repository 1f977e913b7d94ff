#include "drivers/opencl/context.hpp"

#include <array>
#include <utility>

#include "platform/environment.hpp"

namespace knap::opencl {

Context::Context(const Adapter& device, cl_context given) : adapter(device), handle(given) {
  if (needs(device.target(Dialect::opencl, ""), Workaround::pocl_work_group_method)) {
    platform::set_default_environment_variable("POCL_WORK_GROUP_METHOD", "cbs");
    platform::set_default_environment_variable("POCL_PREGION_VALUE_REMAT", "0");
  }
  const std::array<cl_context_properties, 3> properties{
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(device.platform), 0};
  cl_int result = CL_SUCCESS;
  if (given == nullptr)
    handle = api.clCreateContext(properties.data(), 1, &device.id, nullptr, nullptr, &result);
  check(result, "making a context");
  mapping_queue = new_queue();
  if (given != nullptr) api.clRetainContext(given);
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
  if (result == CL_MEM_OBJECT_ALLOCATION_FAILURE || result == CL_INVALID_BUFFER_SIZE ||
      result == CL_OUT_OF_RESOURCES || result == CL_OUT_OF_HOST_MEMORY)
    return 0;
  check(result, "an allocation");
  return enter(buffer);
}

runtime::Adopted Context::adopt(cl_mem buffer, int64_t offset, int64_t bytes) {
  const auto get = api.clGetMemObjectInfo;
  if (query<cl_mem_object_type>(get, buffer, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER)
    throw SystemError("this is an image or a pipe, and not a buffer");
  if (query<cl_context>(get, buffer, CL_MEM_CONTEXT) != handle)
    throw SystemError(
        "the buffer is of another context; open the device with native::wrap_opencl_device");
  const auto size = static_cast<int64_t>(query<size_t>(get, buffer, CL_MEM_SIZE));
  if (offset < 0 || offset + bytes > size)
    throw SystemError(
        fmt::format("bytes {} to {} are not all in a buffer of {}", offset, offset + bytes, size));
  offset += static_cast<int64_t>(query<size_t>(get, buffer, CL_MEM_OFFSET));
  if (auto* const whole = query<cl_mem>(get, buffer, CL_MEM_ASSOCIATED_MEMOBJECT)) buffer = whole;
  api.clRetainMemObject(buffer);
  const runtime::Address start = enter(buffer);
  return {start + offset, {buffer, [this, start](cl_mem) { release(start); }}};
}

runtime::Address Context::enter(cl_mem buffer) {
  const std::lock_guard lock(mutex_);
  size_t& number = numbers_[buffer];
  if (number == 0) {
    if (unused_numbers_.empty()) {
      unused_numbers_.push_back(buffers_.size());
      buffers_.emplace_back();
    }
    number = unused_numbers_.back();
    unused_numbers_.pop_back();
  }
  buffers_[number] = {buffer, buffers_[number].references + 1};
  return number << offset_bits;
}

// OpenCL keeps a buffer until the work that uses it is done.
void Context::release(runtime::Address address) noexcept {
  const std::lock_guard lock(mutex_);
  Entry& entry = buffers_[address >> offset_bits];
  api.clReleaseMemObject(entry.buffer);
  if (--entry.references > 0) return;
  numbers_.erase(std::exchange(entry.buffer, nullptr));
  unused_numbers_.push_back(address >> offset_bits);
}

Context::BufferLocation Context::locate(runtime::Address address) const {
  const size_t number = address >> offset_bits;
  const std::lock_guard lock(mutex_);
  return {number < buffers_.size() ? buffers_[number].buffer : nullptr,
          address - (number << offset_bits)};
}

}  // namespace knap::opencl
