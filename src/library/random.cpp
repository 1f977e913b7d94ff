// Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3".
#include "library/values.hpp"

namespace knap {
namespace {

Var<uint32_t> low_word(const Var<uint64_t>& value) { return cast<uint32_t>(value); }
Var<uint32_t> high_word(const Var<uint64_t>& value) { return cast<uint32_t>(value >> 32); }

/// Returns the high word and the low word of the 64-bit product.
std::array<Var<uint32_t>, 2> product(const Var<uint32_t>& a, uint32_t b) {
  if (execution_of(target()) == Execution::simd) return {library::high_product(a, b), a * b};
  const Var<uint64_t> whole = cast<uint64_t>(a) * b;
  return {high_word(whole), low_word(whole)};
}

Var<Vec4u> philox_rounds(Var<uint64_t> key, Var<uint64_t> low, Var<uint64_t> high) {
  Var<Vec4u> words{low_word(low), high_word(low), low_word(high), high_word(high)};
  for (uint32_t round = 0; round < 10; ++round) {
    const auto [x_high, x_low] = product(words.x, 0xD2511F53);
    const auto [z_high, z_low] = product(words.z, 0xCD9E8D57);
    words = Var<Vec4u>{z_high ^ words.y ^ (low_word(key) + round * 0x9E3779B9U), z_low,
                       x_high ^ words.w ^ (high_word(key) + round * 0xBB67AE85U), x_low};
  }
  return words;
}

}  // namespace

Var<Vec4u> detail::philox(const Var<uint64_t>& key, const Var<uint64_t>& counter_low,
                          const Var<uint64_t>& counter_high) {
  return library::library_function<philox_rounds>("philox")(key, counter_low, counter_high);
}

// The count changes outside the branch, so in straight-line code it is a constant at each draw.
Var<uint32_t> Random::bits(detail::Caller here) {
  const Var<int> position = cast<int>(drawn_, here) & 3;
  if_(position == 0, [&] { block_ = detail::philox(seed_, drawn_ >> 2, stream_); });
  drawn_ += 1U;
  return block_[position];
}

void Random::discard(const detail::AnyInteger& count) {
  drawn_ += count.value;
  if_(drawn_ & 3U, [&] { block_ = detail::philox(seed_, drawn_ >> 2, stream_); });
}

}  // namespace knap
