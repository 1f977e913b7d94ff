// A *stencil* is a launch whose items read a view at fixed distances from each other. Its reverse
// needs no atomics in the *interior*, where no index is clamped or wrapped: each item *owns* one
// element of the view, and gathers the shares of the neighbours that read it.
#pragma once

#include "library/tape/action.hpp"
#include "library/tape/affine.hpp"
#include "library/tape/reverse_kernel.hpp"

namespace knap::library::tape {

/// What the code of a gathering kernel depends on.
struct GatherTraits {
  /// A load that reads the scalar at `offset` bytes in the element that another item owns.
  struct Tap {
    auto operator<=>(const Tap&) const = default;

    size_t twin;
    size_t shift;
    int64_t offset;
  };

  auto operator<=>(const GatherTraits&) const = default;

  /// By the load's position in the split kernel.
  std::map<Value, Tap> taps;
  /// The distinct steps from a reader to an owner. A long step is an argument, and is absent here.
  std::vector<std::array<std::optional<int>, detail::max_launch_rank>> shifts;
  /// The narrow margins. As constants, they let a CPU drop their tests from most of a row.
  std::array<std::optional<int>, detail::max_launch_rank> margins;
  /// For each twin that is gathered: whether it holds nothing yet, and is to be filled.
  std::map<size_t, bool> is_fresh;
};

/// One launch of a gathering kernel. Views that overlap each other take one each.
struct Gathering {
  GatherTraits traits;
  std::vector<Point> shifts;
  /// For each twin that is gathered: the element of each item, in the shape of the launch.
  std::map<size_t, Place> owned;
};

struct Stencil {
  std::vector<Gathering> launches;
  /// The numbers of all their twins.
  std::set<size_t> gathered;
  Box interior;
  /// For each twin: nothing will read what the reverse kernel leaves there.
  std::vector<bool> is_spent;
  /// The items of the interior have nothing else to do.
  bool is_all = true;
};

/// `launch` is of independent items.
std::optional<Stencil> find_stencil(const ReversePlan& plan, const runtime::Launch& launch,
                                    const std::vector<Use>& uses, const Adjoints& adjoints);

}  // namespace knap::library::tape
