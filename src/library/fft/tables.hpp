// The tables of complex constants that transforms read, and each device's cache of them.
#pragma once

#include "library/fft/roots.hpp"
#include "library/graph/array_call.hpp"
#include "library/policies/fft_policies.hpp"

namespace knap::library::fft {

/// One stage of Stockham's algorithm. It joins `radix` transforms of length `done` into one, after
/// multiplying element `k` of transform `r` by a twiddle factor.
struct Stage {
  /// The table has a block for each `width` of the first `side_by_side` values of `k`, which are
  /// read together. `rest` is `k / side_by_side`.
  template <class Integer>
  Integer twiddle(const Integer& block, const Integer& lane, const Integer& rest, int r) const {
    return (block * (done / rows / side_by_side) + rest) * ((radix - 1) * width) + lane +
           (first_twiddle + (r - 1) * width);
  }

  bool has_twiddles() const { return done > rows; }

  int radix;
  int done;
  /// In the second dimension of a plane: the length of the first. `k / rows` then stands for `k`.
  int rows;
  int side_by_side;
  int width;
  int first_twiddle;
};

/// `has_lanes` is for the engine of a CPU.
std::vector<Stage> stages_of(const FftSchedule& schedule, bool has_lanes);

/// The twiddle factors between passes are products of two, one for the position within this many.
inline constexpr int fine_twiddles = 16;

/// Names a table's contents.
struct Table {
  enum class Kind : uint8_t {
    none,
    /// The twiddle factors of `stages`.
    stages,
    /// The first `count` roots of order `length`, in two levels: the first `2^shift` of them less
    /// 1, and then every `2^shift`th. For a shift of 0, there is only the second level.
    roots,
    /// For a pass of `count` points that ends a transform of `length`: root `r * k` for each
    /// `r < count` and `k < fine_twiddles`, and then two levels of every `fine_twiddles`th root.
    between_passes,
    chirp,
    /// For Bluestein's method on `count` points.
    chirp_spectrum,
  };

  /// The shift of a table in two levels.
  int shift() const;
  std::vector<HostComplex> values() const;

  Kind kind = Kind::none;
  int64_t length = 0;
  int64_t count = 0;
  std::vector<Stage> stages = {};
};

/// Up to this length, the host computes a chirp's spectrum, with no error but that of rounding.
inline constexpr int64_t longest_spectrum_on_host = 1 << 15;

/// The table on the call's device. A device keeps the most recently used, up to a limit.
HostArray on_device(const ArrayCall& call, const Table& table, Scalar type);

}  // namespace knap::library::fft
