// Each step is one call of the searches, merges, runs, orders, segments, groupings or containers.
// An input may be a span, a gather or a reversed view.
#include <map>

#include "fuzz/data.hpp"

namespace knap::fuzz {
namespace {

using test::permuted;
using test::sorted_positions;

template <class T>
bool comes_first(T a, T b) {
  return !std::isnan(a) && (std::isnan(b) || a < b);
}

template <class T>
std::vector<T> in_order(const std::vector<T>& keys) {
  return permuted(keys, sorted_positions(keys, false));
}

std::vector<int64_t> widened(const std::vector<int>& numbers) {
  return {numbers.begin(), numbers.end()};
}

/// Associative, and not commutative: each word is a map `x * high + low` of 16-bit numbers.
constexpr auto composed = [](auto f, auto g) {
  return ((f >> 16) * (g >> 16)) << 16 | (((f & 0xFFFFU) * (g >> 16) + g) & 0xFFFFU);
};

class FamilyRun : DataRun {
 public:
  using DataRun::DataRun;

  std::string step(Dice dice) {
    disguise_ = dice.below(4);
    form_ = dice.below(4);
    switch (dice.below(16)) {
      case 0: return dice.below(2) == 0 ? bounds<float>() : bounds<int64_t>();
      case 1: return questions();
      case 2: return merges<float>();
      case 3: return dice.below(2) == 0 ? merges<int16_t>() : merges<uint64_t>();
      case 4: return runs();
      case 5: return scans_by_key();
      case 6: return partitions();
      case 7: return tops<float>();
      case 8: return dice.below(2) == 0 ? tops<int64_t>() : tops<uint8_t>();
      case 9:
      case 10: return folds_segments();
      case 11: return sorts_rows();
      case 12: return groups();
      case 13: return buckets();
      case 14: return histograms();
      default: return containers();
    }
  }

 private:
  int size_or_none() { return data_.below(20) == 0 ? 0 : any_size(); }

  template <class T>
  Lazy<T> input(std::vector<T> host) {
    if (disguise_ < 2) return upload(host);
    if (disguise_ == 2) {
      const std::vector<int> places = data_.permutation(std::ssize(host));
      std::vector<T> scattered(host.size());
      for (size_t i = 0; i < host.size(); ++i) scattered[places[i]] = host[i];
      return gather(upload(scattered), upload(places));
    }
    std::ranges::reverse(host);
    return reverse(upload(host));
  }

  /// The offsets of rows from 0 to `size`, which may be empty, short and long.
  std::vector<int> any_offsets(int size) {
    const int usual = data_.one_of({2, 3, 40, 900, 50'000});
    const int rarity = data_.one_of({4, 100, 100'000});
    std::vector<int> offsets{0};
    while (offsets.back() < size || data_.below(2) == 0) {
      const bool is_rare = data_.below(rarity) == 0;
      if (is_rare && data_.below(2) == 0)
        offsets.insert(offsets.end(), data_.below(300), offsets.back());
      offsets.push_back(std::min(size, offsets.back() + data_.below(is_rare ? 9000 : usual)));
    }
    return offsets;
  }

  static std::vector<int> row_of_each(const std::vector<int>& offsets) {
    std::vector<int> rows;
    for (size_t row = 1; row < offsets.size(); ++row)
      rows.resize(offsets[row], static_cast<int>(row));
    return rows;
  }

  template <class T>
  std::string bounds() {
    const std::vector<T> keys = in_order(any_keys<T>(size_or_none()));
    std::vector<T> values = any_keys<T>(size_or_none());
    std::vector<int64_t> wanted;
    for (T& each : values) {
      if (!keys.empty() && data_.below(2) == 0) each = keys[data_.below(std::ssize(keys))];
      wanted.push_back((form_ < 2 ? std::ranges::lower_bound(keys, each, comes_first<T>)
                                  : std::ranges::upper_bound(keys, each, comes_first<T>)) -
                       keys.begin());
    }
    return difference((form_ < 2 ? lower_bound(input(keys), input(values))
                                 : upper_bound(input(keys), input(values)))
                          .download(),
                      wanted, "a bound");
  }

  std::string questions() {
    const std::vector<uint32_t> sorted = in_order(any_keys<uint32_t>(any_size()));
    std::vector<uint32_t> changed = sorted;
    for (int k = data_.below(3); k > 0; --k)
      changed[data_.below(std::ssize(sorted))] ^= 1U << data_.below(32);
    const uint32_t wanted = sorted[data_.below(std::ssize(sorted))];
    const auto is_wanted = [&](auto v) { return v == param(wanted); };
    const int64_t first = std::ranges::find(changed, wanted) - changed.begin();
    const Buffer<int64_t> found = dev_.alloc<int64_t>(1);
    const Lazy<uint32_t> a = input(changed);
    find_if(a, is_wanted, found);
    return difference<int64_t>({found.read(0), find_if(a, is_wanted)}, {first, first}, "find_if") +
           difference<int>(
               {any_of(a, is_wanted), all_of(a, is_wanted), equal(a, input(sorted)), is_sorted(a)},
               {first < a.size(), std::ranges::count(changed, wanted) == a.size(),
                changed == sorted, std::ranges::is_sorted(changed)},
               "any_of, all_of, equal and is_sorted");
  }

  template <class T>
  std::string merges() {
    const std::vector<T> all = any_keys<T>(size_or_none());
    const auto middle = all.begin() + data_.below(std::ssize(all) + 1);
    const std::vector<T> a = in_order<T>({all.begin(), middle}),
                         b = in_order<T>({middle, all.end()});
    const Lazy<T> x = input(a), y = input(b);
    const auto by = [&](const auto& algorithm) {
      std::vector<T> result;
      algorithm(a, b, std::back_inserter(result), comes_first<T>);
      return result;
    };
    if (form_ == 0)
      return difference(set_union(x, y).download(), by(std::ranges::set_union), "set_union") +
             difference(set_difference(x, y).download(), by(std::ranges::set_difference),
                        "set_difference");
    if (form_ == 1)
      return difference(set_intersection(x, y).download(), by(std::ranges::set_intersection),
                        "set_intersection") +
             difference(set_symmetric_difference(x, y).download(),
                        by(std::ranges::set_symmetric_difference), "set_symmetric_difference");
    if (form_ == 2) return difference(merge(x, y).download(), by(std::ranges::merge), "merge");
    std::vector<T> both = a;
    both.insert(both.end(), b.begin(), b.end());
    return difference(merge_by_key(x, iota<int>(dev_, x.size()), y,
                                   iota<int>(dev_, y.size()) + static_cast<int>(x.size()))
                          .second.download(),
                      sorted_positions(both, false), "merge_by_key");
  }

  std::string runs() {
    const std::vector<int> offsets = any_offsets(size_or_none());
    const std::vector<int> keys = row_of_each(offsets);
    std::vector<int> counts, starts, steps(keys.size());
    std::vector<int64_t> lengths;
    for (size_t row = 1; row < offsets.size(); ++row) {
      if (counts.emplace_back(offsets[row] - offsets[row - 1]) == 0) continue;
      starts.push_back(offsets[row - 1]);
      lengths.push_back(counts.back());
    }
    std::adjacent_difference(keys.begin(), keys.end(), steps.begin());
    if (form_ < 2)
      return difference(expand(iota<int>(dev_, counts.size()) + 1, input(counts)).download(), keys,
                        "expand") +
             difference(adjacent_difference(input(keys)).download(), steps, "adjacent_difference");
    return difference(run_lengths(input(keys)).second.download(), lengths, "run_lengths") +
           difference(unique_by_key(input(keys), iota<int>(dev_, keys.size())).second.download(),
                      starts, "unique_by_key");
  }

  /// Each row's exclusive scan from `start`, or its inclusive scan, and then each row's total.
  static std::array<std::vector<uint32_t>, 2> folded(std::vector<uint32_t> values,
                                                     const std::vector<int>& offsets,
                                                     uint32_t start, bool is_inclusive) {
    std::vector<uint32_t> totals;
    for (size_t row = 1; row < offsets.size(); ++row) {
      const auto first = values.begin() + offsets[row - 1], end = values.begin() + offsets[row];
      totals.push_back(std::accumulate(first, end, start, composed));
      is_inclusive ? std::partial_sum(first, end, first, composed)
                   : std::exclusive_scan(first, end, first, start, composed);
    }
    return {values, totals};
  }

  std::vector<uint32_t> any_maps(int size) {
    std::vector<uint32_t> maps(size);
    for (uint32_t& each : maps) each = data_.below(INT32_MAX) | 1U << 16;
    return maps;
  }

  std::string scans_by_key() {
    const std::vector<int> offsets = any_offsets(size_or_none());
    const std::vector<uint32_t> values = any_maps(offsets.back());
    const Lazy<int> keys = input(row_of_each(offsets));
    const Span<uint32_t> in_place = upload(values);
    form_ < 2 ? inclusive_scan_by_key(keys, in_place, composed, in_place)
              : exclusive_scan_by_key(keys, input(values), 0x30005U, composed, in_place);
    return difference(in_place.download(), folded(values, offsets, 0x30005U, form_ < 2)[0],
                      "a scan by key");
  }

  std::string folds_segments() {
    const std::vector<int> offsets = any_offsets(size_or_none());
    if (form_ == 3) {
      const std::vector<float> weights = any_weights(offsets.back());
      std::vector<float> sums;
      for (size_t row = 1; row < offsets.size(); ++row)
        sums.push_back(std::accumulate(weights.begin() + offsets[row - 1],
                                       weights.begin() + offsets[row], 1.0F));
      return difference(
          reduce_rows(segments(input(weights), input(widened(offsets))), 1.0F, std::plus<>{})
              .download(),
          sums, "the sums of segments");
    }
    const std::vector<uint32_t> values = any_maps(offsets.back());
    const Segments<uint32_t> rows = segments(input(values), input(offsets));
    const Buffer<uint32_t> got = form_ == 0   ? inclusive_scan(rows, composed)
                                 : form_ == 1 ? exclusive_scan(rows, 0x30005U, composed)
                                              : reduce_rows(rows, 0x30005U, composed);
    return difference(got.download(), folded(values, offsets, 0x30005U, form_ == 0)[form_ / 2],
                      "a fold of segments");
  }

  std::string sorts_rows() {
    const std::vector<int> offsets = any_offsets(size_or_none());
    const std::vector<float> host = any_keys<float>(offsets.back());
    std::vector<int> order = sorted_positions(host, form_ % 2 == 1);
    std::ranges::stable_sort(order, {}, [rows = row_of_each(offsets)](int i) { return rows[i]; });
    const Span<float> keys = upload(host);
    const Segments<float> rows = segments(keys, input(offsets));
    const Buffer<int> values = evaluate(iota<int>(dev_, keys.size()));
    if (form_ < 2) {
      form_ == 1 ? sort_rows(rows, descending) : sort_rows(rows);
    } else {
      form_ == 3 ? sort_rows_by_key(rows, values, descending) : sort_rows_by_key(rows, values);
    }
    return difference(keys.download(), permuted(host, order), "sort_rows") +
           (form_ < 2 ? ""
                      : difference(values.download(), order, "the values of sort_rows_by_key"));
  }

  std::string partitions() {
    std::vector<uint32_t> host = any_keys<uint32_t>(size_or_none());
    const uint32_t limit = host.empty() ? 0 : host[data_.below(std::ssize(host))];
    const auto [parted, count] = partition(input(host), [&](auto v) { return v < param(limit); });
    std::vector<uint32_t> shuffled = shuffle(input(host), data_.below(99)).download();
    const auto rest = std::ranges::stable_partition(host, [&](uint32_t v) { return v < limit; });
    return difference(parted.download(), host, "partition") +
           difference<int64_t>({count}, {rest.begin() - host.begin()}, "the count of partition") +
           difference(in_order(shuffled), in_order(host), "shuffle");
  }

  template <class T>
  std::string tops() {
    const int rows = form_ < 2 ? 1 : 1 + data_.below(data_.one_of({3, 50}));
    const int length = any_size() / rows + 1;
    const int k = data_.below(data_.one_of({3, 60, length + 3}));
    const std::vector<T> host = any_keys<T>(rows * length);
    std::vector<int64_t> wanted, places;
    for (auto row = host.begin(); row != host.end(); row += length) {
      const std::vector<int> order = sorted_positions<T>({row, row + length}, true);
      wanted.insert(wanted.end(), order.begin(), order.begin() + std::min(k, length));
      places.insert(places.end(), order.begin(), order.end());
    }
    if (form_ == 0)
      return difference(argsort(input(host), descending).download(), places, "argsort");
    if (form_ == 1) return difference(top_k(input(host), k).second.download(), wanted, "top_k");
    const Span<T, 2> matrix = upload(host).reshape(rows, length);
    if (data_.below(2) == 0) {
      const auto columns = evaluate(matrix.transposed());
      return form_ == 2 ? difference(top_k(columns, k, Axes{0}).second.transposed().download(),
                                     wanted, "top_k of columns")
                        : difference(argsort(columns, Axes{0}, descending).transposed().download(),
                                     places, "argsort of columns");
    }
    return form_ == 2
               ? difference(top_k(matrix, k).second.download(), wanted, "top_k of rows")
               : difference(argsort(matrix, descending).download(), places, "argsort of rows");
  }

  std::string groups() {
    const std::vector<int> keys = any_keys<int>(size_or_none());
    const std::vector<uint32_t> values = any_maps(static_cast<int>(keys.size()));
    std::map<int, uint32_t> totals;
    for (size_t i = 0; i < keys.size(); ++i) {
      if (const auto [entry, is_new] = totals.emplace(keys[i], values[i]); !is_new)
        entry->second = composed(entry->second, values[i]);
    }
    const auto [distinct, combined] = group_by(input(keys), input(values), composed);
    return difference(evaluate(zip(distinct, combined)).download(), {totals.begin(), totals.end()},
                      "group_by");
  }

  std::string buckets() {
    const int bins = data_.one_of({0, 5, 255, 256, 3000, 65'536, 300'000});
    std::vector<int> keys = any_keys<int>(size_or_none());
    for (int& each : keys) each = static_cast<int>(static_cast<uint32_t>(each) % (bins + 2)) - 1;
    const auto [order, offsets] = bucket(input(keys), bins);
    std::vector<int64_t> starts(bins + 2);
    for (int& each : keys) ++starts[(each = each < 0 ? bins : each) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    starts.pop_back();
    return difference(order.download(), widened(sorted_positions(keys, false)),
                      "the order of bucket") +
           difference(offsets.download(), starts, "the offsets of bucket");
  }

  std::string histograms() {
    const int bins = data_.one_of({1, 7, 300, 20'000}), width = 1 + data_.below(7),
              low = data_.below(99) - 50;
    std::vector<float> numbers(size_or_none()), edges;
    std::vector<int64_t> counts(bins);
    for (float& each : numbers) {
      const int above = data_.below(bins * width + 3) - 1;
      each = static_cast<float>(low + above);
      if (above >= 0 && above <= bins * width) ++counts[std::min(above / width, bins - 1)];
    }
    for (int i = 0; i <= bins; ++i) edges.push_back(static_cast<float>(low + i * width));
    return form_ < 2 ? difference(
                           histogram_even(input(numbers), low, low + bins * width, bins).download(),
                           counts, "histogram_even")
                     : difference(histogram_range(input(numbers), input(edges)).download(), counts,
                                  "histogram_range");
  }

  std::string containers() {
    const std::vector<int64_t> keys = any_keys<int64_t>(size_or_none());
    std::map<int64_t, int> counts;
    for (const int64_t each : keys) ++counts[each];
    const int64_t capacity = std::ssize(counts) + data_.one_of({0, 0, 1000});
    const HashMap<int64_t, int> map(dev_, capacity);
    const Queue<int64_t> firsts(dev_, capacity);
    for_each(input(keys),
             [&](auto key) { if_(atomic_add(map[key], 1) == 0, [&] { firsts.push(key); }); });
    const Buffer<int64_t> distinct = evaluate(firsts.elements());
    sort(distinct);
    return difference(
        evaluate(
            zip(distinct,
                transform(distinct, [&](auto key) { return cast<int64_t>(map.find(key, 0)); })))
            .download(),
        {counts.begin(), counts.end()}, "a map and a queue");
  }

  int disguise_ = 0;
  int form_ = 0;
};

}  // namespace

std::string run_families(const Program& program, uint64_t data_seed, const Device& dev) {
  return run_each_step<FamilyRun>(program, data_seed, dev);
}

}  // namespace knap::fuzz
