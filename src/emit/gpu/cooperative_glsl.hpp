// Cooperative matrices in GLSL.
//
// The glslang of Debian 12 knows only NVIDIA's extension, so the source uses that, and the Vulkan
// driver rewrites the SPIR-V for the Khronos one. Its types also say how a matrix is used and may
// hold `bfloat16`, which the source says through the scope. Every matrix really belongs to a
// subgroup.
#pragma once

#include "emit/names.hpp"
#include "ir/tile_ops.hpp"

namespace knap::emitter {

/// The scope that stands for each kind of factor, as SPIR-V numbers them.
constexpr uint32_t scope_for_factor(bool is_bfloat16, bool is_a) {
  return is_bfloat16 ? (is_a ? 1 : 5) : (is_a ? 3 : 2);
}

/// An accumulator if `element` is `f32`.
std::string cooperative_type(ir::Scalar element, bool is_a, int side);

/// A `multiply_slabs`.
struct CooperativeProduct {
  struct Factor {
    std::string array;
    int unit_bytes;
    std::string byte_offset;
  };

  std::vector<std::string> statements(Names& names) const;

  ir::ProductForm form;
  int side, lanes, subgroups;
  /// A, and then B.
  std::vector<Factor> factors;
  /// The variables that are added to.
  std::vector<std::string> sums;
};

}  // namespace knap::emitter
