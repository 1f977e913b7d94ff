// How Fourier transforms are cut into passes and stages, and how groups share them.
//
// A *line* is the elements of one transform. A *pass* is a kernel, in which each group holds some
// whole lines. It transforms them in *stages*, each of which does butterflies of one radix. In
// `Math::reproducible`, the passes and the radices depend on the length alone.
#pragma once

#include <vector>

#include "knap/options.hpp"
#include "target/target_info.hpp"

namespace knap::library {

/// A length with a larger prime factor takes Bluestein's method.
inline constexpr int largest_prime_radix = 31;
bool is_smooth(int64_t length);
/// A smooth length of at least `length`, chosen for its speed.
int64_t fast_length(int64_t length);

struct FftContext {
  const Target& target;
  Math math;
  /// `f32` or `f64`.
  detail::Scalar type;
};

/// The lengths of the passes, whose product is the smooth `length`. `neighbours` is the number of
/// lines that lie side by side in memory, or 1 if a line is contiguous.
std::vector<int> fft_passes(const FftContext& context, int64_t length, int64_t neighbours);

struct FftSchedule {
  std::vector<int> radices;
  /// How many lines a group holds.
  int lines = 1;
  /// How many work-items share a line. On a CPU, that is one lane or all of them.
  int items_per_line = 1;
  /// If all of a CPU's lanes share a line: the stages before it is transposed.
  int stages_before_turn = 0;
  /// For a plane: the product of the first radices, which go down its columns.
  int rows = 1;
};

/// Whether one pass should do both dimensions of a plane of smooth lengths.
bool fuses_plane(const FftContext& context, int64_t points, int64_t neighbours);

/// The lines of one pass.
struct FftLines {
  auto operator<=>(const FftLines&) const = default;

  int length;
  /// More than 1 if each line is a plane.
  int rows;
  int64_t neighbours;
  /// A group takes its lines from two places, and at least two of them.
  bool is_mirrored;
};

FftSchedule fft_schedule(const FftContext& context, FftLines lines);
/// For one line that a given number of work-items share.
FftSchedule fft_schedule_in_group(const FftContext& context, int length, int items);

/// The length of the blocks in which a signal is convolved with `taps` elements, or 0 if it is
/// better transformed whole, at `length`. This is the same for every device.
int64_t convolution_block(int64_t length, int64_t taps);

/// Whether neighbouring work-items use memory well if they access runs of so many elements.
bool is_coalesced(detail::Scalar type, int64_t run);

}  // namespace knap::library
