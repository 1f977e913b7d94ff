// The data of the rows for matrix products.
#pragma once

#include <fmt/format.h>

#include <knap/expressions.hpp>
#include <knap/matmul.hpp>

#include "harness.hpp"

namespace knap::bench {

struct GemmSizes {
  std::string name() const {
    const std::string matrix = rows == cols && cols == depth
                                   ? std::to_string(rows)
                                   : fmt::format("{}x{}x{}", rows, cols, depth);
    return fmt::format("{}{}_{}", batch > 1 ? fmt::format("{}_of_", batch) : "", matrix, layout);
  }

  int batch, rows, cols, depth;
  /// For A and then B: `t` if it is stored column by column, and else `n`.
  std::string_view layout = "nn";
};

/// The same on every device: floats from -1 to 1, or integers from -100 to 100.
template <class T>
Buffer<T> random_array(const Device& dev, int64_t size, uint32_t seed) {
  return evaluate(generate(dev, size, [seed](const Index& i) {
    Var<uint64_t> z =
        (cast<uint64_t>(i) + (cast<uint64_t>(param(seed)) << 40)) * 0x9E3779B97F4A7C15;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return cast<T>((cast<float>(z >> 40) * 0x1p-23F - 1) * (std::integral<T> ? 100 : 1));
  }));
}

template <class T, class Result>
struct Gemm {
  Gemm(const Device& on, GemmSizes given)
      : dev(on),
        sizes(given),
        a(matrices<T>(sizes.rows, sizes.depth, sizes.layout[0], 1)),
        b(matrices<T>(sizes.depth, sizes.cols, sizes.layout[1], 2)),
        c(matrices<Result>(sizes.rows, sizes.cols, 'n', 3)) {}

  template <class U>
  Span<U, 3> matrices(int64_t rows, int64_t cols, char layout, uint32_t seed) const {
    const Buffer<U> all = random_array<U>(dev, sizes.batch * rows * cols, seed);
    return layout == 't' ? all.reshape(sizes.batch, cols, rows).permuted(0, 2, 1)
                         : all.reshape(sizes.batch, rows, cols);
  }

  void run(MatmulOptions options = {}) const { copy(matmul(a, b, options), c); }

  Device dev;
  GemmSizes sizes;
  Span<T, 3> a, b;
  Span<Result, 3> c;
};

/// Compares every seventh element, within this part of the largest.
template <class T, int Rank>
void require_close(const Span<T, Rank>& ours, const Span<T, Rank>& theirs, double tolerance) {
  const auto number = [](T x) {
    if constexpr (detail::HalfFloat<T>) return static_cast<double>(static_cast<float>(x));
    return static_cast<double>(x);
  };
  const std::vector<T> got = ours.download(), wanted = theirs.download();
  double largest = 0;
  for (size_t i = 0; i < wanted.size(); i += 7)
    largest = std::max(largest, std::abs(number(wanted[i])));
  for (size_t i = 0; i < got.size(); i += 7) {
    if (!(std::abs(number(got[i]) - number(wanted[i])) <= tolerance * largest))
      require(false, fmt::format("element {} of a product is {}, and not {}", i, number(got[i]),
                                 number(wanted[i])));
  }
}

}  // namespace knap::bench
