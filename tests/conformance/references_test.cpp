// A Function's reference parameters act as C++'s do.
#include "support/conformance.hpp"

namespace knap::test {
namespace {

TEST_P(Conformance, AReferenceWritesOnlyWhenItIsAssigned) {
  const Function raise{"raise", [](Var<int>& flag, Var<bool> now) { if_(now, [&] { flag = 1; }); }};
  const Function count{"count", [](Var<int>& counter) { return atomic_add(counter, 1); }};
  const auto flags = dev.zeros<int>(2);
  launch(Kernel{"flags",
                [=](View<int> f) {
                  raise(f[0], item_id() == 3);
                  count(f[1]);
                }},
         Items{8}, flags);
  EXPECT_EQ(flags.download(), (std::vector{1, 8}));
}

TEST_P(Conformance, TwoReferencesToOneThing) {
  const auto body = [](auto& a, const auto& b) {
    a += 1;
    a += b;
  };
  const Function grow{"grow", [=](Var<int>& a, const Var<int>& b) { body(a, b); }};
  const auto got = run_one<int>(5, [=](View<int> out) {
    Var<int> variable = 1;
    grow(variable, variable);
    out[0] = variable;
    out[1] = 1;
    grow(out[1], out[out[0] - 3]);
    Var<Vec2i> pair{1, 5};
    grow(pair[out[0] - 4], pair.x);
    out[2] = pair.x;
    const Local<int> own(2);
    own[1] = 1;
    grow(own[1], own[out[0] - 3]);
    out[3] = own[1];
    grow(out[4], variable);
  });
  EXPECT_EQ(got, (std::vector{4, 4, 4, 4, 5}));
}

TEST_P(Conformance, AReferenceAndAViewOfTheSameMemory) {
  const Function through_view{"through_view", [](const Var<int>& seen, View<int> all) {
                                all[0] = 5;
                                return seen + 1;
                              }};
  const Function through_reference{"through_reference",
                                   [](Var<Vec2i>& pair, View<const Vec2i> all) {
                                     pair.y = 8;
                                     pair[all[0].y - 8] = 3;
                                   }};
  const auto numbers = dev.zeros<int>(2);
  const auto pairs = dev.zeros<Vec2i>(1);
  launch(Kernel{"both",
                [=](View<int> x, View<Vec2i> y) {
                  x[1] = through_view(x[0], x);
                  through_reference(y[0], y);
                }},
         Items{1}, numbers, pairs);
  EXPECT_EQ(numbers.download(), (std::vector{5, 6}));
  EXPECT_EQ(pairs.read(0), (Vec2i{3, 8}));
}

TEST_P(Conformance, AReferenceToSharedMemoryAcrossABarrier) {
  const Function exchange{"exchange", [](Var<int>& mine, const Var<int>& theirs) {
                            mine = local_id();
                            barrier();
                            return theirs;
                          }};
  const auto out = dev.alloc<int>(32);
  launch(Kernel{"swap",
                [=](View<int> x) {
                  const Shared<int> tile(32);
                  x[local_id()] = exchange(tile[local_id()], tile[31 - local_id()]);
                }},
         Groups{1, 32}, out);
  EXPECT_EQ(out.download(), tabulate<int>(32, [](int i) { return 31 - i; }));
}

}  // namespace
}  // namespace knap::test
