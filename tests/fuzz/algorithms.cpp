// Each step is one array call, on data whose size, distribution and layout are drawn afresh.
#include "fuzz/data.hpp"

namespace knap::fuzz {
namespace {

using test::permuted;

class AlgorithmRun : DataRun {
 public:
  using DataRun::DataRun;

  std::string step(Dice dice) {
    const int form = dice.below(4);
    switch (dice.below(10)) {
      case 0: return sorts<uint32_t>(form);
      case 1: return sorts<float>(form);
      case 2: return sorts<int64_t>(form);
      case 3: return dice.below(2) == 0 ? sorts<double>(form) : sorts<int16_t>(form);
      case 4: return compares();
      case 5: return runs();
      case 6: return bins();
      case 7: return extremes();
      default: return views();
    }
  }

 private:
  template <class T>
  std::string sorts(int form) {
    const bool descends = form % 2 == 1;
    const std::vector<T> host = any_keys<T>(any_size());
    const std::vector<int> order = test::sorted_positions(host, descends);
    const Span<T> keys = upload(host);
    if (form < 2) {
      descends ? sort(keys, descending) : sort(keys);
      return difference(keys.download(), permuted(host, order), "sort");
    }
    const Buffer<int> values = evaluate(iota<int>(dev_, keys.size()));
    descends ? sort_by_key(keys, values, descending) : sort_by_key(keys, values);
    return difference(keys.download(), permuted(host, order), "the keys of sort_by_key") +
           difference(values.download(), order, "the values of sort_by_key");
  }

  /// A mask that is not 0 makes the comparison inconsistent, and then only the elements must be
  /// kept.
  std::string compares() {
    std::vector<uint32_t> host = any_keys<uint32_t>(any_size());
    const uint32_t mask = data_.one_of({0U, 0U, 1U, 0xFFFU});
    const Span<uint32_t> keys = upload(host);
    sort(keys, [&](const auto& a, const auto& b) {
      return (a >> 3 < b >> 3) != (((a * 31U + b) & param(mask)) == 1U);
    });
    std::vector<uint32_t> got = keys.download();
    if (mask != 0) std::ranges::sort(got);
    std::ranges::stable_sort(host, {}, [&](uint32_t key) { return mask != 0 ? key : key >> 3; });
    return difference(got, host, "sort by a lambda");
  }

  std::string runs() {
    const int size = any_size();
    const int length = data_.one_of({1, 2, 30, 1000, 100'000});
    const std::vector<float> values = any_weights(size);
    std::vector<int> keys(size);
    std::vector<float> totals;
    for (int i = 0; i < size; ++i) {
      if (i == 0 || data_.below(length) == 0) totals.push_back(0);
      keys[i] = static_cast<int>(totals.size());
      totals.back() += values[i];
    }
    return difference(reduce_by_key(upload(keys), upload(values)).second.download(), totals,
                      "reduce_by_key");
  }

  std::string bins() {
    const int size = any_size();
    const int count = data_.one_of({5, 100, 3000, 500'000});
    std::vector<uint32_t> indices = any_keys<uint32_t>(size);
    const std::vector<float> weights = any_weights(size);
    std::vector<int64_t> counts(count);
    std::vector<float> sums(count);
    for (int i = 0; i < size; ++i) {
      indices[i] %= count + 1;
      if (std::cmp_equal(indices[i], count)) continue;
      ++counts[indices[i]];
      sums[indices[i]] += weights[i];
    }
    return difference(histogram(upload(indices), count).download(), counts, "histogram") +
           difference(histogram(upload(indices), upload(weights), count).download(), sums,
                      "a weighted histogram");
  }

  std::string extremes() {
    const std::vector<float> host = any_keys<float>(any_size());
    const int first = test::sorted_positions(host, true)[0];
    const Buffer<int64_t> index = dev_.alloc<int64_t>(1);
    argmax(upload(host), index);
    return difference<int64_t>(index.download(), {std::isnan(host[first]) ? -1 : first}, "argmax");
  }

  std::string views() {
    const int size = any_size();
    const int columns = 1 + data_.below(data_.one_of({4, 200, size}));
    const int rows = size / columns + 1;
    const std::vector<uint32_t> host = any_keys<uint32_t>((rows + 1) * (columns + 1));
    Span<uint32_t, 2> view =
        upload(host).reshape(rows + 1, columns + 1).tile({1, 0}, {rows, columns});
    const bool is_turned = data_.below(2) == 0;
    if (is_turned) view = view.transposed();
    std::vector<uint32_t> elements;
    std::vector<uint32_t> sums(view.extent(0));
    for (int64_t i = 0; i < view.extent(0); ++i) {
      for (int64_t j = 0; j < view.extent(1); ++j)
        sums[i] += elements.emplace_back(
            host[((is_turned ? j : i) + 1) * (columns + 1) + (is_turned ? i : j)]);
    }
    std::string failure =
        difference(evaluate(view).download(), elements, "a copy of a view") +
        difference(reduce_rows(view, 0U, std::plus<>{}).download(), sums, "reduce_rows of a view");
    std::partial_sum(elements.begin(), elements.end(), elements.begin());
    return failure + difference(inclusive_scan(view).download(), elements, "a scan of a view") +
           difference<uint32_t>({sum(view)}, {elements.back()}, "the sum of a view");
  }
};

}  // namespace

std::string run_algorithms(const Program& program, uint64_t data_seed, const Device& dev) {
  return run_each_step<AlgorithmRun>(program, data_seed, dev);
}

}  // namespace knap::fuzz
