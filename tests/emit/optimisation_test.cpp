// What the passes take out of the generated source, and what they put in.
#include <gtest/gtest.h>

#include <knap/knap.hpp>

namespace knap::test {
namespace {

template <class Body>
std::string cuda_for(Body body, const detail::Shape& shape = Groups{4, 64},
                     Views views = Views::whole_buffers) {
  return emit(Kernel{"k", body}, Target::parse("cuda:sm_90"), shape, views);
}

int occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

TEST(GeneratedCode, ConstantsFoldThroughVariablesAndBranches) {
  const std::string source = cuda_for([](View<int> out) {
    Var<int> v = 6;
    if_(v * 7 == 42, [&] { v += 36; }).else_([&] { out[1] = 1; });
    for (auto i : range(v, 3)) out[i] = 2;
    out[0] = v;
  });
  EXPECT_TRUE(source.ends_with("{\n  arg0[0] = 42;\n}\n")) << source;
}

TEST(GeneratedCode, RepeatedWorkIsDoneOnceAndUnusedWorkNever) {
  const std::string source = cuda_for([](View<const float> in, View<float> out) {
    Var<float> unused;
    for (const auto& each : in) unused += floor(each);
    out[item_id()] = sqrt(in[item_id()]);
    out[item_id()] += sqrt(in[item_id()]);
  });
  EXPECT_EQ(occurrences(source, "arg0["), 1) << source;
  EXPECT_EQ(occurrences(source, "sqrtf"), 1) << source;
  EXPECT_EQ(occurrences(source, "for ("), 0) << source;
}

TEST(GeneratedCode, OnlyABoundThatMayBeANegationIsHidden) {
  const auto is_hidden = [](auto bound) {
    const auto body = [=](View<int> x, Var<int> n) {
      for (auto i : range(local_id(), bound(n), 3)) x[i] += 1;
    };
    return cuda_for(body).find("hidden_zero") != std::string::npos;
  };
  EXPECT_TRUE(is_hidden([](auto n) { return -n; }));
  EXPECT_TRUE(is_hidden([](auto n) { return max(n * -1, 0); }));
  EXPECT_TRUE(is_hidden([](auto n) { return local_id() - n; }));
  EXPECT_FALSE(is_hidden([](auto n) { return min(n * 4 + 1, 1024); }));
  EXPECT_FALSE(is_hidden([](auto n) { return cast<int>(cast<uint32_t>(-n) >> 5); }));
}

TEST(GeneratedCode, AChoiceOfFloatsIsNeverConvertedOnTheDevice) {
  const Kernel choose{
      "k", [](View<uint32_t> x) { x[0] = cast<uint32_t>(bit_cast<float>(cast<int>(x[0] > 3U))); }};
  for (const char* target : {"cuda:sm_90", "opencl"})
    EXPECT_EQ(occurrences(emit(choose, Target::parse(target), Items{1}), "float"), 0) << target;
}

TEST(GeneratedCode, NeighboursInARowAreOneVectorOnACpu) {
  const Kernel row{
      "row", [](View<float> x, Index start) { x[start + item_id(0) * 32 + item_id(1)] += 1; }};
  const std::string source = emit(row, Target::parse("cpu:x86-64-v3"), Items{9, 32});
  EXPECT_EQ(occurrences(source, "gather"), 0) << source;
}

TEST(GeneratedCode, HalvesAndFastMathUseTheHardware) {
  const Kernel both{"both", [](View<float16> x) { x[0] = exp(x[1] * x[2]); }, {.math = Math::fast}};
  const auto has = [&](const char* target, const char* text) {
    return occurrences(emit(both, Target::parse(target), Items{1}), text) > 0;
  };
  EXPECT_TRUE(has("cuda:sm_90", "mul.rn.f16") && has("cuda:sm_90", "ex2.approx"));
  EXPECT_TRUE(has("opencl", "vstore_half_rte") && has("opencl", "native_exp2"));
  EXPECT_TRUE(has("cpu:x86-64-v3", "vcvtps2ph"));
}

TEST(GeneratedCode, GuardsAppearOnlyWhereTheyAreNeeded) {
  const auto divide_by = [](auto divisor) {
    return cuda_for([=](View<int> x) { x[0] = x[1] / divisor(x); });
  };
  EXPECT_EQ(occurrences(divide_by([](View<int>) { return local_id() + 1; }), "?"), 0);
  EXPECT_GT(occurrences(divide_by([](View<int> x) { return Var<int>(x[2]); }), "?"), 0);
}

TEST(GeneratedCode, ADivisionOfSmallValuesIsMadeIn32Bits) {
  const std::string source =
      cuda_for([](View<uint32_t> x) { x[0] = cast<uint32_t>(cast<int64_t>(x[1]) % 7); });
  EXPECT_EQ(occurrences(source, "long"), 0) << source;
}

TEST(GeneratedCode, AnAtomicWhoseResultIsUnreadIsAReduction) {
  const std::string source = cuda_for([](View<int> x) {
    atomic_add(x[0], 1);
    x[2] = atomic_add(x[1], 1);
  });
  EXPECT_EQ(occurrences(source, "red.relaxed.gpu.global.add.u32"), 1) << source;
  EXPECT_EQ(occurrences(source, "atomicAdd("), 1) << source;
}

TEST(GeneratedCode, SmallLaunchesIndexIn32Bits) {
  const auto shift = [](View<const float, 2> in, View<float, 2> out) {
    if_(item_id(1) + 1 < in.extent(1),
        [&] { out(item_id(0), item_id(1)) = in(item_id(0), item_id(1) + 1); });
  };
  EXPECT_EQ(occurrences(cuda_for(shift, Items{99, 99}), "long"), 0);
  EXPECT_GT(occurrences(cuda_for(shift, Items{99, 99}, Views::any), "long"), 0);
}

TEST(GeneratedCode, BytesMoveSixteenAtATime) {
  const auto invert = [](View<const uint8_t> in, View<uint8_t> out) {
    out[item_id()] = ~in[item_id()];
  };
  const std::string source = cuda_for(invert, Items{999});
  EXPECT_EQ(occurrences(source, "*(const uint4*)"), 1) << source;
  EXPECT_EQ(occurrences(source, "*(uint4*)"), 1) << source;
  EXPECT_EQ(occurrences(cuda_for(invert, Items{999}, Views::any), "uint4"), 0);
}

TEST(GeneratedCode, AFunctionIsEmittedOnce) {
  const Function root{"root", [](Var<float> x) { return sqrt(x); }};
  const std::string source = cuda_for([=](View<float> x) { x[0] = root(root(x[0])); });
  EXPECT_EQ(occurrences(source, "sqrtf"), 1) << source;
  EXPECT_EQ(occurrences(source, "root_function("), 3) << source;
}

TEST(GeneratedCode, ACpuLoadsARowOfATileAsOneVector) {
  const Kernel copy{"copy", [](View<const float, 2> in, View<float, 2> out) {
                      const Shared<float, 2> tile(4, 32);
                      tile(local_id(0), local_id(1)) = in(item_id(0), item_id(1));
                      barrier();
                      out(item_id(0), item_id(1)) = tile(3 - local_id(0), local_id(1));
                    }};
  const std::string source = emit(copy, Target::parse("cpu:x86-64-v4"), Groups{{2, 2}, {4, 32}});
  EXPECT_EQ(occurrences(source, "gather") + occurrences(source, "scatter"), 0) << source;
}

TEST(GeneratedCode, AReleaseInsideAFunctionFollowsTheGroupsCopy) {
  const auto has_barrier = [](std::memory_order order) {
    const Function publish{"publish", [=](View<int> flag) { atomic_store(flag[0], 1, order); }};
    const Kernel kernel{"copy_and_publish", [=](View<int> v, View<int> flag) {
                          workgroup::copy(workgroup::generate(100, [](Index) { return 1; }), v);
                          if_(local_id() == 0, [&] { publish(flag); });
                        }};
    return emit(kernel, Target::parse("cuda:sm_90"), Groups{1, 64}).find("__syncthreads") !=
           std::string::npos;
  };
  EXPECT_TRUE(has_barrier(std::memory_order_release));
  EXPECT_FALSE(has_barrier(std::memory_order_relaxed));
}

}  // namespace
}  // namespace knap::test
