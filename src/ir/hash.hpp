#pragma once

#include "ir/ir.hpp"

namespace knap::ir {

/// Hashes everything in a module that determines its generated code. Source locations count only if
/// `Module::debug` is set.
Hash hash(const Module& module);

Hash hash_of_bytes(std::string_view bytes);

inline std::string to_string(Hash hash) {
  return fmt::format("{:016x}{:016x}", hash.high, hash.low);
}

}  // namespace knap::ir
