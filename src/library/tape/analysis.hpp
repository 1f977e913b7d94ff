// The steps from a traced kernel to a split one. Each derived kernel takes them again, which is
// quick, so that nothing but the traced module has to be kept.
#pragma once

#include "library/tape/split.hpp"

namespace knap::library::tape {

struct KernelSource {
  KernelSource(std::shared_ptr<const ir::Module> module, Target on, LaunchTraits launch)
      : traced(std::move(module)), target(std::move(on)), traits(std::move(launch)) {}

  std::shared_ptr<const ir::Module> traced;
  Target target;
  LaunchTraits traits;
  LogFormat log;
  Logged logged;
};

/// It records into its own trace, until that has finished.
struct Analysis {
  explicit Analysis(const KernelSource& source);

  /// Can be called once. `has_gradient` says for each view whether writes to it matter.
  SplitKernel split_for(const std::vector<bool>& has_gradient);

  ScratchTrace scratch;
  const FlatKernel kernel;
  const Accesses accesses;
  const KernelFacts facts;
};

}  // namespace knap::library::tape
