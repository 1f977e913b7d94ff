// Reading an array past its edges, and between its elements. These work on a `View` in a kernel,
// and on a captured `Buffer` or `Span` in the lambda of an array call. `knap/knap.hpp` does not
// include this header.
#pragma once

#include "knap/detail/sampling.hpp"

namespace knap {

/// What lies past the edges of an array whose elements are `a b c d`.
enum class Border : uint8_t {
  clamp,   ///< `a a | a b c d | d d`
  wrap,    ///< `c d | a b c d | a b`
  mirror,  ///< `b a | a b c d | d c`
};

/// A read-only view, from `with_border`, in which every index is in range.
template <class T, int Rank = 1>
class Bordered {
 public:
  /// The element at one index for each dimension, as in `b[i]` or `b(row, col)`.
  const Var<T> operator[](detail::IndexArgument i) const { return (*this)(i); }
  template <class... Rest>
  const Var<T> operator()(detail::IndexArgument first, Rest... rest) const {
    static_assert(1 + sizeof...(Rest) == Rank,
                  "knap: a view takes one index for each of its dimensions");
    const std::array indices{first.ref, detail::IndexArgument(rest).ref...};
    return Var<T>(
        detail::Adopt(detail::read_with_border(view_.knap_id(), indices, border_, outside_)));
  }

  /// The number of elements along one dimension, without the border.
  Index extent(int dimension, detail::Caller here = {}) const {
    return view_.extent(dimension, here);
  }

  // For knap's own use. `outside` is empty unless the border is a constant.
  Bordered(View<const T, Rank> view, Border border, detail::Scalars outside)
      : view_(view), border_(border), outside_(std::move(outside)) {}

 private:
  View<const T, Rank> view_;
  Border border_;
  detail::Scalars outside_;
};

/// `array` with a border that repeats its elements. Reading it is out of range only if it is empty.
template <detail::Viewable A>
detail::BorderedOf<A> with_border(const A& array, Border border, detail::Caller here = {}) {
  return {detail::view_of(array, here), border, {}};
}

/// `array` with the value `outside` all around it.
template <detail::Viewable A>
detail::BorderedOf<A> with_border(const A& array,
                                  detail::Initializer<detail::ViewedElement<A>> outside,
                                  detail::Caller here = {}) {
  return {detail::view_of(array, here), Border::clamp, outside.scalars};
}

// Sampling. A position is one float or double for each dimension, in the order of the indices, or
// one `Vec` of them. Element `i` lies at position `i`. The elements are numbers or vectors. The
// result is of doubles if the elements or the position are, and otherwise of floats.

/// Interpolates linearly between the two nearest elements along each dimension.
template <class Array, class... Position>
auto sample_linear(const Array& array, Position... position) {
  return detail::sample<2>(array, position...);
}

/// Interpolates with a Catmull-Rom spline through the four nearest elements along each dimension.
/// It passes through the elements, and may overshoot between them.
template <class Array, class... Position>
auto sample_cubic(const Array& array, Position... position) {
  return detail::sample<4>(array, position...);
}

}  // namespace knap
