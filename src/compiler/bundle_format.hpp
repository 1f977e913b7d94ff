// The file format of a bundle, which docs/compiling.md describes. Every version ever written must
// stay readable.
#pragma once

#include <map>

#include "compiler/image.hpp"

namespace knap::compiler {

inline constexpr uint64_t bundle_version = image_version;
inline constexpr uintmax_t max_bundle_bytes = uintmax_t{1} << 31;

struct BundledKernel {
  std::string name;
  std::vector<Image> variants;
};

struct BundledTarget {
  std::string name;
  /// Keyed by `identity_of` the kernel's module.
  std::map<ir::Hash, BundledKernel> kernels;
};

using BundleContents = std::vector<BundledTarget>;

std::string encode(const BundleContents& contents);
/// Throws a `SystemError` that says what is wrong if the bytes are not a valid bundle.
BundleContents decode_bundle(std::string_view bytes);

/// The hash that identifies a kernel, in this release and in later ones.
ir::Hash identity_of(const ir::Module& module);

}  // namespace knap::compiler
