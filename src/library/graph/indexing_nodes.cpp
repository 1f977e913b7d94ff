// Nodes that read their input at other positions.
#include "library/graph/nodes.hpp"
#include "library/graph/reader.hpp"
#include "trace/recorder.hpp"

namespace knap::library {
namespace {

struct SliceNode final : Node<SliceNode> {
  static constexpr NodeKind properties{.name = "slice"};

  void add_to(KernelPlan& plan, bool /*is_output*/) const override {
    plan.add_to_key({static_cast<uint64_t>(std::clamp<int64_t>(step, -2, 2))});
    plan.add_size(first);
    plan.add_size(step);
  }

  Elements read(NodeReader& reader) const override {
    const NodeArguments arguments = reader.arguments_of(*this);
    std::vector<Position> there = reader.positions;
    for (Position& each : there) {
      const Index stride = std::abs(step) == 1 ? Index(step) : arguments.size(1);
      each[0] = (arguments.size(0) + as<int64_t>(each[0]) * stride).knap_ref();
    }
    return reader.read_at(*inputs[0], std::move(there));
  }

  int64_t first = 0;
  int64_t step = 1;
};

struct FlattenNode final : Node<FlattenNode> {
  static constexpr NodeKind properties{.name = "flatten"};

  void add_to(KernelPlan& plan, bool /*is_output*/) const override {
    plan.add_to_key({is_small() ? 1U : 0U});
    for (int d = 1; d < inputs[0]->span.rank; ++d) {
      const int64_t extent = std::max<int64_t>(inputs[0]->span.extents[d], 1);
      const int bits = std::min<int>(std::bit_width(static_cast<uint64_t>(extent - 1)), 31);
      for (const int64_t each :
           {extent, divide_up(int64_t{1} << (31 + bits), extent), int64_t{bits}})
        plan.add_size(each);
    }
  }

  Elements read(NodeReader& reader) const override {
    std::vector<Position> there;
    for (const Position& each : reader.positions)
      there.push_back(unflattened(reader.arguments_of(*this), each));
    return reader.read_at(*inputs[0], std::move(there));
  }

  void write(const KernelPlan& plan, const Position& position,
             const Scalars& value) const override {
    inputs[0]->write(plan, unflattened(plan.arguments_of(*this, true), position), value);
  }

  bool is_small() const { return size() <= INT32_MAX; }

  // A small index is divided by multiplying it with a reciprocal (Granlund and Montgomery, 1994).
  Position unflattened(const NodeArguments& sizes, const Position& flat) const {
    Position position(static_cast<size_t>(inputs[0]->span.rank), flat[0]);
    for (size_t d = position.size() - 1; d > 0; --d) {
      const Index rest = as<int64_t>(position[d]);
      const Index extent = sizes.size(3 * d - 3);
      const auto quickly = [&] {
        const Var<uint32_t> scaled =
            high_product(cast<uint32_t>(rest) << 1, cast<uint32_t>(sizes.size(3 * d - 2)));
        return cast<int64_t>(scaled >> (cast<int>(sizes.size(3 * d - 1)) & 31));
      };
      const Index quotient = is_small() ? quickly() : rest / extent;
      position[d - 1] = quotient.knap_ref();
      position[d] = (rest - quotient * extent).knap_ref();
    }
    return position;
  }
};

/// Reports an index that is out of range, and replaces it by 0. One assertion covers all positions.
void check_indices(Elements& indices, const Index& size, SourceLocation where) {
  Var<bool> are_in_range = true;
  Index bad_index;
  for (auto& [value, is_kept] : indices) {
    const Index i = as<int64_t>(detail::copy(value[0], Scalar::i64));
    const Var<bool> is_inside = cast<uint64_t>(i) < cast<uint64_t>(size);
    const Var<bool> passes = is_kept ? select(as<bool>(*is_kept), is_inside, true) : is_inside;
    are_in_range = select(passes, are_in_range, false);
    bad_index = select(passes, bad_index, i);
    value = detail::scalars_of(select(is_inside, i, 0));
  }
  tracing::Recorder& r = tracing::Recorder::current();
  const SourceLocation outer = std::exchange(r.kernel.location, where);
  r.require(r.read(are_in_range.knap_ref()),
            "gather has the index {}, which is out of range for a size of {}",
            {r.read(bad_index.knap_ref()), r.read(size.knap_ref())});
  r.kernel.location = outer;
}

/// The inputs are the values and the indices.
struct GatherNode final : Node<GatherNode> {
  static constexpr NodeKind properties{
      .name = "gather", .takes_shape_of_input = true, .flattens_through = true};

  void add_to(KernelPlan& plan, bool /*is_output*/) const override {
    plan.add_to_key(checked_at.value_or(SourceLocation{}));
    plan.add_to_key({inputs[0]->size() == 0 ? 1U : 0U});
    if (checked_at) plan.add_size(inputs[0]->size());
  }

  Elements read(NodeReader& reader) const override {
    Elements elements = reader.read(*inputs[1]);
    if (checked_at) check_indices(elements, reader.arguments_of(*this).size(0), *checked_at);
    for (Element& each : elements) {
      const auto load = [&] {
        return reader.read_at(*inputs[0], {{detail::copy(each.value[0], Scalar::i64)}})[0].value;
      };
      each.value = inputs[0]->size() == 0 ? detail::constants(*layout, nullptr)
                                          : if_kept(each, false, *layout, load);
    }
    return elements;
  }

  /// The user's line, for reporting a bad index. Absent if the indices are known to be in range.
  std::optional<SourceLocation> checked_at;
};

HostArray gather_node(const HostArray& values, const HostArray& indices, bool is_checked,
                      SourceLocation here) {
  const auto node =
      new_node<GatherNode>(*values->layout, extents_of(indices), {flat(values, here), indices});
  if (is_checked) node->checked_at = here;
  return finished(node, here);
}

/// Flattens an array that `is_flat`. `done` keeps a shared node from being copied twice.
HostArray reshaped(const HostArray& a, std::map<HostArray, HostArray>& done, SourceLocation here) {
  if (a->span.rank == 1) return a;
  if (a->kind().is_memory)
    return span_of(a->span.reshape(a->size(), here), *a->layout, a->is_writable);
  HostArray& known = done[a];
  if (known != nullptr) return known;
  const std::shared_ptr<ArrayNode> node = a->clone();
  node->span = {.memory = nullptr, .extents = {a->size(), 1, 1}};
  for (HostArray& input : node->inputs) input = reshaped(input, done, here);
  return known = node;
}

/// Exchanges a dimension with the last. Null unless the array is memory, or is elementwise on
/// memory.
HostArray with_last(const HostArray& a, int dimension, std::map<HostArray, HostArray>& done,
                    SourceLocation here) {
  if (a->kind().is_memory) {
    UntypedSpan span = a->span;
    std::swap(span.extents[dimension], span.extents[span.rank - 1]);
    std::swap(span.strides[dimension], span.strides[span.rank - 1]);
    return span_of(span, *a->layout, a->is_writable);
  }
  if (!a->kind().is_elementwise || has_effect(*a)) return nullptr;
  if (const auto known = done.find(a); known != done.end()) return known->second;
  std::vector<HostArray> inputs;
  for (const HostArray& each : a->inputs) {
    if (inputs.emplace_back(with_last(each, dimension, done, here)) == nullptr) return nullptr;
  }
  return done[a] = a->with_inputs(std::move(inputs), here);
}

}  // namespace

HostArray flat(const HostArray& a, SourceLocation here) {
  if (a->span.rank == 1) return a;
  std::map<HostArray, HostArray> done;
  if (a->is_flat) return reshaped(a, done, here);
  return finished(new_node<FlattenNode>(*a->layout, a->size(), {a}), here);
}

HostArray flat_in_any_order(const HostArray& a, SourceLocation here) {
  if (a->fastest_dimension == a->span.rank - 1) return flat(a, here);
  std::map<HostArray, HostArray> done;
  const HostArray turned = with_last(a, a->fastest_dimension, done, here);
  return flat(turned != nullptr ? turned : a, here);
}

HostArray gathered_unchecked(const HostArray& values, const HostArray& indices,
                             SourceLocation here) {
  return gather_node(values, indices, false, here);
}

}  // namespace knap::library

namespace knap::detail {

using namespace library;

HostArray sliced(const HostArray& a, int64_t begin, int64_t end, int64_t step,
                 SourceLocation here) {
  const UntypedSpan part = a->span.slice(begin, end, step, here);
  if (begin == 0 && step == 1 && end == a->span.extents[0]) return a;
  if (a->kind().is_memory) return span_of(part, *a->layout, a->is_writable);
  if (a->is_writable) {  // a zip of spans, which stays writable if its spans are sliced instead
    std::vector<HostArray> parts;
    for (const HostArray& each : a->inputs) parts.push_back(sliced(each, begin, end, step, here));
    return a->with_inputs(std::move(parts), here);
  }
  const auto node = new_node<SliceNode>(*a->layout, 0, {a});
  node->span = part;
  node->first = begin;
  node->step = step;
  return finished(node, here);
}

HostArray reversed(const HostArray& a, SourceLocation here) {
  return sliced(a, a->span.extents[0] - 1, -1, -1, here);
}

HostArray gathered(const HostArray& values, const HostArray& indices, SourceLocation here) {
  return gather_node(values, indices, true, here);
}

}  // namespace knap::detail
