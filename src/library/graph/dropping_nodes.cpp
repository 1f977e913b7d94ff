// Nodes that mark some of their input's elements as dropped.
#include "library/algorithms/filter.hpp"
#include "library/graph/nodes.hpp"
#include "library/graph/reader.hpp"

namespace knap::library {
namespace {

struct FilterNode final : Node<FilterNode> {
  static constexpr NodeKind properties{
      .name = "filter", .takes_shape_of_input = true, .drops_elements = true};

  Elements read(NodeReader& reader) const override {
    Elements elements = reader.read_inputs(*this, true);
    for (Element& each : elements) {
      const ScalarRef passes =
          if_kept(each, lambda->is_speculatable, detail::layout_of<bool>(), [&] {
            return reader.arguments_of(*this).call(*lambda, listed_part(each.value, *layout));
          })[0];
      each.is_kept = detail::apply(ScalarOp::bit_and, Scalar::boolean,
                                   {passes, each.is_kept.value_or(passes)});
    }
    return elements;
  }

  void prefetch(const KernelPlan& plan, bool is_output, const Index& i,
                int bytes_ahead) const override {
    inputs[0]->prefetch(plan, is_output, i, bytes_ahead);
  }
};

/// The inputs are the values and a flag for each value.
struct MaskNode final : Node<MaskNode> {
  static constexpr NodeKind properties{.name = "mask",
                                       .takes_shape_of_input = true,
                                       .reshapes_through = true,
                                       .drops_elements = true};

  Elements read(NodeReader& reader) const override {
    Elements elements = reader.read(*inputs[0]);
    const Elements& flags = reader.read(*inputs[1]);
    for (size_t i = 0; i < elements.size(); ++i) elements[i].is_kept = flags[i].value[0];
    return elements;
  }

  void prefetch(const KernelPlan& plan, bool is_output, const Index& i,
                int bytes_ahead) const override {
    inputs[0]->prefetch(plan, is_output, i, bytes_ahead);
  }
};

/// The inputs are the values and an array of one element, which says how many values to keep.
struct TruncateNode final : Node<TruncateNode> {
  static constexpr NodeKind properties{.name = "truncate", .drops_elements = true};

  Elements read(NodeReader& reader) const override {
    const Index count =
        as_index(reader.read_at(*inputs[1], {{detail::ref_of(int64_t{0})}})[0].value);
    Elements elements = reader.read(*inputs[0]);
    for (size_t i = 0; i < elements.size(); ++i)
      elements[i].is_kept = (as<int64_t>(reader.positions[i][0]) < count).knap_ref();
    return elements;
  }

  HostArray with_inputs(std::vector<HostArray> others, SourceLocation here) const override {
    return truncated(others[0], others[1], here);
  }
};

/// A deferred compaction, which runs when the array is used.
struct PackNode final : Node<PackNode> {
  static constexpr NodeKind properties{.name = "pack", .must_be_stored = true};

  Elements read(NodeReader& /*reader*/) const override {
    ir::internal_error("a pack node was not stored");
  }

  HostArray stored(const ArrayCall& call) const override {
    const HostArray values = call.allocate(*layout, size(), true);  // dropped elements are read too
    const HostArray count = call.allocate(detail::layout_of<int64_t>(), 1);
    compact(call, inputs[0], values, count);
    return truncated(values, count, call.options);
  }
};

}  // namespace

HostArray masked(const HostArray& a, const HostArray& flags, SourceLocation here) {
  return finished(
      new_node<MaskNode>(*a->layout, common_shape(std::array{a, flags}, here), {a, flags}), here);
}

HostArray truncated(const HostArray& a, const HostArray& count, SourceLocation here) {
  const auto node = new_node<TruncateNode>(*a->layout, a->size(), {flat(a, here), count});
  node->prefix_length = count;
  return finished(node, here);
}

HostArray packed(const HostArray& a, SourceLocation here) {
  return a->is_sparse && a->prefix_length == nullptr
             ? finished(new_node<PackNode>(*a->layout, a->size(), {a}), here)
             : flat(a, here);
}

}  // namespace knap::library

namespace knap::detail {

using namespace library;

HostArray flagged(const HostArray& a, const HostArray& flags, SourceLocation here) {
  common_shape(std::array{a, flags}, here);
  return masked(flat(a, here), flat(flags, here), here);
}

HostArray filtered(const HostArray& a, const Callable& keep, SourceLocation here) {
  const auto node = new_node<FilterNode>(*a->layout, a->size(), {flat(a, here)});
  node->lambda =
      ArrayCall({a}, here).trace({&with_no_unlisted(*a->layout)}, *keep.result, keep.apply);
  return finished(node, here);
}

}  // namespace knap::detail
