// Making pull and push arrays from others. These compute nothing, and serve both whole arrays on
// the host and those inside a kernel.
#pragma once

#include "knap/array_types.hpp"
#include "knap/device.hpp"
#include "knap/math.hpp"

namespace knap {
namespace detail {

template <class A, class... Rest>
constexpr void check_side_by_side() {
  static_assert(((InKernel<A> == InKernel<Rest>) && ...),
                "knap: in a kernel, use a View parameter in place of a Buffer or Span");
  static_assert(((KindOf<A>::rank == KindOf<Rest>::rank) && ...),
                "knap: these arrays have different ranks");
  static_assert(
      sizeof...(Rest) == 0 || (PullArray<A> && ... && PullArray<Rest>),
      "knap: only pull arrays can be taken side by side; evaluate or force a push array first");
}

/// On the host a lambda is traced at once. In a kernel it is kept until its array is used.
template <class A, class F>
auto held(F& f) {
  if constexpr (InKernel<A>) {
    return std::move(f);
  } else {
    return std::ref(f);
  }
}

template <class F, class A, class... Rest>
auto transform_all(SourceLocation here, F& f, const A& a, const Rest&... rest) {
  check_side_by_side<A, Rest...>();
  using T = ResultOf<F, ElementOf<A>, ElementOf<Rest>...>;
  const Callable erased_f = callable<T, ElementOf<A>, ElementOf<Rest>...>(held<A>(f));
  return typed<T, PullArray<A>, KindOf<A>::rank>(
      transformed({erased(a), erased(rest)...}, erased_f, here), here);
}

template <class A, class... Rest>
auto zip_all(SourceLocation here, const A& a, const Rest&... rest) {
  check_side_by_side<A, Rest...>();
  using T = std::tuple<ElementOf<A>, ElementOf<Rest>...>;
  return typed<T, true, KindOf<A>::rank>(
      regrouped({erased(a), erased(rest)...}, 0, layout_of<T>(), here), here);
}

template <class A, class B>
constexpr void check_alike() {
  static_assert(std::same_as<ElementOf<A>, ElementOf<B>>,
                "knap: these arrays have different element types");
}

/// Stands for an argument that was left out. No parameter could take the user's line after a pack.
struct Absent {};

template <class A>
concept ArrayOrAbsent = AnyArray<A> || std::same_as<A, Absent>;

/// A tuple of references to the others.
template <class... Arguments>
auto present(const Arguments&... arguments) {
  const auto wrapped = []<class A>(const A& argument) {
    if constexpr (std::same_as<A, Absent>) {
      return std::tuple();
    } else {
      return std::tie(argument);
    }
  };
  return std::tuple_cat(wrapped(arguments)...);
}

}  // namespace detail

/// A number for an array call's lambda that is an argument of its kernel, so that another value
/// compiles nothing. It may be made inside the lambda, or captured.
template <detail::Storable T>
Var<T> param(const T& value) {
  return detail::adopt<T>(detail::host_parameter(detail::layout_of<T>(), &value));
}

/// `f(i)`, `f(row, col)` or `f(i, j, k)`, over a size or `{rows, cols}` or three extents.
template <class F>
auto generate(const Device& dev, Extents shape, F f,
              detail::SourceLocation here = detail::SourceLocation::current()) {
  const auto of_rank = [&]<class... I>(I...) {
    using T = detail::ResultOf<F, I...>;
    const detail::Callable erased = detail::callable<T, I...>(std::ref(f));
    return Lazy<T, sizeof...(I)>(
        detail::generated(dev.knap_state(), shape, sizeof...(I), erased, here));
  };
  if constexpr (std::invocable<F&, Index&>) {
    return of_rank(int64_t{});
  } else if constexpr (std::invocable<F&, Index&, Index&>) {
    return of_rank(int64_t{}, int64_t{});
  } else {
    return of_rank(int64_t{}, int64_t{}, int64_t{});
  }
}

/// 0, 1, 2 and so on.
template <detail::Number T = int64_t>
Lazy<T> iota(const Device& dev, detail::Size size) {
  return knap::generate(dev, size.value, [](const Index& i) { return cast<T>(i); }, size.here);
}

/// `f` of the arrays' elements at each index. That of a push array is one too.
template <detail::AnyArray A, class F>
auto transform(const A& a, F f, detail::SourceLocation here = detail::SourceLocation::current()) {
  return detail::transform_all(here, f, a);
}

template <detail::AnyArray A, detail::AnyArray B, class F>
auto transform(const A& a, const B& b, F f,
               detail::SourceLocation here = detail::SourceLocation::current()) {
  return detail::transform_all(here, f, a, b);
}

// All but the first of these forms are there to be a better match than std::transform.
#define KNAP_DETAIL_TRANSFORMS(First, Second, ...)                                  \
  template <__VA_ARGS__, detail::AnyArray C, class F>                               \
  auto transform(const First& a, const Second& b, const C& c, F f,                  \
                 detail::SourceLocation here = detail::SourceLocation::current()) { \
    return detail::transform_all(here, f, a, b, c);                                 \
  }                                                                                 \
  template <__VA_ARGS__, detail::AnyArray C, detail::AnyArray D, class F>           \
  auto transform(const First& a, const Second& b, const C& c, const D& d, F f,      \
                 detail::SourceLocation here = detail::SourceLocation::current()) { \
    return detail::transform_all(here, f, a, b, c, d);                              \
  }

namespace detail {
template <template <class, int> class Kind, class T, int Rank>
using Of = Kind<T, Rank>;
}  // namespace detail

KNAP_DETAIL_TRANSFORMS(A, B, detail::AnyArray A, detail::AnyArray B)
#define KNAP_DETAIL_RANKED detail::Of<Kind, T, Rank>
KNAP_DETAIL_TRANSFORMS(KNAP_DETAIL_RANKED, KNAP_DETAIL_RANKED, template <class, int> class Kind,
                       class T, int Rank)
KNAP_DETAIL_TRANSFORMS(Pull<T>, Pull<T>, class T)
#undef KNAP_DETAIL_RANKED
#undef KNAP_DETAIL_TRANSFORMS

/// Five to eight arrays, and then the function.
template <detail::AnyArray A, detail::AnyArray B, detail::AnyArray C, detail::AnyArray D,
          detail::AnyArray E, class F, class G = detail::Absent, class H = detail::Absent,
          class I = detail::Absent>
auto transform(const A& a, const B& b, const C& c, const D& d, const E& e, const F& f,
               const G& g = {}, const H& h = {}, const I& i = {},
               detail::SourceLocation here = detail::SourceLocation::current()) {
  const auto all = detail::present(a, b, c, d, e, f, g, h, i);
  constexpr size_t arrays = std::tuple_size_v<decltype(all)> - 1;
  auto function = std::get<arrays>(all);
  return [&]<size_t... N>(std::index_sequence<N...>) {
    return detail::transform_all(here, function, std::get<N>(all)...);
  }(std::make_index_sequence<arrays>());
}

#define KNAP_DETAIL_UP_TO_EIGHT(name)                                                              \
  template <detail::AnyArray A, detail::AnyArray B, detail::AnyArray C,                            \
            detail::ArrayOrAbsent D = detail::Absent, detail::ArrayOrAbsent E = detail::Absent,    \
            detail::ArrayOrAbsent F = detail::Absent, detail::ArrayOrAbsent G = detail::Absent,    \
            detail::ArrayOrAbsent H = detail::Absent>                                              \
  auto name(const A& a, const B& b, const C& c, const D& d = {}, const E& e = {}, const F& f = {}, \
            const G& g = {}, const H& h = {},                                                      \
            detail::SourceLocation here = detail::SourceLocation::current())

/// An array of tuples, from up to eight arrays. A `zip` of spans can also be a destination.
template <detail::AnyArray A, detail::AnyArray B>
auto zip(const A& a, const B& b, detail::SourceLocation here = detail::SourceLocation::current()) {
  return detail::zip_all(here, a, b);
}

KNAP_DETAIL_UP_TO_EIGHT(zip) {
  return std::apply([&](const auto&... all) { return detail::zip_all(here, all...); },
                    detail::present(a, b, c, d, e, f, g, h));
}

/// A tuple of arrays, from an array of pairs or tuples.
template <detail::AnyArray A>
auto unzip(const A& a, detail::SourceLocation here = detail::SourceLocation::current()) {
  using namespace detail;
  size_t taken = 0;
  const auto next = [&]<class T>(std::type_identity<T>) {
    const size_t first = std::exchange(taken, taken + layout_of<T>().fields.size());
    return typed<T, PullArray<A>, KindOf<A>::rank>(
        regrouped({erased(a)}, first, layout_of<T>(), here), here);
  };
  return [&]<size_t... I>(std::index_sequence<I...>) {
    return std::tuple{next(std::type_identity<std::tuple_element_t<I, ElementOf<A>>>())...};
  }(std::make_index_sequence<std::tuple_size_v<ElementOf<A>>>());
}

/// The first dimension backwards.
template <detail::PullArray A>
auto reverse(const A& a, detail::SourceLocation here = detail::SourceLocation::current()) {
  using namespace detail;
  return typed<ElementOf<A>, true, KindOf<A>::rank>(reversed(erased(a), here), here);
}

/// The part of the first dimension from `begin` to before `end`. The step may be negative.
template <detail::PullArray A>
  requires detail::OnHost<A>
auto slice(const A& a, detail::Size begin, detail::Size end, detail::Size step = 1) {
  using namespace detail;
  return Lazy<ElementOf<A>, KindOf<A>::rank>(
      sliced(erased(a), begin.value, end.value, step.value, begin.here));
}

template <detail::PullArray A>
  requires detail::InKernel<A>
auto slice(const A& a, detail::IndexArgument begin, detail::IndexArgument end,
           detail::Size step = 1) {
  return Pull<detail::ElementOf<A>>(
      detail::sliced(detail::erased(a), begin.ref, end.ref, step.value), step.here);
}

/// `values[indices[i]]`, in the shape of `indices`.
template <detail::PullArray A, detail::IndexArray I>
auto gather(const A& values, const I& indices,
            detail::SourceLocation here = detail::SourceLocation::current()) {
  using namespace detail;
  return typed<ElementOf<A>, PullArray<I>, KindOf<I>::rank>(
      gathered(erased(values), erased(indices), here), here);
}

/// Up to eight arrays, one after the other.
template <detail::AnyArray A, detail::AnyArray B>
auto concat(const A& a, const B& b,
            detail::SourceLocation here = detail::SourceLocation::current()) {
  using namespace detail;
  check_alike<A, B>();
  return typed<ElementOf<A>, false>(concatenated(erased(a), erased(b), here), here);
}

KNAP_DETAIL_UP_TO_EIGHT(concat) {
  const auto first_two = knap::concat(a, b, here);
  if constexpr (std::same_as<D, detail::Absent>) {
    return knap::concat(first_two, c, here);
  } else {
    return knap::concat(first_two, c, d, e, f, g, h, detail::Absent{}, here);
  }
}
#undef KNAP_DETAIL_UP_TO_EIGHT

/// `a[0]`, `b[0]`, `a[1]` and so on. `a` has as many elements as `b`, or one more.
template <detail::AnyArray A, detail::AnyArray B>
auto interleave(const A& a, const B& b,
                detail::SourceLocation here = detail::SourceLocation::current()) {
  using namespace detail;
  check_alike<A, B>();
  return typed<ElementOf<A>, false>(interleaved(erased(a), erased(b), here), here);
}

/// The elements for which `keep` holds, in order. In a kernel, the whole group must reach it.
template <detail::AnyArray A, class Keep>
auto filter(const A& a, Keep keep,
            detail::SourceLocation here = detail::SourceLocation::current()) {
  using namespace detail;
  const Callable erased_keep = callable<bool, ElementOf<A>>(std::ref(keep));
  return typed<ElementOf<A>, false>(filtered(erased(a), erased_keep, here), here);
}

/// Each of `values` at its index, in an array of `size`. An index that is out of range is dropped.
/// Without a size, it is that of the destination, or else of `values`.
template <detail::PullArray A, detail::IndexArray I>
auto scatter(const A& values, const I& indices, std::optional<int64_t> size = {},
             detail::SourceLocation here = detail::SourceLocation::current()) {
  using namespace detail;
  check_side_by_side<A, I>();
  return typed<ElementOf<A>, false>(scattered(erased(values), erased(indices), size, here), here);
}

}  // namespace knap
