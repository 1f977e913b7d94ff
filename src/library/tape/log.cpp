#include "library/tape/log.hpp"

namespace knap::library::tape {
namespace {

constexpr int64_t chunk = LogFormat::chunk;

Value with_bits_of(Recorder& r, Scalar type, Value value) {
  if (r.type_of(value) == type) return value;
  return r.add(
      {.code = Opcode::compute, .type = type, .operation = ScalarOp::bit_cast, .args = {value}});
}

/// The type of 32 or 64 bits that holds a value.
Scalar word_type(Scalar type) {
  return ir::size_of(type) >= 4 ? type : ir::is_float(type) ? Scalar::f32 : Scalar::i32;
}

std::optional<int> second_word(std::optional<int> place) {
  return place ? std::optional(*place + 1) : std::nullopt;
}

}  // namespace

LogCursor::LogCursor(Recorder& r, const LogFormat& format, const LogArguments& log)
    : r_(r), raw_{r}, log_(log) {
  using enum ScalarOp;
  if (!format.has_chains) return;
  const Value first = raw_.with(
      div, raw_.with(add, raw_.with(mul, log.items, format.fixed_words), 2 * chunk - 1), chunk);
  first_free_chunk_ = raw_(add, first, log.items);
  next_ = raw_.slot(raw_.with(mul, raw_(add, first, log.item), chunk));
}

Value LogCursor::fixed_index(int word) const {
  using enum ScalarOp;
  return raw_.with(add, raw_(add, raw_.with(mul, log_.items, word), log_.item), chunk);
}

Value LogCursor::load(Value index) const {
  return r_.add({.code = Opcode::load, .type = Scalar::u32, .args = {log_.words, index}});
}

// A link counts from the first free chunk.
void LogCursor::write_word(Value word, std::optional<int> place) const {
  using enum ScalarOp;
  const auto store = [&](Value index, Value value) {
    raw_.only_if(place ? no_value : raw_(lt, index, log_.size), [&] {
      r_.add({.code = Opcode::store, .type = Scalar::u32, .args = {log_.words, index, value}});
    });
  };
  if (place) return store(fixed_index(*place), word);
  const Value end = raw_.get(next_);
  raw_.only_if(raw_.with(eq, raw_.with(bit_and, end, chunk - 1), chunk - 1), [&] {
    const Value link = r_.add({.code = Opcode::atomic,
                               .type = Scalar::u32,
                               .atomic = ir::Atomic::add,
                               .args = {log_.words, r_.integer(0), r_.integer(1, Scalar::u32)}});
    store(end, link);
    raw_.set(next_,
             raw_.with(mul, raw_(add, first_free_chunk_, r_.convert(link, Scalar::i64)), chunk));
  });
  const Value index = raw_.get(next_);
  store(index, word);
  raw_.set(next_, raw_.with(add, index, 1));
}

Value LogCursor::read_word(std::optional<int> place) const {
  using enum ScalarOp;
  if (place) return load(fixed_index(*place));
  const Value end = raw_.get(next_);
  const Value linked =
      raw_.with(mul, raw_(add, first_free_chunk_, r_.convert(load(end), Scalar::i64)), chunk);
  const Value index = r_.compute(
      select, {raw_.with(eq, raw_.with(bit_and, end, chunk - 1), chunk - 1), linked, end});
  raw_.set(next_, raw_.with(add, index, 1));
  return load(index);
}

void LogCursor::write(Value value, std::optional<int> place) const {
  const Scalar type = word_type(r_.type_of(value));
  const Value bits =
      with_bits_of(r_, ir::unsigned_of_size(ir::size_of(type)), r_.convert(value, type));
  write_word(r_.convert(bits, Scalar::u32), place);
  if (ir::size_of(type) == 8)
    write_word(r_.convert(raw_.with(ScalarOp::shr, bits, 32), Scalar::u32), second_word(place));
}

Value LogCursor::read(Scalar type, std::optional<int> place) const {
  Value bits = read_word(place);
  if (ir::size_of(type) == 8) {
    const Value high =
        raw_.with(ScalarOp::shl, r_.convert(read_word(second_word(place)), Scalar::u64), 32);
    bits = raw_(ScalarOp::bit_or, high, r_.convert(bits, Scalar::u64));
  }
  return r_.convert(with_bits_of(r_, word_type(type), bits), type);
}

Value LogCursor::has_fitted() const { return raw_(ScalarOp::le, raw_.get(next_), log_.size); }

Value LogCursor::is_whole() const {
  using enum ScalarOp;
  const Value chunks = raw_(add, first_free_chunk_, r_.convert(load(r_.integer(0)), Scalar::i64));
  return raw_(le, raw_.with(mul, chunks, chunk), log_.size);
}

}  // namespace knap::library::tape
