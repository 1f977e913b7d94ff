// Searching arrays, and testing their elements.
//
// These are array calls, under the rules of algorithms.hpp. Arguments in square brackets are
// optional, and options may follow them; see "Optional arguments" there. `knap/knap.hpp` does not
// include this header.
#pragma once

#include "knap/detail/optionals.hpp"

namespace knap {

namespace detail {

/// `order.comes_before` takes an element and then a value for the lower bound, and a value and then
/// an element for the upper.
Results search_sorted(const HostArray& sorted, const HostArray& values, const Order& order,
                      bool is_upper, const Destination& to);

Index search_in_kernel(const KernelArray& sorted, const Scalars& value, const Order& order,
                       bool is_upper);

/// What to tell of an array of `bool`.
enum class Question : uint8_t { first_true, is_any_true, is_none_true };
Results ask_flags(const HostArray& flags, Question question, const Destination& to);
/// The flags are those of `a`, which is evaluated first if it is a filter.
Results find_first(const HostArray& a, const Callable& test, const Destination& to);
/// Without `equal`, elements are equal if all their members are.
Results compare_arrays(const HostArray& a, const HostArray& b, const Apply& equal,
                       const Destination& to);
Results check_order(const HostArray& a, const Order& order, const Destination& to);

template <bool IsUpper, class S, class V, class Rest>
auto bounds(const S& sorted, const V& values, const Rest& rest) {
  using T = ElementOf<S>;
  using U = ElementOf<V>;
  auto order = rest.functor_or(Ascending{});
  const auto search = [&](const HostArray& s, const HostArray& v, const Order& how) {
    return rest.template buffers<rank_of<V>, int64_t>(
        search_sorted(s, v, how, IsUpper, rest.template to<int64_t>()));
  };
  if constexpr (std::same_as<T, U> || std::same_as<decltype(order), Ascending> ||
                std::same_as<decltype(order), Descending>) {
    return search(comparable<T, U>(sorted, rest.options), comparable<U, T>(values, rest.options),
                  order_of<T>(order));
  } else {
    return search(
        erased(sorted), erased(values),
        {.comes_before =
             applier<bool, std::conditional_t<IsUpper, U, T>, std::conditional_t<IsUpper, T, U>>(
                 std::ref(order))});
  }
}

template <class T>
Lazy<T> array_of_one(const T& value) {
  return Lazy<T>(host_value(layout_of<T>(), &value));
}

}  // namespace detail

// Binary search, for many values at once. The result has the shape of `values`. `order` is that of
// `sort`, by which `sorted` must be sorted; otherwise the result is some position from 0 to its
// size.

/// `lower_bound(sorted, values[, order][, out])`: for each value, the position of the first element
/// that does not come before it.
template <detail::OnHost S, detail::OnHost V, class X = detail::Omitted, class Y = detail::Omitted>
auto lower_bound(const S& sorted, const V& values, const X& x = {}, const Y& y = {},
                 detail::CallOptions options = {}) {
  using namespace detail;
  return bounds<false>(sorted, values, optionals<takes_functor, takes_out>(options, x, y));
}

/// `upper_bound(sorted, values[, order][, out])`: for each value, the position of the first element
/// that comes after it.
template <detail::OnHost S, detail::OnHost V, class X = detail::Omitted, class Y = detail::Omitted>
auto upper_bound(const S& sorted, const V& values, const X& x = {}, const Y& y = {},
                 detail::CallOptions options = {}) {
  using namespace detail;
  return bounds<true>(sorted, values, optionals<takes_functor, takes_out>(options, x, y));
}

/// `lower_bound(sorted, value[, order])`, for one host value. It waits, and returns the position.
template <detail::OnHost S, detail::Storable V, class X = detail::Omitted>
int64_t lower_bound(const S& sorted, const V& value, const X& x = {},
                    detail::CallOptions options = {}) {
  using namespace detail;
  return bounds<false>(sorted, array_of_one(value), optionals<takes_functor>(options, x))
      .read({0, options});
}

/// `upper_bound(sorted, value[, order])`: the same for the upper bound.
template <detail::OnHost S, detail::Storable V, class X = detail::Omitted>
int64_t upper_bound(const S& sorted, const V& value, const X& x = {},
                    detail::CallOptions options = {}) {
  using namespace detail;
  return bounds<true>(sorted, array_of_one(value), optionals<takes_functor>(options, x))
      .read({0, options});
}

/// Inside a kernel, one work-item's search of a `View` or a `Pull`.
template <detail::InKernel S, class Comparison = detail::Ascending>
  requires detail::PullArray<S>
Index lower_bound(const S& sorted, const detail::VarArgument<detail::ElementOf<S>>& value,
                  Comparison order = {}) {
  using namespace detail;
  return search_in_kernel(erased(sorted), scalars_of(value), order_of<ElementOf<S>>(order), false);
}

/// The same for the upper bound.
template <detail::InKernel S, class Comparison = detail::Ascending>
  requires detail::PullArray<S>
Index upper_bound(const S& sorted, const detail::VarArgument<detail::ElementOf<S>>& value,
                  Comparison order = {}) {
  using namespace detail;
  return search_in_kernel(erased(sorted), scalars_of(value), order_of<ElementOf<S>>(order), true);
}

// Tests. Each waits and returns its answer, or writes it to `out[0]`. Each stops reading soon after
// the answer is certain.

/// `find_if(a, test[, out])`: the position of the first element for which `test` is true, or the
/// size of `a` if there is none.
template <detail::OnHost A, class Test, class X = detail::Omitted>
  requires(!detail::Number<Test>)
auto find_if(const A& a, Test test, const X& x = {}, detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_out>(options, x);
  return rest.template value<int64_t>(find_first(
      erased(a), callable<bool, ElementOf<A>>(std::ref(test)), rest.template to<int64_t>()));
}

void find_if(const detail::OnHost auto&, detail::Number auto, const auto&...)
    KNAP_DETAIL_MISTAKE("find_if takes a lambda, such as [](auto v) { return v == 3; }");

/// `any_of(a, test[, out])`: whether `test` is true for some element. An array of `bool` needs no
/// `test`.
template <detail::OnHost A, class X = detail::Omitted, class Y = detail::Omitted>
auto any_of(const A& a, const X& x = {}, const Y& y = {}, detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_functor, takes_out>(options, x, y);
  auto test = rest.functor_or(std::identity{});
  const HostArray flags =
      transformed({erased(a)}, callable<bool, ElementOf<A>>(std::ref(test)), options);
  return rest.template value<bool>(
      ask_flags(flags, Question::is_any_true, rest.template to<bool>()));
}

/// `all_of(a, test[, out])`: whether `test` is true for every element, as it is for an empty array.
template <detail::OnHost A, class X = detail::Omitted, class Y = detail::Omitted>
auto all_of(const A& a, const X& x = {}, const Y& y = {}, detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_functor, takes_out>(options, x, y);
  auto test = rest.functor_or(std::identity{});
  const auto fails = [&](Var<ElementOf<A>>& each) { return !Var<bool>(call_on_vars(test, each)); };
  const HostArray flags = transformed({erased(a)}, callable<bool, ElementOf<A>>(fails), options);
  return rest.template value<bool>(
      ask_flags(flags, Question::is_none_true, rest.template to<bool>()));
}

/// `equal(a, b[, same][, out])`: whether the arrays have one shape, and `same` is true for each
/// pair of elements. By default, elements are the same if all their members are equal.
template <detail::OnHost A, detail::OnHost B, class X = detail::Omitted, class Y = detail::Omitted>
auto equal(const A& a, const B& b, const X& x = {}, const Y& y = {},
           detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_functor, takes_out>(options, x, y);
  using T = ElementOf<A>;
  using U = ElementOf<B>;
  auto same = rest.functor_or(Omitted{});
  const Destination to = rest.template to<bool>();
  if constexpr (std::same_as<decltype(same), Omitted>) {
    return rest.template value<bool>(
        compare_arrays(comparable<T, U>(a, options), comparable<U, T>(b, options), {}, to));
  } else {
    return rest.template value<bool>(
        compare_arrays(erased(a), erased(b), applier<bool, T, U>(std::ref(same)), to));
  }
}

/// `is_sorted(a[, order][, out])`: whether no element comes before the one in front of it.
template <detail::OnHost A, class X = detail::Omitted, class Y = detail::Omitted>
auto is_sorted(const A& a, const X& x = {}, const Y& y = {}, detail::CallOptions options = {}) {
  using namespace detail;
  const auto rest = optionals<takes_functor, takes_out>(options, x, y);
  auto order = rest.functor_or(Ascending{});
  return rest.template value<bool>(
      check_order(erased(a), order_of<ElementOf<A>>(order), rest.template to<bool>()));
}

// Implementation. Nothing below this line is part of the interface.

// Argument-dependent lookup can also find the standard library's functions, whose first two
// parameters have one type. These overloads are more specialised, so they win.

#define KNAP_DETAIL_OUTRANK_STD(name)                                                 \
  template <template <class, int> class Array, class T, int Rank, class X>            \
    requires detail::OnHost<Array<T, Rank>>                                           \
  auto name(const Array<T, Rank>& a, const Array<T, Rank>& b, const X& x,             \
            detail::Caller here = {}) {                                               \
    return knap::name<Array<T, Rank>>(a, b, x, {}, here);                             \
  }                                                                                   \
  template <template <class, int> class Array, class T, int Rank, class X, class Y>   \
    requires detail::OnHost<Array<T, Rank>>                                           \
  auto name(const Array<T, Rank>& a, const Array<T, Rank>& b, const X& x, const Y& y, \
            detail::Caller here = {}) {                                               \
    return knap::name<Array<T, Rank>>(a, b, x, y, here);                              \
  }
KNAP_DETAIL_OUTRANK_STD(lower_bound)
KNAP_DETAIL_OUTRANK_STD(upper_bound)
KNAP_DETAIL_OUTRANK_STD(equal)
#undef KNAP_DETAIL_OUTRANK_STD

}  // namespace knap
