#include "runtime/memory.hpp"

#include <algorithm>

#include "runtime/command.hpp"
#include "runtime/recording.hpp"

namespace knap::detail {

namespace {

Window new_array(Where where, int64_t element_size, Extents extents, bool is_scratch, Here here) {
  DeviceState& device = where.device;
  StreamState& stream = device.own_stream(where.stream, here);
  Window window{.memory = nullptr,
                .element_size = element_size,
                .rank = extents.rank,
                .extents = extents.sizes};
  const auto shape = [&] {
    return fmt::to_string(fmt::join(std::span(extents.sizes).first(extents.rank), " x "));
  };
  int64_t reach = element_size;  // the size, were no extent 0
  for (int d = extents.rank - 1; d >= 0; --d) {
    window.strides[d] = reach / element_size;
    if (extents[d] < 0) ir::fail(here, "an array cannot have the extents {}", shape());
    if (__builtin_mul_overflow(reach, std::max<int64_t>(extents[d], 1), &reach) ||
        reach > ir::size_limit) {
      ir::fail(here, "out of memory on {}: an array of {} elements is past the limit of 2^47 bytes",
               device.name, shape());
    }
  }

  const int64_t bytes = window.size() * element_size;
  RecordingState* recording = bytes > 0 ? runtime::recording_for(device) : nullptr;
  if (recording != nullptr && is_scratch) window.memory = recording->dropped_block(bytes);
  if (window.memory != nullptr) return window;
  device.at(here, [&](runtime::Driver& driver) {
    if (bytes > driver.max_allocation_bytes) {
      ir::fail(here,
               "out of memory on {}: {} bytes were asked for, and its allocation limit is {}; use "
               "several buffers",
               device.name, bytes, driver.max_allocation_bytes);
    }
    const auto block =
        bytes == 0 ? runtime::Pool::Block{} : device.pool.allocate(bytes, stream.bit);
    if (bytes > 0 && block.address == 0) {
      ir::fail(
          here,
          "out of memory on {}: {} bytes were asked for, and knap's buffers hold {} of its {}; "
          "drop some, or work in parts",
          device.name, bytes, device.pool.used_bytes(), driver.memory_bytes);
    }
    window.memory = std::make_shared<Allocation>(device, block, bytes, here);
  });
  if (recording != nullptr) recording->note_new(window.memory);
  return window;
}

}  // namespace

Window allocate(Where where, int64_t element_size, Extents extents, bool zeroed, Here here) {
  Window window = new_array(where, element_size, extents, false, here);
  if (!zeroed) return window;
  const runtime::FirstContents first_contents(window);
  clear(where, window, here);
  return window;
}

Window allocate_scratch(Where where, int64_t element_size, Extents extents, Here here) {
  return new_array(where, element_size, extents, true, here);
}

Window published(Window window) {
  Allocation* memory = window.memory.get();
  if (memory != nullptr && memory->users != 0)
    memory->earlier = memory->device.streams.backlog_of(memory->users);
  return window;
}

DeviceState* device_of(const Window& window) {
  return window.memory == nullptr ? nullptr : &window.memory->device;
}

DeviceState* device_of(const StreamState& stream) { return &stream.device; }

uint64_t address_of(const Window& window) {
  if (window.memory == nullptr) return 0;
  return window.memory->address + static_cast<uint64_t>(window.offset * window.element_size);
}

bool may_overlap(const Window& a, const Window& b) {
  if (a.size() == 0 || b.size() == 0) return false;
  const auto starts_before_end = [](const Window& one, const Window& other) {
    return one.memory->address + one.bytes().first < other.memory->address + other.bytes().second;
  };
  return starts_before_end(a, b) && starts_before_end(b, a);
}

void check_stream(Where where, Here here) { where.device.own_stream(where.stream, here); }

void clear(Where where, const Window& window, Here here) {
  if (window.size() == 0) return;
  StreamState& stream = where.device.own_stream(where.stream, here);
  where.device.at(here, [&](runtime::Driver&) {
    runtime::note_use(stream, window.memory, true);
    runtime::submit(stream, {.kind = runtime::Command::Kind::zero,
                             .to = address_of(window),
                             .bytes = window.size() * window.element_size});
  });
}

}  // namespace knap::detail
