// Each misuse of tiles and products is an error at the user's line, on GPUs and on the CPU.
#include <knap/matmul.hpp>

#include "library/tiles/slabs.hpp"
#include "support/errors.hpp"

namespace knap::test {
namespace {

using Halves = View<float16, 2>;

class TileErrors : public testing::TestWithParam<const char*> {
 public:
  template <class Body>
  void run(Body body, int items = 128) const {
    dev.launch(Kernel{"k", [&](Halves a, Halves b) { body(a, b); }}, Groups{1, items}, in, out);
  }
  static auto square(const Halves& m, const Index& i = 0) { return box(m, {i * 16, 0}, {16, 16}); }
  static auto down(const Halves& m) {
    return [&m](const Index& i) { return square(m, i); };
  }
  /// Loops over the squares down `m`.
  template <class Body>
  static void rounds(const Halves& m, Body body) {
    for ([[maybe_unused]] auto each : pipeline(4, 2, down(m))) body();
  }

  Device dev = Device::open(GetParam());
  Span<float16, 2> in = dev.zeros<float16>(64, 64), out = dev.zeros<float16>(64, 64);
};

// clang-format off
TEST_P(TileErrors, ShapesSayWhatWouldFit) {
  const auto wide = [](const Halves& m) { return stage(box(m, {0, 0}, {16, 32})); };
  EXPECT_ERROR_HERE(run([](auto, auto) { Tile<float>(20, 16); }), "cannot be 20 x 16", "32 x 16");
  EXPECT_ERROR_HERE(run([](auto a, auto) { box(a, {0, 0}, {-16, 1 << 30}); }), "16 x 4096");
  EXPECT_ERROR_HERE(run([&](auto a, auto) { product(wide(a), wide(a)); }), "would fit transposed()");
  EXPECT_ERROR_HERE(run([&](auto a, auto) { product(wide(a), stage(square(a))); }), "32 x 16 would fit");
  EXPECT_ERROR_HERE(run([&](auto a, auto) { product(stage(square(a)), wide(a), Tile<float>(16, 16)); }), "the product is 16 x 32");
  EXPECT_ERROR_HERE(run([](auto, auto) { Tile<int>(16, 16) + Tile<int>(32, 1); }), "do not match");
  EXPECT_ERROR_HERE(run([](auto a, auto) { copy(Tile<float16>(32, 16), square(a)); }), "a box of 16 x 16");
  EXPECT_ERROR_HERE(run([](auto, auto) { Tile<float>(1024, 1024); }), "would fit");
  EXPECT_ERROR_HERE(run([](auto a, auto) { stage(box(a, {0, 0}, {2048, 1024})); }), "would fit");
  EXPECT_ERROR_HERE(run([](auto, auto) { Tile<float>(16, 16); }, 48), "multiple of 32");
  EXPECT_ERROR_HERE(dev.launch(Kernel{"k", [](Halves) { Tile<float>(16, 16); }}, Items{1}, in), "Groups");
}

TEST_P(TileErrors, TheWholeGroupMustTakePart) {
  EXPECT_ERROR_HERE(run([](auto a, auto) { if_(local_id() < 64, [&] { stage(square(a)); }); }), "group");
  EXPECT_ERROR_HERE(run([](auto a, auto) { stage(square(a, local_id() / 32)); }), "may differ");
  EXPECT_ERROR_HERE(run([](auto a, auto) { for ([[maybe_unused]] auto each : pipeline(local_id(), 2, down(a))) {} }), "may differ");
  EXPECT_ERROR_HERE(run([](auto a, auto) { if_(local_id() == 3, [] { return_(); }); stage(square(a)); }), "group");
}

TEST_P(TileErrors, APipelineRunsOnceAndToItsEnd) {
  EXPECT_ERROR_HERE(run([](auto a, auto) { pipeline(4, 0, down(a)); }), "at least one stage");
  EXPECT_ERROR_HERE(run([](auto a, auto) { pipeline(4, 2, down(a)); }), "never run");
  EXPECT_ERROR_HERE(run([](auto a, auto) { rounds(a, [] { if_(group_id() == 0, [] { break_(); }); }); }), "would leave the pipeline");
  EXPECT_ERROR_HERE(run([](auto a, auto) { rounds(a, [] { if_(group_id() == 0, [] { return_(); }); }); }), "would leave the pipeline");
  EXPECT_ERROR_HERE(run([](auto a, auto) { auto p = pipeline(4, 2, down(a)); for (int i = 0; i < 2; ++i) for ([[maybe_unused]] auto each : p) {} }), "only once");
}

TEST_P(TileErrors, APipelineMayNotWriteWhatItFetches) {
  EXPECT_ERROR_HERE(run([](auto a, auto) { rounds(a, [&] { copy(Tile<float16>(16, 16), square(a)); }); }), "write it after the loop");
  EXPECT_ERROR_HERE(run([](auto a, auto) { rounds(a, [&] { a(local_id() / 64, local_id() % 64) = 1; }); }), "write it after the loop");
  EXPECT_ERROR_HERE(run([](auto a, auto) { Index n; for ([[maybe_unused]] auto each : pipeline(4, 2, [&](const Index&) { return square(a, n); })) n += 1; }), "changes a variable");
  const auto fills_other = [](auto a, auto b) { rounds(a, [&] { copy(Tile<float16>(16, 16), square(b)); }); };
  run(fills_other);
  out = in.slice(8, 64);
  EXPECT_TRUE(mentions(error_of([&] { run(fills_other); }), {__FILE__, "overlap"}));
}
// clang-format on

INSTANTIATE_TEST_SUITE_P(On, TileErrors, testing::Values("check:32", "cpu"),
                         [](const auto& info) { return info.index == 0 ? "gpu" : "cpu"; });

TEST(MatmulErrors, ShapesSayWhatWouldFit) {
  const Device dev = Device::open("check");
  const auto m = dev.alloc<float>(5, 7);
  EXPECT_ERROR_HERE(matmul(m, m), "7 columns", "would fit transposed");
  EXPECT_ERROR_HERE(matmul(m, dev.alloc<float>(6)), "7 rows would fit");
  EXPECT_ERROR_HERE(matmul(dev.alloc<float>(2, 4, 4), dev.alloc<float>(3, 4, 4)), "include a 1");
  const auto q = dev.alloc<float>(1, 4, 8, 16), k = dev.alloc<float>(1, 3, 8, 16);
  EXPECT_ERROR_HERE(attention(q, k, k), "heads must divide");
  EXPECT_ERROR_HERE(attention(q, q, k), "same heads and length");
  EXPECT_ERROR_HERE(attention(q, q, q, {.scale = NAN}), "finite");
  const auto wide = dev.zeros<float>(1, 1, 1, 5000);
  EXPECT_ERROR_HERE(evaluate(attention(wide, wide, wide)), "width 5000", "would fit");
}

// The public names cannot make these mistakes, so the kernels use the library's own steps.
TEST(CheckedStages, FindsAStageThatHasNotLandedOrIsInUse) {
  const Device dev = Device::open("check:32");
  const auto m = dev.zeros<float16>(64, 64);
  const auto c = dev.alloc<float>(64, 64);
  const auto error_with = [&](bool awaits, bool refills) {
    const Kernel kernel{"k", [=](View<const float16, 2> in, View<float, 2> out) {
                          const auto whole = box(in, {0, 0}, {64, 64});
                          auto state = library::slab_like(detail::Scalar::f16, {64, 64}, 1);
                          library::allocate_stages(state, 1);
                          const library::SlabLoader loader(state, false);
                          const auto fetch = [&] {
                            loader.start(*whole.knap_box(), state);
                            library::commit(ir::TileQueue::copies);
                          };
                          fetch();
                          if (awaits) library::await_slabs(0);
                          const Slab<float16> slab(std::make_shared<detail::SlabState>(state));
                          const Tile<float> result = product(slab, slab);
                          if (refills) fetch();
                          copy(result, box(out, {0, 0}, {64, 64}));
                        }};
    return error_of([&] {
      dev.launch(kernel, Groups{1, 128}, m, c);
      dev.synchronize();
    });
  };
  EXPECT_EQ(error_with(true, false), "nothing was thrown");
  EXPECT_TRUE(mentions(error_with(false, false), {__FILE__, "reads a stage before it has landed"}));
  EXPECT_TRUE(
      mentions(error_with(true, true), {__FILE__, "overwrites a stage that is still in use"}));
}

}  // namespace
}  // namespace knap::test
