// The types and helper functions of the generated vector code. Most helpers are a loop over the
// lanes, which GCC and Clang compile to a single instruction on any architecture. This avoids
// intrinsics, whose header alone would treble the time to build a kernel.
#include <numeric>

#include "emit/cpu/simd_printer.hpp"

namespace knap::emitter {
namespace {

/// What a lane of a vector of `type` holds.
Scalar lane_type(Scalar type) {
  if (ir::size_of(type) >= 4) return type;
  return type == Scalar::u8 || type == Scalar::u16 ? Scalar::u32 : Scalar::i32;
}

/// A masked access may extend past the end of its array. GCC assumes that it cannot if the array is
/// visible, so an empty `asm` hides the pointer.
constexpr std::string_view hide_array = "  __asm__(\"\" : \"+r\"(p));\n";

std::string tagged(std::string_view stem, Scalar type, bool masked = false) {
  return fmt::format("{}_{}{}", stem, ir::name_of(type), masked ? "_if" : "");
}

}  // namespace

std::string SimdPrinter::loop_helper(std::string name, std::string_view result,
                                     std::string_view rest) {
  loop_helpers_.insert(name);
  ++loop_helper_calls_;
  const std::string text = fmt::format("LOOP_HELPER {} {}{}", result, name, rest);
  return declare_once(std::move(name), text);
}

bool SimdPrinter::reuse(const std::string& name) {
  loop_helper_calls_ += loop_helpers_.contains(name) ? 1 : 0;
  return is_declared(name);
}

std::string SimdPrinter::masked_move(std::string_view format, std::string_view value) {
  const std::string words = vector_type(Scalar::i32);
  return fmt::format(fmt::runtime(format), words, lane_bits(), fmt::format("({}){}", words, value));
}

std::string SimdPrinter::vector_type(Scalar type) {
  const Scalar lane = lane_type(type);
  std::string name = type == Scalar::boolean ? "vbool" : fmt::format("v{}", ir::name_of(lane));
  if (is_declared(name)) return name;
  const std::string attribute = fmt::format("__attribute__((vector_size({})))", 4 * lanes_);
  if (ir::size_of(type) < 8)
    return declare_once(name, fmt::format("typedef {} {} {};", type_name(lane), name, attribute));
  return declare_once(name, fmt::format("typedef struct {{ {} {} low, high; }} {};",
                                        type_name(lane), attribute, name));
}

std::string SimdPrinter::lanes_type(Scalar type) {
  std::string name = tagged("lanes", lane_type(type));
  if (is_declared(name)) return name;
  return declare_once(
      name, fmt::format("typedef union {{ {} all; {} lane[{}]; }} {};",
                        vector_type(lane_type(type)), type_name(lane_type(type)), lanes_, name));
}

std::string SimdPrinter::lane_bits() {
  const bool names_floats = instructions_.mask_bits.find("{0}") != std::string_view::npos;
  const std::string bits = fmt::format(fmt::runtime(instructions_.mask_bits),
                                       names_floats ? vector_type(Scalar::f32) : "");
  return helper("lane_bits", "unsigned",
                fmt::format("({} a) {{ return {}; }}", vector_type(Scalar::boolean), bits));
}

std::string SimdPrinter::lane_loop(std::string name, Scalar result,
                                   std::span<const Operand> operands, std::string_view lane_value) {
  if (reuse(name)) return name;
  std::vector<std::string> parameters;
  std::string unpacked;
  std::string picked;
  for (const auto [type, is_vector] : operands) {
    const char letter = static_cast<char>('a' + parameters.size());
    parameters.push_back(is_vector ? fmt::format("{} v{}", vector_type(type), letter)
                                   : fmt::format("{} {}", type_name(type), letter));
    if (!is_vector) continue;
    unpacked += fmt::format("  const {0} l{1} = {{v{1}}};\n", lanes_type(type), letter);
    const Scalar read_as = type == Scalar::boolean ? type : lane_type(type);
    picked += fmt::format("const {0} {1} = l{1}.lane[l]; ", type_name(read_as), letter);
  }
  const std::string value = result == Scalar::boolean ? fmt::format("({}) ? -1 : 0", lane_value)
                                                      : std::string(lane_value);
  return loop_helper(
      std::move(name), vector_type(result),
      fmt::format("({}) {{\n{}  {} r;\n  EACH_LANE {{ {}r.lane[l] = {}; }}\n  return r.all;\n}}",
                  fmt::join(parameters, ", "), unpacked, lanes_type(result), picked, value));
}

std::string SimdPrinter::splat(Scalar type) {
  std::string name = tagged("splat", type);
  if (is_declared(name)) return name;
  const std::string vector = vector_type(type);
  std::string value = fmt::format("({}){{0}} + ({})a", vector, type_name(lane_type(type)));
  if (type == Scalar::boolean) value = fmt::format("({}){{0}} - (int32_t)a", vector);
  // Adding the value to a zero vector would lose -0.0.
  if (type == Scalar::f32 || ir::size_of(type) == 8) {
    const std::vector copies(static_cast<size_t>(4 * lanes_ / ir::size_of(type)), 'a');
    const std::string all = fmt::format("{{{}}}", fmt::join(copies, ", "));
    value = type == Scalar::f32 ? fmt::format("({}){}", vector, all)
                                : fmt::format("({0}){{{1}, {1}}}", vector, all);
  }
  return helper(name, vector, fmt::format("({} a) {{ return {}; }}", type_name(type), value));
}

std::string SimdPrinter::ramp(Scalar type) {
  std::string name = tagged("ramp", type);
  if (is_declared(name)) return name;
  std::vector<int> numbers(static_cast<size_t>(lanes_));
  std::iota(numbers.begin(), numbers.end(), 0);
  const bool is_split = ir::size_of(type) == 8;
  const std::span all(numbers);
  const std::string lanes =
      is_split ? fmt::format("{{{}}}, {{{}}}", fmt::join(all.first(all.size() / 2), ", "),
                             fmt::join(all.last(all.size() / 2), ", "))
               : fmt::to_string(fmt::join(all, ", "));
  std::string hidden;
  if (needs(job_.target, Workaround::hidden_lane_numbers) &&
      !instructions_.vector_register.empty()) {
    hidden =
        fmt::format(fmt::runtime(is_split ? "  __asm__(\"\" : \"+{0}\"(l.low), \"+{0}\"(l.high));\n"
                                          : "  __asm__(\"\" : \"+{0}\"(l));\n"),
                    instructions_.vector_register);
  }
  const std::string vector = vector_type(type);
  const std::string value =
      is_split ? fmt::format("({}){{first + step * l.low, first + step * l.high}}", vector)
               : "first + step * l";
  return helper(name, vector,
                fmt::format("({0} first, {0} step) {{\n  {1} l = {{{2}}};\n{3}  return {4};\n}}",
                            type_name(type), vector, lanes, hidden, value));
}

std::string SimdPrinter::doubled_half(std::string_view words, int half) const {
  std::vector<int> choices;
  for (int l = 0; l < lanes_; ++l) choices.push_back((half * lanes_ + l) / 2);
  return fmt::format("__builtin_shufflevector({0}, {0}, {1})", words, fmt::join(choices, ", "));
}

std::string SimdPrinter::blend(Scalar type) {
  std::string name = tagged("blend", lane_type(type));
  if (is_declared(name)) return name;
  const std::string vector = vector_type(type);
  const std::string mask = vector_type(Scalar::boolean);
  const auto blended = [&](std::string_view by, std::string_view part) {
    return fmt::format("(__typeof__(a{2}))(({0} & ({1})a{2}) | (~{0} & ({1})b{2}))", by, mask,
                       part);
  };
  const std::string body =
      ir::size_of(type) < 8
          ? fmt::format(" return {}; ", blended("m", ""))
          : fmt::format("\n  const {} low = {}, high = {};\n  return ({}){{{}, {}}};\n", mask,
                        doubled_half("m", 0), doubled_half("m", 1), vector, blended("low", ".low"),
                        blended("high", ".high"));
  return helper(name, vector, fmt::format("({0} m, {1} a, {1} b) {{{2}}}", mask, vector, body));
}

std::string SimdPrinter::wide_comparison(ScalarOp operation, Scalar type) {
  std::vector<int> even_lanes;
  for (int l = 0; l < lanes_; ++l) even_lanes.push_back(2 * l);
  const std::string mask = vector_type(Scalar::boolean);
  return helper(
      fmt::format("{}_v{}", ir::name_of(operation), ir::name_of(type)), mask,
      fmt::format("({0} a, {0} b) {{\n  return __builtin_shufflevector(({1})(a.low {2} b.low), "
                  "({1})(a.high {2} b.high), {3});\n}}",
                  vector_type(type), mask, symbol_of(operation), fmt::join(even_lanes, ", ")));
}

std::string SimdPrinter::lane_of(Scalar type) {
  return helper(tagged("lane", type), type_name(type),
                fmt::format("({} a, int l) {{ return ({}){{a}}.lane[l]; }}", vector_type(type),
                            lanes_type(type)));
}

std::string SimdPrinter::shuffle(Scalar type) {
  const std::string head =
      fmt::format("({} a, {} from) {{\n", vector_type(type), vector_type(Scalar::i32));
  const std::string loop = fmt::format(
      "  const {0} la = {{a}};\n  {0} r;\n  for (int l = 0; l < {1}; ++l) r.lane[l] = "
      "la.lane[from[l]];\n  return r.all;\n",
      lanes_type(type), lanes_);
  const auto half = [&](int number) {
    return fmt::format("__builtin_shuffle(a.low, a.high, (__typeof__(a.low < a.low)){})",
                       doubled_half("from", number));
  };
  const std::string for_gcc =
      ir::size_of(type) == 8 ? fmt::format("({}){{{}, {}}}", vector_type(type), half(0), half(1))
                             : "__builtin_shuffle(a, from)";
  return helper(
      tagged("shuffle", type), vector_type(type),
      fmt::format("{}#ifdef __clang__\n{}#else\n  return {};\n#endif\n}}", head, loop, for_gcc));
}

std::string SimdPrinter::float16_conversion(bool widens) {
  const std::string halves = declare_once(
      "vu16", fmt::format("typedef uint16_t vu16 __attribute__((vector_size({})));", 2 * lanes_));
  const std::string words = vector_type(Scalar::u32);
  const std::string floats = vector_type(Scalar::f32);
  const auto convert = [&](std::string_view instruction, std::string_view operand) {
    return fmt::format(R"(__asm__("{0}" : "={1}"(r) : "{1}"({2})))", instruction,
                       instructions_.vector_register, operand);
  };
  if (widens) {
    return helper("f16_to_f32", floats,
                  fmt::format("({} a) {{\n  {} r;\n  {};\n  return r;\n}}", words, floats,
                              convert(instructions_.from_float16,
                                      fmt::format("__builtin_convertvector(a, {})", halves))));
  }
  // GCC would widen in four steps.
  const std::string widened =
      instructions_.widening_load.empty()
          ? fmt::format("return __builtin_convertvector(r, {});", words)
          : fmt::format(
                "{} w;\n  __asm__(\"vpmovzxwd %1, %0\" : \"=v\"(w) : \"v\"(r));\n  return w;",
                words);
  return helper("f32_to_f16", words,
                fmt::format("({} a) {{\n  {} r;\n  {};\n  {}\n}}", floats, halves,
                            convert(instructions_.to_float16, "a"), widened));
}

std::string SimdPrinter::rsqrt_estimate() {
  const std::string floats = vector_type(Scalar::f32);
  return helper("rsqrt_estimate", floats,
                fmt::format(R"(({} a) {{ __asm__("{} %0, %0" : "+v"(a)); return a; }})", floats,
                            instructions_.rsqrt_estimate));
}

// The even lanes, and then the odd lanes, are multiplied in place as 64-bit values.
std::string SimdPrinter::high_product() {
  const std::string words = vector_type(Scalar::u32);
  const auto multiply_into = [&](std::string_view result) {
    return instructions_.low_halves_product.empty()
               ? fmt::format("{} = (x & 0xFFFFFFFF) * (y & 0xFFFFFFFF)", result)
               : fmt::format(R"(__asm__("{} %2, %1, %0" : "=v"({}) : "v"(x), "v"(y)))",
                             instructions_.low_halves_product, result);
  };
  return helper(
      "high_product_u32", words,
      fmt::format(
          "({0} a, {0} b) {{\n  typedef uint64_t Pairs __attribute__((vector_size({1})));\n"
          "  Pairs x = (Pairs)a, y = (Pairs)b, even, odd;\n  {2};\n  x >>= 32, y >>= 32;\n  {3};\n"
          "  return ({0})(even >> 32 | (odd & ~0xFFFFFFFFull));\n}}",
          words, 4 * lanes_, multiply_into("even"), multiply_into("odd")));
}

// GCC would copy a pair of registers through the stack, in halves that a load must then wait for.
std::string SimdPrinter::load(Scalar type, bool masked) {
  const std::string vector = vector_type(type);
  std::string name = tagged("load", type, masked);
  if (reuse(name)) return name;
  const std::string head = fmt::format("(const {}* p{}) {{", type_name(type),
                                       masked ? ", " + vector_type(Scalar::boolean) + " m" : "");
  const bool is_narrow = ir::size_of(type) < 4;
  if (!masked && ir::size_of(type) == 8)
    return helper(
        name, vector,
        fmt::format(
            "{0} {1} r; memcpy(&r.low, p, {2}); memcpy(&r.high, p + {3}, {2}); return r; }}", head,
            vector, 4 * lanes_, lanes_ / 2));
  if (!masked && !is_narrow)
    return helper(name, vector,
                  fmt::format("{} {} r; memcpy(&r, p, sizeof r); return r; }}", head, vector));
  if (!masked && !instructions_.widening_load.empty()) {  // GCC would widen in four steps
    const std::string instruction =
        fmt::format(fmt::runtime(instructions_.widening_load), ir::is_signed(type) ? 's' : 'z',
                    ir::size_of(type) == 1 ? 'b' : 'w');
    return helper(name, vector,
                  fmt::format("{}\n  {} r;\n  __asm__(\"{} %1, %0\" : \"=v\"(r) : "
                              "\"m\"(*(const {}(*)[{}])p));\n  return r;\n}}",
                              head, vector, instruction, type_name(type), lanes_));
  }
  if (ir::size_of(type) == 4 && !instructions_.masked_load.empty())
    return helper(name, vector,
                  fmt::format("{}\n{}  return ({}){};\n}}", head, hide_array, vector,
                              masked_move(instructions_.masked_load, "{0}")));
  const std::string whole = masked && ir::size_of(type) != 4
                                ? fmt::format("  if ({}(m) == {:#x}) return {}(p);\n", lane_bits(),
                                              (1 << lanes_) - 1, load(type, false))
                                : "";
  const std::string mask =
      masked ? fmt::format("{}  const {} lm = {{m}};\n", hide_array, lanes_type(Scalar::boolean))
             : "";
  return loop_helper(
      name, vector,
      fmt::format("{}\n{}{}  {} r;\n  EACH_LANE r.lane[l] = {};\n  return r.all;\n}}", head, whole,
                  mask, lanes_type(type), masked ? "lm.lane[l] ? p[l] : 0" : "p[l]"));
}

std::string SimdPrinter::store(Scalar type, bool masked) {
  std::string name = tagged("store", type, masked);
  if (reuse(name)) return name;
  const std::string head = fmt::format("({}* p, {} a{}) {{", type_name(type), vector_type(type),
                                       masked ? ", " + vector_type(Scalar::boolean) + " m" : "");
  const bool is_narrow = ir::size_of(type) < 4;
  if (!masked && ir::size_of(type) == 8)
    return helper(name, "void",
                  fmt::format("{0} memcpy(p, &a.low, {1}); memcpy(p + {2}, &a.high, {1}); }}", head,
                              4 * lanes_, lanes_ / 2));
  if (!masked && !is_narrow) return helper(name, "void", head + " memcpy(p, &a, sizeof a); }");
  if (!masked && !instructions_.narrowing_store.empty()) {
    const std::string instruction = fmt::format(fmt::runtime(instructions_.narrowing_store),
                                                ir::size_of(type) == 1 ? 'b' : 'w');
    return helper(
        name, "void",
        fmt::format("{}\n  __asm__(\"{} %1, %0\" : \"=m\"(*({}(*)[{}])p) : \"v\"(a));\n}}", head,
                    instruction, type_name(type), lanes_));
  }

  const std::string whole = masked && (is_narrow || !instructions_.has_fast_masked_store)
                                ? fmt::format("  if ({}(m) == {:#x}) {{ {}(p, a); return; }}\n",
                                              lane_bits(), (1 << lanes_) - 1, store(type, false))
                                : "";
  if (ir::size_of(type) == 4 && !instructions_.masked_store.empty())
    return helper(name, "void",
                  fmt::format("{}\n{}{}  {};\n}}", head, whole, hide_array,
                              masked_move(instructions_.masked_store, "a")));
  const std::string mask =
      masked ? fmt::format("{}  const {} lm = {{m}};\n", hide_array, lanes_type(Scalar::boolean))
             : "";
  return loop_helper(
      name, "void",
      fmt::format("{}\n{}{}  const {} la = {{a}};\n  EACH_LANE {}p[l] = la.lane[l];\n}}", head,
                  whole, mask, lanes_type(type), masked ? "if (lm.lane[l]) " : ""));
}

std::string SimdPrinter::streaming_store(Scalar type) {
  std::string plain = store(type, false);
  if (instructions_.streaming_store.empty() || ir::size_of(type) < 4) return plain;
  const auto stream = [&](std::string_view part, int number) {
    return fmt::format(
        "  __asm__(\"{0} %1, %0\" : \"=m\"(((__typeof__({1})*)p)[{2}]) : \"{3}\"({1}));\n",
        instructions_.streaming_store, part, number, instructions_.vector_register);
  };
  return helper(
      tagged("stream", type), "void",
      fmt::format(
          "({}* p, {} a) {{\n  if ((uintptr_t)p % {} != 0) {{ {}(p, a); return; }}\n{}}}",
          type_name(type), vector_type(type), 4 * lanes_, plain,
          ir::size_of(type) == 4 ? stream("a", 0) : stream("a.low", 0) + stream("a.high", 1)));
}

std::string SimdPrinter::strided(Scalar type, bool is_load) {
  std::string name = tagged(is_load ? "load_strided" : "store_strided", type);
  if (reuse(name)) return name;
  if (is_load) {
    return loop_helper(
        name, vector_type(type),
        fmt::format("(const {}* p, int64_t step) {{\n  {} r;\n  EACH_LANE r.lane[l] = "
                    "p[l * step];\n  return r.all;\n}}",
                    type_name(type), lanes_type(type)));
  }
  return loop_helper(
      name, "void",
      fmt::format("({}* p, int64_t step, {} a) {{\n  const {} la = {{a}};\n  for (int l = 0; "
                  "l < {}; ++l) p[l * step] = la.lane[l];\n}}",
                  type_name(type), vector_type(type), lanes_type(type), lanes_));
}

// A stride that is known only at run time is often 1.
std::string SimdPrinter::spaced(Scalar type, bool is_load, bool masked) {
  std::string name = tagged(is_load ? "load_spaced" : "store_spaced", type, masked);
  if (reuse(name)) return name;
  const std::string vector = vector_type(type);
  const std::string value = is_load ? "" : ", a";
  std::string body =
      fmt::format("  if (step == 1) return {}(p{}{});\n",
                  is_load ? load(type, masked) : store(type, masked), value, masked ? ", m" : "");
  if (masked) body += fmt::format("  if ({}(m) == {:#x})", lane_bits(), (1 << lanes_) - 1);
  body += fmt::format("  return {}(p, step{});\n", strided(type, is_load), value);
  if (masked) {
    body += fmt::format(
        "  {} r = {{{}}};\n  for (unsigned lanes = {}(m); lanes; lanes &= lanes - 1) {{\n    const "
        "int l = __builtin_ctz(lanes);\n    {};\n  }}\n{}",
        lanes_type(type), is_load ? "0" : "a", lane_bits(),
        is_load ? "r.lane[l] = p[l * step]" : "p[l * step] = r.lane[l]",
        is_load ? "  return r.all;\n" : "");
  }
  return loop_helper(name, is_load ? vector : "void",
                     fmt::format("({}{}* p, int64_t step{}{}) {{\n{}}}", is_load ? "const " : "",
                                 type_name(type), is_load ? "" : ", " + vector + " a",
                                 masked ? ", " + vector_type(Scalar::boolean) + " m" : "", body));
}

// An inactive lane repeats an active lane's load, which costs less than a branch for each lane.
std::string SimdPrinter::gather(Scalar type, Scalar index, bool masked) {
  std::string name = tagged(tagged("gather", type), index, masked);
  if (reuse(name)) return name;
  const std::string safe =
      masked ? fmt::format(
                   "  if ({2}(m) == 0) return ({3}){{0}};\n  const {0} lm = {{m}};\n  const {1} "
                   "safe = li.lane[__builtin_ctz({2}(m))];\n"
                   "  EACH_LANE li.lane[l] = lm.lane[l] ? li.lane[l] : safe;\n",
                   lanes_type(Scalar::boolean), type_name(index), lane_bits(), vector_type(type))
             : "";
  return loop_helper(
      name, vector_type(type),
      fmt::format("(const {}* p, {} i{}) {{\n  {} li = {{i}};\n{}  {} r;\n  EACH_LANE "
                  "r.lane[l] = p[li.lane[l]];\n  return r.all;\n}}",
                  type_name(type), vector_type(index),
                  masked ? ", " + vector_type(Scalar::boolean) + " m" : "", lanes_type(index), safe,
                  lanes_type(type)));
}

std::string SimdPrinter::scatter(Scalar type, Scalar index, bool masked) {
  std::string name = tagged(tagged("scatter", type), index, masked);
  if (reuse(name)) return name;
  const std::string loop = masked
                               ? fmt::format(
                                     "for (unsigned lanes = {}(m); lanes; lanes &= lanes - 1) {{\n"
                                     "    const int l = __builtin_ctz(lanes);",
                                     lane_bits())
                               : fmt::format("for (int l = 0; l < {}; ++l) {{", lanes_);
  return loop_helper(
      name, "void",
      fmt::format("({}* p, {} i, {} a{}) {{\n  const {} li = {{i}};\n  const {} la = "
                  "{{a}};\n  {}\n    p[li.lane[l]] = la.lane[l];\n  }}\n}}",
                  type_name(type), vector_type(index), vector_type(type),
                  masked ? ", " + vector_type(Scalar::boolean) + " m" : "", lanes_type(index),
                  lanes_type(type), loop));
}

}  // namespace knap::emitter
