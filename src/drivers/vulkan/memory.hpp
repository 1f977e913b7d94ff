#pragma once

#include <map>
#include <mutex>

#include "drivers/vulkan/adapter.hpp"

namespace knap::vulkan {

/// One Vulkan memory allocation, and a buffer that covers it.
class Chunk {
 public:
  enum class Home : uint8_t { device, host };

  /// Returns null if there is not enough memory.
  static std::unique_ptr<Chunk> make(const Adapter& adapter, VkDevice device, int64_t bytes,
                                     Home home);
  explicit Chunk(VkDevice device) : device_(device) {}
  Chunk(const Chunk&) = delete;
  Chunk& operator=(const Chunk&) = delete;
  ~Chunk();

  VkBuffer buffer = nullptr;
  runtime::Address address = 0;
  void* mapped = nullptr;

 private:
  VkDevice device_;
  VkDeviceMemory memory_ = nullptr;
};

/// A sub-allocator. A device may allow only 4,096 allocations, so small arrays share chunks.
class Heap {
 public:
  struct BufferLocation {
    VkBuffer buffer;
    VkDeviceSize offset;
  };
  static constexpr int64_t alignment = 256;

  Heap(const Adapter& adapter, VkDevice device) : adapter_(adapter), device_(device) {}

  /// `bytes` must be a multiple of `alignment`. Returns 0 if the device is out of memory.
  runtime::Address allocate(int64_t bytes);
  void release(runtime::Address address, int64_t bytes);
  BufferLocation locate(runtime::Address address);

 private:
  struct Divided {
    std::unique_ptr<Chunk> chunk;
    int64_t bytes;
    /// The free list: the size of each unused range, by address. Adjacent ranges are merged.
    std::map<runtime::Address, int64_t> gaps;
  };

  const Adapter& adapter_;
  VkDevice device_;
  std::mutex mutex_;
  std::map<runtime::Address, Divided> chunks_;
};

}  // namespace knap::vulkan
