#include "library/graph/reshaping.hpp"

#include <numeric>

#include "knap/detail/axes.hpp"
#include "library/graph/nodes.hpp"
#include "library/graph/reader.hpp"

namespace knap::library {
namespace {

bool has_seam(Seams seams, int d) { return (seams >> d & 1) != 0; }

/// The dimension that `d` becomes part of.
int after_merging(Seams seams, int d) { return d - std::popcount(seams & ((1U << d) - 1)); }

/// A node that reads or writes its one input at other positions.
template <class Derived>
struct MovingNode : Node<Derived> {
  Elements read(NodeReader& reader) const override {
    std::vector<Position> there;
    for (const Position& each : reader.positions)
      there.push_back(static_cast<const Derived&>(*this).moved(reader.arguments_of(*this), each));
    return reader.read_at(*this->inputs[0], std::move(there));
  }

  void write(const KernelPlan& plan, const Position& position,
             const Scalars& value) const override {
    this->inputs[0]->write(
        plan, static_cast<const Derived&>(*this).moved(plan.arguments_of(*this, true), position),
        value);
  }
};

struct RemapNode final : MovingNode<RemapNode> {
  static constexpr NodeKind properties{.name = "remap"};

  void add_to(KernelPlan& plan, bool /*is_output*/) const override {
    for (const int each : sources) plan.add_to_key({static_cast<uint64_t>(each)});
  }

  Position moved(const NodeArguments& /*arguments*/, const Position& position) const {
    Position there(static_cast<size_t>(inputs[0]->span.rank), detail::ref_of(int64_t{0}));
    for (size_t d = 0; d < sources.size(); ++d) {
      if (sources[d] != new_dimension) there[sources[d]] = position[d];
    }
    return there;
  }

  std::optional<int> fastest_along(const ArrayNode& input) const override {
    const auto found = std::ranges::find(sources, input.fastest_dimension);
    if (input.largest_span == 0 || found == sources.end() || sources.back() == new_dimension)
      return std::nullopt;
    return static_cast<int>(found - sources.begin());
  }

  Dimensions sources;
};

/// Merges dimensions by dividing the index.
struct MergeNode final : MovingNode<MergeNode> {
  static constexpr NodeKind properties{.name = "merge"};

  void add_to(KernelPlan& plan, bool /*is_output*/) const override {
    plan.add_to_key({seams, is_small() ? 1U : 0U});
    for (int d = inputs[0]->span.rank - 1; d > 0; --d) {
      if (!has_seam(seams, d - 1)) continue;
      for (const int64_t each : Divisor::arguments(inputs[0]->span.extents[d])) plan.add_size(each);
    }
  }

  bool is_small() const { return std::ranges::max(span.extents) <= INT32_MAX; }

  Position moved(const NodeArguments& arguments, const Position& position) const {
    Position there;
    for (int d = 0; d < inputs[0]->span.rank; ++d)
      there.push_back(position[after_merging(seams, d)]);
    size_t next = 0;
    for (int d = inputs[0]->span.rank - 1; d > 0; --d) {
      if (!has_seam(seams, d - 1)) continue;
      const Divisor extent{arguments.size(next), arguments.size(next + 1),
                           arguments.size(next + 2)};
      next += 3;
      const Index rest = as<int64_t>(there[d]);
      const Index quotient = is_small() ? extent.divide_small(rest) : rest / extent.value;
      there[d - 1] = quotient.knap_ref();
      there[d] = (rest - quotient * extent.value).knap_ref();
    }
    return there;
  }

  std::optional<int> fastest_along(const ArrayNode& input) const override {
    return after_merging(seams, input.fastest_dimension);
  }

  Seams seams = 0;
};

/// Gives a graph a new shape, by applying `change` to each node that it cannot `reach_through`.
class Reshaper {
 public:
  using Test = std::function<bool(const ArrayNode&)>;
  using Change = std::function<HostArray(const HostArray&)>;

  Reshaper(const Extents& shape, Test reach_through, Change change, SourceLocation here)
      : shape_(shape),
        reach_through_(std::move(reach_through)),
        change_(std::move(change)),
        here_(here) {}

  HostArray operator()(const HostArray& a) {
    HostArray& known = done_[a.get()];
    if (known != nullptr) return known;
    if (!can_reshape_through(*a) || !reach_through_(*a)) return known = change_(a);
    const std::shared_ptr<ArrayNode> node = a->clone();
    node->span = {.memory = nullptr, .rank = shape_.rank, .extents = shape_.sizes};
    for (HostArray& input : shaped_inputs(node->kind(), node->inputs)) {
      input = (*this)(input);
      node->is_writable = node->is_writable && input->is_writable;
    }
    return known = finished(node, here_);
  }

 private:
  const Extents shape_;
  const Test reach_through_;
  const Change change_;
  const SourceLocation here_;
  /// Keeps a shared node from being copied twice.
  std::map<const ArrayNode*, HostArray> done_;
};

UntypedSpan merged_span(const UntypedSpan& span, Seams seams) {
  UntypedSpan result{
      span.memory, span.element_size, span.rank - std::popcount(seams), span.byte_offset, {}};
  for (int d = 0; d < span.rank; ++d) {
    result.extents[after_merging(seams, d)] *= span.extents[d];
    if (span.extents[d] != 1) result.strides[after_merging(seams, d)] = span.strides[d];
  }
  return result;
}

/// The seams that remain between the dimensions after `closed` have been.
Seams renumbered(Seams seams, Seams closed, int rank) {
  Seams rest = 0;
  for (int d = 0; d < rank - 1; ++d) {
    if (has_seam(seams & ~closed, d)) rest |= 1U << after_merging(closed, d);
  }
  return rest;
}

const ArrayNode* largest_leaf(const ArrayNode* node) {
  while (node->kind().is_elementwise && !node->inputs.empty())
    node = std::ranges::max_element(node->inputs, {}, [](const HostArray& each) {
             return each->largest_span;
           })->get();
  return node;
}

}  // namespace

Dimensions dimensions_below(int rank) {
  Dimensions all(static_cast<size_t>(rank));
  std::iota(all.begin(), all.end(), 0);
  return all;
}

HostArray remapped(const HostArray& a, const Dimensions& sources, const Extents& shape,
                   SourceLocation here) {
  if (sources == dimensions_below(a->span.rank)) return a;
  const auto change = [&](const HostArray& leaf) {
    if (!leaf->kind().is_memory) {
      const auto node = new_node<RemapNode>(*leaf->layout, shape, {leaf});
      node->sources = sources;
      return finished(node, here);
    }
    UntypedSpan span{leaf->span.memory, leaf->span.element_size, shape.rank, leaf->span.byte_offset,
                     shape.sizes};
    for (int d = 0; d < shape.rank; ++d)
      span.strides[d] = sources[d] == new_dimension ? 0 : leaf->span.strides[sources[d]];
    return span_of(span, *leaf->layout, leaf->is_writable && span.size() <= leaf->size());
  };
  return Reshaper(shape, [](const ArrayNode&) { return true; }, change, here)(a);
}

HostArray rearranged(const HostArray& a, const Dimensions& sources, SourceLocation here) {
  if (sources.empty()) return rearranged(a, {new_dimension}, here);
  Extents shape = 1;
  shape.rank = static_cast<int>(sources.size());
  for (int d = 0; d < shape.rank; ++d)
    shape.sizes[d] = sources[d] == new_dimension ? 1 : a->span.extents[sources[d]];
  return remapped(a, sources, shape, here);
}

HostArray merged(const HostArray& a, Seams seams, SourceLocation here) {
  if (seams == 0) return a;
  const Extents shape = merged_span(a->span, seams).shape();
  const auto change = [&](const HostArray& leaf) {
    const Seams free = seams & leaf->free_seams;
    HostArray closed = leaf->kind().is_memory ? span_of(merged_span(leaf->span, free),
                                                        *leaf->layout, leaf->is_writable)
                                              : merged(leaf, free, here);
    if (free == seams) return closed;
    const auto node = new_node<MergeNode>(*leaf->layout, shape, {closed});
    node->seams = renumbered(seams, free, leaf->span.rank);
    return finished(node, here);
  };
  // One division serves a whole graph, but would cost its contiguous parts their wide loads.
  const auto has_free_part = [&](const ArrayNode& node) {
    return (seams & ~(node.partly_free_seams | node.free_seams)) == 0;
  };
  return a->kind().is_memory ? change(a) : Reshaper(shape, has_free_part, change, here)(a);
}

Dimensions memory_order(const HostArray& a) {
  Dimensions order = dimensions_below(a->span.rank);
  std::erase_if(order, [&](int d) { return a->span.extents[d] == 1; });
  const ArrayNode& leaf = *largest_leaf(a.get());
  std::ranges::stable_sort(order, std::greater(), [&](int d) {
    if (d == a->fastest_dimension) return int64_t{-1};
    if (!leaf.kind().is_memory) return int64_t{0};
    return leaf.span.strides[d] == 0 ? INT64_MAX : std::abs(leaf.span.strides[d]);
  });
  return order;
}

HostArray flat_in_any_order(const HostArray& a, SourceLocation here) {
  return flat(a->is_flat() ? a : rearranged(a, memory_order(a), here), here);
}

Extents broadcast_shape(std::span<const HostArray> arrays, SourceLocation here) {
  Extents shape = 1;
  for (const HostArray& each : arrays) shape.rank = std::max(shape.rank, each->span.rank);
  std::array<HostArray, detail::max_rank> deciders;
  for (const HostArray& each : arrays) {
    for (int d = 0, to = shape.rank - each->span.rank; to < shape.rank; ++d, ++to) {
      const int64_t extent = each->span.extents[d];
      if (extent == 1 || extent == shape[to]) continue;
      if (shape[to] != 1) {
        ir::fail(here,
                 "arrays of {} and {} elements do not broadcast; counted from the last, each pair "
                 "of extents must be equal or include a 1",
                 describe_shape(deciders[to]), describe_shape(each));
      }
      shape.sizes[to] = extent;
      deciders[to] = each;
    }
  }
  check_extents(shape, here);
  return shape;
}

HostArray broadcast_to(const HostArray& a, const Extents& shape, SourceLocation here) {
  Dimensions sources(static_cast<size_t>(shape.rank), new_dimension);
  for (int d = 0, to = shape.rank - a->span.rank; d < a->span.rank; ++d, ++to) {
    if (to < 0 || (a->span.extents[d] != shape[to] && a->span.extents[d] != 1))
      ir::fail(here, "an array of {} elements does not broadcast to {}", describe_shape(a),
               describe(shape));
    if (a->span.extents[d] == shape[to]) sources[to] = d;
  }
  return remapped(a, sources, shape, here);
}

}  // namespace knap::library

namespace knap::detail {

using namespace library;

HostArray permuted(const HostArray& a, std::span<const int64_t> order, SourceLocation here) {
  check_permutation(order, here);
  return rearranged(a, {order.begin(), order.end()}, here);
}

HostArray repeated_to(const HostArray& a, const Extents& shape, SourceLocation here) {
  check_extents(shape, here);
  if (shape.sizes.product() > ir::size_limit / 4)
    ir::fail(here, "an array has more than 2^45 elements");
  return broadcast_to(a, shape, here);
}

}  // namespace knap::detail
