#include "drivers/vulkan/memory.hpp"

namespace knap::vulkan {

using runtime::Address;

namespace {

/// Vulkan lists the better of two memory types first, so the first match is the best.
uint32_t memory_type(const Adapter& adapter, uint32_t allowed, Chunk::Home home) {
  constexpr VkMemoryPropertyFlags mappable =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  const bool on_host = home == Chunk::Home::host;
  const VkMemoryPropertyFlags needed = on_host ? mappable : 0;
  const VkMemoryPropertyFlags liked =
      on_host ? VK_MEMORY_PROPERTY_HOST_CACHED_BIT : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  for (const VkMemoryPropertyFlags wanted : {needed | liked, needed}) {
    for (uint32_t type = 0; type < adapter.memory.memoryTypeCount; ++type) {
      const VkMemoryPropertyFlags flags = adapter.memory.memoryTypes[type].propertyFlags;
      if ((allowed >> type & 1) != 0 && (flags & wanted) == wanted) return type;
    }
  }
  throw SystemError("the device has no memory that suits a buffer");
}

Address take(std::map<Address, int64_t>& gaps, int64_t bytes) {
  const auto gap =
      std::ranges::find_if(gaps, [&](const auto& each) { return each.second >= bytes; });
  if (gap == gaps.end()) return 0;
  const auto [address, size] = *gap;
  gaps.erase(gap);
  if (size > bytes) gaps[address + bytes] = size - bytes;
  return address;
}

}  // namespace

std::unique_ptr<Chunk> Chunk::make(const Adapter& adapter, VkDevice device, int64_t bytes,
                                   Home home) {
  const Api& api = Api::get();
  auto chunk = std::make_unique<Chunk>(device);
  const VkBufferCreateInfo buffer{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .size = static_cast<VkDeviceSize>(bytes),
      .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT |
               VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  VkResult result = api.vkCreateBuffer(device, &buffer, nullptr, &chunk->buffer);
  if (result == VK_SUCCESS) {
    VkMemoryRequirements needs{};
    api.vkGetBufferMemoryRequirements(device, chunk->buffer, &needs);
    const VkMemoryAllocateFlagsInfo flags{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                          .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    const VkMemoryAllocateInfo memory{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, needs.size,
                                      memory_type(adapter, needs.memoryTypeBits, home)};
    result = api.vkAllocateMemory(device, &memory, nullptr, &chunk->memory_);
  }
  if (result == VK_ERROR_OUT_OF_DEVICE_MEMORY || result == VK_ERROR_OUT_OF_HOST_MEMORY)
    return nullptr;
  check(result, "an allocation");
  check(api.vkBindBufferMemory(device, chunk->buffer, chunk->memory_, 0), "an allocation");
  const VkBufferDeviceAddressInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                       .buffer = chunk->buffer};
  chunk->address = api.vkGetBufferDeviceAddress(device, &info);
  if (home == Home::host)
    check(api.vkMapMemory(device, chunk->memory_, 0, VK_WHOLE_SIZE, 0, &chunk->mapped),
          "an allocation");
  return chunk;
}

// NOLINTNEXTLINE(bugprone-exception-escape): the API was loaded to make the chunk
Chunk::~Chunk() {
  Api::get().vkDestroyBuffer(device_, buffer, nullptr);
  Api::get().vkFreeMemory(device_, memory_, nullptr);
}

Address Heap::allocate(int64_t bytes) {
  constexpr int64_t shared_chunk = 64 << 20;
  const std::lock_guard lock(mutex_);
  for (auto& [start, each] : chunks_) {
    if (const Address address = take(each.gaps, bytes)) return address;
  }
  const int64_t size = bytes > shared_chunk / 4 ? bytes : shared_chunk;
  auto chunk = Chunk::make(adapter_, device_, size + alignment, Chunk::Home::device);
  if (chunk == nullptr) return 0;
  const Address first = (chunk->address + alignment - 1) / alignment * alignment;
  return take((chunks_[first] = {std::move(chunk), size, {{first, size}}}).gaps, bytes);
}

void Heap::release(Address address, int64_t bytes) {
  const std::lock_guard lock(mutex_);
  const auto owner = std::prev(chunks_.upper_bound(address));
  std::map<Address, int64_t>& gaps = owner->second.gaps;
  if (const auto next = gaps.extract(address + bytes)) bytes += next.mapped();
  auto gap = gaps.emplace(address, bytes).first;
  if (gap != gaps.begin() && std::prev(gap)->first + std::prev(gap)->second == address) {
    gap = std::prev(gaps.erase(gap));
    gap->second += bytes;
  }
  if (gap->second == owner->second.bytes) chunks_.erase(owner);
}

Heap::BufferLocation Heap::locate(Address address) {
  const std::lock_guard lock(mutex_);
  const Chunk& chunk = *std::prev(chunks_.upper_bound(address))->second.chunk;
  return {chunk.buffer, address - chunk.address};
}

}  // namespace knap::vulkan
