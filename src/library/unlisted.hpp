// The bytes of a struct that `KNAP_STRUCT` does not list. An array that only moves elements carries
// them as further scalars, and one that computes its elements has none. So an array's layout is the
// listed fields of its type and some of the unlisted ones.
#pragma once

#include "library/values.hpp"

namespace knap::library {

/// These give other layouts of the same type. Each lasts for ever.
const Layout& with_all_unlisted(const Layout& layout);
const Layout& with_no_unlisted(const Layout& layout);
const Layout& with_unlisted_of_both(const Layout& a, const Layout& b);

/// Whether the two types have the same scalars, listed or not.
bool have_same_unlisted(const Layout& a, const Layout& b);

/// Part of some layouts' scalars, taken side by side.
struct Regrouping {
  const Layout* layout;
  /// Its first scalar among all that they carry.
  size_t first;
};

/// `layout`, with what `inputs` carry of it. It starts at their listed scalar number `first`.
Regrouping regrouping(std::span<const Layout* const> inputs, size_t first, const Layout& layout);

/// A value of `from` as one of `to`, which is of the same type. What `from` lacks is zero.
Scalars conformed(const Scalars& value, const Layout& from, const Layout& to);

/// What a lambda sees of a value.
inline Scalars listed_part(const Scalars& value, const Layout& layout) {
  return conformed(value, layout, with_no_unlisted(layout));
}

}  // namespace knap::library
