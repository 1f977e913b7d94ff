// Wide accesses in vector code, such as those to an array of structs. Each lane's row of 2 to 4
// scalars, or of as many as there are lanes, is moved whole, and shuffles transpose the rows into
// one vector for each scalar.
#include <bit>

#include <ranges>
#include <set>
#include "emit/cpu/simd_printer.hpp"

namespace knap::emitter {
namespace {

using Registers = std::vector<std::string>;

/// Of the rows `a`, in the order of memory.
Registers registers_of(Scalar type, int count) {
  Registers all;
  for (int k = 0; k < count; ++k) {
    if (ir::size_of(type) == 4) {
      all.push_back(fmt::format("a.v[{}]", k));
    } else {
      all.insert(all.end(), {fmt::format("a.v[{}].low", k), fmt::format("a.v[{}].high", k)});
    }
  }
  return all;
}

/// The initialisers of the vectors that these registers make.
std::string as_vectors(Scalar type, const Registers& all) {
  std::vector<std::string> vectors;
  for (size_t i = 0; i < all.size(); i += ir::size_of(type) / 4)
    vectors.push_back(ir::size_of(type) == 4 ? all[i]
                                             : fmt::format("{{{}, {}}}", all[i], all[i + 1]));
  return fmt::to_string(fmt::join(vectors, ",\n      "));
}

/// A register whose lane `l` is element `source_of(l)` of the concatenation of `all`.
template <class SourceOf>
std::string picked(const Registers& all, int width, SourceOf source_of) {
  std::set<int> used;
  for (int l = 0; l < width; ++l) used.insert(source_of(l) / width);
  std::string so_far = all[*used.begin()];
  bool is_first = true;
  for (const int next : used | std::views::drop(used.size() > 1 ? 1 : 0)) {
    std::vector<int> choices;
    for (int l = 0; l < width; ++l) {
      const int from = source_of(l) / width;
      const int lane = source_of(l) % width;
      choices.push_back(from > next ? -1 : from == next ? width + lane : is_first ? lane : l);
    }
    so_far = fmt::format("__builtin_shufflevector({}, {}, {})", so_far, all[next],
                         fmt::join(choices, ", "));
    is_first = false;
  }
  return so_far;
}

/// Appends statements that transpose as many registers as each has lanes, and returns the results.
/// Each shuffle is one instruction: it stays within 16 bytes, or moves whole blocks of 16.
Registers transposed(Registers square, int per_block, std::string& body) {
  const auto width = static_cast<int>(square.size()), blocks = width / per_block;
  const auto round = [&](const auto& operands_of, const auto& source_of) {
    Registers next;
    for (int i = 0; i < width; ++i) {
      const auto [first, second, half] = operands_of(i);
      std::vector<int> choices;
      for (int l = 0; l < width; ++l)
        choices.push_back(source_of(l / per_block, l % per_block, half));
      next.push_back(fmt::format("t{}", std::ranges::count(body, '\n')));
      body += fmt::format("  const __auto_type {} = __builtin_shufflevector({}, {}, {});\n",
                          next.back(), square[first], square[second], fmt::join(choices, ", "));
    }
    square = next;
  };
  for (int done = 1; done < per_block; done *= 2) {
    round(
        [&](int i) {
          const int first = i / per_block * per_block + i % per_block / 2;
          return std::array{first, first + per_block / 2, i % 2};
        },
        [&](int block, int l, int half) {
          return l % 2 * width + block * per_block + half * per_block / 2 + l / 2;
        });
  }
  for (int done = 1; done < blocks; done *= 2) {
    round(
        [&](int i) {
          const int first = 2 * (i % (width / 2) / per_block) * per_block + i % per_block;
          return std::array{first, first + per_block, i / (width / 2)};
        },
        [&](int block, int l, int half) { return (2 * block + half) * per_block + l; });
  }
  return square;
}

/// Transposes as many vectors as each has lanes. With two registers to a vector, that is four
/// squares.
Registers transposed(Scalar type, int lanes, std::string& body) {
  const Registers all = registers_of(type, lanes);
  const int parts = ir::size_of(type) / 4, width = lanes / parts;
  Registers result(all.size());
  for (int down = 0; down < parts; ++down) {
    for (int across = 0; across < parts; ++across) {
      Registers square;
      for (int i = 0; i < width; ++i) square.push_back(all[(down * width + i) * parts + across]);
      square = transposed(square, 4 / parts, body);
      for (int i = 0; i < width; ++i) result[(across * width + i) * parts + down] = square[i];
    }
  }
  return result;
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
  const std::string rows = rows_type(type, count);
  if (lanes_ == 8 && count == 2 && ir::size_of(type) == 4) {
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
  std::string body;
  const Registers all = registers_of(type, count);
  Registers results = count == lanes_ ? transposed(type, lanes_, body) : Registers{};
  const int width = 4 * lanes_ / ir::size_of(type);
  while (results.size() < all.size()) {
    results.push_back(
        picked(all, width, [&, first = static_cast<int>(results.size()) * width](int l) {
          const int position = first + l;
          return is_load ? position % lanes_ * count + position / lanes_
                         : position % count * lanes_ + position / count;
        }));
  }
  return helper(name, rows,
                fmt::format("({0} a) {{\n{1}  return ({0}){{{{\n      {2}}}}};\n}}", rows, body,
                            as_vectors(type, results)));
}

std::string SimdPrinter::reversal(Scalar type) {
  const int width = ir::size_of(type) == 8 ? lanes_ / 2 : lanes_;
  const auto backwards = [&](const std::string& part) {
    return picked({part}, width, [&](int l) { return width - 1 - l; });
  };
  const std::string vector = vector_type(type);
  return helper(
      "reversed_" + vector, vector,
      fmt::format("({} a) {{ return {}; }}", vector,
                  width == lanes_ ? backwards("a")
                                  : fmt::format("({}){{{}, {}}}", vector, backwards("a.high"),
                                                backwards("a.low"))));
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

std::string SimdPrinter::backward_rows(Scalar type, int count) {
  const std::string rows = rows_type(type, count);
  std::string body = fmt::format("  {} a = {}(p - {});\n", rows, dense_rows(type, count, true),
                                 (lanes_ - 1) * count);
  for (int k = 0; k < count; ++k)
    body += fmt::format("  a.v[{0}] = {1}(a.v[{0}]);\n", k, reversal(type));
  return helper(rows_name("load_backward", type, count), rows,
                fmt::format("(const {}* p) {{\n{}  return a;\n}}", type_name(type), body));
}

std::string SimdPrinter::scattered_rows(Scalar type, int count, bool is_load, Scalar index) {
  std::string name = fmt::format("{}_{}", rows_name(is_load ? "gather" : "scatter", type, count),
                                 ir::name_of(index));
  if (reuse(name)) return name;
  const std::string rows = rows_type(type, count);
  const std::string own = fmt::format("(char*)&a + {} * l", ir::size_of(type) * count);
  const std::string loop = fmt::format(
      "  const {} li = {{i}};\n  for (; lanes; lanes &= lanes - 1) {{\n    const int l = "
      "__builtin_ctz(lanes);\n    memcpy({}, {}, {});\n  }}\n",
      lanes_type(index), is_load ? own : "p + li.lane[l]", is_load ? "p + li.lane[l]" : own,
      ir::size_of(type) * count);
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
  const Scalar type = accessed.type;
  const std::string rows = rows_type(type, count);
  const bool is_backward = is_load && strides_[index] == -count;
  const bool is_dense = strides_[index] == count || is_backward;
  const std::string all_lanes = fmt::format("{:#x}", (1 << lanes_) - 1);
  const Expr active =
      is_masked(accessed) ? call(lane_bits(), {use(accessed.guard)}) : Expr{all_lanes};
  std::vector<Expr> value;
  if (!is_load) {
    std::vector<std::string> vectors;
    for (int k = 0; k < count; ++k) vectors.push_back(vector(accessed.args[2 + k]).text);
    value.push_back({names_.numbered("t")});
    line(fmt::format("const {} {} = {{{{{}}}}};", rows, value[0].text, fmt::join(vectors, ", ")));
  }
  const auto with_value = [&](const std::string& function, std::vector<Expr> arguments) {
    arguments.insert(arguments.end(), value.begin(), value.end());
    return call(function, arguments);
  };
  const auto scattered = [&] {
    return with_value(scattered_rows(type, count, is_load, op(index).type),
                      {pointer(accessed.args[0], type), vector(index), active});
  };
  Expr whole;
  if (is_backward) {
    whole = call(backward_rows(type, count), {prefix("&", element(v))});
  } else if (is_dense) {
    whole = with_value(dense_rows(type, count, is_load), {dense_address(v, count)});
  } else {
    whole = with_pattern(v, count, scattered());
  }
  if (is_dense && is_masked(accessed))
    whole = conditional({fmt::format("__builtin_expect({} == {}, 1)", active.text, all_lanes)},
                        whole, scattered());
  if (!is_load) return line(whole.text + ";");
  const std::string name = names_.numbered("t");
  line(fmt::format("const {} {} = {};", rows, name, whole.text));
  for (int k = 0; k < count; ++k) results_of(v).push_back(fmt::format("{}.v[{}]", name, k));
}

}  // namespace knap::emitter
