// The searches, merges, runs, orders, segments and groupings, against the standard library. Where
// that has no such call, the peer is the loop that one would write.
#include <algorithm>
#include <knap/all.hpp>
#include <numeric>
#include <random>
#include <unordered_map>

#include "loops/loops.hpp"

namespace knap::bench {
namespace {

constexpr int64_t count = 4'000'037;
constexpr int64_t half = count / 2;

using Ints = std::span<int>;
using Positions = std::span<int64_t>;

template <class T>
std::span<T> elements_of(const Span<T>& span) {
  return {native::pointer(span), static_cast<size_t>(span.size())};
}

/// The inputs, both as knap's arrays and as the host sees them.
struct Inputs {
  explicit Inputs(const Device& device)
      : dev(device),
        random(random_integers<int>(dev, count, 1 << 22, 1)),
        twin(evaluate(random)),
        sorted(evaluate(random)),
        halves(evaluate(random)),
        runs(inclusive_scan(cast<int>(random % 10 == 0))),
        offsets(evaluate(cast<int>(lower_bound(runs, iota<int>(dev, runs.read(count - 1) + 2))))) {
    sort(sorted);
    sort(a());
    sort(b());
  }

  Span<int> a() const { return halves.slice(0, half); }
  Span<int> b() const { return halves.slice(half, count); }

  Device dev;
  Span<int> random, twin, sorted, halves;
  /// Keys in runs of about 10, and where each run starts.
  Span<int> runs, offsets;
};

/// Each side writes its result to an array of `count` zeros.
template <class T = int>
Row row(const std::string& name, const std::string& peer,
        const std::type_identity_t<std::function<void(const Inputs&, const Span<T>&)>>& ours,
        const std::type_identity_t<std::function<void(const Inputs&, std::span<T>)>>& theirs) {
  return {"std_" + name, [=](const Device& dev) {
            const Inputs in(dev);
            const Span<T> got = dev.zeros<T>(count), wanted = dev.zeros<T>(count);
            const Timed knap = on_device(dev, [&] { ours(in, got); });
            const Timed other = on_host([&] { theirs(in, elements_of(wanted)); });
            knap();
            other();
            if (name == "shuffle") sort(got), sort(wanted);
            require(got.download() == wanted.download(), name);
            return race_on_cpu(knap, peer + ", on one core", other, 11);
          }};
}

std::vector<Row> search_rows() {
  return {row<int64_t>(
              "lower_bound", "std::lower_bound",
              [](auto& in, auto& out) { lower_bound(in.sorted, in.random, out); },
              [](const Inputs& in, Positions out) {
                const Ints keys = elements_of(in.sorted);
                std::ranges::transform(elements_of(in.random), out.begin(), [&](int v) {
                  return std::ranges::lower_bound(keys, v) - keys.begin();
                });
              }),
          row<int64_t>(
              "find_if", "std::find_if",
              [](auto& in, auto& out) { find_if(in.random, [](auto v) { return v < 0; }, out); },
              [](const Inputs& in, Positions out) {
                const Ints x = elements_of(in.random);
                out[0] = std::ranges::find_if(x, [](int v) { return v < 0; }) - x.begin();
              }),
          row(
              "equal", "std::equal",
              [](auto& in, auto& out) { out.write(0, equal(in.random, in.twin) ? 1 : 0); },
              [](const Inputs& in, Ints out) {
                out[0] = std::ranges::equal(elements_of(in.random), elements_of(in.twin)) ? 1 : 0;
              }),
          row(
              "is_sorted", "std::is_sorted",
              [](auto& in, auto& out) { out.write(0, is_sorted(in.sorted) ? 1 : 0); },
              [](const Inputs& in, Ints out) {
                out[0] = std::ranges::is_sorted(elements_of(in.sorted)) ? 1 : 0;
              }),
          row(
              "merge", "std::merge", [](auto& in, auto& out) { merge(in.a(), in.b(), out); },
              [](const Inputs& in, Ints out) {
                std::ranges::merge(elements_of(in.a()), elements_of(in.b()), out.begin());
              }),
          row(
              "set_union", "std::set_union",
              [](auto& in, auto& out) { set_union(in.a(), in.b(), out); },
              [](const Inputs& in, Ints out) {
                std::ranges::set_union(elements_of(in.a()), elements_of(in.b()), out.begin());
              }),
          row(
              "set_intersection", "std::set_intersection",
              [](auto& in, auto& out) { set_intersection(in.a(), in.b(), out); },
              [](const Inputs& in, Ints out) {
                std::ranges::set_intersection(elements_of(in.a()), elements_of(in.b()),
                                              out.begin());
              })};
}

std::vector<Row> run_rows() {
  return {row(
              "unique", "std::unique_copy", [](auto& in, auto& out) { unique(in.runs, out); },
              [](const Inputs& in, Ints out) {
                std::ranges::unique_copy(elements_of(in.runs), out.begin());
              }),
          row(
              "adjacent_difference", "std::adjacent_difference",
              [](auto& in, auto& out) { adjacent_difference(in.random, out); },
              [](const Inputs& in, Ints out) {
                const Ints x = elements_of(in.random);
                std::adjacent_difference(x.begin(), x.end(), out.begin());
              }),
          row(
              "scan_by_key", "a plain loop",
              [](auto& in, auto& out) { inclusive_scan_by_key(in.runs, in.random, out); },
              [](const Inputs& in, Ints out) {
                const Ints keys = elements_of(in.runs), x = elements_of(in.random);
                int total = 0;
                for (size_t i = 0; i < x.size(); ++i)
                  out[i] = total = x[i] + (i > 0 && keys[i] == keys[i - 1] ? total : 0);
              }),
          row(
              "expand", "std::fill_n",
              [](auto& in, auto& out) {
                const int64_t rows = in.offsets.size() - 1;
                expand(in.random.slice(0, rows),
                       in.offsets.slice(1, rows + 1) - in.offsets.slice(0, rows), out);
              },
              [](const Inputs& in, Ints out) {
                const Ints starts = elements_of(in.offsets), x = elements_of(in.random);
                auto next = out.begin();
                for (size_t i = 0; i + 1 < starts.size(); ++i)
                  next = std::fill_n(next, starts[i + 1] - starts[i], x[i]);
              })};
}

/// The peer is faster for sizes that it knows when it is compiled.
template <int64_t length, int64_t k>
Row top_k_row(const std::string& name) {
  static constexpr int64_t rows = count / length;
  return row(
      name, "std::partial_sort_copy",
      [](auto& in, auto& out) {
        copy(top_k(in.random.slice(0, rows * length).reshape(rows, length), k).first,
             out.slice(0, rows * k).reshape(rows, k));
      },
      [](const Inputs& in, Ints out) {
        for (int64_t i = 0; i < rows; ++i)
          std::ranges::partial_sort_copy(elements_of(in.random).subspan(i * length, length),
                                         out.subspan(i * k, k), std::greater<>{});
      });
}

Row sort_axis_row(int64_t length) {
  const int64_t rows = count / length;
  return row(
      "sort_axis", "std::sort",
      [=](auto& in, auto& out) {
        copy(in.random, out);
        sort(out.slice(0, rows * length).reshape(rows, length), Axes{1});
      },
      [=](const Inputs& in, Ints out) {
        std::ranges::copy(elements_of(in.random), out.begin());
        for (int64_t i = 0; i < rows; ++i) std::ranges::sort(out.subspan(i * length, length));
      });
}

std::vector<Row> order_rows() {
  return {
      row(
          "partition", "std::stable_partition",
          [](auto& in, auto& out) { partition(in.random, [](auto v) { return v % 2 == 0; }, out); },
          [](const Inputs& in, Ints out) {
            std::ranges::copy(elements_of(in.random), out.begin());
            std::ranges::stable_partition(out, [](int v) { return v % 2 == 0; });
          }),
      row<int64_t>(
          "argsort", "std::stable_sort", [](auto& in, auto& out) { argsort(in.random, out); },
          [](const Inputs& in, Positions out) {
            std::iota(out.begin(), out.end(), 0);
            std::ranges::stable_sort(out, {},
                                     [x = elements_of(in.random)](int64_t i) { return x[i]; });
          }),
      top_k_row<count, 50>("top_k"),
      top_k_row<count, 2000>("top_k_many"),
      top_k_row<100, 5>("top_k_rows"),
      sort_axis_row(1000),
      row(
          "shuffle", "std::shuffle", [](auto& in, auto& out) { shuffle(in.random, 1, out); },
          [](const Inputs& in, Ints out) {
            std::ranges::copy(elements_of(in.random), out.begin());
            std::ranges::shuffle(out, std::mt19937_64(1));
          })};
}

/// Calls `use` with the number of each segment, and its part of each array.
void each_segment(const Inputs& in, Ints out, auto use) {
  const Ints starts = elements_of(in.offsets), x = elements_of(in.random);
  for (size_t i = 0; i + 1 < starts.size(); ++i)
    use(i, x.subspan(starts[i], starts[i + 1] - starts[i]),
        out.subspan(starts[i], starts[i + 1] - starts[i]));
}

std::vector<Row> segment_rows() {
  return {row(
              "reduce_segments", "std::accumulate",
              [](auto& in, auto& out) {
                reduce_rows(segments(in.random, in.offsets), 0, std::plus<>{}, out);
              },
              [](const Inputs& in, Ints out) {
                each_segment(in, out, [&](size_t i, Ints x, Ints) {
                  out[i] = std::accumulate(x.begin(), x.end(), 0);
                });
              }),
          row(
              "scan_segments", "std::inclusive_scan",
              [](auto& in, auto& out) { inclusive_scan(segments(in.random, in.offsets), out); },
              [](const Inputs& in, Ints out) {
                each_segment(in, out, [](size_t, Ints x, Ints y) {
                  std::inclusive_scan(x.begin(), x.end(), y.begin());
                });
              }),
          row(
              "sort_rows", "std::sort",
              [](auto& in, auto& out) {
                copy(in.random, out);
                sort_rows(segments(out, in.offsets));
              },
              [](const Inputs& in, Ints out) {
                std::ranges::copy(elements_of(in.random), out.begin());
                each_segment(in, out, [](size_t, Ints, Ints y) { std::ranges::sort(y); });
              })};
}

std::vector<Row> grouping_rows() {
  constexpr int bins = 1 << 12;
  return {
      row(
          "group_by", "std::unordered_map",
          [](auto& in, auto& out) { copy(group_by(in.random >> 6, in.random & 255).second, out); },
          [](const Inputs& in, Ints out) {
            std::unordered_map<int, int> totals;
            for (const int v : elements_of(in.random)) totals[v >> 6] += v & 255;
            std::vector<std::pair<int, int>> groups(totals.begin(), totals.end());
            std::ranges::sort(groups);
            std::ranges::transform(groups, out.begin(), &std::pair<int, int>::second);
          }),
      row<int64_t>(
          "bucket", "a counting sort",
          [](auto& in, auto& out) {
            bucket(in.random & (bins - 1), bins, out, in.dev.template alloc<int64_t>(bins + 1));
          },
          [](const Inputs& in, Positions out) {
            const Ints x = elements_of(in.random);
            std::vector<int64_t> next(bins);
            for (const int v : x) ++next[v & (bins - 1)];
            std::exclusive_scan(next.begin(), next.end(), next.begin(), int64_t{0});
            for (int64_t i = 0; i < count; ++i) out[next[x[i] & (bins - 1)]++] = i;
          }),
      row(
          "histogram_even", "a plain loop",
          [](auto& in, auto& out) { histogram_even(in.random, 0, 1 << 22, bins, out); },
          [](const Inputs& in, Ints out) {
            std::ranges::fill(out.first(bins), 0);
            for (const int v : elements_of(in.random))
              if (v >= 0 && v <= 1 << 22)
                ++out[std::min(static_cast<int>(v * (bins / 0x1p22)), bins - 1)];
          }),
      row(
          "histogram_range", "std::upper_bound",
          [](auto& in, auto& out) {
            histogram_range(in.random, in.sorted.slice(0, count, count / 100), out);
          },
          [](const Inputs& in, Ints out) {
            const std::vector<int> edges = in.sorted.slice(0, count, count / 100).download();
            std::ranges::fill(out.first(edges.size() - 1), 0);
            for (const int v : elements_of(in.random))
              if (v >= edges[0] && v <= edges.back())
                ++out[std::upper_bound(edges.begin(), edges.end() - 1, v) - edges.begin() - 1];
          })};
}

}  // namespace

std::vector<Row> standard_library_rows() {
  return joined({search_rows(), run_rows(), order_rows(), segment_rows(), grouping_rows()});
}

}  // namespace knap::bench
