// Whole generated files, kept so that a change to them is seen and judged. To accept one, run
// these tests with KNAP_UPDATE_GOLDEN=1.
//
// Compilers evaluate an operator's two sides in different orders, which reorders loads and
// renumbers temporaries; so no expression here has work on both sides.
#include <gtest/gtest.h>

#include <fstream>
#include <knap/knap.hpp>
#include <sstream>

namespace knap::test {
namespace {

template <class K>
void expect_golden(const std::string& file, const K& kernel, const std::string& target,
                   const detail::Shape& shape) {
  const std::string path = "emit/golden/" + file;
  const std::string source = emit(kernel, Target::parse(target), shape);
  if (std::getenv("KNAP_UPDATE_GOLDEN") != nullptr) std::ofstream(path) << source;
  EXPECT_EQ(source, (std::ostringstream() << std::ifstream(path).rdbuf()).str()) << path;
}

TEST(Golden, Saxpy) {
  const Kernel saxpy{"saxpy",
                     [](Var<float> a, View<const float> x, View<float> y) {
                       const Index i = item_id();
                       y[i] += a * x[i];
                     },
                     {.parameter_names = {"a", "x", "y"}}};
  expect_golden("saxpy.cu", saxpy, "cuda:sm_90", Items{1000});
  expect_golden("saxpy.cl", saxpy, "opencl", Items{1000});
  expect_golden("saxpy.comp", saxpy, "glsl", Items{1000});
  expect_golden("saxpy.metal", saxpy, "metal", Items{1000});
  expect_golden("saxpy.c", saxpy, "c", Items{1000});
  expect_golden("saxpy.avx2.c", saxpy, "cpu:x86-64-v3", Items{1000});
}

TEST(Golden, TreeSum) {
  const Kernel tree_sum{"tree_sum",
                        [](View<const float> in, View<float> sums) {
                          const Shared<float> partial(group_size(), "partial");
                          const auto me = local_id();
                          Var<float> sum{0, "sum"};
                          for (const auto& each : parallel(in)) sum += each;
                          partial[me] = sum;
                          Var<int> half{group_size() / 2, "half"};
                          while_([&] { return half > 0; },
                                 [&] {
                                   barrier();
                                   if_(me < half, [&] { partial[me] += partial[me + half]; });
                                   half /= 2;
                                 });
                          if_(me == 0, [&] { sums[group_id()] = partial[0]; });
                        },
                        {.parameter_names = {"in", "sums"}}};
  expect_golden("tree_sum.cu", tree_sum, "cuda:sm_90", Groups{8, 128});
  expect_golden("tree_sum.comp", tree_sum, "glsl", Groups{8, 128});
  expect_golden("tree_sum.c", tree_sum, "c", Groups{8, 128});
}

}  // namespace
}  // namespace knap::test
