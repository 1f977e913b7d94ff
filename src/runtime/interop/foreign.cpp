#include "runtime/interop/foreign.hpp"

#include "ir/types.hpp"
#include "runtime/devices/device_state.hpp"

namespace knap::runtime {
namespace {

bool is_within_limits(const detail::UntypedSpan& shape) {
  double count = 1;
  double reach = 1;
  for (int d = 0; d < shape.rank; ++d) {
    if (shape.extents[d] < 0) return false;
    const auto steps = static_cast<double>(std::max<int64_t>(shape.extents[d] - 1, 0));
    count *= steps + 1;
    reach += steps * std::abs(static_cast<double>(shape.strides[d]));
  }
  return std::max(count, reach) * static_cast<double>(shape.element_size) <=
         static_cast<double>(ir::size_limit);
}

bool has_passed(const std::shared_ptr<QueueEvent>& event) noexcept {
  try {
    return event->is_reached();
  } catch (const SystemError&) {
    return true;  // the device is lost, and the next wait reports that
  }
}

}  // namespace

void DeferredReleases::drop_after(StreamSet users, native::Owner owner) noexcept {
  if (owner == nullptr) return;
  Kept kept{std::move(owner), {}};
  try {
    streams_.each(users, [&](detail::StreamState& each) {
      kept.after.push_back(each.queue->record_event(false));
    });
  } catch (const SystemError&) {
    return;
  }
  {
    const std::lock_guard lock(mutex_);
    kept_.push_back(std::move(kept));
  }
  drop_finished();
}

// The newest entries are checked as well as the oldest, because their streams may be further ahead.
void DeferredReleases::drop_finished() noexcept {
  // A deleter may call knap, so `finished` is destroyed after the lock is released.
  std::list<Kept> finished;
  const std::lock_guard lock(mutex_);
  const auto is_done = [](const Kept& each) { return std::ranges::all_of(each.after, has_passed); };
  while (!kept_.empty() && is_done(kept_.front()))
    finished.splice(finished.end(), kept_, kept_.begin());
  while (!kept_.empty() && is_done(kept_.back()))
    finished.splice(finished.end(), kept_, std::prev(kept_.end()));
}

detail::UntypedSpan foreign_span(detail::DeviceState& device, const void* handle, uint64_t offset,
                                 detail::UntypedSpan shape, const detail::Layout& layout,
                                 detail::SourceLocation here) {
  if (!is_within_limits(shape) || offset > static_cast<uint64_t>(ir::size_limit)) {
    ir::fail(here, "an array cannot have the extents {} and the strides {}",
             fmt::join(std::span(shape.extents).first(shape.rank), " x "),
             fmt::join(std::span(shape.strides).first(shape.rank), ", "));
  }
  Adopted adopted;
  int64_t bytes = 0;
  if (shape.size() > 0) {
    if (handle == nullptr) ir::fail(here, "the memory for {} elements is null", shape.size());
    const auto [begin, end] = shape.bytes();
    const int64_t lowest = static_cast<int64_t>(offset) + begin;
    bytes = end - begin;
    shape.byte_offset = -begin;
    adopted = device.at(here, [&](Driver& driver) { return driver.adopt(handle, lowest, bytes); });
  }
  for (const detail::Field& field : layout.fields) {
    if (const int size = ir::size_of(field.type); adopted.address % size != 0)
      ir::fail(here, "the memory is not aligned to {} bytes, as its {} must be", size,
               ir::name_of(field.type));
  }
  shape.memory =
      std::make_shared<detail::Allocation>(device, Pool::Block{adopted.address}, bytes, here);
  shape.memory->foreign =
      std::make_unique<ForeignMemory>(ForeignMemory{std::move(adopted.claim), nullptr});
  return shape;
}

}  // namespace knap::runtime
