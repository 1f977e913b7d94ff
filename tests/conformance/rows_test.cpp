// Neighbouring scalars become one wide access: on a GPU if aligned, and on a CPU if lanes are
// apart.
#include "support/conformance.hpp"

struct Mixed {
  float weight;
  int count;
  uint32_t flags;

  bool operator==(const Mixed&) const = default;
};
KNAP_STRUCT(Mixed, weight, count, flags);

namespace knap::test {
namespace {

TEST_P(Conformance, RowsOfAnyLengthAreMovedWhole) {
  constexpr int rows = 45;
  const auto order = dev.upload(tabulate<int>(rows, [](int i) { return i * 7 % rows; }));
  for (const int length : {2, 3, 4, 7}) {
    const Kernel turn{"turn", [=](View<const int> in, View<const int> place, View<int, 2> out) {
                        const Index i = item_id();
                        const auto move = [&](View<int> to, const Index& row, const Index& from) {
                          for (int k = 0; k < length; ++k)
                            to[row * length + k] = in[from * length + (k + 1) % length];
                        };
                        move(out.row(0), i, i);
                        move(out.row(1), i, place[i]);
                        if_(i % 3 != 0, [&] { move(out.row(2), place[i], i); });
                      }};
    const auto out = dev.zeros<int>(3, rows * length);
    launch(turn, Items{rows}, dev.upload(counting<int>(rows * length)), order, out);
    std::vector<int> expected(3 * rows * length);
    for (int i = 0; i < rows; ++i) {
      for (int k = 0; k < length; ++k) {
        expected[i * length + k] = i * length + (k + 1) % length;
        expected[(rows + i) * length + k] = i * 7 % rows * length + (k + 1) % length;
        if (i % 3 != 0) expected[(2 * rows + i * 7 % rows) * length + k] = expected[i * length + k];
      }
    }
    EXPECT_EQ(out.download(), expected) << length;
  }
}

TEST_P(Conformance, MembersOfSeveralTypesKeepTheirBits) {
  std::vector<Mixed> given;
  std::vector<Mixed> expected;
  for (int i = 0; i < 64; ++i) given.push_back({0.5F * static_cast<float>(i), -i, 0x7F800001U + i});
  for (int i = 64; i-- > 0;) expected.push_back({given[i].weight, 1 - i, given[i].flags});
  const Kernel mirror{"mirror", [](View<Mixed> all) {
                        const Shared<Mixed> staged(32);
                        const Index first = 32 * group_id();
                        staged[31 - local_id()] = all[first + local_id()];
                        barrier();
                        all[first + local_id()] = staged[local_id()];
                        all[first + local_id()].count += 1;
                      }};
  const auto all = dev.upload(given);
  launch(mirror, Groups{2, 32}, all);
  std::rotate(expected.begin(), expected.begin() + 32, expected.end());
  EXPECT_EQ(all.download(), expected);
}

TEST_P(Conformance, UnevenIndicesThatAddUpToEvenOnes) {
  const Kernel kernel{"halves", [](View<const int> in, View<int> out) {
                        const Index i = item_id();
                        out[i] = in[i / 2 / 2 / 2 / 2] + 100 * in[i / 2 * 2 + i % 2] +
                                 10'000 * in[(i >> 1) - (i >> 2) * 2 - (i >> 1 & 1)];
                      }};
  const auto out = dev.alloc<int>(70);
  launch(kernel, Items{70}, dev.upload(counting<int>(70, 1)), out);
  EXPECT_EQ(out.download(),
            tabulate<int>(70, [](int i) { return i / 16 + 1 + 100 * (i + 1) + 10'000; }));
}

// A CPU moves these as whole vectors, and falls back on single lanes where some are inactive.
TEST_P(Conformance, RowsOfAnyWidthAreReadBackwardsAndUnderConditions) {
  constexpr int count = 77;
  const auto expect_right = [&]<class T>(T, int width) {
    const Kernel turn{
        "turn", [width](View<const T> in, View<T> out) {
          const Index i = item_id();
          if_(i != 40, [&] {
            std::vector<Var<T>> row;
            for (int k = 0; k < width; ++k)
              row.push_back(in[(count - 1 - i) * width + k] + 1000 * in[i * width + k]);
            for (int k = 0; k < width; ++k) out[i * width + k] = row[width - 1 - k];
          });
        }};
    const Buffer<T> out = dev.zeros<T>(count * width);
    launch(turn, Items{count}, dev.upload(counting<T>(count * width)), out);
    EXPECT_EQ(out.download(), tabulate<T>(count * width,
                                          [&](int at) {
                                            const int i = at / width, k = width - 1 - at % width;
                                            return i == 40 ? 0
                                                           : (count - 1 - i) * width + k +
                                                                 1000 * (i * width + k);
                                          }))
        << width << " of " << sizeof(T) << " bytes";
  };
  for (const int width : {1, 2, std::min(dev.target().subgroup_size, 16)}) {
    expect_right(int32_t{}, width);
    expect_right(int64_t{}, width);
  }
}

}  // namespace
}  // namespace knap::test
