#pragma once

#include "drivers/vulkan/batches.hpp"
#include "drivers/vulkan/memory.hpp"

namespace knap::vulkan {

/// What a device's queues and programs share. A context is never destroyed once it has had work.
class Context {
 public:
  Context(const Adapter& chosen, const Target& target);

  /// Assigns the device's queues in round-robin order.
  Batches& new_batches();

  /// Defers `destroy` to a later wait, when all work submitted so far is done. A destructor that
  /// runs after `main` may call this function, but must not call Vulkan.
  void retire(std::function<void()> destroy);
  void destroy_retired();

  const Api& api = Api::get();
  const Adapter& adapter;
  VkDevice device = adapter.create_device();
  Heap heap{adapter, device};
  VkPipelineLayout layout = nullptr;

 private:
  struct Retired {
    /// For each of `batches_`, the last batch that may use the object.
    std::vector<uint64_t> after;
    std::function<void()> destroy;
  };

  std::mutex mutex_;
  std::deque<SharedQueue> queues_;
  std::deque<Batches> batches_;
  std::deque<Retired> retired_;
};

}  // namespace knap::vulkan
