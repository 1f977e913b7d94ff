// Unlisted bytes: the bytes of a struct that `KNAP_STRUCT` does not list. An array that only moves
// elements carries those bytes as extra scalars, and an array that computes its elements has none.
// So an array's layout is its type's listed fields plus some of the unlisted ones.
#pragma once

#include "library/values.hpp"

namespace knap::library {

/// These return other layouts of the same type. The layouts are never destroyed.
const Layout& with_all_unlisted(const Layout& layout);
const Layout& with_no_unlisted(const Layout& layout);
const Layout& with_unlisted_of_both(const Layout& a, const Layout& b);

/// Whether the two types have the same scalars, listed or not.
bool have_same_unlisted(const Layout& a, const Layout& b);

/// A range of the scalars of several layouts that are laid side by side.
struct Regrouping {
  const Layout* layout;
  /// The index of the range's first scalar, among all the scalars that the inputs carry.
  size_t first;
};

/// `layout`, with those of its unlisted bytes that `inputs` carry. `layout` starts at the inputs'
/// listed scalar number `first`.
Regrouping regrouping(std::span<const Layout* const> inputs, size_t first, const Layout& layout);

/// Converts a value between two layouts of the same type. Fields that `from` lacks become zero.
Scalars conformed(const Scalars& value, const Layout& from, const Layout& to);

/// The listed fields of a value, which are all that a lambda sees.
inline Scalars listed_part(const Scalars& value, const Layout& layout) {
  return conformed(value, layout, with_no_unlisted(layout));
}

}  // namespace knap::library
