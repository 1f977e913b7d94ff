#pragma once

#include "knap/control.hpp"
#include "knap/elementary.hpp"

namespace knap {
namespace detail {

/// Philox4x32-10. Each 64-bit argument is two of its words, the low one first.
Var<Vec4u> philox(const Var<uint64_t>& key, const Var<uint64_t>& counter_low,
                  const Var<uint64_t>& counter_high);

/// The bits of any integer.
struct RandomWord {
  template <ScalarOperand V>
    requires std::integral<Held<V>>
  RandomWord(V given, SourceLocation here = SourceLocation::current()) : value(given, here) {}
  Var<uint64_t> value;
};

}  // namespace detail

/// In a kernel: random numbers that depend only on the seed, the stream and how many have been
/// drawn. Give each item its own stream, as in `Random rng{seed, item_id()}`. It is a variable:
/// a copy draws the same numbers again.
class Random {
  using SourceLocation = detail::SourceLocation;

 public:
  Random(const detail::RandomWord& seed, const detail::RandomWord& stream)
      : seed_(seed.value), stream_(stream.value) {}

  /// The next 32 bits.
  Var<uint32_t> bits(SourceLocation here = SourceLocation::current());

  /// From 0 to below 1, evenly spaced with all the digits of `T`. A `double` takes two draws.
  template <detail::Real T = float>
  Var<T> uniform(SourceLocation here = SourceLocation::current()) {
    constexpr int digits = std::numeric_limits<T>::digits;
    using Wide = std::conditional_t<sizeof(T) == 8, double, float>;
    const auto whole = draw<T>(here) >> (8 * sizeof(Wide) - digits);
    return cast<Wide>(whole) * (Wide{1} / static_cast<Wide>(uint64_t{1} << digits));
  }

  /// With mean 0 and variance 1, from as many draws as `uniform`, by inverting the distribution.
  template <detail::Real T = float>
  Var<T> normal(SourceLocation here = SourceLocation::current()) {
    using namespace detail;
    using Wide = std::conditional_t<sizeof(T) == 8, double, float>;
    const auto word = draw<T>(here);
    const Var<Wide> probability = cast<Wide>(word | 1U) * (sizeof(T) == 8 ? 0x1p-64 : 0x1p-32);
    const Var<T> size = as_real<T>(
        call_math(MathFunction::normal_quantile, scalar<Wide>, scalars_of(probability))[0]);
    return select(word & 1U, -size, size);
  }

  /// Skips as many calls of `bits`, in constant time.
  void discard(const detail::RandomWord& count);

 private:
  template <class T>
  auto draw(SourceLocation here) {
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

}  // namespace knap
