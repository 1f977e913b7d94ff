#pragma once

#include "drivers/vulkan/batches.hpp"
#include "drivers/vulkan/memory.hpp"

namespace knap::vulkan {

/// What a device's queues and programs share. It is never destroyed once it has been given work.
class Context {
 public:
  Context(const Adapter& chosen, const Target& target);

  /// On the next of the device's queues, in turn.
  Batches& new_batches();

  /// Has `destroy` called at a later wait, when all work given so far is done. A destructor that
  /// runs after `main` may call this, and must not call Vulkan.
  void retire(std::function<void()> destroy);
  void destroy_retired();

  const Api& api = Api::get();
  const Adapter& adapter;
  VkDevice device = adapter.create_device();
  Heap heap{adapter, device};
  VkPipelineLayout layout = nullptr;

 private:
  struct Retired {
    /// The last batch of each of `batches_` that may use it.
    std::vector<uint64_t> after;
    std::function<void()> destroy;
  };

  std::mutex mutex_;
  std::deque<SharedQueue> queues_;
  std::deque<Batches> batches_;
  std::deque<Retired> retired_;
};

}  // namespace knap::vulkan
