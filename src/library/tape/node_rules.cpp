#include "library/tape/node_rules.hpp"

#include "knap/detail/axes.hpp"
#include "library/graph/epilogue.hpp"

namespace knap::library::tape {
namespace {

HostArray accumulator_in(const HostArray& epilogue) {
  if (is_accumulator(epilogue)) return epilogue;
  for (const HostArray& each : epilogue->inputs) {
    if (HostArray found = epilogue->kind().is_elementwise ? accumulator_in(each) : nullptr)
      return found;
  }
  return nullptr;
}

}  // namespace

void push_by_rule(const ArrayCall& call, const ArrayNode& node, const HostArray& out,
                  bool is_linear, NodeRule rule) {
  const SourceLocation here = call.options;
  const HostArray epilogue = node.kind().has_epilogue ? node.inputs.back() : nullptr;
  std::vector<HostArray> operands(node.inputs.begin(),
                                  node.inputs.end() - (epilogue != nullptr ? 1 : 0));
  for (HostArray& each : operands) each = as_operand(call, each);
  const std::shared_ptr<ArrayNode> bare = node.clone();
  bare->inputs = operands;
  if (epilogue != nullptr)
    bare->layout = bare->inputs.emplace_back(accumulator_in(epilogue))->layout;
  HostArray result;
  {
    const ModeScope detached(Mode::detached);
    result = bare->stored(call);
  }
  bare->inputs.clear();
  note(call, {operands,
              {result},
              is_linear ? std::vector<HostArray>() : operands,
              [bare, rule](const Backward& from) {
                return rule(*bare, ArrayCall({from.gradients[0]}, from.options), from);
              }});
  detail::copy_array(epilogue != nullptr ? epilogue_of(epilogue, result, here) : result, out,
                     nullptr, call.options);
}

HostArray summed_to(const ArrayCall& call, const HostArray& a, const Extents& shape) {
  std::vector<int64_t> axes;
  for (int d = 0; d < shape.rank; ++d) {
    if (shape[d] != a->span.extents[d]) axes.push_back(d);
  }
  if (axes.empty()) return a;
  const Layout& layout = *a->layout;
  const std::vector<std::byte> zero(layout.size);
  const UntypedSpan sums =
      detail::reduce_along(a, axes, {zero.data(), true}, scalar_operator(ScalarOp::add, layout),
                           {nullptr, nullptr, &layout, call.options})
          .arrays[0];
  return span_of(sums.reshape(shape, call.options), layout);
}

}  // namespace knap::library::tape
