// Transforms of whole arrays, one axis after another.
#pragma once

#include "library/fft/pass.hpp"

namespace knap::library::fft {

/// What happens along one axis. An input that is too short for `first` is padded with zeros.
struct AxisWork {
  const Transform& last() const { return second ? *second : first; }

  int axis;
  Transform first;
  /// Elementwise steps on the first transform's complex result, and a transform of those. Both
  /// transforms have the same `complex_length`.
  HostArray middle = {};
  std::optional<Transform> second = {};
  /// The part of the result that is kept. By default, all of it is.
  int64_t first_kept = 0;
  std::optional<int64_t> kept = {};
};

/// Throws if a transform is too long.
void check_length(int64_t length, SourceLocation here);

/// The arrays are readable, and not empty. `out` is memory with the epilogue's shape, which only
/// `in` may overlap.
void transform_axes(const ArrayCall& call, HostArray in, const std::vector<AxisWork>& axes,
                    const HostArray& epilogue, const HostArray& out, Scalar type);

}  // namespace knap::library::fft
