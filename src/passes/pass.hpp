// Named passes, and the runner that can verify, time and print the IR after each.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "ir/ir.hpp"
#include "knap/target.hpp"
#include "passes/variant.hpp"

namespace knap::passes {

struct PassContext {
  ir::Module& module;
  const Target& target;
  /// Only the lowering passes use `variant` and `items_per_thread`.
  Variant variant = {};
  int items_per_thread = 1;
};

struct Pass {
  std::string_view name;
  void (*run)(PassContext&);
  /// Null if the pass always runs.
  bool (*is_needed)(const PassContext&) = nullptr;
};

/// Runs the passes in order to take the module to `stage`, and verifies the result. With
/// KNAP_VERIFY set, it verifies after every pass. If `log` is given, the name, the time and the
/// resulting IR of each pass that ran are appended to it.
void run_passes(std::span<const Pass> passes, PassContext& context, ir::Stage stage,
                std::string* log);

}  // namespace knap::passes
