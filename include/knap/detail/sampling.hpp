// The typed layer between knap/sampling.hpp and src/library/sampling.cpp.
#pragma once

#include "knap/buffer.hpp"
#include "knap/detail/accumulate.hpp"

namespace knap {
enum class Border : uint8_t;
template <class T, int Rank>
class Bordered;
}  // namespace knap

namespace knap::detail {

/// A constant border has the value `outside`, which is otherwise empty.
Scalars read_with_border(ViewId view, std::span<const ScalarRef> indices, Border border,
                         const Scalars& outside);
/// Interpolates `taps` elements along each dimension, in the type `real`. `read` takes indices.
Scalars interpolated(const Apply& read, const Scalars& position, int taps, Scalar real);

template <class T, int Rank>
View<const T, Rank> view_of(const View<T, Rank>& view, SourceLocation here) {
  return {view.knap_id(), here};
}

template <class T, int Rank>
View<const T, Rank> view_of(const Span<T, Rank>& span, SourceLocation here) {
  at(here);
  return {capture(span.knap_span(), layout_of<std::remove_const_t<T>>()), here};
}

/// A `View`, a `Span` or a class derived from one.
template <class A>
concept Viewable = requires(const A& a) { view_of(a, {}); };

template <class T, int Rank>
Bordered<T, Rank> bordered_like(const View<const T, Rank>&);
template <class T, int Rank>
T element_like(const View<const T, Rank>&);

template <Viewable A>
using BorderedOf = decltype(bordered_like(view_of(std::declval<const A&>(), {})));
template <Viewable A>
using ViewedElement = decltype(element_like(view_of(std::declval<const A&>(), {})));

/// Samples with `Taps` elements along each dimension.
template <int Taps, class T, int Rank, class... P>
auto sample(const Bordered<T, Rank>& array, const P&... position) {
  constexpr bool has_numbers = Operand<T> && (Operand<P> && ...);
  static_assert(
      has_numbers,
      "knap: sampling takes an array of numbers or vectors, and numbers for its position");
  static_assert((std::max(1, vec_length<Held<P>>) + ... + 0) == Rank,
                "knap: a position has one coordinate for each of the array's dimensions");
  if constexpr (has_numbers) {
    constexpr bool is_double =
        std::same_as<typename NumericTraits<T>::Component, double> ||
        ((Symbolic<P> && std::same_as<typename NumericTraits<Held<P>>::Component, double>) || ...);
    using Real = std::conditional_t<is_double, double, float>;
    const Apply read = [&](const Scalars& indices) {
      return [&]<size_t... D>(std::index_sequence<D...>) {
        return scalars_of(array(adopt<int64_t>({indices[D]})...));
      }(std::make_index_sequence<Rank>());
    };
    return adopt<typename NumericTraits<T>::template With<Real>>(
        interpolated(read, joined({scalars_of(position)...}), Taps, scalar<Real>));
  } else {
    return Var<float>();
  }
}

template <int Taps, class Array, class... P>
Var<float> sample(const Array&, const P&...) {
  static_assert(sizeof(Array) == 0,
                "knap: sampling reads past the edges, so give the view a border first, as in "
                "with_border(v, Border::clamp)");
  return {};
}

}  // namespace knap::detail
