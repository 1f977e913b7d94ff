// What `operator<<` takes: any array that the host holds, a vector or a matrix.
#pragma once

#include <iosfwd>

#include "knap/detail/untyped_span.hpp"

namespace knap::detail {

/// Every printable type converts to this one, so that an `operator<<` of the user's own is a better
/// match.
struct PrintedArray {
  template <class A>
    requires requires(const A& a) { a.knap_printed(SourceLocation{}); }
  PrintedArray(const A& array, Caller at = {}) : PrintedArray(array.knap_printed(at)) {}
  template <class T, int N>
  PrintedArray(const Vec<T, N>& vector)
      : PrintedArray({.memory = nullptr, .extents = {N}}, layout_of<T>(), &vector, {}) {}
  PrintedArray(UntypedSpan elements, const Layout& type, const void* on_host, SourceLocation at)
      : span(std::move(elements)), layout(&type), host(on_host), here(at) {}

  UntypedSpan span;
  const Layout* layout;
  /// If set, the elements are here, and `span` gives only their shape.
  const void* host;
  SourceLocation here;
};

}  // namespace knap::detail
