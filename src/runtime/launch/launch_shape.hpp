#pragma once

#include <string_view>

#include "compiler/image.hpp"
#include "knap/target.hpp"

namespace knap::runtime {

/// Throws if the target cannot run a launch of this shape.
ir::LaunchForm checked_form(const detail::Shape& shape, const Target& target,
                            std::string_view kernel);

/// The best variant that the shape allows. The arguments may then rule out some of its properties.
passes::Variant variant_for(const detail::Shape& shape, const Target& target);

/// How a lowered kernel covers a launch with a GPU's groups.
class Grid {
 public:
  Grid(const ir::LaunchForm& form, const compiler::Image& image, const Target& target);

  /// The number of groups along each axis, x first, for the launch with these words.
  std::array<int64_t, 3> groups_for(std::span<const uint64_t> words) const;

  const int threads;

 private:
  int rank_;
  passes::Variant variant_;
  int items_per_thread_;
  int64_t max_x_;
  int64_t max_y_;
};

}  // namespace knap::runtime
