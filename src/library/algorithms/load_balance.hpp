// Dividing work into equal tiles by a search along a merge path (Baxter, 2013). For rows of
// different lengths, the path merges the offsets with the elements' positions, so that a tile has a
// fixed number of the two together. An offset comes before the element at that position.
#pragma once

#include "library/graph/formula.hpp"
#include "library/graph/kernel_plan.hpp"
#include "library/group/searching.hpp"

namespace knap::library {

/// An array of the `count` boundaries between tiles, for each of which `search` finds a number. If
/// there are many, this stores them. Otherwise each tile runs its own two searches, which saves a
/// launch.
HostArray prepared_cuts(const ArrayCall& call, int64_t count, Scalars (*search)(const Formula&),
                        FormulaParts parts);
/// The probes that such a search must use.
Probes probes_of(const Formula& cut);
/// The cuts on both sides of a tile. Every item must call this.
std::array<Index, 2> cuts_around(const Array& cuts, const Index& tile);

/// A tile's offsets, and its elements. Offsets that fall leave the ranges inside the arrays.
struct BalancedTile {
  Index first_offset;
  Var<int> offsets;
  Index first_element;
  Var<int> elements;
  /// False only if the offsets fall somewhere.
  Var<bool> is_consistent;
};

/// The kernel's side of `LoadBalance`.
struct BalancedTiles {
  /// Every item must call this.
  BalancedTile tile(const Index& number) const;
  Index offset(const Index& i) const { return as_index(offsets.load(i)); }

  Array offsets;
  Array cuts;
  Index offset_count;
  Index element_count;
  Index tile_size;
};

/// The argument from which a kernel gets `BalancedTiles`.
struct LoadBalance {
  LoadBalance(const ArrayCall& call, HostArray sorted_offsets, int64_t element_count,
              int64_t tile_size);

  std::function<BalancedTiles()> add_to(KernelPlan& plan) const {
    const std::tuple makers{plan.add(In{offsets}), plan.add(In{cuts}), plan.add(offsets->size()),
                            plan.add(elements), plan.add(size)};
    return [makers] {
      return std::apply([](const auto&... make) { return BalancedTiles{make()...}; }, makers);
    };
  }

  HostArray offsets;
  int64_t elements;
  int64_t size;
  int64_t tiles;
  HostArray cuts;
};

/// The user's offsets as a readable array. Throws if there are none.
HostArray readable_offsets(const ArrayCall& call, const HostArray& offsets);
/// Reports offset `i` unless it is from `before` to `size`, and returns whether it is.
Var<bool> check_offset(const Index& i, const Index& offset, const Index& before, const Index& size);

}  // namespace knap::library
