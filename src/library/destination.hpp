// Checking where a result is to go, before anything is written there.
#pragma once

#include "library/host_array.hpp"

namespace knap::library {

/// Throws unless `given` is writable spans that can hold elements of `layout`. The result leaves
/// out the unlisted bytes that `layout` lacks, so that those stay as they are.
HostArray destination_for(const HostArray& given, const Layout& layout, Here here);

/// The start of `to` that takes an array of `shape`, or a new array if `to` is null.
HostArray room_for(const Call& call, const HostArray& to, const Layout& layout, Extents shape);

/// Whether writing `out` could change what `in` gives, or what a lambda reads. `in_step` says that
/// each element is read before the one at its position is written, and not after.
bool may_clobber(const HostArray& out, const HostArray& in, bool in_step,
                 const trace::Lambda* lambda = nullptr);

/// Has `write` fill `out`, or if that is not safe, a new array that is then copied there.
void write_safely(const Call& call, const HostArray& out, bool is_safe,
                  const std::function<void(const HostArray&)>& write);

/// Both have one shape, and neither is sparse.
void copy_elements(const Call& call, const HostArray& from, const HostArray& to);

}  // namespace knap::library
