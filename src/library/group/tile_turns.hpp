// Which tile a group works on, and how long it may wait for other tiles.
//
// Where groups start in order and keep running, a group's tile is its id and it waits as long as
// it must. Elsewhere a tile may be starved by the very groups that wait for it. There, each group
// takes its tile from a counter, and gives up after a bounded wait, having published its total but
// not written its results. A second launch of the same kernel then redoes the tiles that gave up.
// It finds every total published, and so never waits.
//
// Decoupled fallback (Smith, Levien and Owens, 2025) instead has the waiting group compute the
// missing tile. That needs a second copy of each algorithm, and is unsafe in place.
#pragma once

#include <optional>

#include "library/graph/kernel_plan.hpp"

namespace knap::library {

/// One group's turn at a tile.
class TileTurn {
 public:
  /// Every item must call this, before any output. Returns from the kernel if the tile is done.
  explicit TileTurn(const std::optional<Array>& words);

  const Index& tile() const { return tile_; }
  bool is_bounded() const { return words_.has_value(); }

  /// For the condition of a loop that polls other tiles. Counts the round against the bound.
  Var<bool> may_poll(const Var<bool>& must) const;
  /// Calls `use`, unless this item has reached the bound. What it polled is then meaningless.
  void unless_tired(const std::function<void()>& use) const;
  Var<bool> is_tired() const { return polls_left_ < 0; }
  /// Leaves the tile to the second launch. The group must then return without writing results.
  void give_up() const;

 private:
  std::optional<Array> words_;
  Index tile_;
  mutable Var<int> polls_left_;
};

/// The argument from which a kernel makes its `TileTurn`.
struct HostTileTurns {
  std::function<std::optional<Array>()> add_to(KernelPlan& plan) const {
    if (words == nullptr) return [] { return std::optional<Array>(); };
    return plan.add(Out{words});
  }

  HostArray words;
};

/// Calls `launch` once, or twice with the same argument. It must launch `tiles` groups.
void launch_turns(const ArrayCall& call, int64_t tiles,
                  const std::function<void(const HostTileTurns&)>& launch);

}  // namespace knap::library
