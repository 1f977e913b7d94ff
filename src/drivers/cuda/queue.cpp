#include "drivers/cuda/queue.hpp"
#include "drivers/cuda/graph.hpp"

namespace knap::cuda {
namespace {

using runtime::Address;
using runtime::PinnedBlock;

class CudaEvent final : public runtime::QueueEvent {
 public:
  CudaEvent(const Context& context, CUstream stream, bool is_timed)
      : event(nullptr, context.api.cuEventDestroy), context_(context) {
    const ContextGuard bound = context.bind();
    CUevent made = nullptr;
    api_.check(api_.cuEventCreate(&made, is_timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING),
               "making an event");
    event.reset(made);
    api_.check(api_.cuEventRecord(made, stream), "making an event");
  }

  bool is_reached() override {
    const ContextGuard bound = context_.bind();
    const CUresult result = api_.cuEventQuery(event.get());
    if (result != CUDA_ERROR_NOT_READY) api_.check(result, "asking after an event");
    return result == CUDA_SUCCESS;
  }

  void wait() override {
    const ContextGuard bound = context_.bind();
    api_.check(api_.cuEventSynchronize(event.get()), "waiting for an event");
  }

  double milliseconds_since(QueueEvent& earlier) override {
    const ContextGuard bound = context_.bind();
    float milliseconds = 0;
    api_.check(
        api_.elapsed_time(&milliseconds, static_cast<CudaEvent&>(earlier).event.get(), event.get()),
        "timing");
    return milliseconds;
  }

  Owned<CUevent> event;

 private:
  const Context& context_;
  const Api& api_ = context_.api;
};

Owned<CUstream> new_stream(const Context& context) {
  const ContextGuard bound = context.bind();
  CUstream made = nullptr;
  context.api.check(context.api.cuStreamCreate(&made, CU_STREAM_NON_BLOCKING), "making a stream");
  return {made, context.api.cuStreamDestroy};
}

class CudaQueue final : public runtime::Queue {
 public:
  explicit CudaQueue(const Context& context) : own(new_stream(context)), context_(context) {}

  void upload(Address to, const void* from, int64_t bytes) override {
    queue("an upload", api_.cuMemcpyHtoDAsync, to, from, bytes);
    synchronize();
  }
  void download(void* to, Address from, int64_t bytes) override {
    queue("a download", api_.cuMemcpyDtoHAsync, to, from, bytes);
    synchronize();
  }
  void upload_later(Address to, const PinnedBlock& from, int64_t offset, int64_t bytes) override {
    queue("an upload", api_.cuMemcpyHtoDAsync, to, from.data + offset, bytes);
  }
  void download_later(PinnedBlock& to, int64_t offset, Address from, int64_t bytes) override {
    queue("a download", api_.cuMemcpyDtoHAsync, to.data + offset, from, bytes);
  }
  void copy(Address to, Address from, int64_t bytes) override {
    queue("a copy", api_.cuMemcpyDtoDAsync, to, from, bytes);
  }
  void zero(Address address, int64_t bytes) override {
    queue("clearing memory", api_.cuMemsetD8Async, address, 0, bytes);
  }
  void synchronize() override { queue("waiting for the device", api_.cuStreamSynchronize); }

  std::shared_ptr<runtime::QueueEvent> record_event(bool is_timed) override {
    return stream.use(
        [&](CUstream each) { return std::make_shared<CudaEvent>(context_, each, is_timed); });
  }
  void wait_event(runtime::QueueEvent& event) override {
    stream.use([&](CUstream each) { make_wait(each, static_cast<CudaEvent&>(event)); });
  }

  std::any handles() override {
    return stream.use([](CUstream each) { return each; });
  }
  void borrow(void* handle) override {
    auto* const theirs = static_cast<CUstream>(handle);
    if (theirs != nullptr) check_stream(theirs);
    stream.switch_to(theirs, [&](CUstream before, CUstream after) {
      make_wait(after, CudaEvent(context_, before, false));
    });
  }

  const Owned<CUstream> own;
  runtime::SwitchableHandle<CUstream> stream{own.get()};

 private:
  template <class Function, class... Arguments>
  void queue(std::string_view doing, Function function, Arguments... arguments) {
    const ContextGuard bound = context_.bind();
    stream.use([&](CUstream each) { api_.check(function(arguments..., each), doing); });
  }

  void make_wait(CUstream waiter, const CudaEvent& event) const {
    const ContextGuard bound = context_.bind();
    api_.check(api_.cuStreamWaitEvent(waiter, event.event.get(), 0), "waiting for an event");
  }

  void check_stream(CUstream theirs) const {
    if (theirs == CU_STREAM_PER_THREAD)
      throw SystemError("cudaStreamPerThread is another stream in each thread; make one");
    const ContextGuard bound = context_.bind();
    CUcontext home = nullptr;
    api_.check(api_.cuStreamGetCtx(theirs, &home), "inspecting the stream");
    if (home != context_.handle)
      throw SystemError("the stream is not of this device's primary context");
  }

  const Context& context_;
  const Api& api_ = context_.api;
};

class CudaBlock final : public PinnedBlock {
 public:
  CudaBlock(const Context& context, void* memory) : context_(context) {
    data = static_cast<std::byte*>(memory);
  }
  ~CudaBlock() override {
    const ContextGuard bound = context_.bind();
    context_.api.cuMemFreeHost(data);
  }

 private:
  const Context& context_;
};

}  // namespace

const runtime::SwitchableHandle<CUstream>& stream_of(runtime::Queue& queue) {
  return static_cast<CudaQueue&>(queue).stream;
}

std::unique_ptr<runtime::Queue> Context::make_queue() {
  auto queue = std::make_unique<CudaQueue>(*this);
  const std::lock_guard lock(mutex_);
  queues_.push_back(queue.get());
  return queue;
}

// Synchronising the whole context would invalidate another thread's stream capture.
void Context::wait_for_all_queues() noexcept {
  const ContextGuard bound = bind();
  const std::lock_guard lock(mutex_);
  for (runtime::Queue* each : queues_) stream_of(*each).use(api.cuStreamSynchronize);
}

std::unique_ptr<PinnedBlock> Context::pin(int64_t bytes) const {
  const ContextGuard bound = bind();
  void* memory = nullptr;
  const CUresult result = api.cuMemHostAlloc(&memory, bytes, 0);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) return nullptr;
  api.check(result, "pinning memory");
  return std::make_unique<CudaBlock>(*this, memory);
}

std::unique_ptr<runtime::Replay> Context::capture(
    const std::function<void(runtime::Queue&)>& issue) const {
  const ContextGuard bound = bind();
  CudaQueue queue(*this);
  api.check(api.cuStreamBeginCapture(queue.own.get(), CU_STREAM_CAPTURE_MODE_RELAXED), "recording");
  issue(queue);
  CUgraph graph = nullptr;
  api.check(api.cuStreamEndCapture(queue.own.get(), &graph), "recording");
  return replay_of(*this, {graph, api.cuGraphDestroy});
}

}  // namespace knap::cuda
