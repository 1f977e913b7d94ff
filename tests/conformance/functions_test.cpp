// Device functions and raw text.
#include "support/conformance.hpp"

namespace knap::test {
namespace {

TEST_P(Conformance, FunctionsReturnEarlyAndCallEachOther) {
  const Function find{"find", [](View<const int> values, Var<int> wanted) {
                        for (auto i : range(values.size()))
                          if_(values[i] == wanted, [&] { return_(i); });
                        return Var<int>(-1);
                      }};
  const Function both{"both", [=](View<const int> values, Var<int> wanted, Var<bool>& found) {
                        found = find(values, wanted) >= 0;
                        if_(!found, [&] { return_(Vec2i{-1, -1}); });
                        return Var<Vec2i>{find(values, wanted), find(values.reversed(), wanted)};
                      }};
  const Kernel kernel{"search", [=](View<const int> values, View<Vec2i> out, View<bool> found) {
                        if_(item_id() != 2,
                            [&] { out[item_id()] = both(values, item_id(), found[item_id()]); });
                      }};
  const auto out = dev.zeros<Vec2i>(5);
  const auto found = dev.zeros<bool>(5);
  launch(kernel, Items{5}, dev.upload({4, 0, 2, 4, 1}), out, found);
  EXPECT_EQ(out.download(), (std::vector<Vec2i>{{1, 3}, {4, 0}, {0, 0}, {-1, -1}, {0, 1}}));
  EXPECT_EQ(found.download(), (std::vector{true, true, false, false, true}));
}

TEST_P(Conformance, AFunctionTakesViewsOfEverySpace) {
  const Function fill{"fill", [](View<int64_t> v, Var<int64_t> first) {
                        if_(first == 3, [&] { first = 0; });
                        for (auto& element : v) element = first++;
                      }};
  const Kernel kernel{"spaces", [=](View<int64_t, 2> out) {
                        const Shared<int64_t, 2> shared(20, 2);
                        const Local<int64_t> local(2);
                        const auto me = local_id();
                        fill(shared.row(me), me);
                        fill(local, shared(me, 1));
                        fill(out.row(me), local[1] + 10);
                      }};
  const auto out = dev.alloc<int64_t>(20, 2);
  launch(kernel, Groups{1, 20}, out);
  EXPECT_EQ(out.col(1).download(), tabulate<int64_t>(20, [](int i) {
              return i == 2 ? 12 : i == 3 ? 13 : i + 13;
            }));
}

TEST_P(Conformance, AFunctionMayHoldBarriers) {
  const Function twice{"twice", [](Var<int> x) { return 2 * x; }};
  const Function mirrored{"mirrored", [](Var<int> x) {
                            const Shared<int> all(group_size());
                            all[local_id()] = x;
                            barrier();
                            const Var<int> other = all[group_size() - 1 - local_id()];
                            barrier();
                            for (auto k : range(3)) if_(other == k, [&] { return_(100); });
                            return other;
                          }};
  const Kernel kernel{"mirror", [=](View<int> out, Var<int> rounds) {
                        Var<int> value = local_id();
                        // The result of a function of uniform values is uniform.
                        for (auto k : range(twice(rounds))) value = mirrored(value) + k;
                        out[local_id()] = value;
                      }};
  const auto out = dev.alloc<int>(48);
  launch(kernel, Groups{1, 48}, out, 1);
  EXPECT_EQ(out.download(), tabulate<int>(48, [](int i) { return i < 3 ? 101 : i + 1; }));
}

bool takes_raw_text(const Device& dev) {
  return dev.target().dialect != Dialect::interpreted && dev.target().dialect != Dialect::spirv;
}

TEST_P(Conformance, RawText) {
  if (!takes_raw_text(dev)) {
    const Kernel any{"any", [](View<int> x) { x[0] = raw<int>("1"); }};
    EXPECT_TRUE(
        mentions(error_of([&] { launch(any, Items{1}, dev.zeros<int>(1)); }), {"raw text"}));
    return;
  }
  const Kernel kernel{
      "raw", [](View<int> x, View<float> y) {
        const Index i = item_id();
        raw_declaration(std::string(target().dialect == Dialect::cuda ? "__device__ " : "") +
                        "int thrice(int t1) { return 3 * t1; }");
        Var<int> low = raw_pure<int>("thrice({} - {})", x[i], -1);
        Var<bool> is_odd;
        if_(i != 3, [&] {
          raw_statement("{{ int t2 = {0}; {0} = t2 % 10; {1} = t2 % 2 != 0; }}", raw_output(low),
                        raw_output(is_odd));
          raw<float>(
              target().dialect == Dialect::glsl ? "{}[0].value = {} * 0.5f" : "{}[0] = {} * 0.5f",
              y.slice(i, i + 1), low);
        });
        x[i] = select(is_odd && raw<bool>("{} > 1", i), -low, low);
      }};
  const auto x = dev.upload(counting<int>(5));
  const auto y = dev.zeros<float>(5);
  launch(kernel, Items{5}, x, y);
  EXPECT_EQ(x.download(), (std::vector{3, 6, -9, 12, -5}));
  EXPECT_EQ(y.download(), (std::vector<float>{1.5, 3, 4.5, 0, 2.5}));
}

TEST_P(Conformance, AKernelSpecialisesOnItsTarget) {
  const Kernel kernel{"total", [](View<uint32_t> out) {
                        const Var<uint32_t> v = local_id();
                        if (target().dialect == Dialect::cuda && target().cuda_arch >= 80) {
                          out[local_id()] = raw<uint32_t>("__reduce_add_sync(~0u, {})", v);
                        } else {
                          out[local_id()] = subgroup::reduce(v, std::plus<>{});
                        }
                      }};
  const auto out = dev.alloc<uint32_t>(64);
  launch(kernel, Groups{1, 64}, out);
  const int w = dev.target().subgroup_size;
  EXPECT_EQ(out.read(0), w * (w - 1) / 2);
}

TEST_P(Conformance, RejectedRawTextShowsTheLogAtTheUsersLine) {
  if (GetParam() == "c" || !takes_raw_text(dev)) GTEST_SKIP() << "knap runs no compiler for it";
  const Kernel kernel{"bad", [](View<int> x) {
                        x[0] = raw<int>("no_such_name + {}", x[0]);  // snippet
                      }};
  const auto x = dev.zeros<int>(1);
  const std::string error = error_of([&] { dev.launch(kernel, Items{1}, x); });
  std::string line = line_tagged("snippet");
  if (dev.target().dialect == Dialect::cuda) line.replace(line.rfind(':'), 1, "(");
  EXPECT_TRUE(mentions(error, {"no_such_name", "raw text", line}));
  EXPECT_EQ(run_one<int>(1, [](View<int> out) { out[0] = 5; }), std::vector{5});
}

}  // namespace
}  // namespace knap::test
