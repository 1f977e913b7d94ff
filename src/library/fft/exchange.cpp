#include "library/fft/exchange.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <vector>

namespace knap::library::fft {
namespace {

using Accesses = std::vector<std::pair<int, int>>;

/// The cycles that the accesses take. Each is a line and an offset in it.
int cycles_of(const Accesses& accesses, int pitch, int banks) {
  int cycles = 0;
  for (size_t first = 0; first < accesses.size(); first += banks) {
    std::array<int, 32> uses{};
    for (size_t i = first; i < std::min(first + banks, accesses.size()); ++i)
      ++uses[(accesses[i].first * pitch + accesses[i].second) & (banks - 1)];
    cycles += std::ranges::max(uses);
  }
  return cycles;
}

}  // namespace

ExchangeLayout best_layout(const Exchange& e) {
  constexpr int sampled_items = 128;
  const int blocks = e.length / (e.done * e.radix);
  ExchangeLayout best{e.done, e.radix, e.done, e.done * e.radix, e.length};
  int least = INT_MAX;
  const auto consider = [&](int r_stride, int q_stride) {
    ExchangeLayout each{e.done, e.radix, r_stride, q_stride, 0};
    Accesses writes, reads;
    for (int item = 0; item < std::min(e.items, sampled_items); ++item) {
      writes.push_back(e.writer(item));
      reads.push_back(e.reader(item));
      writes.back().second = each.offset(writes.back().second);
      reads.back().second = each.offset(reads.back().second);
    }
    const int needed = each.offset(e.length - 1) + 1;
    for (each.pitch = needed; each.pitch < needed + e.banks && each.pitch <= e.longest_pitch;
         ++each.pitch) {
      const int cycles =
          cycles_of(writes, each.pitch, e.banks) + cycles_of(reads, each.pitch, e.banks);
      if (cycles < least) std::tie(best, least) = std::tie(each, cycles);
    }
  };
  for (int padding = 0; padding < (e.done < e.length ? e.banks : 1); ++padding) {
    consider(e.done, e.done * e.radix + padding);
    if (e.radix > 1) consider(blocks * e.done + padding, e.done);
  }
  return best;
}

}  // namespace knap::library::fft
