// Where the elements lie in shared memory while work-items exchange them between two stages.
#pragma once

#include <cstdint>
#include <functional>
#include <utility>

namespace knap::library::fft {

/// Element `(q * radix + r) * done + k` of a line is result `r` of one butterfly. The address is
/// linear in those digits, so a work-item's accesses differ by constants.
struct ExchangeLayout {
  template <class Integer>
  Integer offset(const Integer& j) const {
    if (r_stride == done && q_stride == done * radix) return j;
    return j % done + j / done % radix * r_stride + j / (done * radix) * q_stride;
  }

  int done;
  int radix;
  int r_stride;
  int q_stride;
  /// From one line to the next.
  int pitch;
};

/// The line and the element that a work-item accesses first.
using AccessPattern = std::function<std::pair<int, int>(int item)>;

struct Exchange {
  int length;
  int done;
  int radix;
  int items;
  /// How many neighbouring work-items access the banks together.
  int banks;
  int longest_pitch;
  AccessPattern writer;
  AccessPattern reader;
};

/// Searches for the padding with the fewest bank conflicts.
ExchangeLayout best_layout(const Exchange& exchange);

}  // namespace knap::library::fft
