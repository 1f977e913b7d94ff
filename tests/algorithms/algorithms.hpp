#pragma once

#include <set>

#include "library/policies/sort_policies.hpp"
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

/// Small sizes, those around the tiles that this device's policies give 32-bit elements, and some
/// that cover many tiles.
inline std::vector<int64_t> telling_sizes(const Conformance& test) {
  using namespace library;
  const Target& target = test.dev.target();
  const Layout& word = detail::layout_of<uint32_t>();
  std::set<int64_t> sizes{0, 1, 2, 31, 33, 1000, 40'001};
  for (const TilePolicy tile : {reduce_policy(target, word, 4, true).tile,
                                scan_policy(target, word, 0), filter_policy(target, word, 0).tile,
                                onesweep_policy(target, word, detail::Scalar::u32, 0).tile})
    sizes.insert({tile.size() - 1, tile.size(), tile.size() + 1});
  if (test.is_fast()) sizes.insert({(1 << 20) - 1, 5'000'011});
  return {sizes.begin(), sizes.end()};
}

/// Sizes for the calls that cut their work into balanced tiles. The largest takes the paths for
/// many tiles.
inline std::vector<int64_t> tiled_sizes(const Conformance& test) {
  if (library::is_miniature(test.dev.target())) return {0, 1, 2, 33, 191, 192, 193, 2500};
  return {0, 1, 2, 33, 3839, 3841, 20'011, test.is_fast() ? 600'011 : 70'001};
}

/// `rows + 1` offsets that cover `size` elements with empty, short and long rows.
inline std::vector<int> mixed_offsets(int64_t size, uint32_t seed) {
  std::mt19937 engine(seed);
  std::vector<int> offsets{0};
  while (offsets.back() < size) {
    const uint32_t kind = engine() % 64;
    if (kind == 0) offsets.insert(offsets.end(), engine() % (size / 8 + 2), offsets.back());
    const int64_t length = kind == 1  ? engine() % (size / 3 + 2)
                           : kind < 8 ? engine() % 200
                                      : engine() % 6;
    offsets.push_back(static_cast<int>(std::min(offsets.back() + length, size)));
  }
  return offsets;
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
