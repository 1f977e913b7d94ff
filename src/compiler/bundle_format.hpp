// A bundle's file, which docs/compiling.md describes. Every version ever written must stay
// readable.
#pragma once

#include <map>

#include "compiler/image.hpp"

namespace knap::compiler {

inline constexpr uint64_t bundle_version = 1;
inline constexpr uintmax_t max_bundle_bytes = uintmax_t{1} << 31;

struct BundledKernel {
  std::string name;
  std::vector<Image> variants;
};

struct BundledTarget {
  std::string name;
  /// By `identity_of` their code.
  std::map<ir::Hash, BundledKernel> kernels;
};

using BundleContents = std::vector<BundledTarget>;

std::string encode(const BundleContents& contents);
/// Throws a `SystemError` that says what is wrong with it.
BundleContents decode_bundle(std::string_view bytes);

/// What tells a kernel from all others, in this release and later ones.
ir::Hash identity_of(const ir::Module& module);

}  // namespace knap::compiler
