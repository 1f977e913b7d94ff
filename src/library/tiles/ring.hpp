// A pipeline's stages on a GPU.
#pragma once

#include "library/tiles/slabs.hpp"

namespace knap::library {

/// A ring of stages in shared memory, and the copies and waits that keep it full.
///
/// If the launch's views allow tensor maps, single items start the copies and nothing has a
/// barrier. Each subgroup counts off when it has finished with a stage, and the last one refills
/// it, so no subgroup ever waits for another. Otherwise all items copy, and each round has a
/// barrier.
class Ring {
 public:
  using Boxes = std::function<std::vector<BoxRef>(const Index& round)>;

  /// `like` are some round's boxes. `can_use_maps` is set if all of them are mappable.
  Ring(const Index& rounds, int stages, const std::vector<BoxRef>& like, Boxes boxes,
       std::optional<ScalarRef> can_use_maps);

  /// Waits for a round's slabs.
  std::vector<SlabRef> acquire(const Index& round);
  /// Once a round's first product is under way, the round before can be let go at no cost.
  void release_previous(const Index& round);
  void end_round(const Index& round, bool has_released);
  void end_loop();

 private:
  void either(const std::function<void()>& with_maps, const std::function<void()>& without) const;
  std::vector<SlabState> slabs_at(const Var<int>& stage) const;
  Var<int> previous_stage() const { return select(stage_ == 0, stages_ - 1, stage_ - 1); }

  // With tensor maps.
  void begin_with_maps();
  void fetch(const Index& round, const Var<int>& stage) const;
  void release(const Index& round, const Var<int>& stage) const;

  // Without.
  void start(const Index& round, const Var<int>& stage) const;
  void start_if_any(const Index& round, const Var<int>& stage) const;
  void acquire_together(const Index& round) const;

  const Index rounds_;
  int stages_ = 1;
  const Boxes boxes_;
  const std::optional<ScalarRef> can_use_maps_;
  std::vector<SlabState> slabs_;
  std::vector<SlabLoader> loaders_;
  /// For each stage: an arrival, a count of subgroups, and a spare word.
  detail::ViewId signals_;
  Var<int> stage_, parity_;
};

}  // namespace knap::library
