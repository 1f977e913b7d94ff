// Random programs that are a list of steps. A step that is not legal where it stands does something
// simpler, so any of them can be left out. Sizes, numbers and data come from a second seed, which
// lets one compiled program serve several cases.
#pragma once

#include <fmt/ranges.h>

#include <knap/knap.hpp>
#include <random>

namespace knap::fuzz {

class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  int below(int64_t n) { return static_cast<int>(engine_() % static_cast<uint64_t>(n)); }
  template <class T>
  T one_of(std::initializer_list<T> options) {
    return options.begin()[below(std::ssize(options))];
  }
  /// The numbers below `n`, shuffled.
  std::vector<int> permutation(int64_t n) {
    std::vector<int> numbers(n);
    for (int i = 0; i < n; ++i) {
      numbers[i] = i;
      std::swap(numbers[i], numbers[below(i + 1)]);
    }
    return numbers;
  }

 private:
  std::mt19937_64 engine_;
};

struct Program {
  /// What is drawn once, such as the element type.
  uint64_t setting;
  /// Each step is drawn from its own seed.
  std::vector<uint64_t> steps;
};

// Each runs one case. It gives nothing if that was right, and otherwise the steps and what
// differed.

/// A chain of array calls, against the standard library and against storing every step.
std::string run_chain(const Program& program, uint64_t data_seed, const Device& dev);
/// `workgroup::` calls on views that overlap, against the standard library and on the check device.
std::string run_group_program(const Program& program, uint64_t data_seed, const Device& dev);
/// A `Function` of references, 16-bit floats and math functions, against its lambda called
/// directly.
std::string run_function(const Program& program, uint64_t data_seed, const Device& dev);

/// An `Items` kernel that reads clamped, wrapped and guarded neighbours, against the check device.
std::string run_grid(const Program& program, uint64_t data_seed, const Device& dev);

/// Sorts, histograms, folds and copies of varied data and layouts, against the standard library. A
/// device such as `cuda-miniature` takes the paths of large arrays with these small ones.
std::string run_algorithms(const Program& program, uint64_t data_seed, const Device& dev);

/// The same for searches, merges, runs, orders, segments, groupings, queues and maps.
std::string run_families(const Program& program, uint64_t data_seed, const Device& dev);
/// Permuted and broadcast views of high rank, and the calls along their axes, against plain loops.
std::string run_shapes(const Program& program, uint64_t data_seed, const Device& dev);
/// `matmul`, `attention` and loops of tile operations, against plain loops.
std::string run_matrices(const Program& program, uint64_t data_seed, const Device& dev);

/// Fourier transforms and convolutions, against the same in `long double`.
std::string run_fourier(const Program& program, uint64_t data_seed, const Device& dev);

/// Forward mode, reverse mode and differences of a random function, against each other.
std::string run_gradients(const Program& program, uint64_t data_seed, const Device& dev);
std::string run_tapes(const Program& program, uint64_t data_seed, const Device& dev);

/// Nothing if they have the same bytes.
template <class T>
std::string difference(const std::vector<T>& got, const std::vector<T>& wanted, const char* what) {
  if (got.size() != wanted.size())
    return fmt::format("{}: {} elements, and not {}", what, got.size(), wanted.size());
  const auto bytes_of = [](const T& element) {
    std::array<uint8_t, sizeof(T)> bytes{};
    std::copy_n(reinterpret_cast<const uint8_t*>(&element), sizeof(T), bytes.begin());
    return bytes;
  };
  for (size_t i = 0; i < got.size(); ++i) {
    const std::array both{bytes_of(got[i]), bytes_of(wanted[i])};
    if (both[0] != both[1])
      return fmt::format("{}: element {} of {} has the bytes {:02x}, and not {:02x}", what, i,
                         got.size(), fmt::join(both[0], " "), fmt::join(both[1], " "));
  }
  return "";
}

}  // namespace knap::fuzz
