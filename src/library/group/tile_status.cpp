#include "library/group/tile_status.hpp"

#include "library/policies/policies.hpp"
#include "runtime/memory/memory.hpp"

namespace knap::library {
namespace {

int word_bytes(const Target& target) { return target.has_64_bit_atomics ? 8 : 4; }

int64_t words_per_value(const Target& target, const Layout& value) {
  int64_t count = 0;
  for (const detail::Field& field : value.fields)
    count += divide_up(ir::size_of(field.type), word_bytes(target) / 2);
  return count;
}

template <class Word>
constexpr int piece_bits = 4 * sizeof(Word);
template <class Word>
constexpr Word piece_mask = (Word{1} << piece_bits<Word>)-1;

template <class Word>
void store_pieces(const Array& words, Index word, const Scalars& value, const Var<uint32_t>& tag) {
  const Var<Word> high = cast<Word>(tag) << piece_bits<Word>;
  for (const ScalarRef scalar : value) {
    const int size = ir::size_of(type_of(scalar));
    const Var<uint64_t> bits = as<uint64_t>(
        detail::copy(detail::reinterpret(scalar, ir::unsigned_of_size(size)), Scalar::u64));
    for (int shift = 0; shift < 8 * size; shift += piece_bits<Word>)
      atomic_store(words.at<Word>(word++), high | (cast<Word>(bits >> shift) & piece_mask<Word>));
  }
}

template <class Word>
Var<uint32_t> load_pieces(const Array& words, const Index& first_word, const Scalars& value,
                          const Index& epoch) {
  Var<uint32_t> tag;
  Var<bool> is_torn = false;
  int count = 0;
  for (const ScalarRef scalar : value) {
    const int size = ir::size_of(type_of(scalar));
    Var<uint64_t> bits;
    for (int shift = 0; shift < 8 * size; shift += piece_bits<Word>, ++count) {
      const Var<Word> word = atomic_load(words.at<Word>(first_word + count));
      if (count == 0) tag = cast<uint32_t>(word >> piece_bits<Word>);
      if (count > 0) is_torn |= tag != cast<uint32_t>(word >> piece_bits<Word>);
      bits |= cast<uint64_t>(word & piece_mask<Word>) << shift;
    }
    detail::assign(scalar,
                   detail::reinterpret(detail::copy(bits.knap_ref(), ir::unsigned_of_size(size)),
                                       type_of(scalar)));
  }
  const Var<uint32_t> state = tag - cast<uint32_t>(epoch) * 4U;
  return select(is_torn | (state >= 4U), 0U, state);
}

}  // namespace

int64_t TileStatus::words_per_tile(const Target& target, const Layout& value) {
  const int64_t count = words_per_value(target, value) * (groups_may_wait(target) ? 1 : 2);
  const int64_t unit = 32 / word_bytes(target);
  return divide_up(count, unit) * unit;
}

void TileStatus::publish(const Index& tile, const Scalars& value,
                         const Var<uint32_t>& state) const {
  const Layout& layout = layout_for(value);
  Index word = tile * words_per_tile(target(), layout);
  if (!groups_may_wait(target()))
    word += select(state == code_of(TileState::has_prefix), words_per_value(target(), layout), 0);
  (target().has_64_bit_atomics
       ? store_pieces<uint64_t>
       : store_pieces<uint32_t>)(words, word, value, cast<uint32_t>(epoch) * 4U + state);
}

Var<uint32_t> TileStatus::read(const Index& tile, const Scalars& value) const {
  const Layout& layout = layout_for(value);
  const auto load = target().has_64_bit_atomics ? load_pieces<uint64_t> : load_pieces<uint32_t>;
  const Index first_word = tile * words_per_tile(target(), layout);
  Var<uint32_t> state = load(words, first_word, value, epoch);
  if (groups_may_wait(target())) return state;
  const Scalars prefix = detail::copy(value);
  const Var<uint32_t> of_prefix =
      load(words, first_word + words_per_value(target(), layout), prefix, epoch);
  detail::assign_each(value, select_each(of_prefix != 0U, prefix, value));
  return max(state, of_prefix);
}

HostTileStatus HostTileStatus::of(const ArrayCall& call, int64_t tiles, const Layout& value) {
  const Layout& word = layout_for({ir::unsigned_of_size(word_bytes(call.target()))});
  const int64_t count = tiles * TileStatus::words_per_tile(call.target(), value);
  if (!groups_may_wait(call.target())) return {call.allocate(word, count, true)};
  const auto [span, epoch] =
      detail::epoch_words({*call.device, call.options.stream}, count, call.options);
  return {span_of(span, word), epoch};
}

}  // namespace knap::library
