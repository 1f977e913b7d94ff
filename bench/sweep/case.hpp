// The sweep times each array call over many sizes, types, alignments, distributions and shapes.
#pragma once

#include <cmath>

#include "harness.hpp"
#include "sweep/peers.hpp"

namespace knap::bench {

/// Stands for a result, so that two can be compared without a download.
struct Digest {
  /// A hash of what must be exact, and a weighted sum of what may be rounded differently.
  uint64_t exact = 0;
  double rounded = 0;

  Digest operator+(Digest other) const {
    return {exact * 31 + other.exact, rounded + other.rounded};
  }
  bool matches(Digest other) const {
    return exact == other.exact && std::abs(rounded - other.rounded) <= 1e-3 * std::abs(rounded);
  }
};

/// One case, set up on one device.
struct Work {
  /// Queues knap's call.
  std::function<void()> run;
  std::function<Digest()> result;
  /// Does the same work with CUB's version 0 or 1, and returns the milliseconds, or infinity if
  /// that version has no such call.
  std::function<double(int version)> peer;
  /// Spoils the result, and restores any input that a call overwrites.
  std::function<void()> reset = [] {};
  /// If CUB has no such call, the peer only moves as many bytes, and this gives the right result in
  /// a plainer way.
  std::function<Digest()> wanted = {};
  /// Whether `reset` must come between any two runs.
  bool is_in_place = false;
};

struct Case {
  std::string algorithm;
  /// The type, the data and the shape.
  std::string what;
  int64_t size;
  std::function<Work(const Device&, int64_t size)> set_up;
  std::string peer = "CUB";

  std::string name() const { return algorithm + " " + what + " " + std::to_string(size); }
};

class Cases : public std::vector<Case> {
 public:
  void add(const std::string& algorithm, const std::string& what, std::span<const int64_t> sizes,
           const std::function<Work(const Device&, int64_t)>& set_up, const char* peer = "CUB") {
    for (const int64_t each : sizes) push_back({algorithm, what, each, set_up, peer});
  }
};

inline constexpr std::array<int64_t, 9> all_sizes{
    1000, 10'007, 50'021, 300'007, 2'000'003, 9'000'011, 40'000'003, 150'000'001, large};
inline constexpr std::array<int64_t, 3> some_sizes{300'007, 40'000'003, large};

void add_fold_cases(Cases& cases);
void add_move_cases(Cases& cases);
void add_sort_cases(Cases& cases);
void add_search_cases(Cases& cases);
void add_segment_cases(Cases& cases);
void add_axis_cases(Cases& cases);

/// Checks knap against the peer, and then times them. On CUDA the peer is the faster version of
/// CUB, and on any other device it is knap through CUDA.
Result race_case(const Case& one, const Device& dev, int rounds);

/// knap's element types as the peers see them.
template <class T>
using Peer = std::conditional_t<std::same_as<T, Vec3f>, nvcc::Triple, T>;

template <class T, int Rank>
Peer<T>* pointer(const Span<T, Rank>& span) {
  return reinterpret_cast<Peer<T>*>(native::pointer(span));
}

#ifdef KNAP_WITH_NEWER_CUB
inline constexpr int newest_cub = 1;
#else
inline constexpr int newest_cub = 0;
#endif

template <class T>
nvcc::Calls<Peer<T>> cub(int version) {
  return version == 0 ? nvcc::calls<0, Peer<T>>() : nvcc::calls<newest_cub, Peer<T>>();
}
template <class T>
nvcc::Sorts<Peer<T>> cub_sorts(int version) {
  return version == 0 ? nvcc::sorts<0, Peer<T>>() : nvcc::sorts<newest_cub, Peer<T>>();
}

}  // namespace knap::bench
