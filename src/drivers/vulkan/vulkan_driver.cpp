#include "drivers/vulkan/vulkan_driver.hpp"

#include <fmt/format.h>

#include <atomic>
#include <cstring>

#include "drivers/vulkan/vulkan_program.hpp"

namespace knap::vulkan {

using runtime::Address;

namespace {

class VulkanDriver final : public runtime::Driver {
 public:
  VulkanDriver(const Adapter& adapter, const Target& chosen)
      : context_(adapter, chosen),
        staging_(Chunk::make(adapter, context_.device, staging_bytes, Chunk::Home::host)) {
    if (staging_ == nullptr) throw runtime::DriverError("the host is out of memory");
    target = chosen;
    description = fmt::format("{}, {}", adapter.properties.properties.deviceName,
                              adapter.properties12.driverInfo);
    for (const VkMemoryHeap& heap :
         std::span(adapter.memory.memoryHeaps, adapter.memory.memoryHeapCount)) {
      if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0)
        memory_bytes = std::max(memory_bytes, static_cast<int64_t>(heap.size));
    }
    // Less what the pool and the heap may add.
    max_allocation_bytes = static_cast<int64_t>(std::min<uint64_t>(
                               adapter.properties11.maxMemoryAllocationSize, memory_bytes)) -
                           (4 << 20);
    if (adapter.is_old_lavapipe()) {
      known_fault =
          "lavapipe before Mesa 26.2 ends a kernel's loops after 65,535 rounds, miscompiles some "
          "with 64-bit values, rounds twice in fma and takes an ordered atomic for a barrier, so "
          "results may be wrong; use a later one, or cpu";
    }
  }

  Address allocate(int64_t bytes) override { return context_.heap.allocate(whole_blocks(bytes)); }

  void release(Address address, int64_t bytes) noexcept override {
    try {
      context_.heap.release(address, whole_blocks(bytes));
    } catch (const runtime::DriverError&) {
      return;  // the device is lost, and its memory with it
    }
  }

  void upload(Address to, const void* from, int64_t bytes) override {
    in_pieces(to, bytes, [&](Heap::Place place, int64_t done, VkDeviceSize size) {
      std::memcpy(staging_->mapped, static_cast<const char*>(from) + done, size);
      const VkBufferCopy copy{0, place.offset, size};
      context_.queue.add([&](VkCommandBuffer commands) {
        api_.vkCmdCopyBuffer(commands, staging_->buffer, place.buffer, 1, &copy);
      });
      synchronize();
    });
  }

  void download(void* to, Address from, int64_t bytes) override {
    in_pieces(from, bytes, [&](Heap::Place place, int64_t done, VkDeviceSize size) {
      const VkBufferCopy copy{place.offset, 0, size};
      const VkMemoryBarrier for_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                     VK_ACCESS_TRANSFER_WRITE_BIT, VK_ACCESS_HOST_READ_BIT};
      context_.queue.add([&](VkCommandBuffer commands) {
        api_.vkCmdCopyBuffer(commands, place.buffer, staging_->buffer, 1, &copy);
        api_.vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                                  VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &for_host, 0, nullptr, 0,
                                  nullptr);
      });
      synchronize();
      std::memcpy(static_cast<char*>(to) + done, staging_->mapped, size);
    });
  }

  void zero(Address address, int64_t bytes) override {
    const Heap::Place place = context_.heap.locate(address);
    context_.queue.add([&](VkCommandBuffer commands) {
      api_.vkCmdFillBuffer(commands, place.buffer, place.offset, (bytes + 3) / 4 * 4, 0);
    });
  }

  std::shared_ptr<runtime::Program> build(const ir::Module& module,
                                          const passes::Variant& variant) override {
    const auto is_at_risk = [](const ir::Op& op) {
      return op.is_loop() || op.is(ir::Operation::fma) || op.acquires() || op.releases();
    };
    if (!known_fault.empty() && module.any_operation(is_at_risk) && !has_warned_.exchange(true))
      fmt::print(stderr, "{}: warning: kernel {:?} runs on {}: {}\n",
                 ir::to_string(module.location), module.name(), target.name, known_fault);
    return build_program(context_, target, module, variant);
  }

  void synchronize() override { context_.queue.finish(); }

  double milliseconds_for(const std::function<void()>& queue_work) override {
    const uint32_t bits = context_.adapter.timestamp_bits;
    if (bits == 0) throw runtime::DriverError("the device has no clock to time its work by");
    const VkQueryPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                     .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                     .queryCount = 2};
    VkQueryPool pool = nullptr;
    check(api_.vkCreateQueryPool(context_.device, &info, nullptr, &pool), "timing");
    const auto retire = [&](VkQueryPool used) {
      context_.queue.retire(
          [this, used] { api_.vkDestroyQueryPool(context_.device, used, nullptr); });
    };
    const std::unique_ptr<VkQueryPool_T, decltype(retire)> owner(pool, retire);
    const auto stamp = [&](uint32_t query) {
      context_.queue.add([&](VkCommandBuffer commands) {
        if (query == 0) api_.vkCmdResetQueryPool(commands, pool, 0, 2);
        api_.vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, query);
      });
    };
    const Queue::Hold hold(context_.queue);
    stamp(0);
    queue_work();
    stamp(1);
    synchronize();
    std::array<uint64_t, 2> ticks{};
    check(api_.vkGetQueryPoolResults(context_.device, pool, 0, 2, sizeof(ticks), ticks.data(),
                                     sizeof(uint64_t),
                                     VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
          "timing");
    const uint64_t elapsed = (ticks[1] - ticks[0]) & (UINT64_MAX >> (64 - bits));
    return static_cast<double>(elapsed) * context_.adapter.limits().timestampPeriod * 1e-6;
  }

 private:
  static constexpr int64_t staging_bytes = 16 << 20;

  static int64_t whole_blocks(int64_t bytes) {
    return (bytes + Heap::alignment - 1) / Heap::alignment * Heap::alignment;
  }

  /// Calls `move(place, bytes done, size)` for pieces that fit the staging buffer.
  template <class Move>
  void in_pieces(Address address, int64_t bytes, const Move& move) {
    const std::lock_guard lock(staging_mutex_);
    for (int64_t done = 0; done < bytes; done += staging_bytes)
      move(context_.heap.locate(address + done), done, std::min(bytes - done, staging_bytes));
  }

  Context context_;
  const Api& api_ = context_.api;
  std::mutex staging_mutex_;
  std::unique_ptr<Chunk> staging_;
  std::atomic<bool> has_warned_ = false;
};

}  // namespace

std::vector<runtime::Candidate> list_devices() {
  std::vector<runtime::Candidate> found;
  for (const auto& adapter : Adapter::all())
    found.push_back({std::to_string(found.size()), adapter->kind(), adapter->problem()});
  return found;
}

std::unique_ptr<runtime::Driver> open_device(const std::string& which) {
  const Adapter& adapter = *Adapter::all()[runtime::number_among(list_devices(), which)];
  return std::make_unique<VulkanDriver>(adapter, adapter.target("vulkan:" + which));
}

}  // namespace knap::vulkan
