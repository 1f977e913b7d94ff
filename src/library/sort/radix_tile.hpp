// The step that every stable radix sort on a GPU is made of: one group takes a tile of elements and
// reorders it by digit in shared memory.
//
// The group's items form teams, and each team takes one contiguous run of the tile, row by row. A
// team is a subgroup, which finds the lanes that share a digit with ballots. On a device without
// subgroups, the items of a team set bits in shared memory instead.
#pragma once

#include "library/graph/kernel_plan.hpp"
#include "library/policies/sort_policies.hpp"
#include "library/sort/digits.hpp"
#include "library/sort/order.hpp"

namespace knap::library {

/// Every item must make every call. The group's first items each handle one digit value.
class RadixTile {
 public:
  /// If `is_often_partial`, the work is in proportion to the number of elements, at some cost to
  /// full tiles.
  RadixTile(const Layout& element, RadixKey key, const RadixPolicy& policy, bool is_often_partial);

  /// Sets the number of elements, which is at least 1.
  void resize(const Var<int>& size);

  /// Pads the tile with keys that sort last.
  void load(const Array& from, const Index& first) const;
  /// Takes the elements back from shared memory, in their new order.
  void reload() const;

  /// Returns how many keys have this item's digit, including the padding.
  Var<int> count_digits(const DigitsOf& digits_of);
  /// Returns the position in the tile at which the keys of this item's digit start. A barrier must
  /// follow before `reload` or `write`.
  Var<int> reorder(const Var<int>& count);

  /// Writes the element at position `i` of the tile to `shifts[its digit] + i`.
  template <class Word>
  void write(const Array& to, const View<Word>& shifts, const DigitsOf& digits_of) const;

 private:
  Var<int> offset(int row) const;
  Var<int>& counter(const Var<int>& team, const Var<int>& digit) const {
    return counters_[team * policy_.digits + digit];
  }
  Scalars sorted(const Var<int>& position) const;

  void if_used(int row, const std::function<void()>& use) const;
  void each_row(const std::function<void(int)>& use) const;
  void team_barrier() const;
  template <class Mask>
  Var<int> rank_in_team(const Var<int>& digit) const;

  const RadixKey key_;
  const RadixPolicy policy_;
  const int teams_ = policy_.tile.items / policy_.team;
  const bool uses_ballots_ = subgroup::size() > 1;
  const bool is_often_partial_;
  Var<int> size_;
  Var<int> rows_ = policy_.tile.per_item;
  const Var<int> team_ = uses_ballots_ ? subgroup::id() : local_id() / policy_.team;
  const Var<int> lane_ = uses_ballots_ ? subgroup::lane() : local_id() % policy_.team;

  const Shared<int> counters_{teams_ * policy_.digits, "counters"};
  /// Without ballots: for each counter, the lanes whose key has that digit in the current row.
  std::optional<Shared<uint32_t>> masks_;
  const ScratchArray sorted_keys_;
  std::optional<ScratchArray> sorted_values_;
  std::optional<Shared<uint8_t>> sorted_digits_;

  std::vector<Scalars> elements_;
  std::optional<PackedNumbers> digits_;
  /// If the values follow the keys: where each element has gone.
  std::optional<PackedNumbers> positions_;
  std::vector<Var<int>> in_earlier_teams_;
};

}  // namespace knap::library
