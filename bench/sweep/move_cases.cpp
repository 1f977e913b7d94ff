// Copies, gathers and filters.
#include <cstring>
#include <knap/runs.hpp>

#include <fmt/format.h>

#include "sweep/data.hpp"

namespace knap::bench {
namespace {

constexpr const char* plain_copy = "a copy of as many bytes";

template <class T>
void add_copies(Cases& cases, int from_offset, int to_offset, std::span<const int64_t> sizes) {
  cases.add(
      "copy", fmt::format("{} offsets-{}-{}", name_of<T>(), from_offset, to_offset), sizes,
      [=](const Device& dev, int64_t size) {
        const Span<T> in = make<T>(dev, Data::uniform, size, from_offset);
        const Span<T> out = room_for<T>(dev, size, to_offset);
        return Work{
            [=] { copy(in, out); }, [=] { return exact(dev, out); },
            [=](int version) { return cub<T>(version).copy(pointer(in), pointer(out), size); },
            [=] { spoil(out); }};
      },
      "cudaMemcpyAsync");
}

/// `view_of` makes the array to copy from a matrix.
template <class T>
void add_view_copy(Cases& cases, const std::string& what, int64_t columns, auto view_of) {
  cases.add(
      "copy_of_view", fmt::format("{} {} of-{}-columns", name_of<T>(), what, columns),
      std::span(some_sizes).last(2),
      [=](const Device& dev, int64_t size) {
        const Span<T> in = make<T>(dev, Data::uniform, size / columns * columns);
        const Span<T, 2> view = view_of(in.reshape(size / columns, columns));
        const Span<T> out = room_for<T>(dev, view.size());
        const auto by_index = [=] {
          return exact<T>(dev, evaluate(generate(dev, view.size(), [&](const Index& i) {
                            return view(i / param(view.extent(1)), i % param(view.extent(1)));
                          })));
        };
        return Work{[=] { copy(view, out.reshape(view.extent(0), view.extent(1))); },
                    [=] { return exact(dev, out); },
                    [=](int version) {
                      return cub<T>(version).copy(pointer(in), pointer(out), out.size());
                    },
                    [=] { spoil(out); }, by_index};
      },
      plain_copy);
}

template <class T>
void add_fill_and_gather(Cases& cases) {
  cases.add(
      "fill", name_of<T>(), some_sizes,
      [](const Device& dev, int64_t size) {
        const Span<T> out = room_for<T>(dev, size);
        return Work{[=] { fill(out, T{}); }, [=] { return exact(dev, out); },
                    [=](int version) { return cub<T>(version).fill(pointer(out), {}, size); },
                    [=] { spoil(out); }};
      },
      "Thrust");
  cases.add(
      "gather", name_of<T>(), std::span(some_sizes).first(2),
      [](const Device& dev, int64_t size) {
        const Span<T> in = make<T>(dev, Data::uniform, size);
        const Span<uint32_t> indices = make_below(dev, Data::uniform, size, size);
        const Span<T> out = room_for<T>(dev, size);
        return Work{[=] { copy(gather(in, indices), out); }, [=] { return exact(dev, out); },
                    [=](int version) {
                      return cub<T>(version).gather(pointer(in), pointer(indices), pointer(out),
                                                    size);
                    },
                    [=] { spoil(out); }};
      },
      "Thrust");
}

/// A call that keeps some of `in`.
template <class T>
Work keeping(const Device& dev, const Span<T>& in, auto kept_of, auto peer) {
  const Span<T> out = room_for<T>(dev, in.size());
  const Span<int64_t> count = room_for<int64_t>(dev, 1);
  return {[=] { copy(kept_of(in), out, count); },
          [=] { return exact(dev, count) + exact(dev, out.slice(0, count.read(0))); },
          [=](int version) {
            return peer(cub<T>(version), pointer(in), pointer(out), pointer(count), in.size());
          },
          [=] { spoil(out); }};
}

template <class T>
void add_filter(Cases& cases, int percent, int offset, std::span<const int64_t> sizes) {
  using Number = std::conditional_t<std::same_as<T, Vec3f>, float, T>;
  const double whole =
      std::integral<T> ? static_cast<double>(std::numeric_limits<Number>::max()) : 1;
  const auto limit = static_cast<Number>(whole * percent / 100);
  Peer<T> peer_limit{};
  std::memcpy(&peer_limit, &limit, sizeof(limit));
  const auto is_below = [=](const Var<T>& x) {
    if constexpr (std::same_as<T, Vec3f>) {
      return x.x < param(limit);
    } else {
      return x < param(limit);
    }
  };
  cases.add("filter",
            fmt::format("{} {}%-kept{}", name_of<T>(), percent, offset > 0 ? " unaligned" : ""),
            sizes, [=](const Device& dev, int64_t size) {
              return keeping(
                  dev, make<T>(dev, Data::uniform, size, offset),
                  [=](auto in) { return filter(in, is_below); },
                  [=](auto cub, auto... all) { return cub.keep_below(peer_limit, all...); });
            });
}

template <class T>
void add_unique(Cases& cases, int64_t length, std::span<const int64_t> sizes) {
  cases.add("unique", fmt::format("{} runs-of-{}", name_of<T>(), length), sizes,
            [=](const Device& dev, int64_t size) {
              return keeping<T>(
                  dev,
                  evaluate(transform(make_runs(dev, size, length),
                                     [](const auto& x) { return cast<T>(x); })),
                  [](auto in) { return unique(in); },
                  [](auto cub, auto... all) { return cub.unique(all...); });
            });
}

}  // namespace

void add_move_cases(Cases& cases) {
  each_type<uint8_t, uint16_t, uint32_t, uint64_t, float, Vec3f>([&]<class T>(T) {
    add_filter<T>(cases, 50, 0, all_sizes);
    add_filter<T>(cases, 50, 1, some_sizes);
  });
  for (const int percent : {1, 99}) add_filter<uint32_t>(cases, percent, 0, some_sizes);
  each_type<uint8_t, uint32_t, uint64_t>([&]<class T>(T) {
    add_unique<T>(cases, 2, all_sizes);
    add_unique<T>(cases, 1000, some_sizes);
  });
  each_type<uint8_t, uint32_t, uint64_t, Vec3f>([&]<class T>(T) {
    add_copies<T>(cases, 0, 0, all_sizes);
    for (const auto& [from, to] : {std::pair{1, 0}, {0, 1}, {1, 1}})
      add_copies<T>(cases, from, to, some_sizes);
    add_fill_and_gather<T>(cases);
  });
  const auto transposed = [](const auto& m) { return m.transposed(); };
  for (const int64_t columns : {3, 100, 4096, 10'001, 10'000'000})
    add_view_copy<float>(cases, "transposed", columns, transposed);
  add_view_copy<uint8_t>(cases, "transposed", 4096, transposed);
  add_view_copy<double>(cases, "transposed", 4096, transposed);
  for (const int64_t columns : {5, 510, 10'000}) {
    add_view_copy<float>(cases, "tile", columns, [](const Span<float, 2>& m) {
      return m.tile({1, 1}, {m.extent(0) - 2, m.extent(1) - 2});
    });
  }
}

}  // namespace knap::bench
