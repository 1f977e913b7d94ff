// Batcher's sorting networks, as lists of comparators.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

namespace knap::library {

/// Each pair of positions is put in order, one pair after another.
using Network = std::vector<std::pair<int, int>>;

/// The odd-even merge sort of `size` values, of which each `sorted` in turn are in order already.
/// `sorted` is a power of two.
inline Network sorting_network(int size, int sorted = 1) {
  Network network;
  for (int run = sorted; run < size; run *= 2) {
    for (int distance = run; distance > 0; distance /= 2) {
      for (int first = distance % run; first + distance < size; first += 2 * distance) {
        for (int i = first; i < std::min(first + distance, size - distance); ++i) {
          if (i / (2 * run) == (i + distance) / (2 * run)) network.emplace_back(i, i + distance);
        }
      }
    }
  }
  return network;
}

}  // namespace knap::library
