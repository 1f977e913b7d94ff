// The type-erased interface to knap/matmul.hpp, which src/library/matmul implements.
#pragma once

#include "knap/detail/library.hpp"

namespace knap::detail {

HostArray matrix_product(const HostArray& a, const HostArray& b, const Layout& result,
                         bool allows_tf32, SourceLocation here);
HostArray attended(const HostArray& queries, const HostArray& keys, const HostArray& values,
                   bool is_causal, std::optional<double> scale, SourceLocation here);

/// A vector loses the dimension that it is given to make it a matrix.
consteval int rank_of_product(int a, int b) {
  return std::max(std::max(a, b) - (a == 1 || b == 1 ? 1 : 0), 1);
}

}  // namespace knap::detail
