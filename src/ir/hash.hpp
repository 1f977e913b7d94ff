#pragma once

#include "ir/ir.hpp"

namespace knap::ir {

/// Covers all of a module that decides its generated code; source locations only if it is to be
/// debugged.
Hash hash(const Module& module);

Hash hash_of_bytes(std::string_view bytes);

inline std::string to_string(Hash hash) {
  return fmt::format("{:016x}{:016x}", hash.high, hash.low);
}

}  // namespace knap::ir
