// Spans and views: their geometry, and every variant that a launch can pick.
#include "support/conformance.hpp"

namespace knap::test {
namespace {

/// The same cut, made on the host and in a kernel, gives `wanted` from a 4 by 6 array of 0 to 23.
template <class Cut>
void check_cut(Conformance& test, Cut cut, const std::vector<int>& wanted) {
  const auto whole = test.dev.upload(counting<int>(24));
  EXPECT_EQ(cut(whole.reshape(4, 6)).download(), wanted);
  const Kernel kernel{"cut", [=](View<const int, 2> m, View<int> out) {
                        Index k;
                        for (const auto& element : cut(m)) out[k++] = element;
                      }};
  const auto out = test.dev.zeros<int>(wanted.size());
  test.launch(kernel, Items{1}, whole.reshape(4, 6), out);
  EXPECT_EQ(out.download(), wanted);
}

TEST_P(Conformance, SlicesRowsAndColumns) {
  check_cut(*this, [](auto m) { return m.row(1).slice(1, 6, 2); }, {7, 9, 11});
  check_cut(*this, [](auto m) { return m.col(2).reversed(); }, {20, 14, 8, 2});
  check_cut(*this, [](auto m) { return m.row(0).slice(5, -1, -4); }, {5, 1});
  check_cut(*this, [](auto m) { return m.slice(2, 2); }, {});
}

TEST_P(Conformance, TilesTransposesAndReshapes) {
  check_cut(*this, [](auto m) { return m.tile({1, 2}, {2, 3}).transposed(); },
            {8, 14, 9, 15, 10, 16});
  check_cut(*this, [](auto m) { return m.slice(1, 3).reshape(2, 2, 3).col(1); }, {7, 10, 13, 16});
  check_cut(*this, [](auto m) { return m.col(1).reshape(2, 2).reversed(); }, {13, 19, 1, 7});
  check_cut(*this,
            [](auto m) { return m.reshape(2, 3, 4).tile({0, 1, 2}, {2, 1, 2}).transposed(); },
            {6, 18, 7, 19});
}

TEST_P(Conformance, BytesAreSeenAsOtherTypes) {
  using Pixel = Vec<uint8_t, 3>;
  const auto file = dev.upload(counting<uint8_t>(16));
  const Span<Pixel, 2> pixels = file.slice(4, 16).reshape(2, 6).as<Pixel>();  // after a header
  launch(Kernel{"swap", [](View<Pixel> row) { std::swap(row[item_id()].x, row[item_id()].z); }},
         Items{2}, pixels.row(1));
  pixels.write(1, {70, 80, 90});
  EXPECT_EQ(pixels.col(1).download(), (std::vector<Pixel>{{70, 80, 90}, {15, 14, 13}}));
  EXPECT_EQ(file.as<uint32_t>().read(3), 0x0D0E0F0AU);

  const auto words = dev.alloc<uint32_t>(1);
  fill(words, 0x04030201U);
  EXPECT_EQ(sum(words.as<uint8_t>()), 10);
}

TEST_P(Conformance, ViewsOfTwoTypesMayOverlap) {
  const auto x = dev.zeros<float>(64);
  const Kernel kernel{"alias", [](View<float> reals, View<uint32_t> bits, View<uint16_t> halves) {
                        const Index i = item_id();
                        reals[i] = 1;
                        bits[i] += 1U << 23;
                        reals[i] *= 3;
                        halves[2 * i + 1] ^= 0x8000;
                        reals[i] += 1;
                      }};
  launch(kernel, Items{64}, x, x.as<uint32_t>(), x.as<uint16_t>());
  EXPECT_EQ(x.download(), std::vector(64, -5.0F));
}

template <class T>
void check_windows(Conformance& test) {
  const Kernel kernel{"add", [](View<const T> x, View<T> y) { y[item_id()] += x[item_id()] * 2; }};
  const std::vector<T> host = tabulate<T>(300, [](int i) { return i % 50; });
  const auto x = test.dev.upload(host);
  struct UntypedSpan {
    int first, count, step;
  };
  for (const auto [first, count, step] :
       {UntypedSpan{0, 300, 1}, {16, 67, 1}, {1, 200, 1}, {3, 1, 1}, {5, 70, 3}, {280, 270, -1}}) {
    const auto y = test.dev.upload(std::vector<T>(300, 1));
    test.launch(kernel, Items{count}, x.slice(0, count),
                y.slice(first, first + count * step, step));
    std::vector<T> wanted(300, 1);
    for (int i = 0; i < count; ++i) wanted[first + i * step] += host[i] * 2;
    ASSERT_EQ(y.download(), wanted) << "from " << first << " by " << step;
  }
}

TEST_P(Conformance, NothingOutsideAViewIsTouched) {
  check_windows<float>(*this);
  check_windows<int8_t>(*this);
  check_windows<uint16_t>(*this);
  check_windows<int64_t>(*this);
  if (dev.target().has_double) check_windows<double>(*this);
}

TEST_P(Conformance, UploadsToASpanWithGaps) {
  const auto m = dev.zeros<int>(3, 3);
  m.col(1).upload({1, 2, 3});
  m.tile({1, 0}, {2, 1}).reversed().upload(std::views::iota(8, 10));
  EXPECT_EQ(m.download(), (std::vector{0, 1, 0, 9, 2, 0, 8, 3, 0}));
  EXPECT_EQ(m.transposed().read(1), 9);
}

TEST_P(Conformance, OverlappingArguments) {
  const Kernel kernel{"twice", [](View<const float> in, View<float> out) {
                        out[item_id()] = in[item_id()] + 1;
                        out[item_id()] += in[item_id()];
                      }};
  const auto x = dev.upload(counting<float>(99));
  launch(kernel, Items{99}, x, x);
  EXPECT_EQ(x.download(), tabulate<float>(99, [](int i) { return 2 * (i + 1); }));
}

TEST_P(Conformance, NeighbouringAccessesKeepTheirOrder) {
  const Kernel kernel{"quads", [](View<int> x, View<const Vec4f> in, View<Vec4f> out) {
                        const Index first = 4 * item_id();
                        x[first] = x[first + 1];
                        x[first + 1] = x[first] + x[first + 2];
                        x[first + 3] = 1;
                        x[first + 2] = 2;
                        x[first + 3] = 3;
                        out[item_id()] = in[item_id()] * 2;
                      }};
  const auto x = dev.upload(counting<int>(256));
  const auto out = dev.alloc<Vec4f>(64);
  launch(kernel, Groups{2, 32}, x, dev.upload(std::vector<Vec4f>(64, {1, 2, 3, 4})), out);
  EXPECT_EQ(x.download(),
            tabulate<int>(256, [](int i) { return std::array{i + 1, 2 * i + 1, 2, 3}[i % 4]; }));
  EXPECT_EQ(out.download(), std::vector<Vec4f>(64, {2, 4, 6, 8}));
}

TEST_P(Conformance, OneHelperServesAllThreeSpaces) {
  const auto fill_and_sum = [](View<int> v, const Var<int>& seed) {
    for (auto i : range(v.size())) v[i] = cast<int>(i) * seed;
    v[seed % 4] += 1;
    atomic_add(v[seed % 3], 2);
    Var<int> sum;
    for (const auto& element : v.reversed()) sum = sum * 3 + element;
    return sum;
  };
  const Kernel kernel{"spaces", [=](View<int, 2> scratch, View<int, 2> out) {
                        const Shared<int, 2> shared(40, 4);
                        const Local<int> local(4);
                        const auto me = local_id();
                        out(me, 0) = fill_and_sum(scratch.row(me), me);
                        out(me, 1) = fill_and_sum(shared.row(me), me);
                        out(me, 2) = fill_and_sum(local, me);
                      }};
  const auto out = dev.alloc<int>(40, 3);
  launch(kernel, Groups{1, 40}, dev.alloc<int>(40, 4), out);
  EXPECT_EQ(out.download(), tabulate<int>(120, [](int i) {
              constexpr std::array weights{1, 3, 9, 27};
              return i / 3 * 102 + weights[i / 3 % 4] + 2 * weights[i / 3 % 3];
            }));
}

TEST_P(Conformance, LocalArraysOfMixedStructs) {
  using Entry = std::pair<uint8_t, int64_t>;
  const Kernel kernel{"stack", [](View<int64_t> out) {
                        const Local<Entry, 2> stack(2, 4);
                        const Index i = item_id();
                        for (auto k : range(8)) stack.reshape(8)[k] = {k, i + k};
                        out[i] = stack(1, i % 4).second * stack(0, i % 3).first;
                      }};
  const auto out = dev.alloc<int64_t>(50);
  launch(kernel, Items{50}, out);
  EXPECT_EQ(out.download(), tabulate<int64_t>(50, [](int i) { return (i + 4 + i % 4) * (i % 3); }));
}

template <template <class, int> class Array>
struct Sparse {
  Array<const int, 1> starts;
  Array<const int, 1> columns;
  Array<const float, 1> values;
};

TEST_P(Conformance, AStructOfViewsIsOneArgument) {
  const Kernel kernel{
      "multiply",
      [](Sparse<View> m, std::tuple<View<const float>, Var<float>> scaled, View<float> y) {
        const auto& [x, scale] = scaled;
        Var<float> sum;
        for (auto k : range(m.starts[item_id()], m.starts[item_id() + 1]))
          sum += m.values[k] * x[m.columns[k]];
        y[item_id()] = sum * scale;
      }};
  const Sparse<Span> matrix{dev.upload({0, 2, 2, 3}), dev.upload({0, 2, 1}),
                            dev.upload({1.0F, 2.0F, 3.0F})};
  const auto y = dev.alloc<float>(3);
  launch(kernel, Items{3}, matrix, std::tuple(dev.upload({10.0F, 20.0F, 30.0F}), 2), y);
  EXPECT_EQ(y.download(), (std::vector<float>{140, 0, 120}));
}

}  // namespace
}  // namespace knap::test
