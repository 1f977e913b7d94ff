// How a reverse kernel adds to derivatives in memory, and takes them.
#pragma once

#include "library/diff/modes.hpp"
#include "library/tape/reverse_kernel.hpp"

namespace knap::library::tape {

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
};

class TwinArrays final : public diff::TwinMemory {
 public:
  /// `twins` is by the program's parameter. If `is_real` is set, only items where it holds count.
  TwinArrays(Recorder& r, const Accesses& accesses, const SplitKernel& parts,
             const std::map<Value, TwinArray>& twins, Value is_real, bool has_private_replicas)
      : r_(r),
        raw_{r},
        accesses_(accesses),
        parts_(parts),
        twins_(twins),
        is_real_(is_real),
        has_private_replicas_(has_private_replicas) {}

  void add(const diff::TwinAccess& access, Value share) override;
  Value take(const diff::TwinAccess& access) override;
  void flush() override;

 private:
  struct Addition {
    Value index;
    Value share;
  };

  Value load(const TwinArray& twin, const diff::TwinAccess& access) const;
  void store(const TwinArray& twin, const diff::TwinAccess& access, Value value) const;
  void add_atomically(const TwinArray& twin, Addition addition, Value guard, Value condition) const;
  void add_sums(const TwinArray& twin, std::span<const Addition> all) const;
  Value if_real(Value value) const;
  Value both(Value a, Value b) const { return a == no_value ? b : raw_(ScalarOp::bit_and, a, b); }
  Value is_nonzero(Value share) const {
    return raw_(ScalarOp::ne, share, r_.constant(r_.type_of(share), 0));
  }

  Recorder& r_;
  const RawOps raw_;
  const Accesses& accesses_;
  const SplitKernel& parts_;
  const std::map<Value, TwinArray>& twins_;
  const Value is_real_;
  const bool has_private_replicas_;
  /// By twin: the additions that a whole subgroup makes at one index, until they are flushed.
  std::map<Value, std::vector<Addition>> pending_;
};

}  // namespace knap::library::tape
