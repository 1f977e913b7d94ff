// What the cases of the searches, merges, runs, orders, segments and groupings share.
#pragma once

#include <knap/all.hpp>

#include "sweep/data.hpp"
#include "sweep/family_peers.hpp"

namespace knap::bench {

inline constexpr std::array<int64_t, 5> main_sizes{1000, 50'021, 2'000'003, 40'000'003,
                                                   150'000'001};
inline constexpr std::array<int64_t, 2> two_sizes{300'007, 40'000'003};

/// 32-bit words get more sizes than the other types.
template <class T>
std::span<const int64_t> sizes_for() {
  if constexpr (std::same_as<T, uint32_t>) return main_sizes;
  return two_sizes;
}

/// Makes a `Work::peer` of a function that takes the peers' class.
template <template <int, class> class Family, class T>
auto peer_of(auto call) {
  return [=](int version) {
    return version == 0 ? call(Family<0, Peer<T>>{}) : call(Family<newest_cub, Peer<T>>{});
  };
}

/// The offsets of rows of about `length`, or of very different lengths if that is 0.
inline Span<int> make_offsets(const Device& dev, int64_t size, int64_t length) {
  const Buffer<int64_t> lengths = run_lengths(make_runs(dev, size, length)).second;
  const Span<int> offsets = dev.zeros<int>(lengths.size() + 1);
  inclusive_scan(lengths, offsets.slice(1, offsets.size()));
  return offsets;
}

inline std::string name_of_runs(int64_t length) {
  return length == 0 ? "mixed" : "of " + std::to_string(length);
}

}  // namespace knap::bench
