// Binary search for many values. In a large array each step of a plain search touches another line
// of the cache. So the first steps go through a tree of samples, in which a node's eight lie
// together.
#include "library/algorithms/search.hpp"

#include "knap/search.hpp"
#include "library/graph/formula.hpp"
#include "library/graph/results.hpp"
#include "library/policies/balance_policies.hpp"
#include "library/sort/order.hpp"
#include "library/tape/following.hpp"

namespace knap::library {
namespace {

constexpr int fan_out = 8;

int64_t nodes_above(int levels) { return ((int64_t{1} << 3 * levels) - 1) / (fan_out - 1); }

/// Node `k` has the children `8k + 1` to `8k + 8`, and holds the last element below each. A leaf is
/// a block of the array.
Scalars tree_sample(const Formula& f) {
  const Index size = f.size(0), block = f.size(1), levels = f.size(2);
  const Index node = f.index() / fan_out;
  const Var<int> level = (63 - countl_zero((fan_out - 1) * node + 1)) / 3;
  const Index in_level = f.index() - ((Index(1) << 3 * level) - 1) / (fan_out - 1) * fan_out;
  return f.load(0, min((in_level + 1) * (block << 3 * (cast<int>(levels) - 1 - level)), size) - 1);
}

/// The first of the `length` elements from `position` on that is not passed. The number of steps
/// depends only on `length`, which is 0 if `size` is.
template <class Integer, class Test>
Var<Integer> bisect(Var<Integer> position, const Var<Integer>& length, const Var<Integer>& size,
                    Test is_passed) {
  Var<Integer> candidates = length + 1;
  while_([&] { return candidates > 1; },
         [&] {
           const Var<Integer> half = candidates >> 1;
           position += select(is_passed(min(position + half, size) - 1), half, 0);
           candidates -= half;
         });
  return min(position, size);
}

Var<bool> lies_before_bound(const Apply& comes_before, const Scalars& element, const Scalars& value,
                            bool is_upper) {
  return is_upper ? !as<bool>(combine(comes_before, value, element)[0])
                  : as<bool>(combine(comes_before, element, value)[0]);
}

/// The inputs are the sorted array, the values and the tree.
template <class Integer>
Scalars bound_of(const Formula& f) {
  const Var<Integer> size = cast<Integer>(f.size(0)), block = cast<Integer>(f.size(1));
  const Scalars value = listed_part(f.own(1).value, f.layout_of(1));
  const auto is_passed = [&](size_t input, const Var<Integer>& i) {
    return lies_before_bound(f.lambda(), listed_part(f.load(input, i), f.layout_of(0)), value,
                             f.constant(0) != 0);
  };
  Var<Integer> position;
  if (f.constant(1) != 0) {
    for ([[maybe_unused]] const auto& level : range(cast<int>(f.size(2)))) {
      position *= fan_out;
      for (const int step : {4, 2, 1})
        position += select(is_passed(2, position + (step - 1)), step, 0);
      position += 1;
    }
    position = (position - cast<Integer>(f.size(3))) * block;
  }
  return detail::scalars_of(bisect<Integer>(
      position, block, size, [&](const Var<Integer>& i) { return is_passed(0, i); }));
}

}  // namespace

HostArray bounds_in(const ArrayCall& call, const HostArray& sorted, const HostArray& values,
                    const detail::Order& order, bool is_upper) {
  const int64_t size = sorted->size();
  const int levels = search_tree_levels(call.target(), size, sorted->layout->size, values->size());
  const int64_t block = divide_up(size, int64_t{1} << 3 * levels);
  const HostArray tree =
      levels == 0
          ? sorted
          : call.evaluated(formula_array(call, *sorted->layout, nodes_above(levels) * fan_out,
                                         tree_sample, {{sorted}, {size, block, levels}}));
  std::array compared{&with_no_unlisted(*sorted->layout), &with_no_unlisted(*values->layout)};
  if (is_upper) std::swap(compared[0], compared[1]);
  const bool is_small = size < INT32_MAX / 4;
  return formula_array(call, is_small ? detail::layout_of<int>() : detail::layout_of<int64_t>(),
                       values->size(), is_small ? bound_of<int> : bound_of<int64_t>,
                       {{sorted, values, tree},
                        {size, block, levels, nodes_above(levels)},
                        {is_upper ? 1 : 0, levels > 0 ? 1 : 0},
                        call.trace(compared, comparison_of(call, order))});
}

}  // namespace knap::library

knap::detail::Results knap::detail::search_sorted(const HostArray& sorted, const HostArray& values,
                                                  const Order& order, bool is_upper,
                                                  const Destination& to) {
  using namespace library;
  const ArrayCall call({sorted, values, to.out}, to.options);
  const HostArray wanted = call.dense(values), ordered = call.dense(sorted);
  const tape::ModeScope detached(tape::Mode::detached);
  const HostArray bounds = bounds_in(call, ordered, wanted, order, is_upper);
  return write_result(call, to, {to.element},
                      values->is_sparse ? wanted->size() : extents_of(values), {{bounds}},
                      [&](const HostArray& out) { copy_elements(call, bounds, out); });
}

knap::Index knap::detail::search_in_kernel(const KernelArray& sorted, const Scalars& value,
                                           const Order& order, bool is_upper) {
  using namespace library;
  const Index size = as<int64_t>(size_of(sorted));
  return bisect<int64_t>(0, size, size, [&](const Index& i) {
    return lies_before_bound(comparison_for(order), element_of(sorted, i.knap_ref()), value,
                             is_upper);
  });
}
