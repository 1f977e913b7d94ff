#include "library/tape/custom_work.hpp"

#include "library/values.hpp"
#include "runtime/devices/device_state.hpp"

namespace knap::library::tape {
namespace {

bool covers(const auto& memory, const std::shared_ptr<Block>& block, Bytes bytes) {
  const auto found = memory.find(block);
  return found != memory.end() && found->second.gaps(bytes).empty();
}

}  // namespace

CustomWork::CustomWork(const std::vector<Place>& inputs, const std::vector<Place>& outputs,
                       SourceLocation here)
    : here_(here) {
  for (const Place& each : inputs) named_[each.block].fill(each.bytes());
  for (const Place& each : outputs) {
    for (Memory* memory : {&named_, &outputs_, &tainted_}) (*memory)[each.block].fill(each.bytes());
  }
}

bool CustomWork::check_read(const Place& place) const {
  if (place.block == nullptr) return false;
  const auto parts = place.block->active.near(place.bytes());
  for (const auto& part : parts) {
    const Bytes both = part.bytes.common(place.bytes());
    if (!covers(named_, place.block, both) && !covers(tainted_, place.block, both))
      ir::fail(here_,
               "this custom rule reads memory that depends on the tape's inputs (made at {}), but "
               "does not name it",
               ir::to_string(place.block->memory.lock()->made));
  }
  const auto found = tainted_.find(place.block);
  return !parts.empty() || (found != tainted_.end() && found->second.overlaps(place.bytes()));
}

void CustomWork::add(const Action& action) {
  bool is_tainted = false;
  for (const Use& each : action.uses)
    is_tainted = (each.is_read && check_read(each.place)) || is_tainted;
  for (const Use& each : action.uses) {
    const Place& place = each.place;
    if (!each.is_written || covers(outputs_, place.block, place.bytes())) continue;
    if (is_tainted) tainted_[place.block].fill(place.bytes());
    strays_.push_back({.place = place,
                       .is_written = true,
                       .was_active = is_active(place),
                       .becomes_active = is_tainted && has_floats(*place.layout)});
  }
}

std::vector<Use> CustomWork::strays() const {
  std::vector<Use> alive = strays_;
  std::erase_if(alive, [](const Use& each) { return each.place.block->memory.expired(); });
  return alive;
}

}  // namespace knap::library::tape
