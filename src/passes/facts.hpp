// What is known of each integer: its range and its alignment. These decide which comparisons fold,
// what can be computed in 32 bits, which accesses can be wide and which guards a division needs.
#pragma once

#include "ir/ir.hpp"
#include "ir/regions.hpp"

namespace knap::passes {

__extension__ using Wide = __int128;

struct Facts {
  Wide lowest = 0;
  Wide highest = 0;
  /// How many low bits are zero.
  int zero_bits = 0;

  static Facts of_type(ir::Scalar type);
  bool fits(ir::Scalar type) const;
  bool within(Wide low, Wide high) const { return lowest >= low && highest <= high; }
};

using FactTable = ir::PerValue<Facts>;

/// The facts of an operation whose operands are in `function` and `known`.
Facts facts_of(const ir::Op& op, const ir::Function& function, const FactTable& known);
FactTable find_facts(const ir::Function& function);

/// Whether an integer `add`, `sub`, `mul`, `neg` or `shl` is known not to wrap.
bool is_exact(const ir::Op& op, const FactTable& known);

}  // namespace knap::passes
