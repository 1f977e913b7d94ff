#include "ir/evaluate.hpp"

#include "ir/semantics.hpp"

namespace knap::ir {

uint64_t evaluate(ScalarOp op, Scalar from, Scalar to, uint64_t a, uint64_t b, uint64_t c) {
  return with_semantics(op, from, to, [&](auto compute) { return compute(a, b, c); });
}

}  // namespace knap::ir
