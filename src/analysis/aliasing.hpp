// Alias analysis: whether two arrays of a kernel can share memory.
#pragma once

#include "ir/ir.hpp"

namespace knap::analysis {

/// Ordered from the least aliasing to the most.
enum class Overlap : uint8_t {
  never,
  if_views_overlap,  // depends on the launch's arguments
  possible,
};

inline Overlap overlap_of(const ir::Function& kernel, ir::Value a, ir::Value b) {
  if (kernel[a].code != ir::Opcode::parameter || kernel[b].code != ir::Opcode::parameter)
    return a == b ? Overlap::possible : Overlap::never;
  if (kernel[a].index == kernel[b].index) return Overlap::possible;
  const auto is_argument = [&](ir::Value v) {
    return !kernel.parameters[kernel[v].index].is_staging;
  };
  return is_argument(a) && is_argument(b) ? Overlap::if_views_overlap : Overlap::never;
}

/// An array's alias class. Arrays in different classes never overlap.
inline ir::Value alias_class(const ir::Function& function, ir::Value array,
                             bool disjoint_parameters) {
  return function[array].code == ir::Opcode::allocate || disjoint_parameters ? array : ir::no_value;
}

}  // namespace knap::analysis
