// Pull and push arrays inside a kernel.
#pragma once

#include "library/values.hpp"

namespace knap::library {

/// An array's size, and what is known about it while tracing.
struct Length {
  static constexpr int64_t unbounded = INT64_MAX / 4;

  static Length of(const Index& size);
  /// A size that is known to be at most `bound`.
  static Length of(const Index& size, int64_t bound);

  bool is_fixed() const { return !variable; }
  Index get() const {
    return variable ? as<int64_t>(detail::copy(*variable, Scalar::i64)) : Index(bound);
  }

  int64_t bound;
  std::optional<ScalarRef> variable = {};
};

using Writer = std::function<void(const Index&, const Scalars&)>;

/// Calls `body` with each index below `size`. The items of the execution scope share the indices.
void each_index(detail::ExecutionScope scope, const Length& size,
                const std::function<void(const Index&)>& body);

detail::KernelArray pull_array(Length size, const Layout& layout,
                               std::function<Scalars(const Index&)> at);
/// The same elements, with zeros in the holes.
detail::KernelArray filled(const detail::KernelArray& a);

/// The same elements, without the bytes that `KNAP_STRUCT` does not list.
detail::KernelArray listed_only(const detail::KernelArray& a);

/// The same memory as `layout`, which is the same type with a different set of unlisted bytes.
detail::ViewId view_as(detail::ViewId view, const Layout& layout);

/// `a` itself if it is a pull array. A push array is first forced into memory.
detail::KernelArray pulled(detail::ExecutionScope scope, const detail::KernelArray& a);

}  // namespace knap::library

struct knap::detail::KernelArrayNode {
  library::Length size;
  const Layout* layout;
  /// Null for a push array.
  std::function<Scalars(const Index&)> at;
  std::function<void(ExecutionScope, const library::Writer&)> push;
  /// The array may leave some indices unwritten, as a scatter does.
  bool has_holes = false;
};
