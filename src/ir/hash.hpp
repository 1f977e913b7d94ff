#pragma once

#include <compare>
#include <cstdint>

#include "ir/ir.hpp"

namespace knap::ir {

struct Hash {
  uint64_t low = 0;
  uint64_t high = 0;

  auto operator<=>(const Hash&) const = default;
};

/// Covers all of a module that decides its generated code; source locations only if it is to be
/// debugged.
Hash hash(const Module& module);

}  // namespace knap::ir
