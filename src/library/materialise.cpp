#include "library/materialise.hpp"

#include <algorithm>

#include "library/destination.hpp"
#include "library/plan.hpp"

namespace knap::library {

namespace {

using Kind = ArrayNode::Kind;

bool has_effect(const ArrayNode& node) { return node.lambda != nullptr && node.lambda->has_effect; }

void store_with_flag(const Array& in, const Array& values, const Array& flags) {
  const auto [value, is_kept] = in.read({{item_id().knap_place()}})[0];
  values.store(item_id(), value);
  flags.store(item_id(), {is_kept.value_or(detail::place_of(true))});
}

/// Whether the node's lambda writes memory that the input reads for another element.
bool writes_what_is_read(const ArrayNode& node, const HostArray& input) {
  return std::ranges::any_of(node.lambda->captures, [&](const trace::Capture& each) {
    return each.is_written && may_clobber(span_of(each.window, *each.layout), input, true);
  });
}

HostArray with_room(const HostArray& a, int64_t room, Here here) {
  if (a->kind == Kind::scatter && a->is_open_ended) {
    ArrayNode scatter = *a;
    scatter.window.extents[0] = room;
    return std::make_shared<const ArrayNode>(std::move(scatter));
  }
  const bool maps_one =
      (a->kind == Kind::transform || a->kind == Kind::regroup) && a->inputs.size() == 1;
  return maps_one ? rebuilt(*a, {with_room(a->inputs[0], room, here)}, here) : a;
}

}  // namespace

HostArray Materialiser::stored(const HostArray& a) const {
  HostArray values = call_.allocate(*a->layout, extents_of(a));
  if (!a->is_sparse) {
    copy_elements(call_, a, values);
    return values;
  }
  const HostArray flags = call_.allocate(detail::layout_of<bool>(), a->size());
  launch(call_, {"store", Items{a->size()}}, store_with_flag, In{a}, Out{values}, Out{flags});
  return masked(values, flags, call_.how);
}

HostArray Materialiser::on_readable_inputs(const HostArray& a) {
  std::vector<HostArray> inputs;
  for (const HostArray& each : a->inputs) {
    HostArray& input = inputs.emplace_back(readable(each));
    if (a->kind == Kind::interleave) input = dense(input, call_.how);
    if (has_effect(*a) && writes_what_is_read(*a, input)) input = stored(input);
  }
  return rebuilt(*a, std::move(inputs), call_.how);
}

HostArray Materialiser::readable(const HostArray& a) {
  if (a == nullptr || !a->needs_storing) return a;
  if (const auto known = done_.find(a); known != done_.end()) return known->second;
  HostArray step = on_readable_inputs(a);
  if (a->kind == Kind::scatter) step = evaluated(step, call_.how);
  return done_[a] = has_effect(*a) ? stored(step) : step;
}

HostArray Materialiser::copyable(const HostArray& a, std::optional<int64_t> room) {
  if (!a->needs_storing) return a;
  const HostArray sized = room ? with_room(a, *room, call_.how) : a;
  const HostArray step = on_readable_inputs(sized);
  return has_effect(*step) && step->is_sparse ? stored(step) : step;
}

}  // namespace knap::library
