// Running arrays inside a kernel: by a whole group, for which knap places the barriers and the
// shared memory, or by one item.
#pragma once

#include "knap/arrays.hpp"
#include "knap/item.hpp"

namespace knap {
namespace detail {

/// The array, with elements of type `T`.
template <class T, class A>
KernelArray promoted(const A& a, SourceLocation here) {
  return regrouped({erased(a)}, 0, layout_of<T>(), here);
}

/// The scalars of a host value or a `Var`, as those of a `T`.
template <class T, class V>
Scalars places_converted(const V& value, SourceLocation here) {
  at(here);
  if constexpr (requires {
                  requires Symbolic<V> &&
                               std::same_as<typename Numeric<Held<V>>::template With<float>,
                                            typename Numeric<T>::template With<float>>;
                }) {
    Scalars scalars = scalars_of(value);
    for (ScalarRef& ref : scalars) ref = copy(ref, scalar<typename Numeric<T>::Component>);
    return scalars;
  } else if constexpr (Symbolic<V>) {
    return scalars_of(Var<T>(value, here));
  } else {
    return scalars_of(host_cast<T>(value));
  }
}

template <class T, class A, class Op>
Var<T> reduce_by(ExecutionScope team, const A& a, const Scalars& start, Op& op,
                 SourceLocation here) {
  return adopt<T>(reduce_array(team, promoted<T>(a, here), start, operator_on<T>(op)));
}

template <class T, class A, class Op>
Pull<T> scan_by(ExecutionScope team, const A& a, const Scalars& start, Op& op,
                SourceLocation here) {
  return Pull<T>(scan_array(team, promoted<T>(a, here), start, operator_on<T>(op)), here);
}

}  // namespace detail

/// Block `number` of an array that is cut into blocks of `size`, with `padding` past its end.
template <detail::PullArray A>
  requires detail::InKernel<A>
auto block(const A& a, detail::Size size, detail::IndexArgument number,
           const detail::Given<detail::ElementOf<A>>& padding) {
  return Pull<detail::ElementOf<A>>(
      detail::block_of(detail::erased(a), size.value, number.ref, detail::scalars_of(padding)),
      size.here);
}

/// The same, cut short at the array's end. That of a view is a view, and so can be written.
template <class T>
Pull<T> block(const Pull<T>& a, detail::Size size, detail::IndexArgument number) {
  return {detail::block_of(a.knap_array(), size.value, number.ref, {}), size.here};
}

template <class T>
View<T> block(const View<T>& view, detail::Size size, detail::IndexArgument number) {
  const Index first = Index(detail::Adopt(number.ref)) * size.value;
  return view.tile({first}, {knap::clamp(view.size() - first, 0, size.value)}, size.here);
}

/// The two halves of an array. An odd element goes to the second.
template <detail::PullArray A>
  requires detail::InKernel<A>
auto halve(const A& a, detail::SourceLocation here = detail::SourceLocation::current()) {
  using Half = Pull<detail::ElementOf<A>>;
  detail::at(here);
  const auto [low, high] = detail::halves_of(detail::erased(a));
  return std::pair<Half, Half>(Half(low, here), Half(high, here));
}

// What a group and one item both do:
// - `force(a)` computes an array into memory, and gives a `Pull` that reads it.
// - `reduce(a[, start], op)` folds it. No elements give `start`, or else zero.
// - `inclusive_scan(a, op)` and `exclusive_scan(a, start, op)` give a `Pull` of running totals.
#define KNAP_DETAIL_TEAM_FUNCTIONS(team)                                                          \
  template <detail::InKernel A>                                                                   \
  auto force(const A& a, detail::SourceLocation here = detail::SourceLocation::current()) {       \
    detail::at(here);                                                                             \
    return Pull<detail::ElementOf<A>>(detail::force_array(team, detail::erased(a)), here);        \
  }                                                                                               \
  template <detail::InKernel A, class Op = std::plus<>>                                           \
  auto reduce(const A& a, Op op = {},                                                             \
              detail::SourceLocation here = detail::SourceLocation::current()) {                  \
    return detail::reduce_by<detail::SumOf<detail::ElementOf<A>>>(team, a, {}, op, here);         \
  }                                                                                               \
  template <detail::InKernel A, class Op, class Start = Var<detail::SumOf<detail::ElementOf<A>>>> \
    requires(!std::same_as<Op, detail::SourceLocation>)                                           \
  auto reduce(const A& a, Start start, Op op,                                                     \
              detail::SourceLocation here = detail::SourceLocation::current()) {                  \
    using T = detail::SumInKernel<detail::ElementOf<A>, Start>;                                   \
    return detail::reduce_by<T>(team, a, detail::places_converted<T>(start, here), op, here);     \
  }                                                                                               \
  template <detail::InKernel A, class Op = std::plus<>>                                           \
  auto inclusive_scan(const A& a, Op op = {},                                                     \
                      detail::SourceLocation here = detail::SourceLocation::current()) {          \
    return detail::scan_by<detail::SumOf<detail::ElementOf<A>>>(team, a, {}, op, here);           \
  }                                                                                               \
  template <detail::InKernel A, class Op = std::plus<>,                                           \
            class Start = Var<detail::SumOf<detail::ElementOf<A>>>>                               \
  auto exclusive_scan(const A& a, Start start, Op op = {},                                        \
                      detail::SourceLocation here = detail::SourceLocation::current()) {          \
    using T = detail::SumInKernel<detail::ElementOf<A>, Start>;                                   \
    return detail::scan_by<T>(team, a, detail::places_converted<T>(start, here), op, here);       \
  }

/// One item works alone, and `force` computes an array into its local memory.
namespace sequential {
KNAP_DETAIL_TEAM_FUNCTIONS(detail::ExecutionScope::item)
}  // namespace sequential

/// All items of the group must reach each of these, and `force` computes an array into shared
/// memory.
namespace workgroup {

KNAP_DETAIL_TEAM_FUNCTIONS(detail::ExecutionScope::group)

/// `f(0)` up to `f(size - 1)`. To be forced, a size that is a `Var` needs a bound, as in
/// `min(n, 256)`.
template <class F>
auto generate(detail::IndexArgument size, F f,
              detail::SourceLocation here = detail::SourceLocation::current()) {
  using T = detail::ResultOf<F, int64_t>;
  return Pull<T>(detail::generated(size.ref, detail::callable<T, int64_t>(std::move(f))), here);
}

/// Writes as many of the elements as `out` has room for.
template <detail::InKernel A, class T>
void copy(const A& a, const View<T>& out,
          detail::SourceLocation here = detail::SourceLocation::current()) {
  static_assert(!std::is_const_v<T>, "knap: this view is read-only");
  static_assert(std::convertible_to<Var<detail::ElementOf<A>>, Var<T>>,
                "knap: this view has another element type");
  detail::check_conversion<T, detail::ElementOf<A>>();
  detail::at(here);
  detail::copy_array(detail::erased(a), out.knap_id());
}

/// Stable, and with the orders of `knap::sort`.
template <detail::InKernel A, class CallOptions = detail::Ascending>
auto sort(const A& a, CallOptions options = {},
          detail::SourceLocation here = detail::SourceLocation::current()) {
  using T = detail::ElementOf<A>;
  detail::at(here);
  return Pull<T>(detail::sort_array(detail::erased(a), detail::order_of<T>(options)), here);
}

/// One element, which one item computes, in every item.
template <class T>
Var<T> broadcast(const Pull<T>& a, detail::IndexArgument index = 0) {
  const Index i{detail::Adopt(index.ref)};
  return assume_uniform(
      workgroup::force(workgroup::generate(1, [&](const Index&) { return a[i]; }))[0]);
}

// The rest take one value from each item, in the order of their flat local ids.

/// All values combined, in every item.
template <class T, class Op = std::plus<>>
auto reduce(const Var<T>& value, Op op = {},
            detail::SourceLocation here = detail::SourceLocation::current()) {
  using namespace detail;
  return adopt<SumOf<T>>(
      reduce_items(scalars_of(Var<SumOf<T>>(value, here)), operator_on<SumOf<T>>(op).apply));
}

/// The same, after `start`.
template <class T, class Op, class Start = Var<detail::SumOf<T>>>
  requires(!std::same_as<Op, detail::SourceLocation>)
auto reduce(const Var<T>& value, Start start, Op op,
            detail::SourceLocation here = detail::SourceLocation::current()) {
  using namespace detail;
  using Sum = SumInKernel<T, Start>;
  const Apply apply = operator_on<Sum>(op).apply;
  const Scalars total = reduce_items(places_converted<Sum>(value, here), apply);
  if constexpr (HostNumber<Start> && is_one_of<Op, std::plus>) {
    if (start == Start{}) return adopt<Sum>(total);
  }
  return adopt<Sum>(apply(joined({places_converted<Sum>(start, here), total})));
}

/// This item's value combined with all before it.
template <class T, class Op = std::plus<>>
auto inclusive_scan(const Var<T>& value, Op op = {},
                    detail::SourceLocation here = detail::SourceLocation::current()) {
  using namespace detail;
  return adopt<SumOf<T>>(
      scan_items(scalars_of(Var<SumOf<T>>(value, here)), {}, operator_on<SumOf<T>>(op).apply));
}

/// `start` combined with the values before this item's.
template <class T, class Op = std::plus<>, class Start = Var<detail::SumOf<T>>>
auto exclusive_scan(const Var<T>& value, Start start, Op op = {},
                    detail::SourceLocation here = detail::SourceLocation::current()) {
  using namespace detail;
  using Sum = SumInKernel<T, Start>;
  const Scalars first = places_converted<Sum>(start, here);
  return adopt<Sum>(
      scan_items(places_converted<Sum>(value, here), first, operator_on<Sum>(op).apply));
}

/// The value that this item's position has once all are sorted.
template <class T, class CallOptions = detail::Ascending>
Var<T> sort(const Var<T>& value, CallOptions options = {},
            detail::SourceLocation here = detail::SourceLocation::current()) {
  using namespace detail;
  return adopt<T>(sort_items(scalars_of(Var<T>(value, here)), order_of<T>(options)));
}

/// The value that one item has, in every item.
template <class T>
Var<T> broadcast(const Var<T>& value, detail::IndexArgument item = 0) {
  return detail::adopt<T>(detail::broadcast_from(detail::scalars_of(value), item.ref));
}

}  // namespace workgroup

#undef KNAP_DETAIL_TEAM_FUNCTIONS

}  // namespace knap
