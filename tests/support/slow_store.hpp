#pragma once

#include "support/conformance.hpp"

namespace knap::test {

/// Stores `value`, but late enough on a GPU that work which does not wait would come first.
struct SlowStore {
  explicit SlowStore(const Conformance& test) : rounds(test.is_fast() ? 2'000'000 : 10) {}

  void operator()(const Stream& stream, const Span<int>& x, int value) const {
    stream.launch(kernel, Items{x.size()}, x, value, rounds, 0);
  }

  int rounds;
  Kernel<void(View<int>, Var<int>, Var<int>, Var<int>)> kernel{
      "slow_store", [](View<int> x, Var<int> value, Var<int> count, Var<int> zero) {
        for (auto round : range(count)) value += (value ^ round) & zero;
        x[item_id()] = value;
      }};
};

}  // namespace knap::test
