// Nodes whose element `i` is computed from element `i` of each input.
#include "library/graph/nodes.hpp"
#include "library/graph/reader.hpp"
#include "library/graph/reshaping.hpp"

namespace knap::library {
namespace {

template <class Derived>
struct ElementwiseNode : Node<Derived> {
  static constexpr NodeKind named(std::string_view name) {
    return {.name = name,
            .is_elementwise = true,
            .takes_shape_of_input = true,
            .reshapes_through = true};
  }

  // A deeper graph with several inputs reads too many memory streams for prefetching to help.
  void prefetch(const KernelPlan& plan, bool is_output, const Index& i,
                int bytes_ahead) const override {
    for (const HostArray& input : this->inputs) {
      if (this->inputs.size() == 1 || input->kind().is_memory)
        input->prefetch(plan, is_output, i, bytes_ahead);
    }
  }
};

struct TransformNode final : ElementwiseNode<TransformNode> {
  static constexpr NodeKind properties = named("transform");

  Elements read(NodeReader& reader) const override {
    Elements elements = reader.read_inputs(*this, false);
    for (Element& each : elements) {
      each.value = if_kept(each, lambda->is_speculatable, *layout,
                           [&] { return reader.arguments_of(*this).call(*lambda, each.value); });
    }
    return elements;
  }
};

/// Treats consecutive scalars of its inputs as elements of another layout. Implements zip, unzip
/// and conversion.
struct RegroupNode final : ElementwiseNode<RegroupNode> {
  static constexpr NodeKind properties = named("regroup");

  void add_to(KernelPlan& plan, bool /*is_output*/) const override {
    plan.add_to_key({first_scalar, keeps_unlisted ? 1U : 0U});
  }

  Elements read(NodeReader& reader) const override {
    Elements elements = reader.read_inputs(*this, keeps_unlisted);
    for (Element& each : elements) each.value = converted(each.value, *layout, first_scalar);
    return elements;
  }

  void write(const KernelPlan& plan, const Position& position,
             const Scalars& value) const override {
    auto rest = value.begin();
    for (const HostArray& part : inputs) {
      const auto first = std::exchange(rest, rest + std::ssize(part->layout->fields));
      part->write(plan, position, {first, rest});
    }
  }

  size_t first_scalar = 0;
  bool keeps_unlisted = false;
};

HostArray transform_node(std::vector<HostArray> inputs, const Callable& f, SourceLocation here) {
  std::vector<const Layout*> layouts;
  for (const HostArray& each : inputs) layouts.push_back(&with_no_unlisted(*each->layout));
  auto lambda = ArrayCall(inputs, here).trace(layouts, f);
  const Extents shape = common_shape(inputs, here);
  const auto node = new_node<TransformNode>(*f.result, shape, std::move(inputs));
  node->lambda = std::move(lambda);
  return finished(node, here);
}

HostArray regroup_node(std::vector<HostArray> inputs, Regrouping part, bool keeps_unlisted,
                       SourceLocation here) {
  std::vector<Scalar> types;
  bool is_writable = true;
  for (const HostArray& each : inputs) {
    std::ranges::copy(types_of(*each->layout), std::back_inserter(types));
    is_writable = is_writable && each->is_writable;
  }
  const Extents shape = common_shape(inputs, here);
  const auto node = new_node<RegroupNode>(*part.layout, shape, std::move(inputs));
  node->first_scalar = part.first;
  node->keeps_unlisted = keeps_unlisted;
  node->is_writable = is_writable && types == types_of(*part.layout);
  return finished(node, here);
}

}  // namespace

HostArray converted(const HostArray& a, const Layout& layout, SourceLocation here) {
  return a->layout == &layout ? a : regroup_node({a}, {&layout, 0}, false, here);
}

HostArray zipped(const HostArray& a, const HostArray& b, SourceLocation here) {
  std::vector<Scalar> types = types_of(*a->layout);
  std::ranges::copy(types_of(*b->layout), std::back_inserter(types));
  return regroup_node({a, b}, {&layout_for(types), 0}, true, here);
}

HostArray taken_from(const HostArray& a, size_t first, const Layout& layout, SourceLocation here) {
  return regroup_node({a}, {&layout, first}, true, here);
}

}  // namespace knap::library

namespace knap::detail {

using namespace library;

HostArray transformed(std::initializer_list<HostArray> inputs, const Callable& f,
                      SourceLocation here) {
  return transform_node(inputs, f, here);
}

HostArray broadcast_and_transformed(std::initializer_list<HostArray> inputs, const Callable& f,
                                    SourceLocation here) {
  const Extents shape = broadcast_shape(inputs, here);
  std::vector<HostArray> alike;
  for (const HostArray& each : inputs) alike.push_back(broadcast_to(each, shape, here));
  return transform_node(std::move(alike), f, here);
}

HostArray regrouped(std::initializer_list<HostArray> inputs, size_t first, const Layout& layout,
                    SourceLocation here) {
  std::vector<const Layout*> layouts;
  for (const HostArray& each : inputs) layouts.push_back(each->layout);
  return regroup_node(inputs, regrouping(layouts, first, layout), true, here);
}

}  // namespace knap::detail
