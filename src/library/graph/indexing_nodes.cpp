// Nodes that read their input at other positions.
#include "knap/detail/axes.hpp"
#include "library/graph/nodes.hpp"
#include "library/graph/reader.hpp"
#include "library/graph/reshaping.hpp"

namespace knap::library {
namespace {

struct SliceNode final : Node<SliceNode> {
  static constexpr NodeKind properties{.name = "slice"};

  void add_to(KernelPlan& plan, bool /*is_output*/) const override {
    plan.add_to_key({static_cast<uint64_t>(std::clamp<int64_t>(step, -2, 2))});
    plan.add_size(first);
    plan.add_size(step);
  }

  Position moved(const NodeArguments& arguments, Position position) const {
    const Index stride = std::abs(step) == 1 ? Index(step) : arguments.size(1);
    position[0] = (arguments.size(0) + as<int64_t>(position[0]) * stride).knap_ref();
    return position;
  }

  Elements read(NodeReader& reader) const override {
    std::vector<Position> there = reader.positions;
    for (Position& each : there) each = moved(reader.arguments_of(*this), each);
    return reader.read_at(*inputs[0], std::move(there));
  }

  void write(const KernelPlan& plan, const Position& position,
             const Scalars& value) const override {
    inputs[0]->write(plan, moved(plan.arguments_of(*this, true), position), value);
  }

  int64_t first = 0;
  int64_t step = 1;
};

/// Reports an index that is out of range, and replaces it by the last. As an unsigned `Word`, the
/// largest index is out of range if any is, so one assertion covers all positions.
template <class Word>
void check_indices(Elements& indices, const Index& size, SourceLocation where) {
  const bool is_signed = ir::is_signed(type_of(indices[0].value[0]));
  const Var<Word> last = cast<Word>(
      sizeof(Word) == 8 ? size - 1 : min(size - 1, is_signed ? int64_t{INT32_MAX} : UINT32_MAX));
  Var<Word> largest;
  Var<bool> has_any = false;
  for (Element& each : indices) {
    const Var<Word> i = as<Word>(detail::copy(each.value[0], detail::scalar<Word>));
    largest = max(largest, select(is_kept(each), i, Word{0}));
    has_any |= is_kept(each);
    each.value = detail::scalars_of(min(i, last));
  }
  require(
      ((largest <= last) & (size > 0)) | !has_any,
      "gather has the index {}, which is out of range for a size of {}",
      {is_signed ? Index(cast<std::make_signed_t<Word>>(largest)) : cast<int64_t>(largest), size},
      where);
}

/// The inputs are the values and the indices. Each index picks along the values' first dimension,
/// and any other dimensions of the values are the node's last.
template <bool TakesRows>
struct GatherNode final : Node<GatherNode<TakesRows>> {
  static constexpr NodeKind properties{
      .name = "gather", .takes_shape_of_input = true, .reshapes_through = !TakesRows};
  using ArrayNode::inputs;
  using ArrayNode::layout;

  void add_to(KernelPlan& plan, bool /*is_output*/) const override {
    plan.add_to_key(checked_at.value_or(SourceLocation{}));
    plan.add_to_key({inputs[0]->size() == 0 ? 1U : 0U});
    if (checked_at) plan.add_size(inputs[0]->span.extents[0]);
  }

  Elements read(NodeReader& reader) const override {
    Elements elements = reader.read(*inputs[1]);
    if (checked_at && !elements.empty())
      (inputs[1]->layout->size > 4
           ? check_indices<uint64_t>
           : check_indices<uint32_t>)(elements, reader.arguments_of(*this).size(0), *checked_at);
    for (size_t i = 0; i < elements.size(); ++i) {
      const auto load = [&] {
        Position there(reader.positions[i].end() - (inputs[0]->span.rank - 1),
                       reader.positions[i].end());
        there.insert(there.begin(), as_index(elements[i].value).knap_ref());
        return reader.read_at(*inputs[0], {there})[0].value;
      };
      elements[i].value = inputs[0]->size() == 0 ? detail::constants(*layout, nullptr)
                                                 : if_kept(elements[i], false, *layout, load);
    }
    return elements;
  }

  std::optional<int> fastest_along(const ArrayNode& input) const override {
    return TakesRows || &input != inputs[1].get() ? std::nullopt
                                                  : std::optional(input.fastest_dimension);
  }

  /// The user's line, for reporting a bad index. Absent if the indices are known to be in range.
  std::optional<SourceLocation> checked_at;
};

HostArray gather_node(const HostArray& values, const HostArray& indices, bool is_checked,
                      SourceLocation here) {
  const auto node = new_node<GatherNode<false>>(*values->layout, extents_of(indices),
                                                {flat(values, here), indices});
  if (is_checked) node->checked_at = here;
  return finished(node, here);
}

}  // namespace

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

HostArray gathered_rows(const HostArray& matrix, const HostArray& indices, SourceLocation here) {
  if (matrix->span.rank == 1) return gathered(matrix, indices, here);
  Extents shape = extents_of(indices);
  Dimensions sources = dimensions_below(shape.rank);
  for (int d = 1; d < matrix->span.rank; ++d) {
    shape.sizes[shape.rank++] = matrix->span.extents[d];
    sources.push_back(new_dimension);
  }
  const auto node = new_node<GatherNode<true>>(*matrix->layout, shape,
                                               {matrix, remapped(indices, sources, shape, here)});
  node->checked_at = here;
  return finished(node, here);
}

}  // namespace knap::detail
