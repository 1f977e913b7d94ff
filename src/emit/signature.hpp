// The parameters of a kernel's entry point, in any dialect.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "passes/pipeline.hpp"

namespace knap::emitter {

/// A parameter of the entry point, and the launch word that supplies it.
struct Argument {
  int word;
  ir::Scalar type;
  bool is_array;
  /// If not 0, the argument is a tensor map of the view, for this `ir::BoxForm`.
  uint64_t box_form = 0;

  /// The size in a packed block of arguments, where each argument is aligned to its size.
  int packed_size() const { return is_array ? 8 : std::max(4, ir::size_of(type)); }
};

/// Where each argument starts in a block, and then where the block ends.
std::vector<int> packed_offsets(std::span<const Argument> arguments);

/// Which parameters are declared: a kernel leaves out the sizes and strides that it does not use.
std::vector<bool> declared_parameters(const ir::Function& function, bool is_kernel);

/// Whether the kernel's writable arrays, or its read-only arrays, may be declared `restrict`.
bool may_restrict(const passes::Lowered& lowered, const Target& target, bool writable);

}  // namespace knap::emitter
