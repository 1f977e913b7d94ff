// The order of the passes.
#pragma once

#include "ir/ir.hpp"
#include "knap/target.hpp"
#include "passes/variant.hpp"

namespace knap::passes {

/// Finishes a traced kernel and throws at the user's line if it breaks a rule of the language.
void check(ir::Module& traced, const Target& target);

/// A kernel that is ready to emit.
struct Lowered {
  ir::Module module;
  Variant variant;
  int items_per_thread = 1;

  /// In a GPU's group.
  int threads() const {
    return module.form.items_per_group() * variant.threads[0] * variant.threads[1] *
           variant.threads[2];
  }
};

Lowered lower(const ir::Module& checked, const Target& target, const Variant& variant);

}  // namespace knap::passes
