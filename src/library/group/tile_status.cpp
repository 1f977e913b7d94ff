#include "library/group/tile_status.hpp"

#include "runtime/memory/memory.hpp"

namespace knap::library {

int64_t TileStatus::words_per_tile(const Layout& value) {
  int64_t count = 0;
  for (const detail::Field& field : value.fields) count += ir::size_of(field.type) == 8 ? 2 : 1;
  return divide_up(count, 4) * 4;
}

void TileStatus::publish(const Index& tile, const Scalars& value,
                         const Var<uint32_t>& state) const {
  const Var<uint64_t> tag = cast<uint64_t>(cast<uint32_t>(epoch) * 4U + state) << 32;
  Index word = tile * words_per_tile(layout_for(value));
  for (const ScalarRef scalar : value) {
    const int size = ir::size_of(type_of(scalar));
    const Var<uint64_t> bits = as<uint64_t>(
        detail::copy(detail::reinterpret(scalar, ir::unsigned_of_size(size)), Scalar::u64));
    for (int shift = 0; shift < 8 * size; shift += 32)
      atomic_store(words.at<uint64_t>(word++), tag | (bits >> shift & UINT32_MAX));
  }
}

Var<uint32_t> TileStatus::read(const Index& tile, const Scalars& value) const {
  const Index first_word = tile * words_per_tile(layout_for(value));
  Var<uint32_t> tag;
  Var<bool> is_torn = false;
  int count = 0;
  for (const ScalarRef scalar : value) {
    const int size = ir::size_of(type_of(scalar));
    Var<uint64_t> bits;
    for (int shift = 0; shift < 8 * size; shift += 32, ++count) {
      const Var<uint64_t> word = atomic_load(words.at<uint64_t>(first_word + count));
      if (count == 0) tag = cast<uint32_t>(word >> 32);
      if (count > 0) is_torn |= tag != cast<uint32_t>(word >> 32);
      bits |= (word & UINT32_MAX) << shift;
    }
    detail::assign(scalar,
                   detail::reinterpret(detail::copy(bits.knap_ref(), ir::unsigned_of_size(size)),
                                       type_of(scalar)));
  }
  const Var<uint32_t> state = tag - cast<uint32_t>(epoch) * 4U;
  return select(is_torn | (state >= 4U), 0U, state);
}

HostTileStatus HostTileStatus::of(const ArrayCall& call, int64_t tiles, const Layout& value,
                                  bool has_ticket) {
  const Layout& word = detail::layout_of<uint64_t>();
  const int64_t count = tiles * TileStatus::words_per_tile(value);
  if (has_ticket) return {call.allocate(word, count + 1, true)};
  const auto [span, epoch] =
      detail::epoch_words({*call.device, call.options.stream}, count, call.options);
  return {span_of(span, word), epoch};
}

}  // namespace knap::library
