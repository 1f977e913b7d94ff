// The leaves of a graph: memory, and functions of the position.
#include <fmt/format.h>

#include "library/graph/nodes.hpp"
#include "library/graph/reader.hpp"
#include "runtime/memory/memory.hpp"
#include "trace/views.hpp"

namespace knap::library {
namespace {

struct SpanNode final : Node<SpanNode> {
  static constexpr NodeKind properties{.name = "span", .is_memory = true};

  void add_to(KernelPlan& plan, bool is_output) const override {
    plan.add_span(span, *layout, is_output);
  }

  Elements read(NodeReader& reader) const override {
    Elements elements;
    for (const Position& each : reader.positions)
      elements.push_back({detail::copy(detail::element(reader.arguments_of(*this).view(), each))});
    return elements;
  }

  void write(const KernelPlan& plan, const Position& position,
             const Scalars& value) const override {
    detail::assign_each(detail::element(plan.arguments_of(*this, true).view(), position), value);
  }

  void prefetch(const KernelPlan& plan, bool is_output, const Index& i,
                int bytes_ahead) const override {
    if (span.rank != 1) return;
    const detail::ViewId whole = plan.arguments_of(*this, is_output).view();
    tracing::prefetch(
        detail::tile_view(whole, std::array{i.knap_ref()}, std::array{detail::ref_of(int64_t{1})}),
        bytes_ahead, is_output);
  }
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
  for (int d = fastest - 1; d >= 0; --d) {
    const bool is_closer =
        span.extents[fastest] == 1 || std::abs(span.strides[d]) < std::abs(span.strides[fastest]);
    if (span.extents[d] > 1 && span.strides[d] != 0 && is_closer) fastest = d;
  }
  return fastest;
}

}  // namespace

HostArray span_of(const UntypedSpan& span, const Layout& layout, bool is_writable) {
  const auto node = std::make_shared<SpanNode>();
  node->layout = &layout;
  node->span = span;
  node->is_writable = is_writable;
  node->device = device_of(span);
  node->is_flat = span.rank == 1 || span.spacing();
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

HostArray generated(DeviceState& device, Extents shape, int rank, const Callable& f,
                    SourceLocation here) {
  if (shape.rank != rank)
    ir::fail(here, "generate is given {} extents, and a lambda of {} indices", shape.rank, rank);
  int64_t reach = 1;
  for (const int64_t extent : shape.sizes) {
    if (extent < 0 || __builtin_mul_overflow(reach, std::max<int64_t>(extent, 1), &reach))
      ir::fail(here, "an array cannot have the extents {}",
               fmt::join(std::span(shape.sizes).first(rank), " x "));
  }
  const std::vector indices(static_cast<size_t>(rank), &layout_of<int64_t>());
  const auto node = new_node<GenerateNode>(*f.result, shape);
  node->lambda = tracing::trace_lambda(Device(device).target(), indices, *f.result, f.apply, here);
  node->device = &device;
  return finished(node, here);
}

}  // namespace knap::detail
