// The generator behind `Random`.
#pragma once

#include "knap/aggregates.hpp"

namespace knap::detail {

/// One block of Philox4x32-10. Each 64-bit argument supplies two 32-bit words, low word first.
Var<Vec4u> philox(const Var<uint64_t>& key, const Var<uint64_t>& counter_low,
                  const Var<uint64_t>& counter_high);

/// Any integer, as a `Var` or a host value, converted to 64 bits.
struct AnyInteger {
  template <ScalarOperand V>
    requires std::integral<Held<V>>
  AnyInteger(V given, Caller here = {}) : value(given, here) {}
  Var<uint64_t> value;
};

}  // namespace knap::detail
