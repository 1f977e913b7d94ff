// Materialisation: stores the steps of a graph that a kernel cannot read, or may not read twice.
#include "library/graph/epilogue.hpp"
#include "library/graph/kernel_plan.hpp"
#include "library/graph/output.hpp"

namespace knap::library {
namespace {

void store_with_flag(const Array& in, const Array& values, const Array& flags) {
  const auto [value, is_kept] = in.read({{item_id().knap_ref()}})[0];
  values.store(item_id(), value);
  flags.store(item_id(), {is_kept.value_or(detail::ref_of(true))});
}

HostArray with_readable_inputs(const ArrayCall& call, const ArrayNode& node) {
  std::vector<HostArray> inputs;
  for (const HostArray& each : node.inputs) {
    HostArray& input = inputs.emplace_back(call.readable(each));
    if (node.kind().needs_dense_inputs) input = call.dense(input);
    if (has_effect(node)) input = call.safe_from(*node.lambda, input);
  }
  return node.with_inputs(std::move(inputs), call.options);
}

}  // namespace

HostArray ArrayCall::stored_in_place(const HostArray& a) const {
  HostArray values = allocate(*a->layout, extents_of(a));
  if (!a->is_sparse) {
    copy_elements(*this, a, values);
    return values;
  }
  const HostArray flags = allocate(detail::layout_of<bool>(), a->size());
  launch(*this, differentiable("store", Items{a->size()}), store_with_flag, In{a}, Out{values},
         Out{flags});
  return masked(values, flags, options);
}

HostArray ArrayCall::safe_from(const tracing::Lambda& lambda, const HostArray& input) const {
  const auto writes_what_is_read = [&](const tracing::Capture& each) {
    return each.is_written && may_clobber(span_of(each.span, *each.layout), {input, true});
  };
  return std::ranges::any_of(lambda.captures, writes_what_is_read) ? stored_in_place(input) : input;
}

HostArray ArrayCall::readable(const HostArray& a) const {
  if (a == nullptr || !a->needs_storing) return a;
  std::map<HostArray, HostArray>& stored = outermost_.stored_;
  if (const auto known = stored.find(a); known != stored.end()) return known->second;
  HostArray step = with_readable_inputs(*this, *a);
  if (step->kind().must_be_stored) step = step->stored(*this);
  return stored[a] = has_effect(*a) || a->is_cut ? stored_in_place(step) : step;
}

HostArray ArrayCall::copyable(const HostArray& a, std::optional<int64_t> room) const {
  if (!a->needs_storing) return a;
  const HostArray sized = room ? a->sized_for(*room, options) : nullptr;
  const HostArray step =
      with_readable_inputs(*this, *with_fused_epilogue(sized != nullptr ? sized : a, options));
  return has_effect(*step) && step->is_sparse ? stored_in_place(step) : step;
}

}  // namespace knap::library
