#pragma once

#include <array>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "drivers/vulkan/adapter.hpp"

namespace knap::vulkan {

/// Commands in order. A submission costs as much as many of them, so those that arrive while the
/// device has enough to do are gathered into one batch. It is never destroyed
/// once it has been given a command.
class Queue {
 public:
  Queue(const Adapter& adapter, VkDevice device);

  /// Calls `record` with a command buffer in which all earlier commands have finished.
  template <class Record>
  void add(const Record& record) {
    std::unique_lock lock(mutex_);
    record(begin_command(lock));
    if (++commands_ >= most_commands || is_hungry()) submit();
  }

  /// Puts what has been recorded before what will be.
  void barrier(VkCommandBuffer commands) const;

  /// Waits for all that has been added.
  void finish();

  /// Has `destroy` called at a later wait, when what has been added is done. A destructor that runs
  /// after `main` may call this, and must not call Vulkan.
  void retire(std::function<void()> destroy);

  /// While one of these lives, a batch goes only when it is full or waited for.
  class Hold {
   public:
    explicit Hold(Queue& queue) : queue_(queue) { queue.hold(1); }
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold() { queue_.hold(-1); }

   private:
    Queue& queue_;
  };

 private:
  static constexpr int most_commands = 64;
  static constexpr size_t batch_count = 8;

  /// With two batches under way, the device does not wait for the host between them.
  bool is_hungry() const { return holds_ == 0 && submitted_ - completed_ < 2; }
  VkCommandBuffer& open_batch() { return batches_[submitted_ % batch_count]; }
  VkCommandBuffer begin_command(std::unique_lock<std::mutex>& lock);
  void submit();
  void wait_for(uint64_t batch, std::unique_lock<std::mutex>& lock);
  void hold(int change);
  void feed();

  const Api& api_ = Api::get();
  VkDevice device_;
  VkQueue queue_ = nullptr;
  VkSemaphore progress_ = nullptr;
  std::array<VkCommandBuffer, batch_count> batches_{};

  std::mutex mutex_;
  std::condition_variable has_leftovers_;
  /// Batches are numbered from 1.
  uint64_t submitted_ = 0;
  uint64_t completed_ = 0;
  int commands_ = 0;
  bool is_fed_ = false;
  int holds_ = 0;
  /// With the last batch that may use each.
  std::deque<std::pair<uint64_t, std::function<void()>>> retired_;
};

}  // namespace knap::vulkan
