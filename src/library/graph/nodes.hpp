// The lazy arrays that only the library makes. knap/detail/library.hpp declares those that users
// can make. None of these functions runs a kernel.
#pragma once

#include "library/graph/node.hpp"
#include "library/graph/reshaping.hpp"

namespace knap::library {

// source_nodes.cpp

/// A span node with exactly the unlisted bytes that `layout` has. `array_of` includes all of them.
HostArray span_of(const UntypedSpan& span, const Layout& layout, bool is_writable = true);
/// 0, 1, 2 and so on, as `int64_t`.
HostArray positions(const ArrayCall& call, int64_t size);

// elementwise_nodes.cpp

/// The elements with exactly the scalars of `layout`, which has no unlisted bytes.
HostArray converted(const HostArray& a, const Layout& layout, SourceLocation here);
/// All the scalars of both arrays side by side, including the unlisted ones.
HostArray zipped(const HostArray& a, const HostArray& b, SourceLocation here);
/// The scalars from number `first` on, including the unlisted ones, as elements of `layout`.
HostArray taken_from(const HostArray& a, size_t first, const Layout& layout, SourceLocation here);

// dropping_nodes.cpp

/// Drops the elements whose flag is false.
HostArray masked(const HostArray& a, const HostArray& flags, SourceLocation here);
/// The first `count[0]` elements. The count stays on the device, so the host never waits for it.
HostArray truncated(const HostArray& a, const HostArray& count, SourceLocation here);
/// The same elements, with all the dropped ones at the end, so that neighbours can be compared.
HostArray packed(const HostArray& a, SourceLocation here);

// indexing_nodes.cpp

/// `gather`, for indices that are known to be in range.
HostArray gathered_unchecked(const HostArray& values, const HostArray& indices,
                             SourceLocation here);

}  // namespace knap::library
