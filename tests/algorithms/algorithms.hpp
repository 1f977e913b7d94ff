#pragma once

#include "support/conformance.hpp"

namespace knap::test {

/// `x * scale + shift`. Composing two is associative, and does not commute.
struct Affine {
  uint32_t scale;
  uint32_t shift;
  bool operator==(const Affine&) const = default;
};

inline constexpr auto then = [](auto f, auto g) {
  return decltype(f){f.scale * g.scale, f.shift * g.scale + g.shift};
};

/// Around the sizes of rows, runs and tiles, and over many tiles.
inline std::vector<int64_t> telling_sizes(const Conformance& test) {
  std::vector<int64_t> sizes{0,    1,    2,    31,   33,    1000,  4095,  4096,  4097,  7168,
                             7169, 8191, 8192, 8193, 12288, 12289, 16384, 16385, 40'001};
  if (test.is_fast()) sizes.insert(sizes.end(), {(1 << 20) - 1, 5'000'011});
  return sizes;
}

template <class T>
std::vector<T> random_bits(int64_t count) {
  std::mt19937_64 engine(static_cast<uint64_t>(count));
  return tabulate<T>(count, [&](int) { return detail::from_bits<T>(engine()); });
}

inline std::vector<Affine> random_maps(int64_t count) {
  std::mt19937 engine(static_cast<uint32_t>(count));
  return tabulate<Affine>(count, [&](int) {
    return Affine{static_cast<uint32_t>(engine() | 1), static_cast<uint32_t>(engine())};
  });
}

/// Floats by their bits, and with only the first difference shown.
template <class T>
testing::AssertionResult same(const std::vector<T>& got, const std::vector<T>& wanted) {
  if (got.size() != wanted.size())
    return testing::AssertionFailure() << got.size() << " elements, and not " << wanted.size();
  for (size_t i = 0; i < got.size(); ++i) {
    bool is_same = got[i] == wanted[i];
    if constexpr (detail::Real<T>) is_same = detail::to_bits(got[i]) == detail::to_bits(wanted[i]);
    if (is_same) continue;
    return testing::AssertionFailure()
           << "element " << i << " of " << got.size() << " is " << testing::PrintToString(got[i])
           << ", and not " << testing::PrintToString(wanted[i]);
  }
  return testing::AssertionSuccess();
}

}  // namespace knap::test

KNAP_STRUCT(knap::test::Affine, scale, shift);
