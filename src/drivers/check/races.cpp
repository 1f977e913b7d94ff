#include "drivers/check/races.hpp"

namespace knap::check {

uint32_t RaceFinder::number_of(const Site& site) {
  const auto [entry, is_new] = numbers_.try_emplace({site.operation, site.time}, sites_.size());
  if (is_new) sites_.push_back(site);
  return entry->second;
}

bool RaceFinder::races(Access earlier, Access now) {
  const Site& a = sites_[earlier.site];
  const Site& b = sites_[now.site];
  if (ordering_.ordered_by_barrier(earlier.item, a.time, now.item)) return false;
  if (a.is_atomic && b.is_atomic && ordering_.share_scope(earlier.item, now.item, a.scope) &&
      ordering_.share_scope(earlier.item, now.item, b.scope)) {
    return false;
  }
  return !ordering_.ordered_by_release(earlier.item, a.time, now.item);
}

// An access can replace one that happens before it, but an atomic cannot replace a plain access.
void RaceFinder::keep(Access& first, Access& second, Access now, uint32_t first_item) const {
  const bool is_atomic = sites_[now.site].is_atomic;
  const auto can_replace = [&](Access kept) {
    if (kept.site == 0 || kept.item < first_item) return true;
    return ordering_.ordered_by_barrier(kept.item, sites_[kept.site].time, now.item) &&
           (!is_atomic || sites_[kept.site].is_atomic);
  };
  if (can_replace(first)) {
    first = now;
  } else if (can_replace(second) || !is_atomic || sites_[second.site].is_atomic) {
    second = now;
  }
}

std::optional<Access> RaceFinder::record(History& history, int64_t offset, Access access) {
  const int64_t cell = offset >> history.shift;
  const Site& site = sites_[access.site];
  const std::array kept{&history.writes[0][cell], &history.writes[1][cell], &history.reads[0][cell],
                        &history.reads[1][cell]};
  for (const Access* earlier : std::span(kept).first(site.writes ? 4 : 2)) {
    if (earlier->site != 0 && earlier->item >= history.first_item && races(*earlier, access))
      return *earlier;
  }
  if (!site.writes) {
    keep(*kept[2], *kept[3], access, history.first_item);
  } else if (site.is_atomic) {
    keep(*kept[0], *kept[1], access, history.first_item);
  } else {
    // This write happens after all the kept accesses, so whatever races with one of them also races
    // with the write.
    for (Access* earlier : kept) {
      if (earlier->site != 0) *earlier = {};
    }
    *kept[0] = access;
  }
  return std::nullopt;
}

}  // namespace knap::check
