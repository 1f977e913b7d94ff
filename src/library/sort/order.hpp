// The order in which numbers are sorted.
#pragma once

#include "library/graph/array_call.hpp"

namespace knap::library {

/// An unsigned key, of 32 or 64 bits, that orders a number of `type` as `sort` does.
ScalarRef sort_key(ScalarRef number_or_bits, Scalar type, bool descending);

/// `comparison_for`, whose trace can be reused unless it is the user's lambda. If the result will
/// be wrapped so as to compare only the keys of pairs, `is_wrapped` keeps the two traces apart.
Callable comparison_of(const ArrayCall& call, const detail::Order& order, bool is_wrapped = false);

/// The keys of a radix sort. The elements hold each number's bits as an unsigned integer.
struct RadixKey {
  /// `Key` is `uint64_t` for a number of 64 bits, and `uint32_t` for any other.
  template <class Key>
  Var<Key> of(ScalarRef bits) const {
    return as<Key>(sort_key(bits, type, descending));
  }
  /// The inverse of `of`, for a number of 32 or 64 bits that is not special.
  ScalarRef bits_of(ScalarRef key) const;
  /// Whether the number is -0.0 or a NaN, and so shares its key with a number of other bits.
  Var<bool> is_special(ScalarRef bits) const;
  /// The bits of a number that sorts last.
  ScalarRef last() const;

  /// For floats: the key of zero, and its distance from the keys of the infinities.
  uint64_t zero() const { return (uint64_t{1} << (ir::bits_of(type) - 1)) - (descending ? 1 : 0); }
  uint64_t infinity() const;

  Scalar type;
  bool descending;
};

}  // namespace knap::library
