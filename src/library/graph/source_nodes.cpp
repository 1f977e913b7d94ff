// The leaves of a graph: memory, host values, and functions of the position.

#include "library/graph/nodes.hpp"
#include "library/graph/reader.hpp"
#include "runtime/memory/memory.hpp"
#include "trace/views.hpp"

namespace knap::library {
namespace {

struct SpanNode final : Node<SpanNode> {
  static constexpr NodeKind properties{.name = "span", .is_memory = true};

  void add_to(KernelPlan& plan, bool is_output) const override {
    plan.add_to_key({broadcast});
    plan.add_span(broadcast != 0 ? *distinct : span, *layout, is_output);
  }

  /// The position in the view that the kernel gets.
  Position in_view(const Position& position) const {
    Position kept;
    for (size_t d = 0; d < position.size(); ++d) {
      if ((broadcast >> d & 1) == 0) kept.push_back(position[d]);
    }
    return kept.empty() ? Position{detail::ref_of(int64_t{0})} : kept;
  }

  Elements read(NodeReader& reader) const override {
    Elements elements;
    for (const Position& each : reader.positions)
      elements.push_back(
          {detail::copy(detail::element(reader.arguments_of(*this).view(), in_view(each)))});
    return elements;
  }

  void write(const KernelPlan& plan, const Position& position,
             const Scalars& value) const override {
    detail::assign_each(detail::element(plan.arguments_of(*this, true).view(), in_view(position)),
                        value);
  }

  std::optional<detail::ViewId> view_at(const NodeArguments& arguments,
                                        const Position& prefix) const override {
    if (broadcast >> prefix.size() != 0) return std::nullopt;
    detail::ViewId view = arguments.view();
    for (size_t d = 0; d < prefix.size(); ++d) {
      if ((broadcast >> d & 1) == 0) view = detail::fix_dimension(view, 0, prefix[d]);
    }
    return view;
  }

  void prefetch(const KernelPlan& plan, bool is_output, const Index& i,
                int bytes_ahead) const override {
    if (span.rank != 1 || broadcast != 0) return;
    const detail::ViewId whole = plan.arguments_of(*this, is_output).view();
    tracing::prefetch(
        detail::tile_view(whole, std::array{i.knap_ref()}, std::array{detail::ref_of(int64_t{1})}),
        bytes_ahead, is_output);
  }

  /// A bit for each dimension with a stride of 0. The kernel's view leaves them out, so that the
  /// compiler sees which loads are the same, and the other strides can still be known to be 1.
  uint32_t broadcast = 0;
  std::shared_ptr<const UntypedSpan> distinct;
};

/// One value at every position.
struct HostValueNode final : Node<HostValueNode> {
  static constexpr NodeKind properties{
      .name = "host value", .is_elementwise = true, .reshapes_through = true};

  void add_to(KernelPlan& plan, bool /*is_output*/) const override {
    plan.add_value(*layout, bytes.data());
  }

  Elements read(NodeReader& reader) const override {
    Elements elements(reader.positions.size());
    for (Element& each : elements) each.value = reader.arguments_of(*this).value();
    return elements;
  }

  std::string bytes;
};

/// Without a lambda, each element is its own position.
struct GenerateNode final : Node<GenerateNode> {
  static constexpr NodeKind properties{.name = "generate"};

  Elements read(NodeReader& reader) const override {
    Elements elements;
    for (const Position& each : reader.positions)
      elements.push_back(
          {lambda == nullptr ? each : reader.arguments_of(*this).call(*lambda, each)});
    return elements;
  }
};

int fastest_dimension_of(const UntypedSpan& span) {
  int fastest = span.rank - 1;
  if (span.strides[fastest] == 0 && span.extents[fastest] > 1) return fastest;
  for (int d = fastest - 1; d >= 0; --d) {
    const bool is_closer =
        span.extents[fastest] == 1 || std::abs(span.strides[d]) < std::abs(span.strides[fastest]);
    if (span.extents[d] > 1 && span.strides[d] != 0 && is_closer) fastest = d;
  }
  return fastest;
}

/// A seam is free if the nearest dimensions on its two sides that are longer than 1 are evenly
/// spaced.
Seams free_seams_of(const UntypedSpan& span) {
  Seams seams = all_seams(span.rank);
  for (int inner = span.rank - 1, outer = inner - 1; outer >= 0 && span.size() > 0; --outer) {
    if (span.extents[outer] == 1) continue;
    if (span.extents[inner] > 1 && span.strides[outer] != span.strides[inner] * span.extents[inner])
      seams &= ~((1U << inner) - (1U << outer));
    inner = outer;
  }
  return seams;
}

}  // namespace

HostArray span_of(const UntypedSpan& span, const Layout& layout, bool is_writable) {
  const auto node = std::make_shared<SpanNode>();
  node->layout = &layout;
  node->span = span;
  node->is_writable = is_writable;
  node->device = device_of(span);
  node->free_seams = node->partly_free_seams = free_seams_of(span);
  for (int d = span.rank - 1; d >= 0; --d) {
    if (span.strides[d] != 0 || span.extents[d] < 2) continue;
    const UntypedSpan& rest = node->broadcast != 0 ? *node->distinct : span;
    node->distinct =
        std::make_shared<UntypedSpan>(rest.rank > 1 ? rest.fix(d, 0, {}) : rest.element(0, {}));
    node->broadcast |= 1U << d;
  }
  node->largest_span = (node->broadcast != 0 ? *node->distinct : span).size() * layout.size;
  node->fastest_dimension = fastest_dimension_of(span);
  node->cost = std::ssize(layout.fields);
  node->widest_element = layout.size;
  return node;
}

HostArray positions(const ArrayCall& call, int64_t size) {
  const auto node = new_node<GenerateNode>(detail::layout_of<int64_t>(), size);
  node->device = call.device;
  return finished(node, call.options);
}

}  // namespace knap::library

namespace knap::detail {

using namespace library;

HostArray array_of(const UntypedSpan& span, const Layout& layout, bool writable) {
  return span_of(span, with_all_unlisted(layout), writable);
}

HostArray host_value(const Layout& layout, const void* value) {
  const auto node = new_node<HostValueNode>(layout, 1);
  node->bytes.assign(static_cast<const char*>(value), layout.size);
  return finished(node, {});
}

HostArray generated(DeviceState& device, Extents shape, int rank, const Callable& f,
                    SourceLocation here) {
  if (shape.rank != rank)
    ir::fail(here, "generate is given {} extents, and a lambda of {} indices", shape.rank, rank);
  check_extents(shape, here);
  const std::vector indices(static_cast<size_t>(rank), &layout_of<int64_t>());
  const auto node = new_node<GenerateNode>(*f.result, shape);
  node->lambda = tracing::trace_lambda(Device(device).target(), indices, *f.result, f.apply, here);
  node->device = &device;
  return finished(node, here);
}

}  // namespace knap::detail
