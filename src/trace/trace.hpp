#pragma once

#include <functional>
#include <string>

#include "ir/ir.hpp"
#include "knap/options.hpp"
#include "knap/target.hpp"

namespace knap::trace {

/// A kernel as the user wrote it.
struct Definition {
  std::string name;
  std::function<void()> body;
  Options options;
  ir::Location location;
};

/// Runs the kernel's lambda and returns the recorded module.
ir::Module trace_kernel(const Definition& definition, const Target& target, ir::LaunchForm form);

}  // namespace knap::trace
