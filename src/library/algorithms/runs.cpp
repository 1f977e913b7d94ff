#include "library/algorithms/runs.hpp"

#include "knap/runs.hpp"
#include "library/algorithms/filter.hpp"
#include "library/algorithms/reduce_by_key.hpp"
#include "library/algorithms/segments.hpp"
#include "library/graph/formula.hpp"
#include "library/graph/reader.hpp"
#include "library/graph/results.hpp"

namespace knap::library {
namespace {

/// The last input is the keys. A first input, if there is one, is each key's neighbour.
struct RunEdgeNode final : Node<RunEdgeNode> {
  static constexpr NodeKind properties{.name = "run edge", .takes_shape_of_input = true};

  void add_to(KernelPlan& plan, bool /*is_output*/) const override {
    plan.add_to_key({static_cast<uint64_t>(side)});
    plan.add_size(size() - 1);
  }

  Elements read(NodeReader& reader) const override {
    const NodeArguments arguments = reader.arguments_of(*this);
    const Index edge = side == Side::before
                           ? Index(0)
                           : arguments.size(lambda != nullptr ? lambda->captures.size() : 0);
    std::vector<Position> beside;
    for (const Position& each : reader.positions) {
      const Index i = as<int64_t>(each[0]);
      beside.push_back({(side == Side::before ? max(i - 1, edge) : min(i + 1, edge)).knap_ref()});
    }
    const Elements neighbours =
        inputs.size() > 1 ? reader.read(*inputs[0]) : reader.read_at(*inputs[0], beside);
    const Layout& key = *inputs.back()->layout;
    Elements elements = reader.read(*inputs.back());
    for (size_t i = 0; i < elements.size(); ++i) {
      const Scalars theirs = listed_part(neighbours[i].value, key);
      const Scalars own = listed_part(elements[i].value, key);
      const auto are_equal = [&] { return arguments.call(*lambda, detail::joined({theirs, own})); };
      const Var<bool> differs =
          lambda == nullptr
              ? differ(theirs, own)
              : !as<bool>(if_kept(elements[i], lambda->is_speculatable, *layout, are_equal)[0]);
      elements[i].value = detail::scalars_of(
          is_kept(elements[i]) & (differs | (as<int64_t>(reader.positions[i][0]) == edge)));
    }
    return elements;
  }

  Side side = Side::before;
};

}  // namespace

HostArray neighbours(const HostArray& keys, Side side, SourceLocation here) {
  const int64_t last = keys->size() - 1;
  const auto part = [&](int64_t begin, int64_t end) {
    return detail::sliced(keys, begin, end, 1, here);
  };
  return side == Side::before ? detail::concatenated(part(0, 1), part(0, last), here)
                              : detail::concatenated(part(1, last + 1), part(last, last + 1), here);
}

Var<bool> differ(const Scalars& a, const Scalars& b) {
  Var<bool> any = false;
  for (size_t i = 0; i < a.size(); ++i)
    any |= as<bool>(detail::apply(ScalarOp::ne, ir::promoted(type_of(a[i])), {a[i], b[i]}));
  return any;
}

HostArray run_edges(const ArrayCall& call, const HostArray& keys, Side side, const Apply& equal) {
  const Layout& flag = detail::layout_of<bool>();
  std::vector<HostArray> inputs{keys};
  // A CPU can load two slices as vectors, but would gather at a clamped index.
  if (!call.is_on_gpu() && keys->size() > 1)
    inputs.insert(inputs.begin(), neighbours(keys, side, call.options));
  const auto node = new_node<RunEdgeNode>(flag, keys->size(), std::move(inputs));
  node->side = side;
  const Layout& key = with_no_unlisted(*keys->layout);
  if (equal) node->lambda = call.trace({&key, &key}, flag, equal);
  return finished(node, call.options);
}

}  // namespace knap::library

namespace knap::detail {

using namespace library;

HostArray first_of_runs(const HostArray& a, const Apply& equal, SourceLocation here) {
  const ArrayCall call({a}, here);
  const HostArray keys = packed(a, here);
  return masked(keys, run_edges(call, keys, Side::before, equal), here);
}

Results store_first_of_runs(const HostArray& given_keys, const HostArray& values,
                            const Apply& equal, const Destination& to) {
  const ArrayCall call({given_keys, values, to.out, to.count}, to.options);
  const SourceLocation here = call.options;
  if (values != nullptr) common_shape(std::array{given_keys, values}, here);
  const HostArray keys = call.readable(packed(given_keys, here));
  const HostArray firsts = call.readable(masked(zipped_if_any(keys, call.dense(values), here),
                                                run_edges(call, keys, Side::before, equal), here));
  return write_counted(call, to, {keys->layout, values != nullptr ? values->layout : nullptr},
                       keys->size(), {{firsts}}, [&](const HostArray& out, const HostArray& count) {
                         compact(call, firsts, out, count);
                       });
}

Results measure_runs(const HostArray& a, const Destination& to) {
  const ArrayCall call({a, to.out, to.count}, to.options);
  const HostArray keys = call.dense(a);
  const Layout& length = position_layout(keys->size());
  const HostArray ones =
      formula_array(call, length, keys->size(), [](const Formula&) { return scalars_of(1); }, {});
  return write_counted(call, to, {keys->layout, &layout_of<int64_t>()}, keys->size(), {{keys}},
                       [&](const HostArray& out, const HostArray& count) {
                         reduce_runs(call, keys, ones, scalar_operator(ScalarOp::add, length),
                                     *to.element, out, count);
                       });
}

Results combine_neighbours(const HostArray& a, const Callable& op, const Destination& to) {
  const ArrayCall call({a, to.out}, to.options);
  const HostArray in = converted(call.dense(a), *op.result, call.options);
  const auto difference = [](const Formula& f) {
    const Scalars own = f.own(0).value;
    const Scalars before = f.constant(0) != 0 ? f.load(0, max(f.index() - 1, 0)) : f.own(1).value;
    return select_each(f.index() == 0, own, combine(f.lambda(), own, before));
  };
  const bool clamps = call.is_on_gpu() || in->size() < 2;
  const HostArray before = clamps ? in : neighbours(in, Side::before, call.options);
  return copy_result(call, to,
                     formula_array(call, *op.result, in->size(), difference,
                                   {{in, before}, {}, {clamps ? 1 : 0}, call.trace(op)}));
}

Results scan_runs(const HostArray& keys, const HostArray& values, const void* start,
                  const Callable& op, const Destination& to) {
  const ArrayCall call({keys, values, to.out}, to.options);
  common_shape(std::array{keys, values}, call.options);
  const HostArray heads = run_edges(call, call.dense(keys), Side::before);
  const HostArray in = converted(call.dense(values), *op.result, call.options);
  return write_result(
      call, to, {op.result}, in->size(), {{in, true, call.trace(op).get()}, {heads}},
      [&](const HostArray& out) { segmented_scan(call, in, heads, start, op, out); });
}

}  // namespace knap::detail
