// Reductions, scans and histograms.
#include <fmt/format.h>

#include "sweep/data.hpp"

namespace knap::bench {
namespace {

constexpr const char* plain_sum = "CUB's sum of as many bytes";

template <class T>
using Total = std::conditional_t<std::same_as<T, Vec3f>, Vec3f, nvcc::Total<T>>;

template <class T>
T halfway() {
  return std::integral<T> ? std::numeric_limits<T>::max() / 2 : static_cast<T>(0.5);
}

/// A call from an array to `count` results, or to as many as the array has if that is 0.
template <class T, class Out>
void add_call(Cases& cases, const char* algorithm, int64_t count, auto ours, auto peer) {
  for (const int offset : {0, 1}) {
    const auto sizes = offset == 0 ? std::span<const int64_t>(all_sizes) : some_sizes;
    cases.add(algorithm, name_of<T>() + (offset > 0 ? " unaligned" : ""), sizes,
              [=](const Device& dev, int64_t size) {
                const Span<T> in = make<T>(dev, Data::uniform, size, offset);
                const Span<Out> out =
                    room_for<Out>(dev, count > 0 ? count : size, count > 0 ? 0 : offset);
                return Work{[=] { ours(in, out); }, [=] { return rounded(dev, out); },
                            [=](int version) {
                              return peer(cub<T>(version), pointer(in), pointer(out), size);
                            },
                            [=] { spoil(out); }};
              });
  }
}

template <class T>
void add_calls(Cases& cases) {
  using Running = std::conditional_t<std::same_as<T, Vec3f>, Vec3f, nvcc::Running<T>>;
  add_call<T, Total<T>>(
      cases, "sum", 1, [](auto in, auto out) { sum(in, out); },
      [](auto cub, auto... all) { return cub.sum(all...); });
  add_call<T, Running>(
      cases, "scan", 0, [](auto in, auto out) { inclusive_scan(in, out); },
      [](auto cub, auto... all) { return cub.inclusive_sum(all...); });
  if constexpr (std::is_arithmetic_v<T>) {
    add_call<T, T>(
        cases, "minimum", 1, [](auto in, auto out) { minimum(in, out); },
        [](auto cub, auto... all) { return cub.minimum(all...); });
    add_call<T, int64_t>(
        cases, "argmax", 1, [](auto in, auto out) { argmax(in, out); },
        [](auto cub, auto in, auto out, int64_t size) {
          static const auto& largest = *new Span<T>(Device::open("cuda").alloc<T>(1));
          return cub.argmax(in, pointer(largest), out, size);
        });
    add_call<T, int64_t>(
        cases, "count_if", 1,
        [](auto in, auto out) {
          count_if(in, [](const Var<T>& x) { return x < halfway<T>(); }, out);
        },
        [](auto cub, auto... all) { return cub.count_below(halfway<T>(), all...); });
  }
}

/// The peer sums `bytes` of floats.
std::function<double(int)> summing(const Device& dev, int64_t bytes) {
  if (dev.target().dialect != Dialect::cuda) return {};
  const Span<float> in = make<float>(dev, Data::uniform, bytes / 4);
  const Span<float> out = room_for<float>(dev, 1);
  return [=](int version) { return cub<float>(version).sum(pointer(in), pointer(out), in.size()); };
}

template <class T>
void add_rows(Cases& cases, int64_t length) {
  cases.add("reduce_rows", fmt::format("{} rows-of-{}", name_of<T>(), length), some_sizes,
            [=](const Device& dev, int64_t size) {
              const int64_t rows = std::max<int64_t>(size / length, 1);
              const Span<T> in = make<T>(dev, Data::uniform, rows * length);
              const Span<T> out = room_for<T>(dev, rows);
              return Work{[=] { reduce_rows(in.reshape(rows, length), T{}, std::plus<>{}, out); },
                          [=] { return rounded(dev, out); },
                          [=](int version) {
                            return cub<T>(version).sum_rows(pointer(in), pointer(out), rows,
                                                            length);
                          },
                          [=] { spoil(out); }};
            });
}

/// `view_of` makes the array to reduce from a matrix.
void add_view_rows(Cases& cases, const std::string& what, int64_t columns, auto view_of) {
  cases.add(
      "reduce_rows_of_view", fmt::format("f32 {} of-{}-columns", what, columns),
      std::span(some_sizes).last(2),
      [=](const Device& dev, int64_t size) {
        const auto view = view_of(dev, make<float>(dev, Data::uniform, size / columns * columns)
                                           .reshape(size / columns, columns));
        const Span<float> out = room_for<float>(dev, view.extent(0));
        return Work{
            [=] { reduce_rows(view, 0.0F, std::plus<>{}, out); }, [=] { return rounded(dev, out); },
            summing(dev, 4 * view.size()), [=] { spoil(out); },
            [=] { return rounded<float>(dev, reduce_rows(evaluate(view), 0.0F, std::plus<>{})); }};
      },
      plain_sum);
}

template <class T>
void add_by_key(Cases& cases, int64_t length, std::span<const int64_t> sizes) {
  cases.add("reduce_by_key",
            name_of<T>() + (length > 0 ? fmt::format(" runs-of-{}", length) : " mixed-runs"), sizes,
            [=](const Device& dev, int64_t size) {
              const Span<uint32_t> keys = make_runs(dev, size, length);
              const Span<T> values = make<T>(dev, Data::uniform, size);
              const Span<uint32_t> run_keys = room_for<uint32_t>(dev, size);
              const Span<T> totals = room_for<T>(dev, size);
              const Span<int64_t> count = room_for<int64_t>(dev, 1);
              const int64_t runs = keys.read(size - 1) - keys.read(0) + 1;
              return Work{
                  [=] { reduce_by_key(keys, values, std::plus<>{}, zip(run_keys, totals), count); },
                  [=] {
                    return exact(dev, count) + exact(dev, run_keys.slice(0, runs)) +
                           rounded(dev, totals.slice(0, runs));
                  },
                  [=](int version) {
                    return cub<T>(version).sum_by_key(pointer(keys), pointer(values),
                                                      pointer(run_keys), pointer(totals),
                                                      pointer(count), size);
                  },
                  [=] { spoil(totals.slice(0, runs)); }};
            });
}

template <class T>
void add_histogram(Cases& cases, int bins, Data data, std::span<const int64_t> sizes) {
  cases.add(
      "histogram", fmt::format("{} {} {}-bins", name_of<T>(), name_of(data), bins), sizes,
      [=](const Device& dev, int64_t size) {
        const Span<T> in = room_for<T>(dev, size);
        copy(transform(make_below(dev, data, size, bins), [](const auto& x) { return cast<T>(x); }),
             in);
        const Span<uint32_t> out = room_for<uint32_t>(dev, bins);
        return Work{[=] { histogram(in, bins, out); }, [=] { return exact(dev, out); },
                    [=](int version) {
                      return cub<T>(version).histogram(pointer(in), pointer(out), bins, size);
                    },
                    [=] { spoil(out); }};
      });
}

template <class T>
void add_weighted(Cases& cases, int bins, Data data) {
  cases.add(
      "weighted_histogram", fmt::format("{} {} {}-bins", name_of<T>(), name_of(data), bins),
      std::span(some_sizes).last(2),
      [=](const Device& dev, int64_t size) {
        const Span<uint32_t> in = make_below(dev, data, size, bins);
        const Span<T> weights = make<T>(dev, Data::uniform, size);
        const Span<T> out = room_for<T>(dev, bins);
        const auto by_atomics = [=] {
          using Wide = std::conditional_t<std::integral<T>, T, double>;
          static const Kernel add{
              "add", [](View<const uint32_t> bin, View<const T> amount, View<Wide> total) {
                atomic_add(total[bin[item_id()]], cast<Wide>(amount[item_id()]));
              }};
          const Span<Wide> totals = dev.zeros<Wide>(bins);
          dev.launch(add, Items{size}, in, weights, totals);
          return rounded(dev, totals);
        };
        return Work{[=] { histogram(in, weights, bins, out); }, [=] { return rounded(dev, out); },
                    summing(dev, size * (4 + sizeof(T))), [=] { spoil(out); }, by_atomics};
      },
      plain_sum);
}

}  // namespace

void add_fold_cases(Cases& cases) {
  using enum Data;
  each_type<uint8_t, uint16_t, uint32_t, uint64_t, float, double, Vec3f>(
      [&]<class T>(T) { add_calls<T>(cases); });
  add_call<uint32_t, uint32_t>(
      cases, "exclusive_scan", 0, [](auto in, auto out) { exclusive_scan(in, 0U, out); },
      [](auto cub, auto... all) { return cub.exclusive_sum(all...); });

  for (const int64_t length : {3, 16, 50, 100, 510, 4096, 100'001}) add_rows<float>(cases, length);
  for (const int64_t length : {3, 100, 4096}) add_rows<double>(cases, length);
  for (const int64_t columns : {3, 100, 4096, 1'000'001})
    add_view_rows(cases, "transposed", columns,
                  [](const Device&, const Span<float, 2>& m) { return m.transposed(); });
  for (const int64_t columns : {510, 10'000}) {
    add_view_rows(cases, "tile", columns, [](const Device&, const Span<float, 2>& m) {
      return m.tile({1, 1}, {m.extent(0) - 2, m.extent(1) - 2});
    });
    add_view_rows(cases, "generate", columns, [](const Device& dev, const Span<float, 2>& m) {
      return generate(dev, {m.extent(0), m.extent(1)},
                      [&](const Index& i, const Index& j) { return m(i, j) * 2; });
    });
  }

  each_type<uint32_t, float, double>([&]<class T>(T) {
    add_by_key<T>(cases, 10, all_sizes);
    for (const int64_t length : {0, 1, 1000, 100'000'000})
      add_by_key<T>(cases, length, std::span(some_sizes).first(2));
  });

  add_histogram<uint8_t>(cases, 256, uniform, all_sizes);
  add_histogram<uint32_t>(cases, 1000, uniform, all_sizes);
  for (const Data data : {constant, zipf}) add_histogram<uint8_t>(cases, 256, data, some_sizes);
  for (const Data data : {uniform, zipf, constant, sorted, few_distinct}) {
    add_histogram<uint16_t>(cases, 65'536, data, some_sizes);
    for (const int bins : {10, 20'000, 1'000'000})
      add_histogram<uint32_t>(cases, bins, data, some_sizes);
  }
  for (const int bins : {6, 100, 5000, 1'000'000}) {
    add_weighted<float>(cases, bins, uniform);
    add_weighted<uint32_t>(cases, bins, uniform);
  }
  add_weighted<float>(cases, 5000, zipf);
  add_weighted<double>(cases, 6, uniform);
}

}  // namespace knap::bench
