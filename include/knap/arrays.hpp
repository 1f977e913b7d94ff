// The steps that make lazy arrays: `transform`, `zip`, `filter` and others. A step only describes
// its result, so no step waits for the device. The calls of algorithms.hpp and workgroup.hpp then
// run a whole chain of steps, fused.
//
// Given a `Buffer`, `Span` or other host array, a step returns a `Lazy` (pull) or a `LazyPush`.
// Given a `View` or other array inside a kernel, a step returns a `Pull` or a `Push`. `PullLike<A>`
// and `PushLike<A>` stand for whichever of those types suits the input `A`.
//
// A step on the host traces its lambda at once. The lambda takes `Var`s, and may index a captured
// `Buffer` or `Span`. The step throws an `Error` if its arrays are on different devices, if arrays
// that it pairs element by element differ in shape, if the result would have more than 2^45
// elements, or if the chain would have more than 256 steps.
#pragma once

#include "knap/array_types.hpp"
#include "knap/detail/arrays.hpp"
#include "knap/device.hpp"
#include "knap/math.hpp"

namespace knap {

/// Passes a host value to the lambda of an array call as a kernel argument, so that a new value
/// does not compile a new kernel. Call `param` inside the lambda, or capture its result. Assigning
/// to the result throws, as does using the result in a `Kernel` or a `Function`.
template <detail::Storable T>
Var<T> param(const T& value);

// Pull arrays.

/// A `Lazy` whose elements are `f(i)`, `f(row, col)` and so on. `shape` is a size, or up to eight
/// extents, as in `{rows, cols}`. Throws if an extent is negative, or if `f` does not take one
/// index for each extent.
template <class F>
auto generate(const Device& dev, Extents shape, F f, detail::Caller here = {});

/// The numbers from 0 to `size - 1`. Throws if `size` is negative.
template <detail::Number T = int64_t>
Lazy<T> iota(const Device& dev, detail::Size size);

/// Applies `f` to the arrays' elements at each index. There may be one to eight pull arrays, which
/// give a pull array of the same shape, or a single push array, which gives a push array. `f` is
/// always the last argument.
template <detail::AnyArray A, class F>
auto transform(const A& a, F f, detail::Caller here = {});
template <detail::AnyArray A, detail::AnyArray B, class F>
auto transform(const A& a, const B& b, F f, detail::Caller here = {});
template <detail::AnyArray A, detail::AnyArray B, detail::AnyArray C, class F>
auto transform(const A& a, const B& b, const C& c, F f, detail::Caller here = {});
template <detail::AnyArray A, detail::AnyArray B, detail::AnyArray C, detail::AnyArray D, class F>
auto transform(const A& a, const B& b, const C& c, const D& d, F f, detail::Caller here = {});
template <detail::AnyArray A, detail::AnyArray B, detail::AnyArray C, detail::AnyArray D,
          detail::AnyArray E, class F, class G = detail::Absent, class H = detail::Absent,
          class I = detail::Absent>
auto transform(const A& a, const B& b, const C& c, const D& d, const E& e, const F& f,
               const G& g = {}, const H& h = {}, const I& i = {}, detail::Caller here = {});

/// A pull array of `std::tuple`s, from two to eight pull arrays. A `zip` of spans can also be the
/// destination of an array call.
template <detail::AnyArray A, detail::AnyArray B>
auto zip(const A& a, const B& b, detail::Caller here = {});
template <detail::AnyArray A, detail::AnyArray B, detail::AnyArray C,
          detail::ArrayOrAbsent D = detail::Absent, detail::ArrayOrAbsent E = detail::Absent,
          detail::ArrayOrAbsent F = detail::Absent, detail::ArrayOrAbsent G = detail::Absent,
          detail::ArrayOrAbsent H = detail::Absent>
auto zip(const A& a, const B& b, const C& c, const D& d = {}, const E& e = {}, const F& f = {},
         const G& g = {}, const H& h = {}, detail::Caller here = {});

/// Splits an array of pairs or tuples into a `std::tuple` with one lazy array for each member. A
/// push array gives push arrays.
template <detail::AnyArray A>
auto unzip(const A& a, detail::Caller here = {});

/// `a` with its first dimension reversed.
template <detail::PullArray A>
detail::PullLike<A> reverse(const A& a, detail::Caller here = {});

/// The part of the first dimension from `begin` up to, but not including, `end`. `step` may be
/// negative. Throws if `step` is 0, or if the bounds are out of range. In a kernel the bounds may
/// be `Var`s, and only constant bounds are checked.
template <detail::PullArray A>
  requires detail::OnHost<A>
detail::PullLike<A> slice(const A& a, detail::Size begin, detail::Size end, detail::Size step = 1);
template <detail::PullArray A>
  requires detail::InKernel<A>
detail::PullLike<A> slice(const A& a, detail::IndexArgument begin, detail::IndexArgument end,
                          detail::Size step = 1);

/// The elements `values[indices[i]]`, in the shape of `indices`. The result is a push array if
/// `indices` is one. For host arrays, an out-of-range index makes the next wait throw.
template <detail::PullArray A, detail::IndexArray I>
detail::ArrayLike<I, detail::ElementOf<A>> gather(const A& values, const I& indices,
                                                  detail::Caller here = {});

// Push arrays. All have rank 1, and read their inputs in row-major order.

/// Two to eight arrays of the same element type, one after another.
template <detail::AnyArray A, detail::AnyArray B>
detail::PushLike<A> concat(const A& a, const B& b, detail::Caller here = {});
template <detail::AnyArray A, detail::AnyArray B, detail::AnyArray C,
          detail::ArrayOrAbsent D = detail::Absent, detail::ArrayOrAbsent E = detail::Absent,
          detail::ArrayOrAbsent F = detail::Absent, detail::ArrayOrAbsent G = detail::Absent,
          detail::ArrayOrAbsent H = detail::Absent>
detail::PushLike<A> concat(const A& a, const B& b, const C& c, const D& d = {}, const E& e = {},
                           const F& f = {}, const G& g = {}, const H& h = {},
                           detail::Caller here = {});

/// `a[0]`, `b[0]`, `a[1]`, `b[1]` and so on. `a` must have as many elements as `b`, or one more.
/// Other sizes throw, either here or, if they are not known yet, when the array is run.
template <detail::AnyArray A, detail::AnyArray B>
detail::PushLike<A> interleave(const A& a, const B& b, detail::Caller here = {});

/// The elements for which `keep` returns true, in order. In a kernel, every work-item of the
/// work-group must reach this call.
template <detail::AnyArray A, class Keep>
  requires(!detail::AnyArray<Keep>)
detail::PushLike<A> filter(const A& a, Keep keep, detail::Caller here = {});

/// The elements whose flag is true or not zero. Both are pull arrays, of the same shape.
template <detail::AnyArray A, detail::AnyArray Flags>
detail::PushLike<A> filter(const A& a, const Flags& flags, detail::Caller here = {});

/// An array of `size` elements, with `values[i]` at position `indices[i]` and zero elsewhere. An
/// out-of-range index is dropped, and one of the values wins if an index repeats. `size` defaults
/// to the destination's size, or else to the size of `values`. Throws if `size` is negative.
template <detail::PullArray A, detail::IndexArray I>
detail::PushLike<A> scatter(const A& values, const I& indices, std::optional<int64_t> size = {},
                            detail::Caller here = {});

// Implementation. Nothing below this line is part of the interface.

template <detail::Storable T>
Var<T> param(const T& value) {
  return detail::adopt<T>(detail::host_parameter(detail::layout_of<T>(), &value));
}

template <class F>
auto generate(const Device& dev, Extents shape, F f, detail::Caller here) {
  return detail::generate_with<int64_t>(dev.knap_state(), shape, f, here);
}

template <detail::Number T>
Lazy<T> iota(const Device& dev, detail::Size size) {
  return knap::generate(dev, size.value, [](const Index& i) { return cast<T>(i); }, size.here);
}

template <detail::AnyArray A, class F>
auto transform(const A& a, F f, detail::Caller here) {
  return detail::transform_all(here, f, a);
}

template <detail::AnyArray A, detail::AnyArray B, class F>
auto transform(const A& a, const B& b, F f, detail::Caller here) {
  return detail::transform_all(here, f, a, b);
}

template <detail::AnyArray A, detail::AnyArray B, detail::AnyArray C, class F>
auto transform(const A& a, const B& b, const C& c, F f, detail::Caller here) {
  return detail::transform_all(here, f, a, b, c);
}

template <detail::AnyArray A, detail::AnyArray B, detail::AnyArray C, detail::AnyArray D, class F>
auto transform(const A& a, const B& b, const C& c, const D& d, F f, detail::Caller here) {
  return detail::transform_all(here, f, a, b, c, d);
}

template <detail::AnyArray A, detail::AnyArray B, detail::AnyArray C, detail::AnyArray D,
          detail::AnyArray E, class F, class G, class H, class I>
auto transform(const A& a, const B& b, const C& c, const D& d, const E& e, const F& f, const G& g,
               const H& h, const I& i, detail::Caller here) {
  return detail::transform_tuple(here, detail::without_absent(a, b, c, d, e, f, g, h, i));
}

template <detail::AnyArray A, detail::AnyArray B>
auto zip(const A& a, const B& b, detail::Caller here) {
  return detail::zip_all(here, a, b);
}

template <detail::AnyArray A, detail::AnyArray B, detail::AnyArray C, detail::ArrayOrAbsent D,
          detail::ArrayOrAbsent E, detail::ArrayOrAbsent F, detail::ArrayOrAbsent G,
          detail::ArrayOrAbsent H>
auto zip(const A& a, const B& b, const C& c, const D& d, const E& e, const F& f, const G& g,
         const H& h, detail::Caller here) {
  return std::apply([&](const auto&... all) { return detail::zip_all(here, all...); },
                    detail::without_absent(a, b, c, d, e, f, g, h));
}

template <detail::AnyArray A>
auto unzip(const A& a, detail::Caller here) {
  using namespace detail;
  size_t taken = 0;
  const auto next = [&]<class T>(std::type_identity<T>) {
    const size_t first = std::exchange(taken, taken + layout_of<T>().fields.size());
    return typed<T, PullArray<A>, rank_of<A>>(regrouped({erased(a)}, first, layout_of<T>(), here),
                                              here);
  };
  return [&]<size_t... I>(std::index_sequence<I...>) {
    return std::tuple{next(std::type_identity<std::tuple_element_t<I, ElementOf<A>>>())...};
  }(std::make_index_sequence<std::tuple_size_v<ElementOf<A>>>());
}

template <detail::PullArray A>
detail::PullLike<A> reverse(const A& a, detail::Caller here) {
  using namespace detail;
  return typed<ElementOf<A>, true, rank_of<A>>(reversed(erased(a), here), here);
}

template <detail::PullArray A>
  requires detail::OnHost<A>
detail::PullLike<A> slice(const A& a, detail::Size begin, detail::Size end, detail::Size step) {
  using namespace detail;
  return Lazy<ElementOf<A>, rank_of<A>>(
      sliced(erased(a), begin.value, end.value, step.value, begin.here));
}

template <detail::PullArray A>
  requires detail::InKernel<A>
detail::PullLike<A> slice(const A& a, detail::IndexArgument begin, detail::IndexArgument end,
                          detail::Size step) {
  return Pull<detail::ElementOf<A>>(
      detail::sliced(detail::erased(a), begin.ref, end.ref, step.value), step.here);
}

template <detail::PullArray A, detail::IndexArray I>
detail::ArrayLike<I, detail::ElementOf<A>> gather(const A& values, const I& indices,
                                                  detail::Caller here) {
  using namespace detail;
  return typed<ElementOf<A>, PullArray<I>, rank_of<I>>(
      gathered(erased(values), erased(indices), here), here);
}

template <detail::AnyArray A, detail::AnyArray B>
detail::PushLike<A> concat(const A& a, const B& b, detail::Caller here) {
  using namespace detail;
  check_same_element_type<A, B>();
  return typed<ElementOf<A>, false>(concatenated(erased(a), erased(b), here), here);
}

template <detail::AnyArray A, detail::AnyArray B, detail::AnyArray C, detail::ArrayOrAbsent D,
          detail::ArrayOrAbsent E, detail::ArrayOrAbsent F, detail::ArrayOrAbsent G,
          detail::ArrayOrAbsent H>
detail::PushLike<A> concat(const A& a, const B& b, const C& c, const D& d, const E& e, const F& f,
                           const G& g, const H& h, detail::Caller here) {
  const auto first_two = knap::concat(a, b, here);
  if constexpr (std::same_as<D, detail::Absent>) {
    return knap::concat(first_two, c, here);
  } else {
    return knap::concat(first_two, c, d, e, f, g, h, detail::Absent{}, here);
  }
}

template <detail::AnyArray A, detail::AnyArray B>
detail::PushLike<A> interleave(const A& a, const B& b, detail::Caller here) {
  using namespace detail;
  check_same_element_type<A, B>();
  return typed<ElementOf<A>, false>(interleaved(erased(a), erased(b), here), here);
}

template <detail::AnyArray A, detail::AnyArray Flags>
detail::PushLike<A> filter(const A& a, const Flags& flags, detail::Caller here) {
  using namespace detail;
  check_side_by_side<A, Flags>();
  static_assert(detail::holds<Number<ElementOf<Flags>>>,
                "knap: the flags of filter are bools or other numbers");
  if constexpr (Number<ElementOf<Flags>> && OnHost<A>) {
    const auto truths =
        knap::transform(flags, [](const auto& flag) { return cast<bool>(flag); }, here);
    return LazyPush<ElementOf<A>>(flagged(erased(a), erased(truths), here));
  } else if constexpr (Number<ElementOf<Flags>>) {
    const auto kept = knap::filter(
        knap::zip(a, flags, here), [](const auto& both) { return get<1>(both); }, here);
    return std::get<0>(knap::unzip(kept, here));
  } else {
    return a;
  }
}

template <detail::AnyArray A, class Keep>
  requires(!detail::AnyArray<Keep>)
detail::PushLike<A> filter(const A& a, Keep keep, detail::Caller here) {
  using namespace detail;
  const Callable erased_keep = callable<bool, ElementOf<A>>(std::ref(keep));
  return typed<ElementOf<A>, false>(filtered(erased(a), erased_keep, here), here);
}

template <detail::PullArray A, detail::IndexArray I>
detail::PushLike<A> scatter(const A& values, const I& indices, std::optional<int64_t> size,
                            detail::Caller here) {
  using namespace detail;
  check_side_by_side<A, I>();
  return typed<ElementOf<A>, false>(scattered(erased(values), erased(indices), size, here), here);
}

// Argument-dependent lookup can also find `std::transform`, whose first two parameters have one
// type. These overloads are more specialised, so they win.

template <template <class, int> class Array, class T, int Rank, detail::AnyArray C, class F>
auto transform(const Array<T, Rank>& a, const Array<T, Rank>& b, const C& c, F f,
               detail::Caller here = {}) {
  return detail::transform_all(here, f, a, b, c);
}

template <template <class, int> class Array, class T, int Rank, detail::AnyArray C,
          detail::AnyArray D, class F>
auto transform(const Array<T, Rank>& a, const Array<T, Rank>& b, const C& c, const D& d, F f,
               detail::Caller here = {}) {
  return detail::transform_all(here, f, a, b, c, d);
}

template <class T, detail::AnyArray C, class F>
auto transform(const Pull<T>& a, const Pull<T>& b, const C& c, F f, detail::Caller here = {}) {
  return detail::transform_all(here, f, a, b, c);
}

template <class T, detail::AnyArray C, detail::AnyArray D, class F>
auto transform(const Pull<T>& a, const Pull<T>& b, const C& c, const D& d, F f,
               detail::Caller here = {}) {
  return detail::transform_all(here, f, a, b, c, d);
}

}  // namespace knap
