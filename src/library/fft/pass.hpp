// One kernel of a transform along an axis.
#pragma once

#include "library/fft/steps.hpp"

namespace knap::library::fft {

/// An array of rank 3: an outer and an inner dimension of the batch, and the axis. The last two are
/// in the order of memory.
struct Lines {
  int axis() const { return is_across ? 1 : 2; }
  int64_t length() const { return array->span.extents[axis()]; }
  int64_t inner() const { return array->span.extents[is_across ? 2 : 1]; }

  HostArray array;
  /// Neighbours in memory are in different lines.
  bool is_across = false;
};

/// How an array's elements make the complex ones of the steps.
enum class Packing : uint8_t {
  /// One for one. An array of real numbers has no imaginary parts.
  whole,
  /// Two neighbouring real numbers are one complex number.
  pairs,
  /// Only for a result: the epilogue gets the real parts.
  real_parts,
};

struct Pass {
  Scalar type;

  /// Zeros follow its elements, up to `in_length` complex ones.
  Lines in;
  Packing in_packing = Packing::whole;
  int64_t in_length = 0;

  /// Steps on whole lines, before and after the group's part of them.
  Steps before = {};
  /// If these are one of several passes, they have `length` points. Without any, each work-item
  /// computes one element.
  Steps inside = {};
  /// These read only their own place, except that on a GPU the first may be `split_pairs`.
  Steps after = {};
  /// For one of several passes: the whole length, and the product of the earlier passes' lengths.
  int64_t whole = 0;
  int64_t done = 0;
  /// Whether the array of a user's step is in the order of `Lines::is_across`.
  bool is_user_across = false;

  /// It takes the results from number `first_kept` on. The epilogue has the same shape.
  Lines out = {};
  HostArray epilogue = {};
  Packing out_packing = Packing::whole;
  int64_t first_kept = 0;
};

/// The number of lines that lie side by side in memory, or 1.
int64_t neighbours_of(const Lines& in, const Lines& out);

void run_pass(const ArrayCall& call, Pass pass);

const Layout& complex_layout(Scalar type);

}  // namespace knap::library::fft
