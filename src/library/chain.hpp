// How each tile learns the total of the tiles before it. Where a group may wait for an earlier one,
// it looks back at what those have published. Elsewhere the kernel runs twice: once for the tiles'
// totals, and again when those have been scanned.
#pragma once

#include "library/plan.hpp"

namespace knap::library {

enum class Pass : uint8_t { look_back, totals, carried };

/// The number of this group's tile, which every item must ask for. A tile may wait only for one
/// that has started. So unless groups start in order, each takes a ticket from `counters[counter]`,
/// which starts at zero.
Index claim_tile(Pass pass, const Array& counters, const Index& counter);

/// The same with the counter that `run_chained` leaves after the links of tiles with such totals.
Index claim_tile(Pass pass, const Array& links, const Layout& total);

/// The kernel's side.
class Chain {
 public:
  /// It announces the tile's total, which the whole group has.
  Chain(Pass pass, const Array& links, const Index& tile, Any total, Apply op);

  /// For the whole group. It is not there for the first tile.
  Maybe total_before() const;

 private:
  enum State : uint8_t { empty, has_total, has_prefix };

  struct Seen {
    Any value;
    /// The last lane that has a prefix, or -1.
    Var<int> last_prefix;
  };

  void publish(const Any& value, const Var<uint32_t>& state) const;
  Seen poll(const Index& first_tile) const;
  Any fold_in_any_grouping() const;
  Any fold_left_to_right() const;

  Pass pass_;
  const Array& links_;
  Index tile_;
  Any total_;
  Apply op_;
};

/// The host's side: `run(pass, links)` launches the kernel. `op` is on the tiles' totals.
void run_chained(const Call& call, int64_t tiles, const Layout& total,
                 const std::shared_ptr<const trace::Lambda>& op,
                 const std::function<void(Pass, const HostArray&)>& run);

/// It is inclusive if `identity` is null. Both arrays have rank 1, and may be the same.
void scan_into(const Call& call, const HostArray& in, const HostArray& out, const void* identity,
               const std::shared_ptr<const trace::Lambda>& op);

inline bool can_look_back(const Target& target) {
  return target.knap_traits.groups_progress && target.has_64_bit_atomics;
}

}  // namespace knap::library
