// The kernel of a pass.
#pragma once

#include "library/fft/pass.hpp"
#include "library/graph/kernel_plan.hpp"

namespace knap::library::fft {

/// Which of a transform's passes this is.
enum class Part : uint8_t { only, first, later, elements };

/// All that decides a pass's code, besides its arrays and steps.
struct Form {
  int64_t in_length;
  int32_t lines = 1;
  int32_t items_per_line = 1;
  Scalar type;
  Part part;
  Packing in_packing, out_packing;
  bool is_in_across, is_out_across, is_user_across;
  bool is_padded, is_cropped;
  /// The output's elements are two of the epilogue's.
  bool joins_pairs = false;
  /// Neighbouring lines differ in `Line::inner`, and not in `Line::low`.
  bool is_inner_fastest = true;
  /// There are too many lines for `Divisor::divide_small`.
  bool is_huge = false;
  /// Each line is beside the one that has the opposite frequencies, which a real transform needs
  /// too.
  bool is_mirrored = false;
  std::array<uint8_t, 3> unused = {};
};

template <class Integer, class Divider>
struct SizesOf {
  /// The digits of a line's number, from the fastest. The last is `Line::outer`.
  Divider first, second, third;
  /// The lines, or on a CPU the groups for each run of `first` lines.
  Integer count;
  Integer in_extent, first_kept, out_extent;
  /// The distance between a line's elements in the input, and the length of the earlier passes.
  Integer stride, done;
};
using HostSizes = SizesOf<int64_t, int64_t>;

/// The steps have their stages and arrays by now.
void launch_pass(const ArrayCall& call, const detail::Shape& shape, const Form& form,
                 const HostSizes& sizes, const Pass& pass);

}  // namespace knap::library::fft
