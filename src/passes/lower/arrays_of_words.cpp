#include "passes/lower/arrays_of_words.hpp"

namespace knap::passes {
namespace {

class WordRewriter : public Rewriter {
 public:
  explicit WordRewriter(const Function& function) : Rewriter(function), word_(function) {
    choose_words();
    for (Value v = 0; v < function.size(); ++v) {
      Op op = mapped(v);
      if (op.code == Opcode::allocate && word_[v] != Scalar::none) {
        op.type = word_[v];
        op.bits = (op.bits + 7) / 8 * 8;
      }
      const Scalar word = op.is_access() ? word_[function[v].args[0]] : Scalar::none;
      map[v] = word == Scalar::none ? add(std::move(op)) : access(op, word);
    }
  }

 private:
  using O = ScalarOp;

  /// A word has 32 bits, or 64 if the array has 64-bit atomics.
  void choose_words() {
    ir::PerValue<bool> has_long_atomics(source);
    for (const Op& op : source.ops) {
      if (op.code == Opcode::atomic && ir::size_of(op.type) == 8)
        has_long_atomics[op.args[0]] = true;
    }
    for (const Op& op : source.ops) {
      if (!op.is_access() || source[op.args[0]].code != Opcode::allocate) continue;
      if (op.type != source[op.args[0]].type)
        word_[op.args[0]] = has_long_atomics[op.args[0]] ? Scalar::u64 : Scalar::u32;
    }
  }

  /// As `bit_cast`, but an integer may also change its size.
  Value retype(Value value, Scalar type) {
    const auto bits_for = [](Scalar each) { return ir::unsigned_of_size(ir::size_of(each)); };
    const Scalar from = type_of(value);
    value = ir::is_float(from) ? bit_cast(value, bits_for(from)) : convert(value, bits_for(from));
    return ir::is_float(type) ? bit_cast(convert(value, bits_for(type)), type)
                              : convert(value, type);
  }

  Value on_word(Op op, Scalar word, Value index, std::initializer_list<Value> operands) {
    op.type = word;
    op.args = {op.args[0], index};
    for (const Value operand : operands) op.args.push_back(retype(operand, word));
    return add(std::move(op));
  }

  Value in_two_words(const Op& op) {
    const Value low = with_constant(O::mul, op.args[1], 2, true);
    const Value high = with_constant(O::add, low, 1, true);
    if (op.code == Opcode::store) {
      on_word(op, Scalar::u32, low, {op.args[2]});
      return on_word(op, Scalar::u32, high,
                     {with_constant(O::shr, retype(op.args[2], Scalar::u64), 32)});
    }
    const Value low_bits = convert(on_word(op, Scalar::u32, low, {}), Scalar::u64);
    const Value high_bits = convert(on_word(op, Scalar::u32, high, {}), Scalar::u64);
    return retype(binary(O::bit_or, low_bits, with_constant(O::shl, high_bits, 32)), op.type);
  }

  // Other items may be writing the rest of a word in shared memory, so all accesses are atomic.
  Value in_part_of_word(const Op& op, Scalar word) {
    const int parts = ir::size_of(word) / ir::size_of(op.type);
    const Value index = with_constant(O::shr, op.args[1], std::countr_zero<unsigned>(parts));
    const Value part = convert(with_constant(O::bit_and, op.args[1], parts - 1), word);
    const Value shift = with_constant(O::mul, part, ir::bits_of(op.type));
    const bool is_shared = (*this)[op.args[0]].space == ir::Space::shared;
    const auto atomic = [&](ir::Atomic kind) {
      return Op{.code = Opcode::atomic, .atomic = kind, .scope = Scope::workgroup, .args = op.args};
    };
    const Op load =
        is_shared ? atomic(ir::Atomic::load) : Op{.code = Opcode::load, .args = op.args};
    const Value old = on_word(load, word, index, {});
    const Value old_part = binary(O::shr, old, shift);
    if (op.code == Opcode::load) return retype(old_part, op.type);

    const Scalar bits = ir::unsigned_of_size(ir::size_of(op.type));
    const Value difference = convert(binary(O::bit_xor, old_part, retype(op.args[2], word)), bits);
    const Value flips = binary(O::shl, convert(difference, word), shift);
    if (is_shared) return on_word(atomic(ir::Atomic::bit_xor), word, index, {flips});
    // The xor above is unsafe in a local array: uninitialised memory may read differently each
    // time.
    const Value mask = binary(O::shl, integer(word, (1LL << ir::bits_of(op.type)) - 1), shift);
    const Value kept = binary(O::bit_and, old, unary(O::bit_not, mask));
    const Value given = binary(O::shl, retype(op.args[2], word), shift);
    return on_word(op, word, index, {binary(O::bit_or, kept, given)});
  }

  Value access(const Op& op, Scalar word) {
    if (ir::size_of(op.type) > ir::size_of(word)) return in_two_words(op);
    if (ir::size_of(op.type) < ir::size_of(word)) {
      if (op.code != Opcode::atomic) return in_part_of_word(op, word);
      ir::fail(op.location, "GLSL cannot have atomics of 32 and of 64 bits in one Shared array");
    }
    Op whole = op;
    whole.type = word;
    for (Value& operand : std::span(whole.args).subspan(2)) operand = retype(operand, word);
    const Value result = add(std::move(whole));
    return op.code == Opcode::store ? result : retype(result, op.type);
  }

  ir::PerValue<Scalar> word_;
};

}  // namespace

Function make_arrays_of_words(const Function& function) { return WordRewriter(function).finish(); }

}  // namespace knap::passes
