// Nodes that take each element from one of two inputs.
#include "library/graph/nodes.hpp"
#include "library/graph/reader.hpp"

namespace knap::library {
namespace {

/// Reads element `in_first` of the node's first input, or else element `in_second` of its second.
Element read_either(const ArrayNode& node, const NodeReader& reader, const Var<bool>& is_first,
                    const Index& in_first, const Index& in_second) {
  Element element{detail::constants(*node.layout, nullptr)};
  if (node.is_sparse) element.is_kept = detail::ref_of(true);
  const auto take = [&](const HostArray& input, const Index& i) {
    const Element found = reader.read_at(*input, {{i.knap_ref()}})[0];
    detail::assign_each(element.value, conformed(found.value, *input->layout, *node.layout));
    if (found.is_kept && element.is_kept) detail::assign(*element.is_kept, *found.is_kept);
  };
  if_(is_first, [&] { take(node.inputs[0], in_first); }).else_([&] {
    take(node.inputs[1], in_second);
  });
  return element;
}

template <class Derived>
std::shared_ptr<Derived> new_join(const HostArray& a, const HostArray& b, SourceLocation here) {
  return new_node<Derived>(with_unlisted_of_both(*a->layout, *b->layout), a->size() + b->size(),
                           {flat(a, here), flat(b, here)});
}

struct ConcatNode final : Node<ConcatNode> {
  static constexpr NodeKind properties{.name = "concat"};

  void add_to(KernelPlan& plan, bool /*is_output*/) const override {
    plan.add_size(inputs[0]->size());
  }

  Elements read(NodeReader& reader) const override {
    const NodeArguments arguments = reader.arguments_of(*this);
    Elements elements;
    for (const Position& each : reader.positions) {
      const Index i = as<int64_t>(each[0]);
      elements.push_back(
          read_either(*this, reader, i < arguments.size(0), i, i - arguments.size(0)));
    }
    return elements;
  }

  HostArray with_inputs(std::vector<HostArray> others, SourceLocation here) const override {
    return detail::concatenated(others[0], others[1], here);
  }
};

struct InterleaveNode final : Node<InterleaveNode> {
  static constexpr NodeKind properties{.name = "interleave", .needs_dense_inputs = true};

  Elements read(NodeReader& reader) const override {
    Elements elements;
    for (const Position& each : reader.positions) {
      const Index i = as<int64_t>(each[0]);
      elements.push_back(read_either(*this, reader, (i & 1) == 0, i >> 1, i >> 1));
    }
    return elements;
  }

  // A filter's size is known only now. A wrong size is reported at the line that made the node.
  HostArray with_inputs(std::vector<HostArray> others, SourceLocation /*here*/) const override {
    return detail::interleaved(others[0], others[1], made_at);
  }

  SourceLocation made_at;
};

}  // namespace

}  // namespace knap::library

namespace knap::detail {

using namespace library;

HostArray concatenated(const HostArray& a, const HostArray& b, SourceLocation here) {
  return finished(new_join<ConcatNode>(a, b, here), here);
}

HostArray interleaved(const HostArray& a, const HostArray& b, SourceLocation here) {
  const int64_t more = a->size() - b->size();
  if (!a->is_sparse && !b->is_sparse && more != 0 && more != 1) {
    ir::fail(here,
             "arrays of {} and {} elements cannot be interleaved; the first has as many as the "
             "second, or one more",
             a->size(), b->size());
  }
  const auto node = new_join<InterleaveNode>(a, b, here);
  node->made_at = here;
  return finished(node, here);
}

}  // namespace knap::detail
