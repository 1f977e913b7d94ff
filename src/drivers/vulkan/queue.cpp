#include "drivers/vulkan/queue.hpp"

#include <cstring>

#include "knap/native.hpp"

namespace knap::vulkan {
namespace {

using runtime::PinnedBlock;

class HostChunk final : public PinnedBlock {
 public:
  HostChunk(Context& context, std::shared_ptr<Chunk> own)
      : chunk(std::move(own)), context_(context) {
    data = static_cast<std::byte*>(chunk->mapped);
  }
  ~HostChunk() override {
    context_.retire([kept = std::move(chunk)] {});
  }

  std::shared_ptr<Chunk> chunk;

 private:
  Context& context_;
};

Heap::BufferLocation place_in(const PinnedBlock& block, int64_t offset) {
  return {static_cast<const HostChunk&>(block).chunk->buffer, static_cast<VkDeviceSize>(offset)};
}

class VulkanEvent final : public runtime::QueueEvent {
 public:
  VulkanEvent(Context& context, Batches& own, bool is_timed) : batches(own), context_(context) {
    if (is_timed) {
      if (context.adapter.timestamp_bits == 0)
        throw SystemError("the device has no clock to time its work by");
      const VkQueryPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                       .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                       .queryCount = 1};
      check(api_.vkCreateQueryPool(context.device, &info, nullptr, &pool_), "timing");
      batches.add([&](VkCommandBuffer commands) {
        api_.vkCmdResetQueryPool(commands, pool_, 0, 1);
        api_.vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool_, 0);
      });
    }
    // Flush, so that the event does not wait for later work that would join its batch.
    batch = is_timed ? batches.latest() : batches.flush();
  }
  ~VulkanEvent() override {
    if (pool_ == nullptr) return;
    context_.retire([&context = context_, pool = pool_] {
      context.api.vkDestroyQueryPool(context.device, pool, nullptr);
    });
  }

  bool is_reached() override { return batches.has_finished(batch); }
  void wait() override { batches.finish(batch); }
  double milliseconds_since(QueueEvent& earlier) override {
    const uint64_t elapsed = (ticks() - static_cast<VulkanEvent&>(earlier).ticks()) &
                             (UINT64_MAX >> (64 - context_.adapter.timestamp_bits));
    return static_cast<double>(elapsed) * context_.adapter.limits().timestampPeriod * 1e-6;
  }

  Batches& batches;
  uint64_t batch = 0;

 private:
  uint64_t ticks() const {
    uint64_t value = 0;
    check(api_.vkGetQueryPoolResults(context_.device, pool_, 0, 1, sizeof(value), &value,
                                     sizeof(value),
                                     VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
          "timing");
    return value;
  }

  Context& context_;
  const Api& api_ = context_.api;
  VkQueryPool pool_ = nullptr;
};

/// A secondary command buffer, which a stream's batches can hold among their other commands.
class Recorded final : public runtime::Replay {
 public:
  explicit Recorded(Context& context) : context_(context) {
    const VkCommandPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                       .queueFamilyIndex = context.adapter.queue_family};
    check(api_.vkCreateCommandPool(context.device, &info, nullptr, &pool_), "recording");
  }
  ~Recorded() override {
    context_.retire([&context = context_, pool = pool_, block = argument_block_] {
      context.api.vkDestroyCommandPool(context.device, pool, nullptr);
      if (block != 0) context.heap.release(block, max_argument_bytes);
    });
  }

  void fill(const std::function<void(runtime::Queue&)>& issue) {
    const VkCommandBufferAllocateInfo one{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                          .commandPool = pool_,
                                          .level = VK_COMMAND_BUFFER_LEVEL_SECONDARY,
                                          .commandBufferCount = 1};
    check(api_.vkAllocateCommandBuffers(context_.device, &one, &commands_), "recording");
    const VkCommandBufferInheritanceInfo nothing{VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
    const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                        .flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT,
                                        .pInheritanceInfo = &nothing};
    check(api_.vkBeginCommandBuffer(commands_, &info), "recording");
    Queue queue(context_, nullptr, commands_);
    argument_block_ = queue.argument_block;
    issue(queue);
    check(api_.vkEndCommandBuffer(commands_), "recording");
  }

  void run(runtime::Queue& queue) override {
    static_cast<Queue&>(queue).add(
        [&](VkCommandBuffer outer) { api_.vkCmdExecuteCommands(outer, 1, &commands_); });
  }

 private:
  Context& context_;
  const Api& api_ = context_.api;
  VkCommandPool pool_ = nullptr;
  VkCommandBuffer commands_ = nullptr;
  runtime::Address argument_block_ = 0;
};

runtime::Address new_argument_block(Context& context) {
  const runtime::Address block = context.heap.allocate(max_argument_bytes);
  if (block == 0) throw SystemError("the device is out of memory");
  return block;
}

}  // namespace

Queue::Queue(Context& context, Batches* batches, VkCommandBuffer recording)
    : argument_block(new_argument_block(context)),
      argument_location(context.heap.locate(argument_block)),
      context_(context),
      batches_(batches),
      recording_(recording) {}

template <class Move>
void Queue::in_pieces(int64_t bytes, const Move& move) {
  constexpr int64_t staging_bytes = 16 << 20;
  const std::lock_guard lock(staging_mutex_);
  if (staging_ == nullptr) staging_ = pin(context_, staging_bytes);
  if (staging_ == nullptr) throw SystemError("the host is out of memory");
  for (int64_t done = 0; done < bytes; done += staging_bytes)
    move(*staging_, done, std::min(bytes - done, staging_bytes));
}

void Queue::upload(Address to, const void* from, int64_t bytes) {
  in_pieces(bytes, [&](PinnedBlock& staging, int64_t done, int64_t size) {
    std::memcpy(staging.data, static_cast<const char*>(from) + done, size);
    upload_later(to + done, staging, 0, size);
    synchronize();
  });
}

void Queue::download(void* to, Address from, int64_t bytes) {
  in_pieces(bytes, [&](PinnedBlock& staging, int64_t done, int64_t size) {
    download_later(staging, 0, from + done, size);
    synchronize();
    std::memcpy(static_cast<char*>(to) + done, staging.data, size);
  });
}

void Queue::copy_between(Heap::BufferLocation to, Heap::BufferLocation from, int64_t bytes,
                         bool is_for_host) {
  const VkBufferCopy region{from.offset, to.offset, static_cast<VkDeviceSize>(bytes)};
  const VkMemoryBarrier for_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                 VK_ACCESS_TRANSFER_WRITE_BIT, VK_ACCESS_HOST_READ_BIT};
  add([&](VkCommandBuffer commands) {
    api_.vkCmdCopyBuffer(commands, from.buffer, to.buffer, 1, &region);
    if (!is_for_host) return;
    api_.vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT,
                              0, 1, &for_host, 0, nullptr, 0, nullptr);
  });
}

void Queue::upload_later(Address to, const PinnedBlock& from, int64_t offset, int64_t bytes) {
  copy_between(context_.heap.locate(to), place_in(from, offset), bytes, false);
}

void Queue::download_later(PinnedBlock& to, int64_t offset, Address from, int64_t bytes) {
  copy_between(place_in(to, offset), context_.heap.locate(from), bytes, true);
}

void Queue::copy(Address to, Address from, int64_t bytes) {
  copy_between(context_.heap.locate(to), context_.heap.locate(from), bytes, false);
}

void Queue::zero(Address address, int64_t bytes) {
  const Heap::BufferLocation location = context_.heap.locate(address);
  add([&](VkCommandBuffer commands) {
    api_.vkCmdFillBuffer(commands, location.buffer, location.offset, (bytes + 3) / 4 * 4, 0);
  });
}

std::any Queue::handles() {
  batches_->flush();
  return native::VulkanQueue{batches_->queue().handle, &batches_->queue().mutex};
}

std::shared_ptr<runtime::QueueEvent> Queue::record_event(bool is_timed) {
  return std::make_shared<VulkanEvent>(context_, *batches_, is_timed);
}

void Queue::wait_event(runtime::QueueEvent& event) {
  const auto& own = static_cast<VulkanEvent&>(event);
  if (&own.batches != batches_) batches_->wait_event(own.batches, own.batch);
}

void Queue::synchronize() {
  batches_->finish(batches_->latest());
  context_.destroy_retired();
}

std::unique_ptr<PinnedBlock> pin(Context& context, int64_t bytes) {
  context.destroy_retired();
  if (static_cast<uint64_t>(bytes) > context.adapter.properties11.maxMemoryAllocationSize)
    return nullptr;
  auto chunk = Chunk::make(context.adapter, context.device, bytes, Chunk::Home::host);
  return chunk == nullptr ? nullptr : std::make_unique<HostChunk>(context, std::move(chunk));
}

std::unique_ptr<runtime::Replay> record(Context& context,
                                        const std::function<void(runtime::Queue&)>& issue) {
  auto recorded = std::make_unique<Recorded>(context);
  recorded->fill(issue);
  return recorded;
}

}  // namespace knap::vulkan
