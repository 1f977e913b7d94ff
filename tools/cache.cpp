#include <fmt/format.h>

#include "compiler/disk_cache.hpp"
#include "verbs.hpp"

void knap::tool::show_cache(bool clears) {
  using namespace compiler::disk_cache;
  const int64_t limit = limit_bytes();
  const Contents contents = trim(clears ? 0 : INT64_MAX);
  fmt::print("{}\n  {} kernels in {:.1f} MiB; {}\n", folder().string(), contents.kernels,
             static_cast<double>(contents.bytes) / (1 << 20),
             limit == 0 ? "it is switched off" : fmt::format("the limit is {} MiB", limit >> 20));
  if (clears && contents.kernels > 0) throw SystemError("those could not be removed");
}
