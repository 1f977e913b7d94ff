// Compiled kernels that outlast the process, one to a file. Nothing depends on it: a failure costs
// a warning and a compilation.
#pragma once

#include <optional>

#include "compiler/image.hpp"
#include "platform/files.hpp"

namespace knap::compiler::disk_cache {

/// `toolchain` tells the compiler and the driver apart from any other.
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

/// Removes the entries that were used longest ago until the rest fit, and tells what is left.
Contents trim(int64_t max_bytes);

}  // namespace knap::compiler::disk_cache
