#pragma once

#include <gtest/gtest.h>

#include <knap/knap.hpp>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "support/errors.hpp"

namespace knap::test {

/// Runs a test on every device present, on each narrower CPU target, and as the sequential C of
/// target `c`. KNAP_TEST_DEVICES, a list with commas, chooses others.
class Conformance : public testing::TestWithParam<std::string> {
 public:
  static std::vector<std::string> device_names();
  static Device open(const std::string& name);
  static std::string test_name(const testing::TestParamInfo<std::string>& info);

  /// `dev.launch`. As "nvrtc" or "radv", it runs on the CPU and also compiles the kernel for GPUs.
  template <class K, class... Arguments>
  void launch(const K& kernel, const detail::Shape& shape, const Arguments&... arguments) {
    try {
      dev.launch(kernel, shape, arguments...);
    } catch (const Error& error) {
      skip_if_feature_is_missing(error);
      throw;
    }
    if (GetParam() == "nvrtc") compile_with_nvrtc(kernel.knap_state(), shape);
    if (GetParam() == "radv") compile_with_radv(kernel.knap_state(), shape);
  }

  /// What one item of `body` stores in an array of `count`, which starts as zeros.
  template <class T, class Body>
  std::vector<T> run_one(int count, Body body) {
    const Buffer<T> out = dev.zeros<T>(count);
    launch(Kernel{"one", [body](View<T> view) { body(view); }}, Items{1}, out);
    return out.download();
  }

  /// Whether it runs the tests that are too slow for all devices.
  bool is_fast() const;

  Device dev = open(GetParam());

 private:
  /// Ends the test if the error is the refusal that the target says to expect.
  void skip_if_feature_is_missing(const Error& error) const;
  static void compile_with_nvrtc(detail::KernelState& kernel, const detail::Shape& shape);
  static void compile_with_radv(detail::KernelState& kernel, const detail::Shape& shape);
};

/// `first`, `first + 1` and so on.
template <class T>
std::vector<T> counting(int64_t count, T first = 0) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

/// `f(0)`, `f(1)` and so on.
template <class T, class F>
std::vector<T> tabulate(int64_t count, F f) {
  std::vector<T> values;
  values.reserve(count);
  for (int i = 0; i < count; ++i) values.push_back(static_cast<T>(f(i)));
  return values;
}

inline std::vector<int> random_ints(int64_t count, int low, int high) {
  std::mt19937 engine(static_cast<uint32_t>(count));
  return tabulate<int>(count,
                       [&](int) { return low + static_cast<int>(engine() % (high - low + 1)); });
}

}  // namespace knap::test
