#pragma once

#include <functional>
#include <string>

#include "ir/ir.hpp"
#include "knap/options.hpp"
#include "knap/target.hpp"

namespace knap::tracing {

/// Whether a tape may differentiate a kernel's operations. Most of the library's kernels move bits
/// or wait for each other, so their calls have rules instead.
enum class Author : uint8_t { user, library, library_differentiable };

/// A kernel as the user wrote it.
struct Definition {
  std::string name;
  std::function<void()> body;
  Options options;
  ir::Location location;
  Author author = Author::user;
};

struct TracedKernel {
  ir::Module module;
  /// On the check device: traces the kernel again, and throws if what it captures has changed. This
  /// refers to the kernel's `Definition`.
  std::function<void()> check_unchanged = {};
};

/// Runs the kernel's lambda and returns the recorded module.
TracedKernel trace_kernel(const Definition& definition, const Target& target, ir::LaunchForm form);

}  // namespace knap::tracing
