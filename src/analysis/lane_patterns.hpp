// Finds the integers whose lanes differ from lane 0 by known amounts, such as `i / 2` or
// `i / 8 * 4 + i % 4`. A load at such an index needs no gather.
#pragma once

#include <unordered_map>

#include "analysis/strides.hpp"

namespace knap::analysis {

/// Each lane's value less lane 0's, modulo the range of the type.
using LanePattern = std::vector<int64_t>;

class LanePatterns {
 public:
  /// Control flow must already be converted to masks.
  LanePatterns(const ir::Module& module, const ir::Function& function, const RangeTable& ranges,
               int lanes);

  std::optional<LanePattern> of(ir::Value v) const { return of(v, strides); }

  /// For the patterns that are evenly spaced.
  ir::PerValue<Stride> strides;

 private:
  std::optional<LanePattern> of(ir::Value v, const ir::PerValue<Stride>& known) const;
  std::optional<LanePattern> derive(ir::Value v, const ir::PerValue<Stride>& known) const;
  int zero_bits_in_lane_0(ir::Value v) const;
  /// The value of a constant from 1 to 2^20, or else 0.
  int64_t small_constant(ir::Value v) const;

  const ir::Function& function_;
  const RangeTable& ranges_;
  const int lanes_;
  std::unordered_map<ir::Value, LanePattern> uneven_;
  ir::PerValue<int> zero_bits_;
};

}  // namespace knap::analysis
