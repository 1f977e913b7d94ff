#include "sweep/data.hpp"

namespace knap::bench {
namespace {

/// `peer` sorts from the first span into the second.
template <class T>
Work sorting(const Device& dev, Data data, int64_t size, int offset, auto ours, auto peer) {
  const Span<T> in = make<T>(dev, data, size, offset);
  const Span<T> keys = room_for<T>(dev, size, offset);
  return {.run = [=] { ours(keys); },
          .result = [=] { return exact(dev, keys); },
          .peer =
              [=](int version) {
                return peer(cub_sorts<T>(version), pointer(in), pointer(keys), size);
              },
          .reset = [=] { copy(in, keys); }};
}

template <class T>
void add_keys(Cases& cases, Data data, std::span<const int64_t> sizes, int offset = 0) {
  cases.add("sort", name_of<T>() + " " + name_of(data) + (offset > 0 ? " unaligned" : ""), sizes,
            [=](const Device& dev, int64_t size) {
              return sorting<T>(
                  dev, data, size, offset, [](const auto& keys) { sort(keys); },
                  [](auto cub, auto... all) { return cub.keys(all...); });
            });
}

/// CUB is told that the keys have only `bits` bits, and knap is not.
template <class T>
void add_pairs(Cases& cases, Data data, std::span<const int64_t> sizes, int bits = 8 * sizeof(T)) {
  cases.add("sort_by_key", name_of<T>() + " " + name_of(data), sizes,
            [=](const Device& dev, int64_t size) {
              const Span<uint32_t> numbers = evaluate(iota<uint32_t>(dev, size));
              const Span<uint32_t> values = room_for<uint32_t>(dev, size);
              Work work = sorting<T>(
                  dev, data, size, 0, [=](const auto& keys) { sort_by_key(keys, values); },
                  [=](auto cub, auto in, auto keys, int64_t count) {
                    return cub.pairs(in, keys, pointer(numbers), pointer(values), bits, count);
                  });
              work.result = [=, keys = work.result] { return keys() + exact(dev, values); };
              work.reset = [=, keys = work.reset] {
                keys();
                copy(numbers, values);
              };
              return work;
            });
}

template <class T>
void add_compared(Cases& cases, Data data, std::span<const int64_t> sizes) {
  const auto is_less = [](const Var<T>& a, const Var<T>& b) {
    if constexpr (std::same_as<T, Vec3f>) {
      return a.x < b.x;
    } else {
      return a < b;
    }
  };
  cases.add("sort_by_lambda", name_of<T>() + " " + name_of(data), sizes,
            [=](const Device& dev, int64_t size) {
              return sorting<T>(
                  dev, data, size, 0, [=](const auto& keys) { sort(keys, is_less); },
                  [](auto cub, auto, auto keys, int64_t count) { return cub.merge(keys, count); });
            });
}

}  // namespace

void add_sort_cases(Cases& cases) {
  using enum Data;
  each_type<uint8_t, uint16_t, uint32_t, uint64_t, float, double>([&]<class T>(T) {
    add_keys<T>(cases, uniform, all_sizes);
    add_pairs<T>(cases, uniform, sizeof(T) < 4 ? std::span<const int64_t>(some_sizes) : all_sizes);
  });
  each_type<uint32_t, uint64_t>([&]<class T>(T) {
    for (const Data data : {normal, below_2_20, few_distinct, constant, sorted, reversed,
                            sorted_runs, zipf, morton_cloud, morton_surface, with_zeros})
      add_keys<T>(cases, data, some_sizes);
    for (const Data data : {sorted, zipf, morton_cloud}) add_pairs<T>(cases, data, some_sizes);
    add_keys<T>(cases, uniform, some_sizes, 1);
  });
  add_pairs<uint32_t>(cases, below_2_20, some_sizes, 20);
  each_type<float, double>([&]<class T>(T) {
    for (const Data data : {normal, log_normal, around_zero, with_one_nan})
      add_keys<T>(cases, data, some_sizes);
    add_pairs<T>(cases, normal, some_sizes);
  });
  constexpr std::array<int64_t, 2> named_sizes{50'000, 20'000'000};
  cases.add("sort", "f32 std::greater", named_sizes, [](const Device& dev, int64_t size) {
    return sorting<float>(
        dev, uniform, size, 0, [](const auto& keys) { sort(keys, std::greater<>{}); },
        [](auto cub, auto... all) { return cub.descending(all...); });
  });
  each_type<uint32_t, double, Vec3f>(
      [&]<class T>(T) { add_compared<T>(cases, uniform, std::span(all_sizes).first(8)); });
  for (const Data data : {sorted, few_distinct}) add_compared<uint32_t>(cases, data, named_sizes);
}

}  // namespace knap::bench
