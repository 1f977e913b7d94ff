// The interior of a run of items: the part in which no clamp, wrap-around or guard of the item's id
// has any effect. Without them, neighbouring items access neighbouring elements.
#pragma once

#include "passes/lower/launch_rewriter.hpp"

namespace knap::passes {

/// In this class, `x` is the id in the dimension that the run goes along. The dimensions after it
/// are merged into the run.
class Interior {
 public:
  /// Adds the code that finds the interior's bounds. `row` has the ids of the dimensions before
  /// `along`. With `flattens_indices`, indices are also rewritten to count along the merged run.
  Interior(LaunchRewriter& out, const Position& row, int along, bool flattens_indices);

  /// Whether the interior's code is any simpler than the kernel's.
  bool is_simpler() const { return is_simpler_; }

  /// Narrows [begin, end), a range of `x`, to the interior.
  std::pair<Value, Value> within(Value begin, Value end);

  /// Copies the kernel for an item of the interior. `flat` is its row-major position over `x` and
  /// the merged dimensions.
  void copy_body(const Position& id, Value flat);

 private:
  /// Two guesses at a launch, a small and a large one. They decide which side of a test is the
  /// usual one, and never what a kernel computes.
  using Guesses = std::array<uint64_t, 2>;

  /// An integer that is affine in the ids. The values are 64-bit, and computed before the run.
  struct Affine {
    /// For each dimension from `along` on.
    Position slopes;
    /// Bounds on the value less `x` times its slope. They exist only if that slope is a constant.
    Value low = no_value;
    Value high = no_value;
  };

  /// What is known of one operation of the kernel, for items of the interior.
  struct Fact {
    /// The value before the run, if it is the same for all its items.
    Value fixed = no_value;
    std::optional<Affine> affine = {};
    Guesses guesses = {};
    /// The operation equals this operand, less its second operand if it `subtracts`.
    Value equals = no_value;
    bool subtracts = false;
    /// The result of a comparison.
    std::optional<bool> outcome = {};
    /// For an access: the scalars between neighbouring items.
    int64_t step = 0;
    /// The facts hold for `x` in [from, to).
    Value from = no_value;
    Value to = no_value;
    bool is_used = false;
  };

  void study(Value v);
  void study_fixed(Fact& fact, Value value);
  void study_counter(Fact& fact, const Op& loop);
  void study_arithmetic(Fact& fact, const Op& op);
  void study_choice(Fact& fact, const Op& op);
  void study_select(Fact& fact, const Op& op);
  void study_remainder(Fact& fact, const Op& op);
  void study_access(Fact& fact, const Op& op);
  void follow(Fact& fact, Value operand);

  Value wide(int64_t value) { return out_.integer(Scalar::i64, value); }
  std::optional<int64_t> slope_of(const Affine& a) const;
  Affine checked(Affine a) const;
  Affine sum(const Affine& a, const Affine& b);
  Affine scaled(const Affine& a, Value factor);
  Affine difference(const Affine& a, const Affine& b) { return sum(a, scaled(b, wide(-1))); }
  void require(Fact& fact, Value condition);

  void require_at_least(Fact& fact, const Affine& a, int64_t least);
  void require_at_most(Fact& fact, const Affine& a, int64_t most);
  Value without_ids(Value v, const Position& id, const ir::PerValue<Value>& earlier);

  LaunchRewriter& out_;
  const Position row_;
  const int along_;
  const bool flattens_indices_;
  ir::PerValue<Fact> facts_;
  bool is_simpler_ = false;
};

}  // namespace knap::passes
