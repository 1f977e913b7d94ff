// Array algorithms inside a kernel. In `workgroup::`, all work-items of a work-group cooperate, and
// knap places the barriers and the shared memory. In `sequential::`, one work-item works alone.
//
// An operator `op` must be associative, but need not be commutative. Accumulators follow the rule
// of algorithms.hpp, except that a `start` that is a host `double` does not widen a `float`.
//
// `force`, the scans and `sort` store an array, and so does `reduce` of a push array. They throw an
// `Error` during tracing if the array's size has no constant upper bound. Give a size that is a
// `Var` such a bound, as in `min(n, 256)`.
#pragma once

#include "knap/arrays.hpp"
#include "knap/detail/workgroup.hpp"
#include "knap/item.hpp"

namespace knap {

/// Cuts `a` into blocks of `size` elements, and returns block `number`. Positions past the end of
/// `a` read as `padding`. Throws if `size` is negative.
template <detail::PullArray A>
  requires detail::InKernel<A>
Pull<detail::ElementOf<A>> block(const A& a, detail::Size size, detail::IndexArgument number,
                                 const detail::VarArgument<detail::ElementOf<A>>& padding);

/// Without padding, a block stops at the end of the array. A block of a view is itself a view, and
/// so can be written.
template <class T>
Pull<T> block(const Pull<T>& a, detail::Size size, detail::IndexArgument number);
template <class T>
View<T> block(const View<T>& view, detail::Size size, detail::IndexArgument number);

/// The two halves of `a`. If the size is odd, the second half has the extra element.
template <detail::PullArray A>
  requires detail::InKernel<A>
std::pair<Pull<detail::ElementOf<A>>, Pull<detail::ElementOf<A>>> halve(const A& a,
                                                                        detail::Caller here = {});

/// These functions need a launch over `Groups`, and every work-item of the work-group must reach
/// each call. Otherwise the launch throws an `Error`. A single result is returned to every
/// work-item.
namespace workgroup {

/// The lazy array `f(0)` to `f(size - 1)`, as a `Pull`. Throws if `size` is a negative constant.
template <class F>
auto generate(detail::IndexArgument size, F f, detail::Caller here = {});

/// Computes `a` into shared memory, and returns an array that reads that memory.
template <detail::InKernel A>
Pull<detail::ElementOf<A>> force(const A& a, detail::Caller here = {});

/// Combines the elements with `op`, in order. An empty array gives zero.
template <detail::InKernel A, class Op = std::plus<>>
Var<detail::SumOf<detail::ElementOf<A>>> reduce(const A& a, Op op = {}, detail::Caller here = {});

/// Combines `start` and then the elements with `op`, in order. An empty array gives `start`.
template <detail::InKernel A, class Op, class Start = Var<detail::SumOf<detail::ElementOf<A>>>>
  requires(!detail::IsLocation<Op>)
Var<detail::SumInKernel<detail::ElementOf<A>, Start>> reduce(const A& a, Start start, Op op,
                                                             detail::Caller here = {});

/// Running totals: element `i` of the result combines `a[0]` to `a[i]`.
template <detail::InKernel A, class Op = std::plus<>>
Pull<detail::SumOf<detail::ElementOf<A>>> inclusive_scan(const A& a, Op op = {},
                                                         detail::Caller here = {});

/// Running totals: element `i` of the result combines `start` and `a[0]` to `a[i - 1]`.
template <detail::InKernel A, class Op = std::plus<>,
          class Start = Var<detail::SumOf<detail::ElementOf<A>>>>
Pull<detail::SumInKernel<detail::ElementOf<A>, Start>> exclusive_scan(const A& a, Start start,
                                                                      Op op = {},
                                                                      detail::Caller here = {});

/// Writes as many elements of `a` as fit in `out`. If `a` reads `out`, the result is as if all of
/// `a` had been read first. Throws if both sizes are constants and `out` is the smaller.
template <detail::InKernel A, class T>
void copy(const A& a, const View<T>& out, detail::Caller here = {});

/// A stably sorted copy of `a`, in shared memory. `order` is the same as for `knap::sort`.
template <detail::InKernel A, class Comparison = detail::Ascending>
Pull<detail::ElementOf<A>> sort(const A& a, Comparison order = {}, detail::Caller here = {});

/// `a[index]`, which one work-item computes and all receive.
template <class T>
Var<T> broadcast(const Pull<T>& a, detail::IndexArgument index = 0);

// One value from each work-item. These take the values in the order of the flat local ids.

/// Combines all work-items' values with `op`.
template <class T, class Op = std::plus<>>
Var<detail::SumOf<T>> reduce(const Var<T>& value, Op op = {}, detail::Caller here = {});

/// Combines `start` and then all work-items' values with `op`.
template <class T, class Op, class Start = Var<detail::SumOf<T>>>
  requires(!detail::IsLocation<Op>)
Var<detail::SumInKernel<T, Start>> reduce(const Var<T>& value, Start start, Op op,
                                          detail::Caller here = {});

/// Combines the values of all earlier work-items and of this one.
template <class T, class Op = std::plus<>>
Var<detail::SumOf<T>> inclusive_scan(const Var<T>& value, Op op = {}, detail::Caller here = {});

/// Combines `start` and the values of all earlier work-items.
template <class T, class Op = std::plus<>, class Start = Var<detail::SumOf<T>>>
Var<detail::SumInKernel<T, Start>> exclusive_scan(const Var<T>& value, Start start, Op op = {},
                                                  detail::Caller here = {});

/// Sorts the values across the work-group, and returns the value at this work-item's position.
template <class T, class Comparison = detail::Ascending>
Var<T> sort(const Var<T>& value, Comparison order = {}, detail::Caller here = {});

/// The value of the work-item whose flat local id is `item`.
template <class T>
Var<T> broadcast(const Var<T>& value, detail::IndexArgument item = 0);

}  // namespace workgroup

/// One work-item runs each of these functions alone, and stores any array in its `Local` memory.
namespace sequential {

/// Computes `a` into local memory, and returns an array that reads that memory.
template <detail::InKernel A>
Pull<detail::ElementOf<A>> force(const A& a, detail::Caller here = {});

/// Combines the elements with `op`, in order. An empty array gives zero.
template <detail::InKernel A, class Op = std::plus<>>
Var<detail::SumOf<detail::ElementOf<A>>> reduce(const A& a, Op op = {}, detail::Caller here = {});

/// Combines `start` and then the elements with `op`, in order. An empty array gives `start`.
template <detail::InKernel A, class Op, class Start = Var<detail::SumOf<detail::ElementOf<A>>>>
  requires(!detail::IsLocation<Op>)
Var<detail::SumInKernel<detail::ElementOf<A>, Start>> reduce(const A& a, Start start, Op op,
                                                             detail::Caller here = {});

/// Running totals: element `i` of the result combines `a[0]` to `a[i]`.
template <detail::InKernel A, class Op = std::plus<>>
Pull<detail::SumOf<detail::ElementOf<A>>> inclusive_scan(const A& a, Op op = {},
                                                         detail::Caller here = {});

/// Running totals: element `i` of the result combines `start` and `a[0]` to `a[i - 1]`.
template <detail::InKernel A, class Op = std::plus<>,
          class Start = Var<detail::SumOf<detail::ElementOf<A>>>>
Pull<detail::SumInKernel<detail::ElementOf<A>, Start>> exclusive_scan(const A& a, Start start,
                                                                      Op op = {},
                                                                      detail::Caller here = {});

}  // namespace sequential

// Implementation. Nothing below this line is part of the interface.

template <detail::PullArray A>
  requires detail::InKernel<A>
Pull<detail::ElementOf<A>> block(const A& a, detail::Size size, detail::IndexArgument number,
                                 const detail::VarArgument<detail::ElementOf<A>>& padding) {
  return Pull<detail::ElementOf<A>>(
      detail::block_of(detail::erased(a), size.value, number.ref, detail::scalars_of(padding)),
      size.here);
}

template <class T>
Pull<T> block(const Pull<T>& a, detail::Size size, detail::IndexArgument number) {
  return {detail::block_of(a.knap_array(), size.value, number.ref, {}), size.here};
}

template <class T>
View<T> block(const View<T>& view, detail::Size size, detail::IndexArgument number) {
  const Index first = Index(detail::Adopt(number.ref)) * size.value;
  return view.tile({first}, {knap::clamp(view.size() - first, 0, size.value)}, size.here);
}

template <detail::PullArray A>
  requires detail::InKernel<A>
std::pair<Pull<detail::ElementOf<A>>, Pull<detail::ElementOf<A>>> halve(const A& a,
                                                                        detail::Caller here) {
  using Half = Pull<detail::ElementOf<A>>;
  detail::at(here);
  const auto [low, high] = detail::halves_of(detail::erased(a));
  return std::pair<Half, Half>(Half(low, here), Half(high, here));
}

namespace workgroup {

template <class F>
auto generate(detail::IndexArgument size, F f, detail::Caller here) {
  using T = detail::ResultOf<F, int64_t>;
  return Pull<T>(detail::generated(size.ref, detail::callable<T, int64_t>(std::move(f))), here);
}

template <detail::InKernel A>
Pull<detail::ElementOf<A>> force(const A& a, detail::Caller here) {
  detail::at(here);
  return Pull<detail::ElementOf<A>>(
      detail::force_array(detail::ExecutionScope::group, detail::erased(a)), here);
}

template <detail::InKernel A, class Op>
Var<detail::SumOf<detail::ElementOf<A>>> reduce(const A& a, Op op, detail::Caller here) {
  using namespace detail;
  return reduce_in_scope<SumOf<ElementOf<A>>>(ExecutionScope::group, a, {}, op, here);
}

template <detail::InKernel A, class Op, class Start>
  requires(!detail::IsLocation<Op>)
Var<detail::SumInKernel<detail::ElementOf<A>, Start>> reduce(const A& a, Start start, Op op,
                                                             detail::Caller here) {
  using namespace detail;
  using T = SumInKernel<ElementOf<A>, Start>;
  return reduce_in_scope<T>(ExecutionScope::group, a, converted_scalars<T>(start, here), op, here);
}

template <detail::InKernel A, class Op>
Pull<detail::SumOf<detail::ElementOf<A>>> inclusive_scan(const A& a, Op op, detail::Caller here) {
  using namespace detail;
  return scan_in_scope<SumOf<ElementOf<A>>>(ExecutionScope::group, a, {}, op, here);
}

template <detail::InKernel A, class Op, class Start>
Pull<detail::SumInKernel<detail::ElementOf<A>, Start>> exclusive_scan(const A& a, Start start,
                                                                      Op op, detail::Caller here) {
  using namespace detail;
  using T = SumInKernel<ElementOf<A>, Start>;
  return scan_in_scope<T>(ExecutionScope::group, a, converted_scalars<T>(start, here), op, here);
}

template <detail::InKernel A, class T>
void copy(const A& a, const View<T>& out, detail::Caller here) {
  static_assert(!std::is_const_v<T>, "knap: this view is read-only");
  static_assert(std::convertible_to<Var<detail::ElementOf<A>>, Var<T>>,
                "knap: this view has another element type");
  detail::check_conversion<T, detail::ElementOf<A>>();
  detail::at(here);
  detail::copy_array(detail::erased(a), out.knap_id());
}

template <detail::InKernel A, class Comparison>
Pull<detail::ElementOf<A>> sort(const A& a, Comparison order, detail::Caller here) {
  using T = detail::ElementOf<A>;
  detail::at(here);
  return Pull<T>(detail::sort_array(detail::erased(a), detail::order_of<T>(order)), here);
}

template <class T>
Var<T> broadcast(const Pull<T>& a, detail::IndexArgument index) {
  const Index i{detail::Adopt(index.ref)};
  return assume_uniform(
      workgroup::force(workgroup::generate(1, [&](const Index&) { return a[i]; }))[0]);
}

template <class T, class Op>
Var<detail::SumOf<T>> reduce(const Var<T>& value, Op op, detail::Caller here) {
  using namespace detail;
  return adopt<SumOf<T>>(
      reduce_items(scalars_of(Var<SumOf<T>>(value, here)), operator_on<SumOf<T>>(op).apply));
}

template <class T, class Op, class Start>
  requires(!detail::IsLocation<Op>)
Var<detail::SumInKernel<T, Start>> reduce(const Var<T>& value, Start start, Op op,
                                          detail::Caller here) {
  using namespace detail;
  using Sum = SumInKernel<T, Start>;
  const Apply apply = operator_on<Sum>(op).apply;
  const Scalars total = reduce_items(converted_scalars<Sum>(value, here), apply);
  if constexpr (HostNumber<Start> && is_one_of<Op, Sum, std::plus>) {
    if (start == Start{}) return adopt<Sum>(total);
  }
  return adopt<Sum>(apply(joined({converted_scalars<Sum>(start, here), total})));
}

template <class T, class Op>
Var<detail::SumOf<T>> inclusive_scan(const Var<T>& value, Op op, detail::Caller here) {
  using namespace detail;
  return adopt<SumOf<T>>(
      scan_items(scalars_of(Var<SumOf<T>>(value, here)), {}, operator_on<SumOf<T>>(op).apply));
}

template <class T, class Op, class Start>
Var<detail::SumInKernel<T, Start>> exclusive_scan(const Var<T>& value, Start start, Op op,
                                                  detail::Caller here) {
  using namespace detail;
  using Sum = SumInKernel<T, Start>;
  const Scalars first = converted_scalars<Sum>(start, here);
  return adopt<Sum>(
      scan_items(converted_scalars<Sum>(value, here), first, operator_on<Sum>(op).apply));
}

template <class T, class Comparison>
Var<T> sort(const Var<T>& value, Comparison order, detail::Caller here) {
  using namespace detail;
  return adopt<T>(sort_items(scalars_of(Var<T>(value, here)), order_of<T>(order)));
}

template <class T>
Var<T> broadcast(const Var<T>& value, detail::IndexArgument item) {
  return detail::adopt<T>(detail::broadcast_from(detail::scalars_of(value), item.ref));
}

}  // namespace workgroup

namespace sequential {

template <detail::InKernel A>
Pull<detail::ElementOf<A>> force(const A& a, detail::Caller here) {
  detail::at(here);
  return Pull<detail::ElementOf<A>>(
      detail::force_array(detail::ExecutionScope::item, detail::erased(a)), here);
}

template <detail::InKernel A, class Op>
Var<detail::SumOf<detail::ElementOf<A>>> reduce(const A& a, Op op, detail::Caller here) {
  using namespace detail;
  return reduce_in_scope<SumOf<ElementOf<A>>>(ExecutionScope::item, a, {}, op, here);
}

template <detail::InKernel A, class Op, class Start>
  requires(!detail::IsLocation<Op>)
Var<detail::SumInKernel<detail::ElementOf<A>, Start>> reduce(const A& a, Start start, Op op,
                                                             detail::Caller here) {
  using namespace detail;
  using T = SumInKernel<ElementOf<A>, Start>;
  return reduce_in_scope<T>(ExecutionScope::item, a, converted_scalars<T>(start, here), op, here);
}

template <detail::InKernel A, class Op>
Pull<detail::SumOf<detail::ElementOf<A>>> inclusive_scan(const A& a, Op op, detail::Caller here) {
  using namespace detail;
  return scan_in_scope<SumOf<ElementOf<A>>>(ExecutionScope::item, a, {}, op, here);
}

template <detail::InKernel A, class Op, class Start>
Pull<detail::SumInKernel<detail::ElementOf<A>, Start>> exclusive_scan(const A& a, Start start,
                                                                      Op op, detail::Caller here) {
  using namespace detail;
  using T = SumInKernel<ElementOf<A>, Start>;
  return scan_in_scope<T>(ExecutionScope::item, a, converted_scalars<T>(start, here), op, here);
}

}  // namespace sequential
}  // namespace knap
