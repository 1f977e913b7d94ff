#include "passes/cpu/interior.hpp"

#include "ir/evaluate.hpp"

namespace knap::passes {
namespace {

using enum ScalarOp;
using ir::Role;

/// No id reaches this, and bounds of up to 64 times this size can be added without overflow.
constexpr int64_t far = int64_t{1} << 54;

/// A guess at a size, in the small or the large launch.
constexpr std::array<int64_t, 2> guessed_size{64, 1 << 21};

bool is_tracked(Scalar type) {
  return type == Scalar::i32 || type == Scalar::u32 || type == Scalar::i64;
}

int64_t as_integer(uint64_t bits, Scalar type) {
  return static_cast<int64_t>(ir::evaluate(convert, type, Scalar::i64, bits));
}

/// A number that the user passes may be a radius, or it may be a size.
std::array<int64_t, 2> guesses_for(const ir::Parameter& p) {
  if (p.role == Role::extent) return guessed_size;
  return p.role == Role::value ? std::array<int64_t, 2>{3, guessed_size[1]}
                               : std::array<int64_t, 2>{1, 1};
}

}  // namespace

Interior::Interior(LaunchRewriter& out, const Position& row, int along, bool flattens_indices)
    : out_(out), row_(row), along_(along), flattens_indices_(flattens_indices), facts_(out.source) {
  for (Value v = 0; v < out.source.size(); ++v) study(v);
  for (Value v = out.source.size() - 1; v >= 0; --v) {
    if (!facts_[v].is_used) continue;
    is_simpler_ = true;
    if (facts_[v].fixed != no_value) continue;
    const Op& op = out.source[v];
    for (size_t i = 0; i < op.args.size(); ++i) {
      const bool matters = op.is_access()  ? i == 1
                           : op.is(select) ? op.args[i] == facts_[v].equals
                                           : i < 2;
      if (matters) facts_[op.args[i]].is_used = true;
    }
  }
}

std::optional<int64_t> Interior::slope_of(const Affine& a) const {
  const std::optional<uint64_t> bits = out_.bits(a.slopes[along_]);
  return bits ? std::optional(static_cast<int64_t>(*bits)) : std::nullopt;
}

/// Drops bounds that are too large to compute with.
Interior::Affine Interior::checked(Affine a) const {
  const auto is_modest = [&](Value v) {
    return v != no_value && out_.integer_range(v).within(-64 * far, 64 * far);
  };
  if (!slope_of(a) || !out_.integer_range(a.slopes[along_]).within(-1024, 1024) ||
      !is_modest(a.low) || !is_modest(a.high))
    a.low = a.high = no_value;
  return a;
}

Interior::Affine Interior::sum(const Affine& a, const Affine& b) {
  Affine total{};
  for (int d = along_; d <= out_.last; ++d)
    total.slopes[d] = out_.binary(add, a.slopes[d], b.slopes[d]);
  if (a.low == no_value || b.low == no_value) return total;
  return checked({total.slopes, out_.binary(add, a.low, b.low), out_.binary(add, a.high, b.high)});
}

Interior::Affine Interior::scaled(const Affine& a, Value factor) {
  Affine product{};
  for (int d = along_; d <= out_.last; ++d)
    product.slopes[d] = out_.binary(mul, a.slopes[d], factor);
  if (a.low == no_value) return product;
  // A product that may wrap has the range of its type, so `checked` drops it.
  const Value one = out_.binary(mul, a.low, factor);
  const Value other = out_.binary(mul, a.high, factor);
  if (checked({product.slopes, one, other}).low == no_value) return product;
  return {product.slopes, out_.binary(min, one, other), out_.binary(max, one, other)};
}

void Interior::require(Fact& fact, Value condition) {
  fact.to = out_.select(condition, fact.to, wide(0));
}

void Interior::require_at_least(Fact& fact, const Affine& a, int64_t least) {
  if (a.low == no_value) return require(fact, out_.constant(Scalar::boolean, 0));
  const int64_t slope = slope_of(a).value_or(0);
  const Value spare = out_.with_constant(sub, a.low, least);
  // Division rounds towards zero, which matters only for bounds below 0, where there are no items.
  if (slope > 0) {
    fact.from = out_.binary(
        max, fact.from, out_.with_constant(div, out_.binary(sub, wide(slope - 1), spare), slope));
  } else if (slope < 0) {
    fact.to = out_.binary(min, fact.to,
                          out_.with_constant(div, out_.with_constant(add, spare, -slope), -slope));
  } else {
    require(fact, out_.with_constant(ge, spare, 0));
  }
}

void Interior::require_at_most(Fact& fact, const Affine& a, int64_t most) {
  require_at_least(fact, scaled(a, wide(-1)), -most);
}

void Interior::study_fixed(Fact& fact, Value value) {
  fact.fixed = value;
  if (!is_tracked(out_.type_of(value))) return;
  const Value exact = out_.convert(value, Scalar::i64);
  const Value modest = out_.with_constant(max, out_.with_constant(min, exact, far), -far);
  if (modest != exact) require(fact, out_.binary(eq, modest, exact));
  fact.affine = {{wide(0), wide(0), wide(0)}, modest, modest};
}

void Interior::study_counter(Fact& fact, const Op& loop) {
  const std::optional<Affine>& begin = facts_[loop.args[0]].affine;
  const std::optional<Affine>& end = facts_[loop.args[1]].affine;
  if (!begin || !end || begin->low == no_value || end->low == no_value ||
      slope_of(*begin) != slope_of(*end))
    return;
  fact.affine = checked({begin->slopes, loop.downward ? end->low : begin->low,
                         loop.downward ? begin->high : end->high});
  Value& open_end = loop.downward ? fact.affine->low : fact.affine->high;
  open_end = out_.with_constant(add, open_end, loop.downward ? 1 : -1);
  for (int g = 0; g < 2; ++g) {
    const int64_t first = as_integer(facts_[loop.args[0]].guesses[g], loop.type);
    const int64_t last = as_integer(facts_[loop.args[1]].guesses[g], loop.type);
    // A window such as `range(-r, r + 1)` is usually near 0, whatever `r` is.
    fact.guesses[g] = ir::bits_of_integer(
        loop.type, std::clamp<int64_t>(0, std::min(first, last), std::max(first, last)));
  }
}

void Interior::study_arithmetic(Fact& fact, const Op& op) {
  const Fact& a = facts_[op.args[0]];
  const Fact& b = facts_[op.args.back()];
  if (!is_tracked(op.type) || !a.affine || !b.affine) return;
  const auto fixed = [&](const Fact& each) { return out_.convert(each.fixed, Scalar::i64); };
  if (op.is(add)) fact.affine = sum(*a.affine, *b.affine);
  if (op.is(sub)) fact.affine = difference(*a.affine, *b.affine);
  if (op.is(neg)) fact.affine = scaled(*a.affine, wide(-1));
  if (op.is(convert)) fact.affine = a.affine;
  if (op.is(mul) && b.fixed != no_value) fact.affine = scaled(*a.affine, fixed(b));
  if (op.is(mul) && a.fixed != no_value) fact.affine = scaled(*b.affine, fixed(a));
  if (op.is(shl) && b.fixed != no_value && out_.bits(b.fixed).value_or(64) < 10)
    fact.affine = scaled(*a.affine, out_.binary(shl, wide(1), fixed(b)));
  if (!fact.affine || op.type == Scalar::i64) return;
  // A narrower value is affine only where it does not wrap.
  if (fact.affine->low == no_value) return fact.affine.reset();
  const IntegerRange limits = IntegerRange::of_type(op.type);
  require_at_least(fact, *fact.affine, static_cast<int64_t>(limits.lowest));
  require_at_most(fact, *fact.affine, static_cast<int64_t>(limits.highest));
}

/// A comparison, `min` or `max`.
void Interior::study_choice(Fact& fact, const Op& op) {
  const Fact& a = facts_[op.args[0]];
  const Fact& b = facts_[op.args[1]];
  if (!a.affine || !b.affine) return;
  const Affine excess = difference(*a.affine, *b.affine);
  if (excess.low == no_value || slope_of(excess) == 0) return;
  const Scalar type = out_.source[op.args[0]].type;
  const auto is_above = [&](int g) {
    return ir::evaluate(gt, type, Scalar::boolean, a.guesses[g], b.guesses[g]) != 0;
  };
  bool a_is_above = is_above(0);
  if (op.type == Scalar::boolean) {
    if (is_above(1) != a_is_above) return;
    fact.outcome = ir::evaluate(op.operation, Scalar::i32, Scalar::boolean, a_is_above ? 1 : 0,
                                a_is_above ? 0 : 1) != 0;
  } else {
    // The operand that follows the id wins, unless it does so in neither guess.
    const bool a_wins = slope_of(*a.affine) != 0;
    a_is_above = a_wins == op.is(max);
    if (is_above(0) != a_is_above && is_above(1) != a_is_above) return;
    follow(fact, op.args[a_wins ? 0 : 1]);
  }
  const bool may_tie = !fact.outcome || (ir::evaluate(op.operation, Scalar::i32, Scalar::boolean, 0,
                                                      0) != 0) == fact.outcome;
  a_is_above ? require_at_least(fact, excess, may_tie ? 0 : 1)
             : require_at_most(fact, excess, may_tie ? 0 : -1);
  fact.is_used = true;
}

void Interior::study_select(Fact& fact, const Op& op) {
  const std::optional<bool> outcome = facts_[op.args[0]].outcome;
  if (outcome && is_tracked(op.type)) follow(fact, op.args[*outcome ? 1 : 2]);
}

void Interior::follow(Fact& fact, Value operand) {
  fact.equals = operand;
  fact.affine = facts_[operand].affine;
  fact.guesses = facts_[operand].guesses;
}

/// A wrap-around, as in `(x + 1) % n` or `(x - 1 + n) % n`.
void Interior::study_remainder(Fact& fact, const Op& op) {
  const Fact& a = facts_[op.args[0]];
  const Fact& n = facts_[op.args[1]];
  if (!a.affine || !n.affine || n.fixed == no_value || slope_of(*a.affine).value_or(0) == 0) return;
  const auto turns = [&](int g) {
    return ir::evaluate(div, op.type, op.type, a.guesses[g], n.guesses[g]);
  };
  // A short period, as in `x % 3`, would leave almost no interior.
  if (turns(1) > 1 || (turns(1) == 0 && turns(0) != 0)) return;
  const Affine reduced = turns(1) == 0 ? *a.affine : difference(*a.affine, *n.affine);
  const Affine excess = difference(reduced, *n.affine);
  if (excess.low == no_value) return;
  require_at_least(fact, reduced, 0);
  require_at_most(fact, excess, -1);
  fact.equals = op.args[0];
  fact.subtracts = turns(1) == 1;
  fact.affine = reduced;
  fact.is_used = true;
}

/// The index can count along the merged run if the view's rows follow each other without gaps.
void Interior::study_access(Fact& fact, const Op& op) {
  const std::optional<Affine>& index = facts_[op.args[1]].affine;
  if (!flattens_indices_ || !index || slope_of(*index) == 0) return;
  int inner = out_.last;
  while (inner > along_ && out_.bits(out_.counts[inner]) == 1) --inner;
  auto step = static_cast<int64_t>(out_.bits(index->slopes[inner]).value_or(0));
  if (step == 0 && inner == along_ &&
      inner < out_.last)  // as in a column, whose stride is usually 1
    step = static_cast<int64_t>(out_.bits(index->slopes[out_.last]).value_or(0));
  if (step == 0) return;
  Value pitch = wide(step);
  for (int d = inner; d >= along_; --d) {
    const Value is_dense = out_.binary(eq, index->slopes[d], pitch);
    if (out_.bits(is_dense) == 0) return;
    require(fact, out_.binary(bit_or, is_dense, out_.with_constant(eq, out_.counts[d], 1)));
    pitch = out_.binary(mul, pitch, out_.counts[d]);
  }
  fact.step = step;
  fact.is_used = true;
}

void Interior::study(Value v) {
  const Op& op = out_.source[v];
  Fact& fact = facts_[v];
  fact.from = wide(0);
  fact.to = wide(far);
  const auto guess = [&](std::array<int64_t, 2> values) {
    if (ir::is_integer(op.type))
      fact.guesses = {ir::bits_of_integer(op.type, values[0]),
                      ir::bits_of_integer(op.type, values[1])};
  };
  const auto dimension = static_cast<int>(op.index);
  if (op.code == Opcode::constant) {
    fact.guesses = {op.bits, op.bits};
    study_fixed(fact, out_.add(op));
  } else if (op.code == Opcode::parameter && !op.is_array()) {
    guess(guesses_for(out_.source.parameters[op.index]));
    study_fixed(fact, out_.map[v]);
  } else if (op.code == Opcode::launch_count) {
    guess(guessed_size);
    study_fixed(fact, out_.counts[dimension]);
  } else if (op.code == Opcode::launch_id && dimension < along_) {
    guess({guessed_size[0] / 2, guessed_size[1] / 2});
    study_fixed(fact, row_[dimension]);
  } else if (op.code == Opcode::launch_id) {
    // The guesses lie on both sides of the middle, so that a test of the middle has no usual side.
    if (dimension == along_) guess({guessed_size[0] / 4, guessed_size[1] / 4 * 3});
    fact.affine = {
        {wide(0), wide(0), wide(0)},
        wide(0),
        dimension == along_ ? wide(0) : out_.with_constant(add, out_.counts[dimension], -1)};
    fact.affine->slopes[dimension] = wide(1);
  } else if (op.code == Opcode::for_) {
    study_counter(fact, op);
  } else if (op.is_access()) {
    study_access(fact, op);
  } else if (op.code == Opcode::compute) {
    for (int g = 0; g < 2; ++g) {
      const auto of = [&](size_t i) {
        return i < op.args.size() ? facts_[op.args[i]].guesses[g] : 0;
      };
      fact.guesses[g] =
          ir::evaluate(op.operation, out_.source[op.args[0]].type, op.type, of(0), of(1), of(2));
    }
    Op hoisted = op;
    for (Value& arg : hoisted.args) arg = facts_[arg].fixed;
    // Index arithmetic that a guard would have skipped may overflow here.
    hoisted.addressing = false;
    if (std::ranges::count(hoisted.args, no_value) == 0)
      return study_fixed(fact, out_.add(hoisted));
    if (op.is(min) || op.is(max) || ir::is_comparison(op.operation)) return study_choice(fact, op);
    if (op.is(select)) return study_select(fact, op);
    op.is(rem) ? study_remainder(fact, op) : study_arithmetic(fact, op);
  }
}

std::pair<Value, Value> Interior::within(Value begin, Value end) {
  Value from = begin;
  Value to = end;
  for (Value v = 0; v < out_.source.size(); ++v) {
    if (!facts_[v].is_used) continue;
    if (out_.bits(facts_[v].from) != 0) from = out_.binary(max, from, facts_[v].from);
    to = out_.binary(min, to, facts_[v].to);
  }
  if (from == begin && to == end) return {begin, end};
  if (from != begin) from = out_.binary(min, from, end);
  return {from, out_.binary(max, from, to)};
}

/// The value with the run's ids taken as 0, in 64 bits.
Value Interior::without_ids(Value v, const Position& id, const ir::PerValue<Value>& earlier) {
  const Op& op = out_.source[v];
  const Fact& fact = facts_[v];
  if (fact.equals != no_value) {
    return fact.subtracts ? out_.binary(sub, earlier[fact.equals], earlier[op.args[1]])
                          : earlier[fact.equals];
  }
  if (op.code == Opcode::compute && fact.fixed == no_value) {
    if (op.is(convert)) return earlier[op.args[0]];
    return op.is(neg) ? out_.unary(neg, earlier[op.args[0]])
                      : out_.binary(op.operation, earlier[op.args[0]], earlier[op.args[1]]);
  }
  if (op.code == Opcode::launch_id && fact.fixed == no_value) return wide(0);
  Value rest = out_.convert(out_.map[v], Scalar::i64);
  for (int d = along_; d <= out_.last && fact.affine; ++d)
    rest = out_.binary(sub, rest, out_.binary(mul, id[d], fact.affine->slopes[d]));
  return rest;
}

void Interior::copy_body(const Position& id, Value flat) {
  ir::PerValue<Value> rests(out_.source, no_value);
  for (Value v = 0; v < out_.source.size(); ++v) {
    const Fact& fact = facts_[v];
    Value& copied = out_.map[v];
    if (fact.outcome) {
      copied = out_.constant(Scalar::boolean, *fact.outcome ? 1 : 0);
    } else if (fact.equals != no_value) {
      copied = out_.map[fact.equals];
      if (fact.subtracts) copied = out_.binary(sub, copied, out_.map[out_.source[v].args[1]]);
    } else if (fact.step != 0) {
      Op access = out_.mapped(v);
      access.args[1] =
          out_.binary(add, rests[out_.source[v].args[1]], out_.with_constant(mul, flat, fact.step));
      copied = out_.add(std::move(access));
    } else {
      out_.copy_body(id, v, v + 1);
    }
    if (flattens_indices_ && fact.is_used && fact.affine) rests[v] = without_ids(v, id, rests);
  }
}

}  // namespace knap::passes
