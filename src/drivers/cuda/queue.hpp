#pragma once

#include <mutex>

#include "drivers/cuda/api.hpp"
#include "runtime/streams/switchable_handle.hpp"

namespace knap::cuda {

/// A device's primary context, which the CUDA runtime and its libraries share.
class Context {
 public:
  ContextGuard bind() const { return {api, handle}; }

  std::unique_ptr<runtime::Queue> make_queue();
  std::unique_ptr<runtime::PinnedBlock> pin(int64_t bytes) const;
  /// Captures the commands that `issue` queues into a CUDA graph.
  std::unique_ptr<runtime::Replay> capture(const std::function<void(runtime::Queue&)>& issue) const;
  /// After `main` returns, CUDA may have shut down. The wait then fails harmlessly.
  void wait_for_all_queues() noexcept;

  const Api& api = Api::get();
  CUcontext handle = nullptr;

 private:
  std::mutex mutex_;
  std::vector<runtime::Queue*> queues_;
};

const runtime::SwitchableHandle<CUstream>& stream_of(runtime::Queue& queue);

}  // namespace knap::cuda
