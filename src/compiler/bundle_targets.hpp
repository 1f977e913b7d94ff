#pragma once

#include <optional>

#include <optional>
#include <string_view>

#include "target/target_info.hpp"

namespace knap::compiler {

/// What a name in a bundle's list of targets stands for.
struct BundleTarget {
  static std::optional<BundleTarget> parse(std::string_view name);

  /// Higher is better, and 0 if a device with this target of its own cannot run the code.
  int fitness_for(const Target& device) const;

  std::string_view backend;
  Target target;
};

}  // namespace knap::compiler
