// The passes in their order: `prepare` runs once for each target, and `lower` for each variant.
#pragma once

#include "ir/ir.hpp"
#include "knap/target.hpp"
#include "passes/pass.hpp"
#include "passes/variant.hpp"

namespace knap::passes {

std::span<const Pass> preparing_passes();
std::span<const Pass> lowering_passes();

/// Takes a traced module to the prepared stage. Throws at the user's line if the kernel breaks a
/// rule of the language or does not fit the target. `log` is as for `run_passes`.
ir::Module prepare(std::shared_ptr<const ir::Module> traced, const Target& target,
                   std::string* log = nullptr);

/// A kernel that is ready to emit.
struct Lowered {
  ir::Module module;
  Variant variant;
  int items_per_thread = 1;
  /// On a CPU, the kernel's scalar schedule, if it has one.
  std::optional<ir::Module> one_lane = {};

  /// The number of threads in a group on a GPU.
  int threads() const {
    return module.form.items_per_group() * variant.threads[0] * variant.threads[1] *
           variant.threads[2];
  }
};

/// The target of a scalar schedule.
inline Target with_one_lane(Target target) {
  target.subgroup_size = 1;
  return target;
}

Lowered lower(const ir::Module& prepared, const Target& target, const Variant& variant,
              std::string* log = nullptr);

}  // namespace knap::passes
