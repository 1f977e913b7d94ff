// Runs, segments, selections and groupings.
#include "sweep/families.hpp"

namespace knap::bench {
namespace {

using nvcc::Numeric;

auto word_peer(auto call) {
  return [=](int version) {
    return version == 0 ? call(nvcc::OfWords<0>{}) : call(nvcc::OfWords<newest_cub>{});
  };
}

template <class T>
Digest counted(const Device& dev, const Span<T>& out, const Span<int64_t>& count) {
  return rounded(dev, out.slice(0, count.read(0)));
}

template <class T>
void add_runs(Cases& cases, int64_t length, std::span<const int64_t> sizes) {
  const std::string what = name_of<T>() + " runs " + name_of_runs(length);
  cases.add("unique_by_key", what, sizes, [=](const Device& dev, int64_t size) -> Work {
    const Span<uint32_t> keys = make_runs(dev, size, length),
                         firsts = room_for<uint32_t>(dev, size);
    const Span<T> in = make<T>(dev, Data::uniform, size), out = room_for<T>(dev, size);
    const Span<int64_t> count = room_for<int64_t>(dev, 1);
    return {[=] { unique_by_key(keys, in, zip(firsts, out), count); },
            [=] { return counted(dev, firsts, count) + counted(dev, out, count); },
            peer_of<Numeric, T>([=](auto cub) {
              return cub.unique_by_key(pointer(keys), pointer(in), pointer(firsts), pointer(out),
                                       pointer(count), size);
            }),
            [=] { spoil(out); }};
  });
  for (const bool is_inclusive : {true, false}) {
    if (!is_inclusive && length != 30) continue;
    cases.add("scan_by_key", what + (is_inclusive ? "" : " exclusive"), sizes,
              [=](const Device& dev, int64_t size) -> Work {
                const Span<uint32_t> keys = make_runs(dev, size, length);
                const Span<T> in = make<T>(dev, Data::uniform, size), out = room_for<T>(dev, size);
                return {[=] {
                          is_inclusive ? inclusive_scan_by_key(keys, in, out)
                                       : exclusive_scan_by_key(keys, in, T{}, out);
                        },
                        [=] { return rounded(dev, out); }, peer_of<Numeric, T>([=](auto cub) {
                          return cub.scan_by_key(is_inclusive, pointer(keys), pointer(in),
                                                 pointer(out), size);
                        }),
                        [=] { spoil(out); }};
              });
  }
  cases.add("expand", what, sizes, [=](const Device& dev, int64_t size) -> Work {
    const Span<int> offsets = make_offsets(dev, size, length);
    const Span<int> counts =
        evaluate(offsets.slice(1, offsets.size()) - offsets.slice(0, offsets.size() - 1));
    const Span<T> in = make<T>(dev, Data::uniform, counts.size()), out = room_for<T>(dev, size);
    const Span<int64_t> count = room_for<int64_t>(dev, 1);
    return {[=] { expand(in, counts, out, count); }, [=] { return exact(dev, out); },
            peer_of<Numeric, T>([=](auto cub) {
              return cub.expand(pointer(in), pointer(counts), counts.size(), pointer(out), size);
            }),
            [=] { spoil(out); }};
  });
  if constexpr (std::same_as<T, uint32_t>) {
    cases.add("run_lengths", what, sizes, [=](const Device& dev, int64_t size) -> Work {
      const Span<uint32_t> keys = make_runs(dev, size, length),
                           firsts = room_for<uint32_t>(dev, size),
                           lengths = room_for<uint32_t>(dev, size);
      const Span<int64_t> count = room_for<int64_t>(dev, 1);
      return {[=] { run_lengths(keys, zip(firsts, lengths), count); },
              [=] { return counted(dev, firsts, count) + counted(dev, lengths, count); },
              word_peer([=](auto cub) {
                return cub.run_lengths(pointer(keys), pointer(firsts), pointer(lengths),
                                       pointer(count), size);
              }),
              [=] { spoil(lengths); }};
    });
  }
}

template <class T>
void add_segments(Cases& cases, int64_t length, std::span<const int64_t> sizes) {
  const std::string what = name_of<T>() + " rows " + name_of_runs(length);
  for (const bool scans : {false, true}) {
    cases.add(scans ? "scan_segments" : "reduce_segments", what, sizes,
              [=](const Device& dev, int64_t size) -> Work {
                const Span<int> offsets = make_offsets(dev, size, length);
                const int64_t rows = offsets.size() - 1;
                const Span<T> in = make<T>(dev, Data::uniform, size),
                              out = room_for<T>(dev, scans ? size : rows);
                return {[=] {
                          scans ? inclusive_scan(segments(in, offsets), out)
                                : reduce_rows(segments(in, offsets), T{}, std::plus<>{}, out);
                        },
                        [=] { return rounded(dev, out); }, peer_of<Numeric, T>([=](auto cub) {
                          return (scans ? cub.scan_segments : cub.sum_segments)(
                              pointer(in), pointer(offsets), rows, pointer(out));
                        }),
                        [=] { spoil(out); }};
              });
  }
  cases.add("sort_rows", what, sizes, [=](const Device& dev, int64_t size) -> Work {
    const Span<int> offsets = make_offsets(dev, size, length);
    const Span<T> in = make<T>(dev, Data::uniform, size), out = room_for<T>(dev, size);
    return {[=] { sort_rows(segments(out, offsets)); }, [=] { return exact(dev, out); },
            peer_of<Numeric, T>([=](auto cub) {
              return cub.sort_segments(pointer(in), pointer(offsets), offsets.size() - 1,
                                       pointer(out), size);
            }),
            [=] { copy(in, out); }};
  });
}

/// The columns lie near the diagonal, or else anywhere.
void add_sparse_product(Cases& cases, int64_t length, bool is_banded,
                        std::span<const int64_t> sizes) {
  cases.add(
      "sparse_product",
      std::string(is_banded ? "banded" : "scattered") + " rows " + name_of_runs(length), sizes,
      [=](const Device& dev, int64_t size) -> Work {
        const Span<int> offsets = make_offsets(dev, size, length);
        const int64_t rows = offsets.size() - 1, width = std::max<int64_t>(size / 16, 2000);
        const Span<uint32_t> chance =
            make_below(dev, Data::uniform, size, is_banded ? 1000 : width);
        const Span<int> columns =
            evaluate(cast<int>((iota(dev, size) / (is_banded ? 16 : size) + chance) % width));
        const Span<float> entries = make<float>(dev, Data::uniform, size),
                          x = make<float>(dev, Data::uniform, width),
                          y = room_for<float>(dev, rows);
        return {[=] {
                  reduce_rows(segments(entries * gather(x, columns), offsets), 0.0F, std::plus<>{},
                              y);
                },
                [=] { return rounded(dev, y); },
                [=](int) {
                  return nvcc::sparse_product(pointer(entries), pointer(columns), pointer(offsets),
                                              rows, width, size, pointer(x), pointer(y));
                },
                [=] { spoil(y); }};
      },
      "cuSPARSE");
}

template <class T>
void add_top(Cases& cases, Data data, int64_t k, std::span<const int64_t> sizes) {
  cases.add("top_k", name_of<T>() + " " + name_of(data) + " k=" + std::to_string(k), sizes,
            [=](const Device& dev, int64_t size) -> Work {
              const Span<T> in = make<T>(dev, data, size), best = room_for<T>(dev, k);
              const Span<int64_t> places = room_for<int64_t>(dev, k);
              // CUB takes any of equal elements.
              return {[=] { top_k(in, k, zip(best, places)); },
                      [=] {
                        return exact(dev, best) + exact(dev, Span<T>(evaluate(gather(in, places))));
                      },
                      peer_of<Numeric, T>([=](auto cub) {
                        return cub.top_k(pointer(in), size, k, pointer(best), pointer(places));
                      }),
                      [=] { spoil(best); }};
            });
}

template <class T>
void add_plain(Cases& cases) {
  cases.add("adjacent_difference", name_of<T>(), sizes_for<T>(),
            [=](const Device& dev, int64_t size) -> Work {
              const Span<T> in = make<T>(dev, Data::uniform, size), out = room_for<T>(dev, size);
              return {[=] { adjacent_difference(in, out); }, [=] { return exact(dev, out); },
                      peer_of<Numeric, T>([=](auto cub) {
                        return cub.differences(pointer(in), pointer(out), size);
                      }),
                      [=] { spoil(out); }};
            });
  cases.add("argsort", name_of<T>(), sizes_for<T>(), [=](const Device& dev, int64_t size) -> Work {
    const Span<T> in = make<T>(dev, Data::uniform, size);
    const Span<int64_t> out = room_for<int64_t>(dev, size);
    return {
        [=] { argsort(in, out); }, [=] { return exact(dev, out); },
        peer_of<Numeric, T>([=](auto cub) { return cub.argsort(pointer(in), pointer(out), size); }),
        [=] { spoil(out); }};
  });
}

template <class T>
void add_groups(Cases& cases, Data data, std::span<const int64_t> sizes) {
  cases.add("group_by", name_of<T>() + " keys " + name_of(data), sizes,
            [=](const Device& dev, int64_t size) -> Work {
              const Span<uint32_t> keys = make<uint32_t>(dev, data, size),
                                   distinct = room_for<uint32_t>(dev, size);
              const Span<T> in = make<T>(dev, Data::uniform, size), out = room_for<T>(dev, size);
              const Span<int64_t> count = room_for<int64_t>(dev, 1);
              return {[=] { group_by(keys, in, zip(distinct, out), count); },
                      [=] { return counted(dev, distinct, count) + counted(dev, out, count); },
                      peer_of<Numeric, T>([=](auto cub) {
                        return cub.group_by(pointer(keys), pointer(in), pointer(distinct),
                                            pointer(out), pointer(count), size);
                      }),
                      [=] { spoil(out); }};
            });
}

void add_buckets(Cases& cases, int bins, std::span<const int64_t> sizes) {
  cases.add("bucket", std::to_string(bins) + " bins", sizes,
            [=](const Device& dev, int64_t size) -> Work {
              const Span<uint32_t> keys = make_below(dev, Data::uniform, size, bins);
              const Span<int64_t> order = room_for<int64_t>(dev, size),
                                  offsets = room_for<int64_t>(dev, bins + 1);
              return {
                  [=] { bucket(keys, bins, order, offsets); },
                  [=] { return exact(dev, order) + exact(dev, offsets); }, word_peer([=](auto cub) {
                    return cub.bucket(pointer(keys), size, bins, pointer(order), pointer(offsets));
                  }),
                  [=] { spoil(order); }};
            });
}

/// The bins are a power of two, so that CUB's edges are exact too. No element is on the last edge.
template <class T>
void add_histograms(Cases& cases, Data data, int bins, std::span<const int64_t> sizes) {
  for (const bool is_even : {true, false}) {
    cases.add(is_even ? "histogram_even" : "histogram_range",
              name_of<T>() + " " + name_of(data) + " " + std::to_string(bins) + " bins", sizes,
              [=](const Device& dev, int64_t size) -> Work {
                const Span<T> in = make<T>(dev, data, size);
                const T high = std::integral<T> ? 1 << 20 : data == Data::uniform ? 1 : 64;
                const Span<T> edges =
                    evaluate(iota<T>(dev, bins + 1) * (high / static_cast<T>(bins)));
                const Span<uint32_t> counts = room_for<uint32_t>(dev, bins);
                return {[=] {
                          is_even ? histogram_even(in, 0, high, bins, counts)
                                  : histogram_range(in, edges, counts);
                        },
                        [=] { return exact(dev, counts); }, peer_of<Numeric, T>([=](auto cub) {
                          return is_even ? cub.histogram_even(pointer(in), size, 0, high, bins,
                                                              pointer(counts))
                                         : cub.histogram_range(pointer(in), size, pointer(edges),
                                                               bins, pointer(counts));
                        }),
                        [=] { spoil(counts); }};
              });
  }
}

}  // namespace

void add_segment_cases(Cases& cases) {
  using enum Data;
  const std::span<const int64_t> to_40_million = std::span(main_sizes).first(4);
  each_type<uint32_t, float, double>([&]<class T>(T) {
    add_runs<T>(cases, 30, sizes_for<T>());
    add_segments<T>(cases, 30, std::same_as<T, uint32_t> ? to_40_million : two_sizes);
    add_segments<T>(cases, 3000, two_sizes);
    add_top<T>(cases, uniform, 50, sizes_for<T>());
    add_plain<T>(cases);
    add_groups<T>(cases, below_2_20, sizes_for<T>());
  });
  for (const int64_t length : {2, 100'000, 0}) {
    add_runs<uint32_t>(cases, length, two_sizes);
    add_segments<float>(cases, length, two_sizes);
  }
  add_segments<float>(cases, 300, two_sizes);
  add_sparse_product(cases, 30, true, main_sizes);
  for (const int64_t length : {5, 500, 0}) add_sparse_product(cases, length, true, two_sizes);
  add_sparse_product(cases, 30, false, two_sizes);
  for (const int64_t k : {1, 2000, 100'000}) add_top<float>(cases, normal, k, two_sizes);
  for (const Data data : {sorted, few_distinct}) add_top<uint32_t>(cases, data, 50, two_sizes);
  for (const Data data : {uniform, few_distinct}) add_groups<float>(cases, data, two_sizes);
  add_buckets(cases, 100'000, main_sizes);
  for (const int bins : {27, 10'000}) add_buckets(cases, bins, two_sizes);
  add_histograms<float>(cases, uniform, 256, main_sizes);
  add_histograms<float>(cases, log_normal, 4096, two_sizes);
  add_histograms<double>(cases, uniform, 16, two_sizes);
  add_histograms<uint32_t>(cases, below_2_20, 256, two_sizes);
}

}  // namespace knap::bench
