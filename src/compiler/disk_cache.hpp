// The disk cache of compiled kernels, one to a file. The cache is optional: a failure costs only a
// warning and a compilation.
#pragma once

#include <optional>

#include "compiler/image.hpp"
#include "platform/files.hpp"

namespace knap::compiler::disk_cache {

/// `toolchain` identifies the compiler and the driver.
ir::Hash key_of(const ir::Module& module, const passes::Variant& variant, const Target& target,
                std::string_view toolchain);

bool is_on();
std::optional<Image> find(ir::Hash key);
void store(ir::Hash key, const Image& image);

// These throw a `SystemError` if a setting is wrong.

platform::Path folder();
int64_t limit_bytes();

struct Contents {
  int64_t kernels = 0;
  int64_t bytes = 0;
};

/// Evicts the least recently used entries until the rest fit, and returns what is left.
Contents trim(int64_t max_bytes);

}  // namespace knap::compiler::disk_cache
