// An open device, and its memory.
#include <algorithm>

#include "runtime/command.hpp"

namespace knap {

const std::string& Device::name() const { return state_->name; }
const std::string& Device::description() const { return state_->driver->description; }
const Target& Device::target() const { return state_->driver->target; }
int64_t Device::memory_used() const { return state_->pool.used_bytes(); }

void Device::synchronize(Here here) const {
  runtime::refuse_while_recording(*state_, here);
  state_->wait(runtime::all_streams, here);
  state_->owners.drop_finished();
}

std::chrono::duration<double, std::milli> Device::time(const std::function<void()>& queue_work,
                                                       Here here) const {
  runtime::refuse_while_recording(*state_, here);
  runtime::Queue& queue = *state_->streams.main().queue;
  const double milliseconds = state_->at(here, [&](runtime::Driver&) {
    queue.hold(1);
    const auto let_go = [](runtime::Queue* held) { held->hold(-1); };
    const std::unique_ptr<runtime::Queue, decltype(let_go)> until_the_end(&queue);
    const auto start = queue.mark(true);
    queue_work();
    const auto stop = queue.mark(true);
    stop->wait();
    return stop->milliseconds_since(*start);
  });
  state_->wait(runtime::main_stream, here);
  return std::chrono::duration<double, std::milli>(milliseconds);
}

detail::Window detail::allocate(Where where, int64_t element_size, Extents extents, bool zeroed,
                                Here here) {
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
        reach > passes::size_limit) {
      ir::fail(here, "out of memory on {}: an array of {} elements is past the limit of 2^47 bytes",
               device.name, shape());
    }
  }

  const int64_t bytes = window.size() * element_size;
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
    if (zeroed && bytes > 0) runtime::clear(stream, window);
  });
  return window;
}

detail::Window detail::published(Window window) {
  Allocation* memory = window.memory.get();
  if (memory != nullptr && memory->users != 0)
    memory->earlier = memory->device.streams.backlog_of(memory->users);
  return window;
}

}  // namespace knap
