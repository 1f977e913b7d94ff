// The groupings of a database query, as array calls.
#include "loops/loops.hpp"

namespace knap::bench {
namespace {

constexpr int64_t records = 10'000'019;

Result sums_by_key(const Device& dev) {
  const auto keys = random_integers<int>(dev, records, 6, 1);
  const Buffer<float> amounts = dev.upload(random_floats(records, 2));
  const auto sums = dev.alloc<float>(6);
  std::vector<float> wanted(6);
  return race_loop(
      dev, [&] { histogram(keys, amounts, 6, sums); },
      [&, key = native::pointer(keys), amount = native::pointer(amounts)] {
        std::ranges::fill(wanted, 0);
        for (int64_t i = 0; i < records; ++i) wanted[key[i]] += amount[i];
      },
      [&] { return nearly_equal(sums.download(), wanted, 0.01F); });
}

Result counts_by_key(const Device& dev) {
  constexpr int bins = 200'000;
  const auto keys = random_integers<int>(dev, records, bins, 1);
  const auto counts = dev.alloc<int64_t>(bins), wanted = dev.alloc<int64_t>(bins);
  return race_loop(
      dev, [&] { histogram(keys, bins, counts); },
      [&, key = native::pointer(keys), count = native::pointer(wanted)] {
        std::fill_n(count, bins, 0);
        for (int64_t i = 0; i < records; ++i) ++count[key[i]];
      },
      [&] { return counts.download() == wanted.download(); });
}

Result run_lengths(const Device& dev) {
  const auto keys = random_integers<int>(dev, records, 1'000'000, 1);
  sort(keys);
  const auto firsts = dev.alloc<int>(records), lengths = dev.alloc<int>(records);
  const auto wanted_firsts = dev.alloc<int>(records), wanted = dev.alloc<int>(records);
  int64_t runs = 0, wanted_runs = 0;
  return race_loop(
      dev,
      [&] {
        runs = reduce_by_key(keys, generate(dev, records, [](Index) { return Var<int>(1); }),
                             std::plus<>{}, zip(firsts, lengths));
      },
      [&, key = native::pointer(keys), first = native::pointer(wanted_firsts),
       length = native::pointer(wanted)] {
        int64_t run = -1;
        for (int64_t i = 0; i < records; ++i) {
          if (i == 0 || key[i] != key[i - 1]) first[++run] = key[i], length[run] = 0;
          ++length[run];
        }
        wanted_runs = run + 1;
      },
      [&] {
        return runs == wanted_runs &&
               lengths.slice(0, runs).download() == wanted.slice(0, runs).download();
      });
}

}  // namespace

std::vector<Row> query_loop_rows() {
  return {
      {"sums_by_key", sums_by_key}, {"counts_by_key", counts_by_key}, {"run_lengths", run_lengths}};
}

}  // namespace knap::bench
