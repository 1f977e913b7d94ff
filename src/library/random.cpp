// Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3".
#include "library/values.hpp"

namespace knap {
namespace {

Var<uint32_t> low_word(const Var<uint64_t>& value) { return cast<uint32_t>(value); }
Var<uint32_t> high_word(const Var<uint64_t>& value) { return cast<uint32_t>(value >> 32); }

Var<Vec4u> philox_rounds(Var<uint64_t> key, Var<uint64_t> low, Var<uint64_t> high) {
  Var<Vec4u> words{low_word(low), high_word(low), low_word(high), high_word(high)};
  for (uint32_t round = 0; round < 10; ++round) {
    const Var<uint64_t> first = cast<uint64_t>(words.x) * uint64_t{0xD2511F53};
    const Var<uint64_t> second = cast<uint64_t>(words.z) * uint64_t{0xCD9E8D57};
    words = Var<Vec4u>{
        high_word(second) ^ words.y ^ (low_word(key) + round * 0x9E3779B9U), low_word(second),
        high_word(first) ^ words.w ^ (high_word(key) + round * 0xBB67AE85U), low_word(first)};
  }
  return words;
}

}  // namespace

Var<Vec4u> detail::philox(const Var<uint64_t>& key, const Var<uint64_t>& counter_low,
                          const Var<uint64_t>& counter_high) {
  return library::library_function<philox_rounds>("philox")(key, counter_low, counter_high);
}

// The count changes outside the branch, so that in straight code it is a constant at every draw.
Var<uint32_t> Random::bits(Here here) {
  const Var<int> place = cast<int>(drawn_, here) & 3;
  if_(place == 0, [&] { block_ = detail::philox(seed_, drawn_ >> 2, stream_); });
  drawn_ += 1U;
  return block_[place];
}

void Random::discard(const detail::RandomWord& count) {
  drawn_ += count.value;
  if_(drawn_ & 3U, [&] { block_ = detail::philox(seed_, drawn_ >> 2, stream_); });
}

}  // namespace knap
