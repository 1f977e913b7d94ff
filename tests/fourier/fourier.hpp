#pragma once

#include <knap/expressions.hpp>

#include "algorithms/algorithms.hpp"
#include "support/fourier.hpp"

namespace knap::test {

using Cf = std::complex<float>;
using Cd = std::complex<double>;

template <class T, class... Extent>
Buffer<T, sizeof...(Extent)> signal_on(const Device& dev, Extent... extents) {
  const int64_t size = (int64_t{extents} * ...);
  Buffer<T, sizeof...(Extent)> a = dev.alloc<T>(extents...);
  a.upload(random_signal<T>(size, size + sizeof...(Extent)));
  return a;
}

/// Within a few units in the last place of the array's type, as a whole.
template <class A>
testing::AssertionResult is_close(const A& got, const HostGrid& expected) {
  const double bound = 6 * std::numeric_limits<detail::FourierPartOf<A>>::epsilon();
  const HostGrid found = grid_of(got);
  const double error = relative_error(found, expected);
  if (error <= bound) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "the error is " << error << " for " << testing::PrintToString(found.shape)
         << ", where the expected shape is " << testing::PrintToString(expected.shape);
}

}  // namespace knap::test
