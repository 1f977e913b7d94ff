// The concepts and traits of the array types, and conversions to and from their erased forms.
#pragma once

#include "knap/buffer.hpp"
#include "knap/detail/library.hpp"

namespace knap {
template <class T, int Rank>
class Lazy;
template <class T, int Rank>
class LazyPush;
template <class T>
class Pull;
template <class T>
class Push;
struct Descending;
}  // namespace knap

namespace knap::detail {

/// What the templates need to know about an array type.
template <class T, int Rank, bool IsPull, bool InKernel>
struct ArrayKind {
  using Element = std::remove_const_t<T>;
  static constexpr int rank = Rank;
  static constexpr bool is_pull = IsPull;
  static constexpr bool in_kernel = InKernel;
};

/// These map each array type, and classes derived from it, to its `ArrayKind`. They are never
/// defined.
template <class T, int Rank>
ArrayKind<T, Rank, true, false> kind_of(const Span<T, Rank>&);
template <class T, int Rank>
ArrayKind<T, Rank, true, false> kind_of(const Lazy<T, Rank>&);
template <class T, int Rank>
ArrayKind<T, Rank, false, false> kind_of(const LazyPush<T, Rank>&);
template <class T>
ArrayKind<T, 1, true, true> kind_of(const View<T>&);
template <class T>
ArrayKind<T, 1, true, true> kind_of(const Pull<T>&);
template <class T>
ArrayKind<T, 1, false, true> kind_of(const Push<T>&);

template <class A>
using KindOf = decltype(kind_of(std::declval<const A&>()));
/// The element type of an array, without `const`.
template <class A>
using ElementOf = typename KindOf<A>::Element;
/// The number of dimensions of an array.
template <class A>
inline constexpr int rank_of = KindOf<A>::rank;

/// A `Buffer`, `Span`, `Lazy`, `LazyPush`, `View`, `Pull` or `Push`.
template <class A>
concept AnyArray = requires { typename KindOf<A>; };
/// An array whose elements can be read by index: any but a `LazyPush` or a `Push`.
template <class A>
concept PullArray = AnyArray<A> && KindOf<A>::is_pull;
/// An array that the host holds: a `Buffer`, `Span`, `Lazy` or `LazyPush`.
template <class A>
concept OnHost = AnyArray<A> && !KindOf<A>::in_kernel;
/// An array inside a kernel: a `View`, `Pull` or `Push`.
template <class A>
concept InKernel = AnyArray<A> && KindOf<A>::in_kernel;
/// An array of integers.
template <class A>
concept IndexArray = AnyArray<A> && std::integral<ElementOf<A>>;

/// The array without its type, as a `HostArray` or a `KernelArray`.
template <AnyArray A>
auto erased(const A& a) {
  if constexpr (requires { a.knap_array(); }) {
    return a.knap_array();
  } else if constexpr (InKernel<A>) {
    return array_of(a.knap_id(), layout_of<ElementOf<A>>());
  } else {
    return Lazy<ElementOf<A>, KindOf<A>::rank>(a).knap_array();
  }
}

/// A lazy array of `T` in the same place as `A`: a `LazyPush<T>` or a `Push<T>`.
template <class A, class T = ElementOf<A>>
using PushLike = std::conditional_t<KindOf<A>::in_kernel, Push<T>, LazyPush<T, 1>>;
/// The same for a pull array, with the rank of `A`: a `Lazy<T, Rank>` or a `Pull<T>`.
template <class A, class T = ElementOf<A>>
using PullLike = std::conditional_t<KindOf<A>::in_kernel, Pull<T>, Lazy<T, KindOf<A>::rank>>;
/// `PullLike` if `A` is a pull array, or else `PushLike`.
template <class A, class T>
using ArrayLike = std::conditional_t<KindOf<A>::is_pull, PullLike<A, T>, PushLike<A, T>>;

/// The inverse of `erased`.
template <class T, bool IsPull, int Rank = 1>
auto typed(HostArray array, SourceLocation) {
  return std::conditional_t<IsPull, Lazy<T, Rank>, LazyPush<T, 1>>(std::move(array));
}

template <class T, bool IsPull, int Rank = 1>
auto typed(KernelArray array, SourceLocation here) {
  return std::conditional_t<IsPull, Pull<T>, Push<T>>(std::move(array), here);
}

/// The default sort order.
struct Ascending {};

/// Erases the type of a sort order for keys of type `T`. The standard orders of numbers need no
/// comparisons, and so get the radix sort.
template <class T, class Comparison>
Order order_of(Comparison& comparison) {
  if constexpr (std::same_as<Comparison, Ascending> || std::same_as<Comparison, Descending>) {
    static_assert(
        Number<T> || Enum<T> || requires { std::tuple_size<T>::value; },
        "knap: to sort this type, give a lambda that says whether one comes before another");
    return {.descending = std::same_as<Comparison, Descending>};
  } else if constexpr (Number<T> && (is_one_of<Comparison, T, std::less> ||
                                     std::same_as<Comparison, std::ranges::less>)) {
    return {};
  } else if constexpr (Number<T> && (is_one_of<Comparison, T, std::greater> ||
                                     std::same_as<Comparison, std::ranges::greater>)) {
    return {.descending = true};
  } else {
    return {.comes_before = applier<bool, T, T>(std::ref(comparison))};
  }
}

}  // namespace knap::detail
