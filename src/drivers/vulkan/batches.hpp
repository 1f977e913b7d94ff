#pragma once

#include <array>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "drivers/vulkan/adapter.hpp"

namespace knap::vulkan {

/// One of the device's queues. Streams share queues, because there may be more streams than queues.
struct SharedQueue {
  VkQueue handle = nullptr;
  std::mutex mutex;
};

/// Orders the commands that are already recorded before those that follow.
void barrier(VkCommandBuffer commands);

/// Submits commands in order, in batches. A submission costs as much as many commands, so commands
/// that arrive while the device is busy are gathered into one batch. Batches are numbered from 1.
class Batches {
 public:
  Batches(const Adapter& adapter, VkDevice device, SharedQueue& queue);

  /// Calls `record` with a command buffer in which all earlier commands have finished.
  template <class Record>
  void add(const Record& record) {
    std::unique_lock lock(mutex_);
    record(begin_command(lock));
    if (++commands_ >= max_commands_ || should_submit()) submit();
  }

  SharedQueue& queue() const { return queue_; }
  /// The number of the batch that holds the last command.
  uint64_t latest();
  /// Submits the open batch, and returns the number of the last batch.
  uint64_t flush();
  bool has_finished(uint64_t batch);
  void finish(uint64_t batch);
  /// Makes later commands wait for a batch that `other` has already submitted.
  void wait_event(const Batches& other, uint64_t batch);

  /// Adds `change` to a hold count. While the count is positive, a batch is submitted only when it
  /// is full or waited for.
  void hold(int change);

 private:
  static constexpr size_t batch_count = 8;

  /// With two batches in flight, the device does not wait for the host between them.
  bool should_submit() const { return holds_ == 0 && submitted_ - completed_ < 2; }
  VkCommandBuffer& open_batch() { return batches_[submitted_ % batch_count]; }
  VkCommandBuffer begin_command(std::unique_lock<std::mutex>& lock);
  void submit(VkSemaphore awaited = nullptr, uint64_t awaited_batch = 0);
  void wait_for(uint64_t batch, std::unique_lock<std::mutex>& lock);
  void run_submitter();

  const Api& api_ = Api::get();
  VkDevice device_;
  SharedQueue& queue_;
  int max_commands_;
  VkSemaphore progress_ = nullptr;
  std::array<VkCommandBuffer, batch_count> batches_{};

  std::mutex mutex_;
  std::condition_variable has_leftovers_;
  uint64_t submitted_ = 0;
  uint64_t completed_ = 0;
  int commands_ = 0;
  bool is_fed_ = false;
  int holds_ = 0;
};

}  // namespace knap::vulkan
