#include <cmath>
#include <random>

#include "fuzz/case.hpp"
#include "ir/evaluate.hpp"

struct Mixed {
  bool flag;
  knap::Vec3f position;
  int16_t small;
  double weight;
};
KNAP_STRUCT(Mixed, flag, position, small, weight);

namespace knap::fuzz {
namespace {

class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  Case make() {
    Case c;
    c.grouped = chance(50);
    simple_ = !c.grouped && chance(50);  // which is when a GPU thread takes several items
    const int rank = chance(70) ? 1 : 2 + below(2);
    c.count.rank = c.group_size.rank = rank;
    for (int d = 0; d < rank; ++d) {
      const bool is_last = d == rank - 1;
      c.count.sizes[d] = c.grouped || !is_last ? 1 + below(3) : one_of({1, 5, 16, 37, 64, 131});
      if (c.grouped)
        c.group_size.sizes[d] = is_last ? one_of({1, 3, 8, 16, 32, 40, 64}) : 1 + below(3);
    }
    c.run = one_of({1, 1, 2, 4});
    const bool dense = chance(simple_ ? 85 : 50);
    for (Array& array : c.inputs) array = make_array(dense);
    for (Array& array : c.outputs) array = make_array(dense);
    if (chance(40)) c.inputs[1].layout = c.inputs[0].layout;
    c.outputs_alias = chance(20);
    if (c.outputs_alias) c.outputs[1] = c.outputs[0];
    c.large = chance(20);
    c.checked = !simple_ && chance(4);
    c.keeps_digest = !simple_ || chance(50);
    c.data_seed = random_();
    budget_ = 4;
    c.function = block(1);
    budget_ = 14;
    while (budget_ > 0) c.kernel.push_back(statement(0));
    return c;
  }

 private:
  int below(int n) { return static_cast<int>(random_() % n); }
  bool chance(int percent) { return below(100) < percent; }
  template <class T>
  T one_of(std::initializer_list<T> options) {
    return options.begin()[below(static_cast<int>(options.size()))];
  }

  Array make_array(bool dense) {
    using detail::layout_of;
    const detail::Layout* layout =
        one_of({&layout_of<bool>(), &layout_of<int8_t>(), &layout_of<uint8_t>(),
                &layout_of<int16_t>(), &layout_of<uint16_t>(), &layout_of<int32_t>(),
                &layout_of<uint32_t>(), &layout_of<int64_t>(), &layout_of<uint64_t>(),
                &layout_of<float>(), &layout_of<double>(), &layout_of<Vec2i>(), &layout_of<Vec3f>(),
                &layout_of<Vec<uint8_t, 4>>(), &layout_of<Mixed>()});
    if (dense) return {layout};
    return {layout, one_of({0, 1, 3, 16}), one_of({1, 1, 1, 2, -1, -3}), chance(20)};
  }

  Expression expression(int depth) {
    using enum Expression::Kind;
    Expression e;
    e.type = chance(30)   ? Scalar::i32
             : chance(20) ? Scalar::i64
                          : static_cast<Scalar>(1 + below(11));
    e.pick = static_cast<uint32_t>(random_());
    if (depth <= 0 || chance(25)) {
      e.kind =
          one_of({constant, constant, argument, id, id, variable, variable, variable, input, own});
      return e;
    }
    e.kind = chance(45) ? operation
                        : one_of({comparison, comparison, input, own, local, select, lazy_select,
                                  logic, reinterpret, choice, subgroup, simple_ ? input : call});
    for (int i = 0; i < 3; ++i) e.operands.push_back(expression(depth - 1 - below(2)));
    if (e.kind == operation && chance(60)) e.operands[0].type = e.type;
    return e;
  }

  Statement statement(int depth) {
    using enum Statement::Kind;
    --budget_;
    Statement s;
    s.kind = one_of({declare, declare, assign, assign, store, store, copy_run, branch, branch,
                     private_atomic, shared_atomic});
    if (!simple_ && chance(45))
      s.kind = one_of({local, range, range, while_loop, jump, depth > 0 ? jump : range, exchange,
                       exchange, parallel});
    s.pick = static_cast<uint32_t>(random_());
    for (Expression& operand : s.operands) operand = expression(2);
    if (depth < 4 && (s.kind == branch || s.kind == range || s.kind == while_loop))
      s.body = block(depth + 1);
    if (depth < 4 && s.kind == branch && chance(50)) s.otherwise = block(depth + 1);
    return s;
  }

  std::vector<Statement> block(int depth) {
    std::vector<Statement> statements;
    for (int count = 1 + below(4); count > 0 && budget_ > -3; --count)
      statements.push_back(statement(depth));
    return statements;
  }

  std::mt19937_64 random_;
  bool simple_ = false;
  int budget_ = 0;
};

}  // namespace

Case generate(uint64_t seed) { return Generator(seed).make(); }

uint64_t edge_value(Scalar type, uint64_t pick) {
  const uint64_t which = pick / 2;
  if (type == Scalar::boolean) return which % 2;
  if (pick % 2 == 0) return ir::bits_of_integer(type, static_cast<int64_t>(which % 12) - 3);
  if (ir::is_float(type)) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    const std::array values{
        -0.0,   0.5,    -2.5, 1e-40,  1e-310, 255.9,    2147483648.0, -2147483904.0, 4294967296.0,
        0x1p63, 0x1p64, 3e38, -1e300, 0.1,    infinity, -infinity,    std::nan("")};
    return ir::evaluate(ir::ScalarOp::convert, Scalar::f64, type,
                        ir::to_bits(values[which % values.size()]));
  }
  const int64_t sign_bit = static_cast<int64_t>(uint64_t{1} << (ir::bits_of(type) - 1));
  const std::array<int64_t, 13> values{-1,
                                       sign_bit,
                                       ~sign_bit,
                                       sign_bit + 1,
                                       16,
                                       31,
                                       32,
                                       64,
                                       255,
                                       1 << 30,
                                       INT32_MAX,
                                       INT32_MIN,
                                       static_cast<int64_t>(which * 0x9E3779B97F4A7C15)};
  return ir::bits_of_integer(type, values[which % values.size()]);
}

}  // namespace knap::fuzz
