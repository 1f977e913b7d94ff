// The data race detector. For each scalar it keeps two writes and two reads that are not known to
// be ordered. Two are enough: if two different items have read a scalar, any later writer races
// with at least one of them. A race is missed only if releases order the two kept accesses but not
// a third.
#pragma once

#include <bit>
#include <map>
#include <optional>

#include "drivers/check/ordering.hpp"
#include "drivers/check/shadow.hpp"
#include "ir/ir.hpp"

namespace knap::check {

/// One operation at one time on its group's clock. Sharing sites keeps `Access` small.
struct Site {
  ir::Value operation;
  uint32_t time;
  bool writes;
  bool is_atomic;
  /// An atomic's scope, as `Ordering` defines it.
  uint32_t scope;
};

struct Access {
  uint32_t item;
  uint32_t site;  // 0 for none
};

/// The accesses to one block of memory during a launch.
struct History {
  History(int64_t bytes, int smallest_scalar)
      : shift(std::countr_zero(static_cast<unsigned>(smallest_scalar))),
        writes{SparseArray<Access>(bytes >> shift), SparseArray<Access>(bytes >> shift)},
        reads{SparseArray<Access>(bytes >> shift), SparseArray<Access>(bytes >> shift)} {}

  int shift;
  std::array<SparseArray<Access>, 2> writes;
  std::array<SparseArray<Access>, 2> reads;
  /// Accesses by items before this one are ignored, because each group has its own shared memory.
  uint32_t first_item = 0;
};

class RaceFinder {
 public:
  explicit RaceFinder(Ordering& ordering) : ordering_(ordering) {}

  uint32_t number_of(const Site& site);
  const Site& site(uint32_t number) const { return sites_[number]; }

  /// Records an access, unless it races with an earlier access, which is then returned.
  std::optional<Access> record(History& history, int64_t offset, Access access);

 private:
  bool races(Access earlier, Access now);
  void keep(Access& first, Access& second, Access now, uint32_t first_item) const;

  Ordering& ordering_;
  std::vector<Site> sites_{Site{}};
  std::map<std::pair<ir::Value, uint32_t>, uint32_t> numbers_;
};

}  // namespace knap::check
