#pragma once

#include "library/diff/program.hpp"

namespace knap::library::diff {

/// The transpose of a shuffle: each lane gets the sum of `share` over the lanes that read from it.
/// `is_uniform` says that all lanes have the same `amount`.
Value unshuffled(Recorder& r, ir::Shuffle mode, Value share, Value amount, bool is_uniform);

}  // namespace knap::library::diff
