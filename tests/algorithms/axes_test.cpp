#include <knap/axes.hpp>
#include <knap/order.hpp>
#include <map>

#include "algorithms/algorithms.hpp"

namespace knap::test {
namespace {

using Shape4 = std::array<int64_t, 4>;

/// The positions of the elements of each line along `axes`, with the lines and their elements in
/// row-major order.
std::vector<std::vector<int64_t>> lines_along(const Shape4& shape, const std::set<int>& axes) {
  std::map<int64_t, std::vector<int64_t>> lines;
  for (int64_t flat = 0; flat < shape[0] * shape[1] * shape[2] * shape[3]; ++flat) {
    int64_t line = 0;
    for (int64_t d = 3, rest = flat, step = 1; d >= 0; rest /= shape[d], step *= shape[d--])
      line += axes.contains(static_cast<int>(d)) ? 0 : rest % shape[d] * step;
    lines[line].push_back(flat);
  }
  std::vector<std::vector<int64_t>> all;
  for (auto& [line, positions] : lines) all.push_back(std::move(positions));
  return all;
}

std::vector<Shape4> shapes_for(const Conformance& test) {
  if (library::is_miniature(test.dev.target())) return {{2, 3, 5, 37}, {70, 1, 3, 2}};
  return {{3, 5, 7, 270}, {2100, 1, 3, 2}};
}

/// Calls `use` with the values in two layouts.
template <class T, class Use>
void in_each_layout(const Device& dev, const Shape4& s, const std::vector<T>& values, Use use) {
  const auto plain = dev.alloc<T>(s[0], s[1], s[2], s[3]);
  const auto turned = dev.alloc<T>(s[2], s[0], s[3], s[1]);
  for (const Span<T, 4>& each : {Span<T, 4>(plain), turned.permuted(1, 3, 0, 2)}) {
    each.upload(values);
    use(each);
  }
}

template <size_t N>
void expect_reductions(Conformance& test, const Shape4& shape, Axes<N> axes,
                       const std::set<int>& dimensions) {
  const auto lines = lines_along(shape, dimensions);
  const int64_t size = std::ssize(lines) * std::ssize(lines[0]);
  const std::vector<int> values = random_ints(size, -9, 9);
  std::vector<int> sums;
  std::vector<int64_t> places;
  for (const auto& line : lines) {
    sums.push_back(std::accumulate(line.begin(), line.end(), 0,
                                   [&](int total, int64_t i) { return total + values[i]; }));
    places.push_back(std::ranges::max_element(line, {}, [&](int64_t i) { return values[i]; }) -
                     line.begin());
  }
  in_each_layout(test.dev, shape, values, [&](const Span<int, 4>& x) {
    EXPECT_TRUE(same(sum(x, axes).download(), sums)) << shape[0];
    EXPECT_TRUE(same(argmax(x, axes).download(), places)) << shape[0];
  });
}

TEST_P(Conformance, ReductionsAlongAnyAxes) {
  for (const Shape4& shape : shapes_for(*this)) {
    expect_reductions(*this, shape, Axes{0}, {0});
    expect_reductions(*this, shape, Axes{-1}, {3});
    expect_reductions(*this, shape, Axes{3, 0, 2}, {0, 2, 3});
  }
}

TEST_P(Conformance, AReductionAlongAxesKeepsTheOrder) {
  const Shape4 shape = shapes_for(*this)[0];
  const auto lines = lines_along(shape, {1, 3});
  const std::vector<Affine> maps = random_maps(std::ssize(lines) * std::ssize(lines[0]));
  const auto expected = tabulate<Affine>(std::ssize(lines), [&](int i) {
    return std::accumulate(lines[i].begin(), lines[i].end(), Affine{3, 1},
                           [&](Affine f, int64_t k) { return then(f, maps[k]); });
  });
  in_each_layout(dev, shape, maps, [&](const Span<Affine, 4>& x) {
    EXPECT_TRUE(same(reduce(x, Affine{3, 1}, then, Axes{3, 1}).download(), expected));
  });
}

TEST_P(Conformance, ExtremesAlongAxesIgnoreNaNs) {
  const auto x = dev.upload({NAN, 2.0F, -INFINITY, NAN, NAN, NAN, NAN, INFINITY, INFINITY});
  const auto m = x.reshape(3, 3);
  EXPECT_EQ(argmin(m, Axes{1}).download(), (std::vector<int64_t>{2, -1, 1}));
  EXPECT_EQ(minimum(m, Axes{0}).download(), (std::vector{INFINITY, 2.0F, -INFINITY}));
  EXPECT_EQ(sum(m.slice(0, 0), Axes{0}).download(), (std::vector<float>{0, 0, 0}));
  if (!dev.target().has_double) return;
  const auto wide = dev.alloc<double>(1);
  maximum(m.tile({0, 0}, {2, 3}), Axes{0, 1}, wide, {Math::precise, dev.main_stream()});
  EXPECT_EQ(wide.read(0), 2);
}

TEST_P(Conformance, ScansAlongEachAxis) {
  for (const Shape4& shape : shapes_for(*this)) {
    for (const int axis : {0, 3}) {
      const auto lines = lines_along(shape, {axis});
      const std::vector<Affine> maps = random_maps(std::ssize(lines) * shape[axis]);
      std::vector<Affine> before = maps;
      for (const auto& line : lines) {
        Affine total{5, 2};
        for (const int64_t i : line) before[i] = std::exchange(total, then(total, maps[i]));
      }
      in_each_layout(dev, shape, maps, [&](const Span<Affine, 4>& x) {
        exclusive_scan(x, Affine{5, 2}, Axes{axis}, then, x);
        EXPECT_TRUE(same(x.download(), before)) << axis << " of " << shape[0];
      });
    }
  }
  const auto bytes = dev.upload<uint8_t>({200, 200, 100, 1});
  EXPECT_EQ(inclusive_scan(bytes.reshape(2, 2), Axes{0}).download(),
            (std::vector{200, 200, 300, 201}));
  EXPECT_EQ(inclusive_scan(bytes.reshape(2, 2), Axes{1}).download(),
            (std::vector{200, 400, 100, 101}));
}

TEST_P(Conformance, SortsAlongEachAxis) {
  for (const Shape4& shape : shapes_for(*this)) {
    for (const int axis : {0, 3}) {
      const auto lines = lines_along(shape, {axis});
      const std::vector<int> values = random_ints(std::ssize(lines) * shape[axis], -99, 99);
      std::vector<int> sorted = values;
      std::vector<int64_t> places(values.size());
      for (const auto& line : lines) {
        auto own = counting<int>(shape[axis]);
        std::ranges::stable_sort(own, std::greater(), [&](int k) { return values[line[k]]; });
        for (size_t k = 0; k < own.size(); ++k) {
          sorted[line[k]] = values[line[own[k]]];
          places[line[k]] = own[k];
        }
      }
      in_each_layout(dev, shape, values, [&](const Span<int, 4>& x) {
        EXPECT_TRUE(same(argsort(x, Axes{axis}, descending).download(), places));
        sort(x, Axes{axis}, descending);
        EXPECT_TRUE(same(x.download(), sorted)) << axis << " of " << shape[0];
      });
    }
  }
}

TEST_P(Conformance, TopKAlongAnAxis) {
  const Span<int, 2> m = dev.upload({1, 9, 7, 2, 7, 4}).reshape(3, 2);
  const auto [best, places] = top_k(m, 2, Axes{0});
  EXPECT_EQ(best.download(), (std::vector{7, 9, 7, 4}));
  EXPECT_EQ(places.download(), (std::vector<int64_t>{1, 0, 2, 2}));
  const auto least = dev.alloc<int>(1, 2);
  top_k((m + 1).transposed().transposed(), 1, Axes{-2}, std::less<>{}, zip(m.slice(0, 1), least));
  EXPECT_EQ(m.row(0).download(), (std::vector{2, 3}));
  EXPECT_EQ(least.download(), (std::vector{0, 1}));
  EXPECT_EQ(top_k((m * 1).transposed(), 1, Axes{0}).first.download(), (std::vector{3, 7, 7}));
  EXPECT_EQ(top_k(m, 0, Axes{0}).first.shape(), (std::array<int64_t, 2>{0, 2}));
}

}  // namespace
}  // namespace knap::test
