#include "library/graph/node.hpp"

#include <unordered_set>

#include <fmt/format.h>

#include "runtime/memory/memory.hpp"

namespace knap {

void detail::ArrayNode::write(const library::KernelPlan&, const library::Position&,
                              const Scalars&) const {
  ir::internal_error("a {} node is written to", kind().name);
}

detail::HostArray detail::ArrayNode::stored(const library::ArrayCall&) const {
  ir::internal_error("a {} node cannot store itself", kind().name);
}

void detail::ArrayNode::push(const library::ArrayCall&, const HostArray&) const {
  ir::internal_error("a {} node cannot push its elements", kind().name);
}

std::optional<int> detail::ArrayNode::fastest_along(const ArrayNode& input) const {
  return input.span.rank == span.rank ? std::optional(input.fastest_dimension) : std::nullopt;
}

detail::HostArray detail::ArrayNode::with_inputs(std::vector<HostArray> others,
                                                 SourceLocation here) const {
  const std::shared_ptr<ArrayNode> node = clone();
  node->inputs = std::move(others);
  if (kind().takes_shape_of_input) node->span = shape_of(node->inputs.back());
  return library::finished(node, here);
}

detail::HostArray detail::ArrayNode::sized_for(int64_t size, SourceLocation here) const {
  const HostArray input =
      kind().is_elementwise && inputs.size() == 1 ? inputs[0]->sized_for(size, here) : nullptr;
  return input == nullptr ? nullptr : with_inputs({input}, here);
}

detail::UntypedSpan detail::shape_of(const HostArray& a) {
  return {.memory = nullptr, .rank = a->span.rank, .extents = a->span.extents};
}

}  // namespace knap

namespace knap::library {

namespace {

/// Roughly how many operations a kernel traces to read a node. A node is traced once for each set
/// of positions that it is read at, unless `is_each_once`. The count stops soon after `most`.
int64_t traced_cost(const ArrayNode& node, std::unordered_set<const ArrayNode*>& read,
                    bool is_each_once, int64_t most) {
  if (!read.insert(&node).second) return 0;
  if (node.is_cut) return 1;
  int64_t cost = 1 + (node.lambda != nullptr ? node.lambda->cost : 0);
  std::unordered_set<const ArrayNode*> elsewhere;
  for (const HostArray& input : node.inputs) {
    if (cost <= most)
      cost += traced_cost(*input, is_each_once || node.kind().is_elementwise ? read : elsewhere,
                          is_each_once, most - cost);
  }
  return cost;
}

/// Steps that each read several neighbours of the step before would make code that grows
/// exponentially.
bool repeats_too_much(const ArrayNode& node) {
  constexpr int64_t harmless = 60;
  constexpr int64_t largest_to_store = int64_t{1} << 30;
  if (node.lambda == nullptr || node.inputs.size() < 2 || node.cost <= harmless ||
      node.size() > largest_to_store)
    return false;
  std::unordered_set<const ArrayNode*> read;
  const int64_t most = 5 * traced_cost(node, read, true, INT32_MAX);
  read.clear();
  return traced_cost(node, read, false, most) > most;
}

void derive_seams(ArrayNode& node) {
  node.free_seams = node.partly_free_seams = 0;
  if (!can_reshape_through(node)) return;
  node.free_seams = all_seams(node.span.rank);
  for (const HostArray& input : shaped_inputs(node.kind(), node.inputs)) {
    node.free_seams &= input->free_seams;
    node.partly_free_seams |= input->partly_free_seams;
  }
}

}  // namespace

HostArray finished(std::shared_ptr<ArrayNode> made, SourceLocation here) {
  ArrayNode& node = *made;
  const NodeKind& kind = node.kind();
  node.is_sparse = kind.drops_elements;
  node.needs_storing = has_effect(node) || kind.must_be_stored;

  node.fastest_dimension = node.span.rank - 1;
  node.depth = 0;
  node.cost = 0;
  node.widest_element = 1;
  node.largest_span = 0;
  for (const HostArray& input : node.inputs) {
    note_device(node.device, input->device, here);
    node.needs_storing =
        node.needs_storing || input->needs_storing || (kind.needs_dense_inputs && input->is_sparse);
    node.is_sparse = node.is_sparse || (input->is_sparse && !kind.keeps_all_elements);

    node.depth = std::max(node.depth, input->depth + 1);
    node.cost = std::min<int64_t>(node.cost + input->cost, INT32_MAX);
    if (const auto fastest = node.fastest_along(*input);
        fastest && input->largest_span >= node.largest_span) {
      node.fastest_dimension = *fastest;
      node.largest_span = input->largest_span;
    }
    node.widest_element = std::max(node.widest_element, input->widest_element);
  }

  if (node.lambda != nullptr) {
    node.cost += node.lambda->cost;
    for (const tracing::Capture& each : node.lambda->captures)
      note_device(node.device, device_of(each.span), here);
  }
  node.is_cut = false;
  if (repeats_too_much(node)) {
    node.is_cut = node.needs_storing = true;

    node.cost = 0;
  }
  derive_seams(node);
  if (!kind.drops_elements)
    node.prefix_length =
        kind.reshapes_through && node.inputs.size() == 1 ? node.inputs[0]->prefix_length : nullptr;
  constexpr int max_depth = 256;
  if (node.depth > max_depth)
    ir::fail(here, "an array is made in more than {} steps; evaluate it on the way", max_depth);
  if (node.size() > ir::size_limit / 4) ir::fail(here, "an array has more than 2^45 elements");
  return made;
}

void note_device(detail::DeviceState*& device, detail::DeviceState* other, SourceLocation here) {
  if (device != nullptr && other != nullptr && device != other) {
    ir::fail(here, "these arrays are on {} and on {}; download one and upload it to the other",
             Device(*device).name(), Device(*other).name());
  }
  if (other != nullptr) device = other;
}

Extents common_shape(std::span<const HostArray> arrays, SourceLocation here) {
  for (const HostArray& each : arrays) {
    if (each->span.extents == arrays[0]->span.extents) continue;
    ir::fail(here, "these arrays have {} and {} elements; slice the larger one",
             describe_shape(arrays[0]), describe_shape(each));
  }
  return extents_of(arrays[0]);
}

void check_extents(const Extents& shape, SourceLocation here) {
  int64_t reach = 1;
  for (const int64_t extent : shape.sizes) {
    if (extent < 0 || __builtin_mul_overflow(reach, std::max<int64_t>(extent, 1), &reach))
      ir::fail(here, "an array cannot have the extents {}", describe(shape));
  }
}

Extents extents_of(const HostArray& a) { return a->span.shape(); }

std::string describe(const Extents& shape) {
  return fmt::to_string(fmt::join(std::span(shape.sizes).first(shape.rank), " x "));
}

}  // namespace knap::library
