// Finds the integers of a kernel that are affine in its ids, within a box of items and for the
// arguments of one launch. Away from the edges, that holds for a clamped or wrapped index too.
#pragma once

#include "library/tape/flat_kernel.hpp"

namespace knap::library::tape {

/// A number for each dimension of a launch. Those past its rank are 0.
using Point = std::array<int64_t, detail::max_launch_rank>;

/// The ids from `first` to `last`, both included.
struct Box {
  Point first = {};
  Point last = {};
};

struct Affine {
  bool is_constant() const { return slopes == Point{}; }
  /// The least value in the box, and the greatest.
  std::array<int64_t, 2> range_in(const Box& box) const;

  Point slopes = {};
  int64_t offset = 0;
};

using AffineValues = ir::PerValue<std::optional<Affine>>;

/// `arguments` has a value for each of the first parameters, if that is known.
AffineValues find_affine(const ir::Function& f, const std::vector<std::optional<Affine>>& arguments,
                         const Box& box);

}  // namespace knap::library::tape
