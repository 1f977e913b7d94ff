// How a reverse kernel adds to derivatives in memory, and takes them.
#pragma once

#include "library/diff/modes.hpp"
#include "library/tape/reverse_kernel.hpp"

namespace knap::library::tape {

struct TwinArray;

/// A share that is to be added at an index.
struct Addition {
  Value index;
  Value share;
};

/// Additions that a whole subgroup makes at one index. They wait in shared memory until each lane
/// can sum one of them, which takes fewer steps than a sum across the lanes for each. The indices
/// must fit an `int`.
class SumQueue {
 public:
  static int64_t bytes(Scalar type);

  SumQueue(Recorder& r, const TwinArray& twin, Scalar type, bool has_private_replicas);

  /// There may be as many as there are lanes.
  void push(std::span<const Addition> all) const;
  void drain() const;

 private:
  Recorder& r_;
  const TwinArray& twin_;
  const bool has_private_replicas_;
  const int lanes_, pitch_;
  const ScratchArray shares_;
  /// The subgroup's first row, and how many it has filled.
  const Var<int> first_;
  mutable Var<int> filled_ = 0;
  /// The index of the row that has the number of this lane.
  mutable Var<int> index_ = 0;
};

/// A twin in the reverse kernel's trace.
struct TwinArray {
  const ArrayUse& use;
  /// The offsets of the scalars that get additions.
  std::set<int64_t> added;
  TwinForm form = TwinForm::plain;
  /// If not, nothing will read what the kernel leaves there.
  bool was_active = true;
  Value array = no_value;
  /// What has to be added to each index.
  Value origin = no_value;
  std::optional<SumQueue> queue = {};
};

class TwinArrays final : public diff::TwinMemory {
 public:
  /// What the kernel knows of its item.
  struct Item {
    /// If this is set, only items where it holds count.
    Value is_real;
    Value is_in_frame;
  };

  /// `twins` is by the program's parameter.
  TwinArrays(Recorder& r, const Accesses& accesses, const SplitKernel& parts,
             const std::map<Value, TwinArray>& twins, Item item, bool has_private_replicas)
      : r_(r),
        raw_{r},
        accesses_(accesses),
        parts_(parts),
        twins_(twins),
        is_real_(item.is_real),
        is_in_frame_(item.is_in_frame),
        has_private_replicas_(has_private_replicas) {}

  void add(const diff::TwinAccess& access, Value share) override;
  Value take(const diff::TwinAccess& access) override;
  void flush() override;

 private:
  Value load(const TwinArray& twin, const diff::TwinAccess& access) const;
  void store(const TwinArray& twin, const diff::TwinAccess& access, Value value) const;

  Recorder& r_;
  const RawOps raw_;
  const Accesses& accesses_;
  const SplitKernel& parts_;
  const std::map<Value, TwinArray>& twins_;
  const Value is_real_, is_in_frame_;
  const bool has_private_replicas_;
  /// By twin: the additions that a whole subgroup makes at one index, until they are flushed.
  std::map<Value, std::vector<Addition>> pending_;
};

}  // namespace knap::library::tape
