#include "drivers/opencl/queue.hpp"

#include <numeric>

#include "target/target_info.hpp"

namespace knap::opencl {
namespace {

using runtime::Address;
using runtime::PinnedBlock;

class OpenClEvent final : public runtime::QueueEvent {
 public:
  explicit OpenClEvent(cl_event own) : event(own) {}
  ~OpenClEvent() override { api_.clReleaseEvent(event); }

  bool is_reached() override {
    cl_int status = CL_COMPLETE;
    check(api_.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status), &status,
                              nullptr),
          "asking after an event");
    check(std::min(status, CL_COMPLETE), "the work before an event");
    return status == CL_COMPLETE;
  }
  void wait() override { check(api_.clWaitForEvents(1, &event), "waiting for an event"); }
  double milliseconds_since(QueueEvent& earlier) override {
    return static_cast<double>(nanoseconds() - static_cast<OpenClEvent&>(earlier).nanoseconds()) *
           1e-6;
  }

  cl_event event;

 private:
  int64_t nanoseconds() const {
    cl_ulong time = 0;
    const cl_int result =
        api_.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof(time), &time, nullptr);
    if (result != CL_PROFILING_INFO_NOT_AVAILABLE)
      check(result, "timing");  // a caller's queue may have profiling turned off
    return static_cast<int64_t>(time);
  }

  const Api& api_ = Api::get();
};

class OpenClQueue final : public runtime::Queue {
 public:
  OpenClQueue(const Context& context, const Target& target)
      : handle(context.new_queue()),
        context_(context),
        finish_skips_flushed_(needs(target, Workaround::marker_before_finish)) {}

  void upload(Address to, const void* from, int64_t bytes) override {
    write(to, from, bytes);
    synchronize();
  }
  void download(void* to, Address from, int64_t bytes) override {
    read(to, from, bytes);
    synchronize();
  }
  void upload_later(Address to, const PinnedBlock& from, int64_t offset, int64_t bytes) override {
    write(to, from.data + offset, bytes);
  }
  void download_later(PinnedBlock& to, int64_t offset, Address from, int64_t bytes) override {
    read(to.data + offset, from, bytes);
  }

  void copy(Address to, Address from, int64_t bytes) override {
    const Context::BufferLocation source = context_.locate(from);
    const Context::BufferLocation destination = context_.locate(to);
    queue("a copy", api_.clEnqueueCopyBuffer, source.buffer, destination.buffer, source.offset,
          destination.offset, bytes);
  }

  void zero(Address address, int64_t bytes) override {
    static constexpr std::array<uint8_t, 16> zeros{};
    const auto [buffer, offset] = context_.locate(address);
    const size_t size = (bytes + 3) / 4 * 4;
    queue("clearing memory", api_.clEnqueueFillBuffer, buffer, zeros.data(),
          std::gcd(offset | size, zeros.size()), offset, size);
  }

  std::shared_ptr<runtime::QueueEvent> record_event(bool /*is_timed*/) override {
    return handle.use([&](cl_command_queue each) { return mark_on(each); });
  }
  void wait_event(runtime::QueueEvent& event) override {
    handle.use([&](cl_command_queue each) { make_wait(each, static_cast<OpenClEvent&>(event)); });
  }
  void synchronize() override {
    if (finish_skips_flushed_) record_event(false)->wait();
    check(handle.use(api_.clFinish), "waiting for the device");
  }

  std::any handles() override {
    return handle.use([](cl_command_queue each) { return each; });
  }
  void borrow(void* stream) override {
    auto* const theirs = static_cast<cl_command_queue>(stream);
    if (theirs != nullptr) check_queue(theirs);
    handle.switch_to(theirs, [&](cl_command_queue before, cl_command_queue after) {
      make_wait(after, *mark_on(before));
    });
  }

  // Back-pressure: a driver accepts any number of commands, and holds kilobytes for each until it
  // has run.
  void send(std::string_view doing) {
    constexpr uint32_t commands_per_window = 1024;
    check(handle.use(api_.clFlush), doing);
    if (++sent_ % commands_per_window != 0) return;
    const std::lock_guard lock(mutex_);
    if (const auto earlier = std::exchange(last_window_, record_event(false))) earlier->wait();
  }

  runtime::SwitchableHandle<cl_command_queue> handle;

 private:
  std::shared_ptr<OpenClEvent> mark_on(cl_command_queue each) const {
    cl_event event = nullptr;
    check(api_.clEnqueueMarkerWithWaitList(each, 0, nullptr, &event), "making an event");
    auto made = std::make_shared<OpenClEvent>(event);
    check(api_.clFlush(each), "making an event");
    return made;
  }

  void make_wait(cl_command_queue waiter, const OpenClEvent& event) const {
    check(api_.clEnqueueBarrierWithWaitList(waiter, 1, &event.event, nullptr),
          "waiting for an event");
  }

  void check_queue(cl_command_queue theirs) const {
    const auto get = api_.clGetCommandQueueInfo;
    if (query<cl_context>(get, theirs, CL_QUEUE_CONTEXT) != context_.handle ||
        query<cl_device_id>(get, theirs, CL_QUEUE_DEVICE) != context_.adapter.id)
      throw SystemError(
          "the queue is of another context or device; open the device with "
          "native::wrap_opencl_device");
    if ((query<cl_command_queue_properties>(get, theirs, CL_QUEUE_PROPERTIES) &
         CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0)
      throw SystemError("the queue runs its work out of order, and a stream must not");
  }

  template <class Function, class... Arguments>
  void queue(std::string_view doing, Function function, Arguments... arguments) {
    handle.use([&](cl_command_queue each) {
      check(function(each, arguments..., 0, nullptr, nullptr), doing);
    });
    send(doing);
  }

  void write(Address to, const void* from, int64_t bytes) {
    const auto [buffer, offset] = context_.locate(to);
    queue("an upload", api_.clEnqueueWriteBuffer, buffer, CL_FALSE, offset, bytes, from);
  }
  void read(void* to, Address from, int64_t bytes) {
    const auto [buffer, offset] = context_.locate(from);
    queue("a download", api_.clEnqueueReadBuffer, buffer, CL_FALSE, offset, bytes, to);
  }

  const Context& context_;
  const bool finish_skips_flushed_;
  const Api& api_ = context_.api;
  std::atomic<uint32_t> sent_ = 0;
  std::mutex mutex_;
  std::shared_ptr<runtime::QueueEvent> last_window_;
};

/// Pinned memory as a mapped buffer. Drivers pin the buffers that they allocate for host mapping.
class MappedBuffer final : public PinnedBlock {
 public:
  MappedBuffer(const Context& context, cl_mem buffer)
      : context_(context), buffer_(buffer, context.api.clReleaseMemObject) {}
  ~MappedBuffer() override {
    if (data == nullptr) return;
    context_.api.clEnqueueUnmapMemObject(context_.mapping_queue, buffer_.get(), data, 0, nullptr,
                                         nullptr);
    context_.api.clFinish(context_.mapping_queue);
  }

 private:
  const Context& context_;
  Owned<cl_mem> buffer_;
};

}  // namespace

std::unique_ptr<runtime::Queue> make_queue(const Context& context, const Target& target) {
  return std::make_unique<OpenClQueue>(context, target);
}

const runtime::SwitchableHandle<cl_command_queue>& handle_of(runtime::Queue& queue) {
  return static_cast<OpenClQueue&>(queue).handle;
}

void send(runtime::Queue& queue, std::string_view doing) {
  static_cast<OpenClQueue&>(queue).send(doing);
}

std::unique_ptr<PinnedBlock> pin(const Context& context, int64_t bytes) {
  cl_int result = CL_SUCCESS;
  cl_mem buffer =
      context.api.clCreateBuffer(context.handle, CL_MEM_ALLOC_HOST_PTR, bytes, nullptr, &result);
  if (result != CL_SUCCESS) return nullptr;
  auto block = std::make_unique<MappedBuffer>(context, buffer);
  block->data = static_cast<std::byte*>(context.api.clEnqueueMapBuffer(
      context.mapping_queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, nullptr,
      nullptr, &result));
  return result == CL_SUCCESS ? std::move(block) : nullptr;
}

}  // namespace knap::opencl
