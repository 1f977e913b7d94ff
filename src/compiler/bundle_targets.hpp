#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "target/target_info.hpp"

namespace knap::compiler {

/// What a name in a bundle's list of targets stands for.
struct BundleTarget {
  static std::optional<BundleTarget> parse(std::string_view name);
  /// The faster targets that a bundle also gets when it is asked for this one.
  static std::vector<std::string> implied_by(std::string_view name);

  /// How well the code suits a device with the target `device`. Higher is better, and 0 means that
  /// the device cannot run the code.
  int fitness_for(const Target& device) const;

  std::string_view backend;
  Target target;
};

}  // namespace knap::compiler
