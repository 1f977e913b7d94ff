// Integer range analysis: the range and the alignment of each integer. The results decide which
// comparisons fold, what can be computed in 32 bits, which accesses can be wide and which guards a
// division needs.
#pragma once

#include "ir/ir.hpp"
#include "ir/regions.hpp"

namespace knap::analysis {

__extension__ using Int128 = __int128;

struct IntegerRange {
  Int128 lowest = 0;
  Int128 highest = 0;
  /// How many low bits are zero.
  int zero_bits = 0;

  static IntegerRange of_type(ir::Scalar type);
  bool fits(ir::Scalar type) const;
  bool within(Int128 low, Int128 high) const { return lowest >= low && highest <= high; }
};

using RangeTable = ir::PerValue<IntegerRange>;

/// The range of `op`, whose operands are in `function` and have their ranges in `known`.
IntegerRange range_of(const ir::Op& op, const ir::Function& function, const RangeTable& known);
RangeTable find_ranges(const ir::Function& function);

/// Whether an integer `add`, `sub`, `mul`, `neg` or `shl` is known not to wrap.
bool cannot_wrap(const ir::Op& op, const RangeTable& known);

}  // namespace knap::analysis
