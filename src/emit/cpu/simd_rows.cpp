// Wide accesses in vector code, such as those to an array of structs. Each lane's row of 2 to 4
// scalars is moved whole, and shuffles transpose the rows into one vector for each scalar.
#include <bit>

#include "emit/cpu/simd_printer.hpp"

namespace knap::emitter {
namespace {

/// A vector whose lane `l` is element `source_of(l)` of the concatenation of `a.v[0]`, `a.v[1]`...
template <class SourceOf>
std::string picked(int count, int lanes, SourceOf source_of) {
  std::string so_far = "a.v[0]";
  for (int next = 1; next < count; ++next) {
    std::vector<int> choices;
    for (int l = 0; l < lanes; ++l) {
      const int from = source_of(l) / lanes;
      const int lane = source_of(l) % lanes;
      choices.push_back(from > next ? -1 : from == next ? lanes + lane : next == 1 ? lane : l);
    }
    so_far = fmt::format("__builtin_shufflevector({}, a.v[{}], {})", so_far, next,
                         fmt::join(choices, ", "));
  }
  return so_far;
}

std::string rows_name(std::string_view stem, Scalar type, int count) {
  return fmt::format("{}_{}x{}", stem, ir::name_of(type), count);
}

}  // namespace

std::string SimdPrinter::rows_type(Scalar type, int count) {
  const std::string name = rows_name("rows", type, count);
  return declare_once(
      name, fmt::format("typedef struct {{ {} v[{}]; }} {};", vector_type(type), count, name));
}

std::string SimdPrinter::transposition(Scalar type, int count, bool is_load) {
  std::string name = rows_name(is_load ? "unzip" : "zip", type, count);
  if (is_declared(name)) return name;
  std::vector<std::string> vectors;
  for (int k = 0; k < count; ++k) {
    vectors.push_back(picked(count, lanes_, [&](int l) {
      const int position = k * lanes_ + l;
      return is_load ? l * count + k : position % count * lanes_ + position / count;
    }));
  }
  const std::string rows = rows_type(type, count);
  if (lanes_ == 8 && count == 2) {
    // AVX2 shuffles quickly only within each half of a register, or in 64-bit pieces.
    const std::string steps =
        is_load ? "KNAP_SWAP(KNAP_PICK(a.v[0], a.v[1], 0, 2, 8, 10, 4, 6, 12, 14)),\n      "
                  "KNAP_SWAP(KNAP_PICK(a.v[0], a.v[1], 1, 3, 9, 11, 5, 7, 13, 15))"
                : "KNAP_PICK(KNAP_SWAP(a.v[0]), KNAP_SWAP(a.v[1]), 0, 8, 1, 9, 4, 12, 5, 13),\n    "
                  "  KNAP_PICK(KNAP_SWAP(a.v[0]), KNAP_SWAP(a.v[1]), 2, 10, 3, 11, 6, 14, 7, 15)";
    declare_once(
        "KNAP_SWAP",
        "typedef double vf64x4 __attribute__((vector_size(32)));\n#define KNAP_PICK "
        "__builtin_shufflevector\n"
        "#define KNAP_SWAP(v) (__typeof__(v))KNAP_PICK((vf64x4)(v), (vf64x4)(v), 0, 2, 1, 3)");
    return helper(name, rows,
                  fmt::format("({0} a) {{\n  return ({0}){{{{\n      {1}}}}};\n}}", rows, steps));
  }
  return helper(name, rows,
                fmt::format("({0} a) {{\n  return ({0}){{{{\n      {1}}}}};\n}}", rows,
                            fmt::join(vectors, ",\n      ")));
}

// Each vector is moved separately, because one copy of them all would go through the stack.
std::string SimdPrinter::dense_rows(Scalar type, int count, bool is_load) {
  const std::string rows = rows_type(type, count);
  std::string moves;
  for (int k = 0; k < count; ++k) {
    moves += is_load ? fmt::format("  a.v[{}] = {}(p + {});\n", k, load(type, false), k * lanes_)
                     : fmt::format("  {}(p + {}, a.v[{}]);\n", store(type, false), k * lanes_, k);
  }
  const std::string turn = transposition(type, count, is_load);
  if (is_load) {
    return helper(rows_name("load", type, count), rows,
                  fmt::format("(const {}* p) {{\n  {} a;\n{}  return {}(a);\n}}", type_name(type),
                              rows, moves, turn));
  }
  return helper(
      rows_name("store", type, count), "void",
      fmt::format("({}* p, {} a) {{\n  a = {}(a);\n{}}}", type_name(type), rows, turn, moves));
}

std::string SimdPrinter::scattered_rows(Scalar type, int count, bool is_load, Scalar index) {
  std::string name = fmt::format("{}_{}", rows_name(is_load ? "gather" : "scatter", type, count),
                                 ir::name_of(index));
  if (reuse(name)) return name;
  const std::string rows = rows_type(type, count);
  const std::string own = fmt::format("(char*)&a + {} * l", 4 * count);
  const std::string loop = fmt::format(
      "  const {} li = {{i}};\n  for (; lanes; lanes &= lanes - 1) {{\n    const int l = "
      "__builtin_ctz(lanes);\n    memcpy({}, {}, {});\n  }}\n",
      lanes_type(index), is_load ? own : "p + li.lane[l]", is_load ? "p + li.lane[l]" : own,
      4 * count);
  const std::string head = fmt::format("({}{}* p, {} i, unsigned lanes", is_load ? "const " : "",
                                       type_name(type), vector_type(index));
  const std::string turn = transposition(type, count, is_load);
  if (is_load)
    return loop_helper(
        name, rows,
        fmt::format("{}) {{\n  {} a = {{0}};\n{}  return {}(a);\n}}", head, rows, loop, turn));
  return loop_helper(name, "void",
                     fmt::format("{}, {} a) {{\n  a = {}(a);\n{}}}", head, rows, turn, loop));
}

std::string SimdPrinter::patterned_load(Scalar type, int count,
                                        const analysis::LanePattern& pattern) {
  std::string name =
      fmt::format("{}_at_{}", rows_name("load", type, count), fmt::join(pattern, "_"));
  std::ranges::replace(name, '-', 'm');
  if (is_declared(name)) return name;
  // Neighbouring elements are loaded as one short vector, which must not reach past them.
  const int64_t span = std::ranges::max(pattern) + count;
  const bool is_compact = std::ranges::min(pattern) == 0 && span > 1 && span <= lanes_ &&
                          std::has_single_bit<uint64_t>(span);
  std::vector<std::string> vectors;
  for (int k = 0; k < count; ++k) {
    std::vector<std::string> lanes;
    for (const int64_t each : pattern)
      lanes.push_back(is_compact ? fmt::to_string(each + k) : fmt::format("p[{}]", each + k));
    vectors.push_back(is_compact
                          ? fmt::format("__builtin_shufflevector(a, a, {})", fmt::join(lanes, ", "))
                          : fmt::format("({}){{{}}}", vector_type(type), fmt::join(lanes, ", ")));
  }
  const std::string result = count == 1 ? vector_type(type) : rows_type(type, count);
  const std::string loaded =
      is_compact
          ? fmt::format("  {} __attribute__((vector_size({}))) a;\n  memcpy(&a, p, sizeof a);\n",
                        type_name(type), 4 * span)
          : "";
  return helper(name, result,
                fmt::format("(const {}* p) {{\n{}  return {};\n}}", type_name(type), loaded,
                            count == 1 ? vectors[0]
                                       : fmt::format("({}){{{{{}}}}}", result,
                                                     fmt::join(vectors, ",\n      "))));
}

Expr SimdPrinter::with_pattern(Value v, int count, const Expr& general) {
  const Op& load = op(v);
  const Value index = load.args[1];
  const std::optional<analysis::LanePattern> pattern = patterns_->of(index);
  // This form takes longer to compile than a call.
  constexpr Value longest_function = 1500;
  if (load.code != Opcode::load || !pattern || ir::size_of(load.type) != 4 ||
      function_->size() > longest_function)
    return general;
  const Expr first =
      is_vector(index) ? call(lane_of(op(index).type), {use(index), {"0"}}) : use(index);
  const Expr start{fmt::format(
      "&{}[{}]", pointer(load.args[0], load.type).within(Precedence::primary), first.text)};
  Expr fast = call(patterned_load(load.type, count, *pattern), {start});
  if (!is_masked(load)) return fast;
  return conditional(
      {fmt::format("{}({}) == {:#x}", lane_bits(), use(load.guard).text, (1 << lanes_) - 1)}, fast,
      general);
}

void SimdPrinter::access_wide(Value v) {
  const Op& accessed = op(v);
  const bool is_load = accessed.code == Opcode::load;
  const int count =
      is_load ? static_cast<int>(accessed.index) : static_cast<int>(accessed.args.size()) - 2;
  const Value index = accessed.args[1];
  const bool is_dense = strides_[index] == count && !is_masked(accessed);
  std::vector<Expr> arguments;
  if (is_dense) {
    arguments = {dense_address(v, count)};
  } else {
    arguments = {pointer(accessed.args[0], accessed.type), vector(index),
                 is_masked(accessed) ? call(lane_bits(), {use(accessed.guard)})
                                     : Expr{fmt::format("{:#x}", (1 << lanes_) - 1)}};
  }
  const std::string rows = rows_type(accessed.type, count);
  const std::string function = is_dense
                                   ? dense_rows(accessed.type, count, is_load)
                                   : scattered_rows(accessed.type, count, is_load, op(index).type);
  if (is_load) {
    const Expr whole = call(function, arguments);
    const std::string name = names_.numbered("t");
    line(fmt::format("const {} {} = {};", rows, name,
                     (is_dense ? whole : with_pattern(v, count, whole)).text));
    for (int k = 0; k < count; ++k) results_of(v).push_back(fmt::format("{}.v[{}]", name, k));
    return;
  }
  std::vector<std::string> values;
  for (int k = 0; k < count; ++k) values.push_back(vector(accessed.args[2 + k]).text);
  arguments.push_back({fmt::format("({}){{{{{}}}}}", rows, fmt::join(values, ", "))});
  line(call(function, arguments).text + ";");
}

}  // namespace knap::emitter
