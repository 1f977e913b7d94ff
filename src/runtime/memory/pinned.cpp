#include "knap/pinned.hpp"

#include <cstring>

#include "ir/sizes.hpp"
#include "runtime/devices/device_state.hpp"

namespace knap::detail {

PinnedSlice pin(DeviceState& device, int64_t element_size, int64_t count, SourceLocation here) {
  if (count < 0 || count > ir::size_limit / element_size)
    ir::fail(here, "a pinned array cannot have {} elements", count);
  if (count == 0) return {};
  const int64_t bytes = count * element_size;
  auto block = device.at(here, [&](runtime::Driver& driver) { return driver.pin(bytes); });
  if (block == nullptr)
    ir::fail(here, "out of memory: {} cannot pin {} bytes of the host's", device.name, bytes);
  std::memset(block->data, 0, static_cast<size_t>(bytes));
  device.wait_at_exit();
  const auto memory = std::make_shared<PinnedMemory>(device, std::move(block));
  return {memory, memory->block->data, count};
}

PinnedSlice PinnedSlice::slice(int64_t begin, int64_t end, int64_t element_size,
                               SourceLocation here) const {
  if (begin < 0 || end < begin || end > count)
    ir::fail(here, "the slice from {} to {} is out of range for a size of {}", begin, end, count);
  return {memory, data + begin * element_size, end - begin};
}

}  // namespace knap::detail
