#pragma once

#include "drivers/vulkan/context.hpp"

namespace knap::vulkan {

inline constexpr int64_t max_argument_bytes = int64_t{32} * 1024;

/// Takes a stream's commands, or those of a recording, which go into one command buffer.
class Queue final : public runtime::Queue {
  using Address = runtime::Address;

 public:
  Queue(Context& context, Batches* batches, VkCommandBuffer recording);

  /// Calls `record` with a command buffer in which all earlier commands have finished.
  template <class Record>
  void add(const Record& record) {
    if (batches_ != nullptr) return batches_->add(record);
    barrier(recording_);
    record(recording_);
  }

  void upload(Address to, const void* from, int64_t bytes) override;
  void download(void* to, Address from, int64_t bytes) override;
  void upload_later(Address to, const runtime::PinnedBlock& from, int64_t offset,
                    int64_t bytes) override;
  void download_later(runtime::PinnedBlock& to, int64_t offset, Address from,
                      int64_t bytes) override;
  void copy(Address to, Address from, int64_t bytes) override;
  void zero(Address address, int64_t bytes) override;
  std::shared_ptr<runtime::QueueEvent> record_event(bool is_timed) override;
  void wait_event(runtime::QueueEvent& event) override;
  void synchronize() override;
  void hold(int change) override { batches_->hold(change); }
  std::any handles() override;

  /// Where a launch's arguments go if they do not fit in push constants.
  const Address argument_block;
  const Heap::BufferLocation argument_location;

 private:
  void copy_between(Heap::BufferLocation to, Heap::BufferLocation from, int64_t bytes,
                    bool is_for_host);
  /// Calls `move(staging, bytes done, size)` for pieces that fit the staging buffer.
  template <class Move>
  void in_pieces(int64_t bytes, const Move& move);

  Context& context_;
  const Api& api_ = context_.api;
  Batches* batches_;
  VkCommandBuffer recording_;
  std::mutex staging_mutex_;
  std::unique_ptr<runtime::PinnedBlock> staging_;
};

/// Returns null if there is not enough memory.
std::unique_ptr<runtime::PinnedBlock> pin(Context& context, int64_t bytes);

std::unique_ptr<runtime::Replay> record(Context& context,
                                        const std::function<void(runtime::Queue&)>& issue);

}  // namespace knap::vulkan
