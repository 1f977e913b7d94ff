// `Random`, a counter-based random number generator for kernels.
#pragma once

#include "knap/control.hpp"
#include "knap/detail/random.hpp"
#include "knap/elementary.hpp"

namespace knap {

/// A Philox4x32-10 generator inside a kernel. Its numbers depend only on the seed, the stream
/// number and how many 32-bit words have been drawn. A generator is a variable, so a copy draws the
/// same numbers again. Using one outside a kernel throws an `Error`.
class Random {
 public:
  /// Both arguments are integers, as `Var`s or host values. Give each work-item its own stream
  /// number, as in `Random rng{seed, item_id()}`.
  Random(const detail::AnyInteger& seed, const detail::AnyInteger& stream)
      : seed_(seed.value), stream_(stream.value) {}

  /// Draws the next 32-bit word.
  Var<uint32_t> bits(detail::Caller here = {});

  /// A uniform value in [0, 1), with the full precision of `T`. Draws one word, or two for
  /// `double`.
  template <detail::Real T = float>
  Var<T> uniform(detail::Caller here = {});

  /// A normal value with mean 0 and variance 1, computed by inverting the distribution function.
  /// Draws as many words as `uniform`.
  template <detail::Real T = float>
  Var<T> normal(detail::Caller here = {});

  /// Skips `count` words, in constant time.
  void discard(const detail::AnyInteger& count);

 private:
  template <class T>
  auto draw(detail::SourceLocation here) {
    Var<uint32_t> first = bits(here);
    if constexpr (sizeof(T) == 8) {
      return cast<uint64_t>(first) << 32 | bits(here);
    } else {
      return first;
    }
  }

  Var<uint64_t> seed_;
  Var<uint64_t> stream_;
  Var<uint64_t> drawn_;
  Var<Vec4u> block_;
};

// Implementation. Nothing below this line is part of the interface.

template <detail::Real T>
Var<T> Random::uniform(detail::Caller here) {
  constexpr int digits = std::numeric_limits<T>::digits;
  using Wide = std::conditional_t<sizeof(T) == 8, double, float>;
  const auto whole = draw<T>(here) >> (8 * sizeof(Wide) - digits);
  return cast<Wide>(whole) * (Wide{1} / static_cast<Wide>(uint64_t{1} << digits));
}

template <detail::Real T>
Var<T> Random::normal(detail::Caller here) {
  using namespace detail;
  using Wide = std::conditional_t<sizeof(T) == 8, double, float>;
  const auto word = draw<T>(here);
  const Var<Wide> probability = cast<Wide>(word | 1U) * (sizeof(T) == 8 ? 0x1p-64 : 0x1p-32);
  const Var<T> size = as_real<T>(
      call_math(MathFunction::normal_quantile, scalar<Wide>, scalars_of(probability))[0]);
  return select(word & 1U, -size, size);
}

}  // namespace knap
