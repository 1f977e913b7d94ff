// Matrix products and attention of whole arrays, on the device's matrix units if it has them.
// `knap/knap.hpp` does not include this header.
#pragma once

#include <optional>

#include "knap/array_types.hpp"
#include "knap/detail/matmul.hpp"

namespace knap {

/// The last argument of `matmul`, as in `{.tf32 = true}`.
struct MatmulOptions {
  /// Lets a product of `float`s keep only the first 10 of each factor's 23 bits of fraction.
  bool tf32 = false;
};

/// The matrix product, as a lazy array. Its elements are `float` for 16-bit floats, `int32_t` for
/// smaller integers, and otherwise of the factors' type. Elementwise steps on the result, and on
/// the factors, run in the product's own kernel where that is faster.
///
/// As in NumPy, the last two dimensions are a matrix and the others broadcast, and a vector is a
/// row on the left and a column on the right. Two vectors give an array of one element. Throws if
/// the shapes do not multiply.
template <detail::PullArray A, detail::PullArray B>
  requires detail::OnHost<A> && detail::OnHost<B>
auto matmul(const A& a, const B& b, MatmulOptions options = {}, detail::Caller here = {}) {
  using T = detail::ElementOf<A>;
  constexpr bool is_valid = detail::Number<T> && std::same_as<T, detail::ElementOf<B>>;
  static_assert(is_valid,
                "knap: matmul takes two arrays of one type of number; cast<T>(array) converts one");
  using Result = detail::ProductOf<std::conditional_t<is_valid, T, float>>;
  return Lazy<Result, detail::rank_of_product(detail::rank_of<A>, detail::rank_of<B>)>(
      detail::matrix_product(detail::erased(a), detail::erased(b), detail::layout_of<Result>(),
                             options.tf32, here));
}

/// The last argument of `attention`, as in `{.causal = true}`.
struct AttentionOptions {
  /// A query sees no key that comes after it. The last query is level with the last key, so keys
  /// from earlier calls may come first.
  bool causal = false;
  /// Multiplies the scores. The default is `1 / sqrt(width)`.
  std::optional<double> scale = {};
};

/// `softmax(q kᵀ scale) v` for each head, as a lazy array of the same type. The scores are never
/// stored. Each array is (batch, heads, length, width).
///
/// The keys and values may have another length than the queries, and the values another width. They
/// may have fewer heads, each of which then serves a run of the queries' heads. A query that sees
/// no key gives zeros. Throws if the shapes do not match.
template <detail::PullArray Q, detail::PullArray K, detail::PullArray V>
  requires detail::OnHost<Q> && detail::OnHost<K> && detail::OnHost<V>
Lazy<detail::ElementOf<Q>, 4> attention(const Q& q, const K& k, const V& v,
                                        AttentionOptions options = {}, detail::Caller here = {}) {
  using T = detail::ElementOf<Q>;
  static_assert(detail::rank_of<Q> == 4 && detail::rank_of<K> == 4 && detail::rank_of<V> == 4,
                "knap: attention takes arrays of (batch, heads, length, width)");
  static_assert(
      detail::Real<T> && std::same_as<T, detail::ElementOf<K>> &&
          std::same_as<T, detail::ElementOf<V>>,
      "knap: attention takes three arrays of one type of float; cast<T>(array) converts one");
  return Lazy<T, 4>(detail::attended(detail::erased(q), detail::erased(k), detail::erased(v),
                                     options.causal, options.scale, here));
}

}  // namespace knap
