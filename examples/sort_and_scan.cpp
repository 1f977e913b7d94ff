// Whole arrays: how few of the largest orders bring in half of all the money?
#include <cinttypes>
#include <cstdio>
#include <knap/knap.hpp>

using namespace knap;

int main() {
  const Device dev = Device::open();
  const Buffer<int> prices = dev.upload({5, 80, 3, 40, 7, 25});
  const Buffer<int> quantities = dev.upload({10, 1, 0, 3, 2, 4});

  // One kernel multiplies and filters, with no array in between.
  const auto totals = transform(prices, quantities, [](auto p, auto q) { return p * q; });
  const Buffer<int> orders = evaluate(filter(totals, [](auto total) { return total > 0; }));
  sort(orders, descending);
  const Buffer<int> before = exclusive_scan(orders, 0);
  const int half = sum(orders) / 2;
  const int64_t needed = count_if(before, [&](auto so_far) { return so_far < param(half); });

  std::printf("%" PRId64 " of %" PRId64 " orders\n", needed, orders.size());
  return needed == 2 ? 0 : 1;
}
