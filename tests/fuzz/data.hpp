// What the programs that are made of single array calls share.
#pragma once

#include <knap/all.hpp>

#include "fuzz/programs.hpp"
#include "support/sort_keys.hpp"

namespace knap::fuzz {

/// Draws the data of one step.
class DataRun {
 public:
  DataRun(const Device& dev, uint64_t data_seed) : dev_(dev), data_(data_seed) {}

 protected:
  int any_size() {
    return 1 + data_.below(data_.one_of({3, 70, 600, 5000, 30'000, 30'000, 70'000}));
  }

  template <class T>
  std::vector<T> any_keys(int size) {
    return test::make_keys<T>(
        static_cast<test::Keys>(data_.below(static_cast<int>(test::Keys::kinds))), size,
        data_.below(INT32_MAX));
  }

  /// Small whole numbers, whose sums are exact in any order.
  std::vector<float> any_weights(int size) {
    std::vector<float> weights(size);
    for (float& each : weights) each = static_cast<float>(data_.below(9) - 4);
    return weights;
  }

  /// The span may be unaligned.
  template <class T>
  Span<T> upload(const std::vector<T>& host) {
    const int offset = data_.one_of({0, 0, 1});
    const Span<T> span = dev_.alloc<T>(host.size() + offset).slice(offset, host.size() + offset);
    span.upload(host);
    return span;
  }

  Device dev_;
  Dice data_;
};

/// Each step has its own data, so that it fails in the same way when the others are left out.
template <class Run>
std::string run_each_step(const Program& program, uint64_t data_seed, const Device& dev) {
  for (const uint64_t each : program.steps) {
    try {
      std::string failure = Run{dev, data_seed ^ each}.step(Dice(each));
      if (!failure.empty()) return failure;
    } catch (const Error& error) {
      return error.what();
    }
  }
  return "";
}

}  // namespace knap::fuzz
