// A stored bundle finds a kernel by its fingerprint. These are the fingerprints that release
// 30f1695 gave, and a change to one orphans users' bundles: mend the tracer, and leave the number.
#include <gtest/gtest.h>

#include <knap/knap.hpp>

#include "ir/hash.hpp"
#include "runtime/launch/kernel_state.hpp"
#include "runtime/launch/launch_shape.hpp"

namespace knap::test {
struct PinnedBody {
  Vec3f position;
  double mass;
  int16_t kind;
};
}  // namespace knap::test
KNAP_STRUCT(knap::test::PinnedBody, position, mass, kind);

namespace knap::test {
namespace {

/// One number for the kernel's fingerprints on a GPU, a CPU and a device with no subgroups.
template <class Body>
std::string fingerprints(Body body, const detail::Shape& shape = Items{1},
                         const Options& options = {}) {
  const Kernel kernel{"pinned", body, options};
  std::string all;
  for (const char* name : {"cuda:sm_90", "cpu:x86-64-v3", "glsl"}) {
    const Target target = Target::parse(name);
    if (options.math == Math::reproducible && target.dialect == Dialect::glsl) continue;
    const ir::LaunchForm form = runtime::checked_form(shape, target, "pinned");
    all += ir::to_string(kernel.knap_state().module_for(target, form, {})->fingerprint);
  }
  return ir::to_string(ir::hash_of_bytes(all)).substr(0, 16);
}

constexpr Groups groups_of_64{1, 64};

TEST(PinnedFingerprints, Arithmetic) {
  const auto saxpy = [](Var<float> a, View<const float> x, View<float> y) {
    y[item_id()] += a * x[item_id()];
  };
  EXPECT_EQ(fingerprints(saxpy), "57aa100afe6bd68f");
  EXPECT_EQ(fingerprints(saxpy, Items{1}, {.math = Math::fast, .max_registers = 64}),
            "278158efe9195aee");
  EXPECT_EQ(fingerprints(saxpy, Items{1}, {.math = Math::reproducible}), "9eb804b8b9f090e7");

  const auto integers = [](View<uint32_t> x, View<int64_t> y, Var<uint8_t> k) {
    const Var<uint32_t> v = x[item_id()];
    x[item_id()] = (rotl(v, 7) ^ (v >> k)) + cast<uint32_t>(popcount(v) + countl_zero(v));
    y[item_id()] = clamp(y[item_id()] / 3 % 1000, -5, 5) * abs(cast<int>(v));
  };
  EXPECT_EQ(fingerprints(integers), "b98025cc64f848ae");

  const auto rounding = [](View<double> x, View<float> y) {
    const Var<double> v = x[item_id()];
    x[item_id()] = fma(floor(v), sqrt(v), rint(v)) / max(v, 1.0);
    y[item_id()] = select(isnan(v), bit_cast<float>(cast<int>(v)), cast<float>(v));
  };
  EXPECT_EQ(fingerprints(rounding), "581574091ad963bb");

  const auto halves = [](View<float16> x, View<bfloat16> y, Var<float> k) {
    x[item_id()] = x[item_id()] * 2 + x[item_id()] / 3;
    y[item_id()] = select(y[item_id()] > 0, y[item_id()] * k, k);
  };
  EXPECT_EQ(fingerprints(halves), "f50b39cbc4ee2ce8");

  const auto complex = [](View<std::complex<float>> z, Var<float> k) {
    const Var<std::complex<float>> v = z[item_id()];
    z[item_id()] = v * conj(v) * k - v / k + norm(v);
  };
  EXPECT_EQ(fingerprints(complex), "dd8c1355fd8019e9");
}

TEST(PinnedFingerprints, ControlFlow) {
  const auto branches = [](View<int> x) {
    Var<int> v = x[item_id()];
    if_(v > 0 && x[0] < 9, [&] { v = 1; })
        .else_if_([&] { return v < -9 || v == -1; }, [&] { return_(); })
        .else_([&] { v -= 2; });
    x[item_id()] = select(v > 0, [&] { return x[v]; }, 0);
  };
  EXPECT_EQ(fingerprints(branches), "7860dde568053db6");

  const auto escape = [](View<int, 2> out, Var<float> step) {
    Var<float> x, y;
    Var<int> rounds;
    while_([&] { return rounds < 99 && x * x + y * y < 4; },
           [&] {
             const Var<float> next = x * x - y * y + cast<float>(item_id(1)) * step;
             y = 2 * x * y + cast<float>(item_id(0)) * step;
             x = next;
             ++rounds;
           });
    out(item_id(0), item_id(1)) = rounds;
  };
  EXPECT_EQ(fingerprints(escape, Items{1, 1}), "542d091f1af73bf0");

  const auto ranges = [](View<int> x, Var<int> step) {
    for (auto i : range(x.size() - 1, -1, -2)) {
      if_(x[i] < 0, [] { break_(); });
      if_(x[i] == 0, [] { continue_(); });
      for (auto k : range(0, 9, step)) x[i] += k;
    }
  };
  EXPECT_EQ(fingerprints(ranges), "3dc757de3601428d");

  const auto shared_out = [](View<float> x, View<float, 2> m) {
    for (auto& each : parallel(x)) each *= 2;
    for (auto& each : workgroup::parallel(m.row(group_id()))) each = 0;
  };
  EXPECT_EQ(fingerprints(shared_out, groups_of_64), "cd50b8fbe9316a42");
}

TEST(PinnedFingerprints, ViewsAndAggregates) {
  const auto windows = [](View<const float, 2> in, View<float, 3> out) {
    const auto box = in.transposed().tile({1, 2}, {4, 4});
    out(item_id(0), item_id(1), item_id(2)) =
        box(item_id(1), 0) + in.col(0).reversed().slice(0, 9, 2)[item_id(2)];
  };
  EXPECT_EQ(fingerprints(windows, Items{1, 1, 1}), "7a7447ec969b952c");

  const auto structs = [](View<PinnedBody> bodies, Var<Vec3f> pull) {
    Var<PinnedBody> body = bodies[item_id()];
    body.position += normalize(cross(body.position, pull));
    body.kind += 1;
    bodies[item_id()] = body;
  };
  EXPECT_EQ(fingerprints(structs), "bd9be27eb17aa981");

  const auto tuples = [](View<std::pair<int, float>> x, Var<std::array<int, 3>> table,
                         std::tuple<View<Vec4u>, Var<bool>> rest) {
    x[item_id()].first = table[x[item_id()].first];
    std::get<0>(rest)[0][x[0].first] = cast<uint32_t>(std::get<1>(rest));
  };
  EXPECT_EQ(fingerprints(tuples), "4b2bca993d59f15d");

  const auto locals = [](View<int> x) {
    const Local<int, 2> seen(2, 4);
    for (auto& each : seen.reshape(8)) each = 0;
    seen(1, x[item_id()] & 3) += 1;
    x[item_id()] = seen(1, 2);
  };
  EXPECT_EQ(fingerprints(locals), "aaad2865a358f803");
}

TEST(PinnedFingerprints, GroupsAndAtomics) {
  const auto transpose = [](View<const float, 2> in, View<float, 2> out) {
    const Shared<float, 2> tile(8, 9);
    tile(local_id(0), local_id(1)) = in(item_id(0), item_id(1));
    barrier();
    out(item_id(0), item_id(1)) = tile(local_id(1), local_id(0));
  };
  EXPECT_EQ(fingerprints(transpose, Groups{{1, 1}, {8, 8}}), "a87987a0c98aa34b");

#ifndef __clang__  // which evaluates these operands in the other order
  const auto lanes = [](View<float> x, View<uint64_t> votes) {
    const Var<float> v = x[item_id()];
    x[item_id()] = subgroup::shuffle_xor(v, 1) + subgroup::shuffle_down(v, 2);
    votes[item_id()] = subgroup::ballot(v > 0) + subgroup::all(v < 9);
  };
  EXPECT_EQ(fingerprints(lanes, Groups{1, 40}), "f399268954e9ab71");
#endif

  const auto lane_folds = [](View<float> x, View<int> y) {
    x[item_id()] = subgroup::reduce(x[item_id()]);
    y[item_id()] = subgroup::inclusive_scan(y[item_id()]);
  };
  EXPECT_EQ(fingerprints(lane_folds, groups_of_64), "b61cdca0250e150f");

  const auto atomics = [](View<uint32_t> counts, View<float> total) {
    atomic_add(total[0], 1.0F);
    const Var<uint32_t> ticket = atomic_add(counts[0], 1U, std::memory_order_acq_rel);
    atomic_compare_exchange(counts[1], 0U, ticket);
    atomic_max(counts[2], atomic_load(counts[3]), std::memory_order_relaxed, Scope::workgroup);
  };
  EXPECT_EQ(fingerprints(atomics, groups_of_64), "469a1b66a9efbba6");
}

TEST(PinnedFingerprints, Functions) {
  const Function lookup{"lookup", [](View<const float> table, Var<int> i) {
                          if_(i < 0, [] { return_(0.0F); });
                          return table[i];
                        }};
  EXPECT_EQ(fingerprints([=](View<float> x) { x[item_id()] = lookup(x, 3); }), "1e2faeed4a5c2bde");

  const Function grow{"grow", [](Var<float>& total, const Var<float>& more) { total += more; }};
  const auto of_variables = [=](View<float> x) {
    Var<float> total = 1;
    grow(total, 2.0F);
    grow(total, x[1]);
    x[0] = total;
  };
  EXPECT_EQ(fingerprints(of_variables), "8b7b4ead3c9d39ef");
  const auto of_elements = [=](View<float> x, View<const float> y) {
    grow(x[item_id()], y[item_id()]);
  };
  EXPECT_EQ(fingerprints(of_elements), "1511815feceb57e4");

  const Function place{"place", [](Var<Vec2f>& out, Var<float> k) { out = Var<Vec2f>{k, -k}; }};
  EXPECT_EQ(fingerprints([=](View<Vec2f> x) { place(x[item_id()], 2.0F); }), "0a855825cd107b9b");

  const auto raw_text = [](View<int> x) {
    raw_declaration("#define TWICE(a) (2 * (a))");
    x[0] = raw_pure<int>("TWICE({})", x[1]);
  };
  EXPECT_EQ(fingerprints(raw_text), "4f987fc62caab48c");
}

// The manual lets these change, since they are knap's own code. They should do so only for a
// reason.
TEST(PinnedFingerprints, TheLibraryInAKernel) {
  const auto functions = [](View<float> x, View<double> y) {
    x[item_id()] = exp(x[item_id()]) + sin(x[0]);
    y[item_id()] = pow(y[item_id()], log(y[0]));
  };
  EXPECT_EQ(fingerprints(functions), "cd0c69d4bb2ce717");

#ifndef __clang__  // which evaluates the operands of the quantile in another order
  const auto random = [](View<float> x, Var<uint64_t> seed) {
    Random rng{seed, item_id()};
    x[item_id()] = rng.uniform<float>();
    x[item_id()] += rng.normal<float>();
  };
  EXPECT_EQ(fingerprints(random), "7ead8acd590d02df");
#endif

  const auto block_sums = [](View<const float> in, View<float> out) {
    Pull<float> a = block(in, 256, group_id(), 0.0F);
    while (a.static_size() > 1) {
      auto [low, high] = halve(a);
      a = workgroup::force(transform(low, high, std::plus<>{}));
    }
    workgroup::copy(a, block(out, 1, group_id()));
  };
  EXPECT_EQ(fingerprints(block_sums, groups_of_64), "e559c385f9b3b68e");

  const auto group_folds = [](View<int> x) {
    const Var<int> total = workgroup::reduce(x[item_id()], 0, std::plus<>{});
    x[item_id()] = total + workgroup::exclusive_scan(x[item_id()], 0);
  };
  EXPECT_EQ(fingerprints(group_folds, groups_of_64), "8f802118ed38a915");

  const auto group_arrays = [](View<const int> a, View<const int> b, View<int> out) {
    const auto products =
        transform(block(a, 128, group_id()), block(b, 128, group_id()), std::multiplies<>{});
    const auto kept = filter(workgroup::inclusive_scan(products), [](auto v) { return v > 0; });
    workgroup::copy(workgroup::sort(kept), out);
  };
  EXPECT_EQ(fingerprints(group_arrays, groups_of_64), "bab383cac8455c4c");

  const auto reversed_copy = [](View<const int> in, View<int> out) {
    workgroup::copy(reverse(in), out);
  };
  EXPECT_EQ(fingerprints(reversed_copy, groups_of_64), "b2e209b9551cbd54");
}

}  // namespace
}  // namespace knap::test
