// The kernel that takes gradients from what a launch wrote, and adds them to what it read.
#pragma once

#include "library/tape/analysis.hpp"

namespace knap::library::tape {

/// A twin of a view, which the reverse kernel takes as an argument.
struct TwinUse {
  int view;
  Scalar type;
  /// The twin in the split kernel.
  Value parameter;
  bool is_written = false;
  /// Several items may add to one element, and none takes from it.
  bool is_scattered = false;
  /// Each item gives a value to every such scalar of the element at its id.
  bool is_filled = false;
  /// The launch writes the view, so the kernel reads the twin.
  bool is_taken = false;

  // The rest is for stencils.

  bool is_own = false;
  /// The launch only reads the view, and shares its elements between items.
  bool is_gatherable = false;
  /// The launch does nothing else with the view; each item makes all the stores.
  bool is_only_stored = false;
  bool always_stores = false;
  /// In the split kernel. The stores leave out atomic additions.
  Values loads = {};
  Values stores = {};
};

struct ReversePlan {
  /// `gradients` says for each view whether the launch's writes to it matter.
  ReversePlan(const KernelSource& source, std::vector<bool> gradients);

  std::vector<bool> has_gradient;
  std::vector<TwinUse> twins;
  std::shared_ptr<const ir::Function> program;
  /// Some additions are summed across a subgroup first.
  bool sums_in_subgroups = false;
};

/// The number of items in a group of spread items.
inline int spread_group_size(const Target& target) {
  return execution_of(target) == Execution::gpu
             ? std::max(std::min(64, target.max_group_size), target.subgroup_size)
             : target.subgroup_size;
}

enum class TwinForm : uint8_t {
  plain,
  /// It holds nothing yet, and the kernel fills it.
  fresh,
  /// It will be dropped, so what the kernel takes need not be zeroed.
  spent,
  /// It has several *replicas*, which are summed afterwards.
  replicated,
  /// The shares of the interior's items are there already.
  gathered,
};

struct ReverseTraits {
  /// One for each of `ReversePlan::twins`.
  std::vector<TwinForm> forms;
  /// Independent items are *spread* over groups. Each subgroup takes runs of neighbouring items, in
  /// one row unless the launch is narrow.
  bool is_spread = false;
  /// No two groups add to the same replica.
  bool has_private_replicas = false;
  /// Only the items outside the interior run, in one dimension.
  bool is_frame = false;
  /// Every index into a twin fits an `int`.
  bool is_small = false;

  auto operator<=>(const ReverseTraits&) const = default;
};

/// The kernel's arguments are, in order:
/// - those of the launch, with its views as they were before it, and the log;
/// - each twin, as a view of `twin_layout`;
/// - after a replicated twin, which has rank 1: the first element's position in a replica, and the
///   distance between replicas, both in scalars;
/// - the number of replicas;
/// - the number of runs for each subgroup, if the items are spread;
/// - for each dimension: the launch's count, and the margin of a stencil's interior.
void record_reverse_kernel(Recorder& r, const KernelSource& source, const ReversePlan& plan,
                           const ReverseTraits& traits);

/// The derivatives of the scalars of one type in an element. Those of 16-bit floats are twice as
/// far apart.
const Layout& twin_layout(const Layout& layout, Scalar type);

}  // namespace knap::library::tape
