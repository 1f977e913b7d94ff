// The inner routine of a matrix product. A block of C stays in registers, while rows of A are
// multiplied by a panel of B that stays in the first-level cache.
#include "emit/cpu/c_printer.hpp"

namespace knap::emitter {
namespace {

// The compiler fuses nothing elsewhere, because knap does that itself.
constexpr std::string_view fusing = R"c(
#ifdef __clang__
#define FUSES
#else
#define FUSES __attribute__((optimize("fp-contract=fast")))
#endif)c";

constexpr std::string_view fusing_in_clang =
    "#ifdef __clang__\n#pragma clang fp contract(fast)\n#endif\n";

// The configuration has palette 1, and eight registers of 16 rows of 64 bytes.
constexpr std::string_view amx_body = R"c(
  static const struct {{ uint8_t palette[16]; uint16_t bytes[16]; uint8_t rows[16]; }} tiles = {{
      {{1}}, {{64, 64, 64, 64, 64, 64, 64, 64}}, {{16, 16, 16, 16, 16, 16, 16, 16}}}};
#define LOAD(n, p, pitch) \
  __asm__ volatile("tileloadd (%0,%1,1), %%tmm" #n :: "r"(p), "r"((int64_t)(pitch)) : "memory")
#define STORE(n, p) \
  __asm__ volatile("tilestored %%tmm" #n ", (%0,%1,1)" :: "r"(p), "r"((int64_t){c_pitch} * 4) : "memory")
#define ADD(c, a, b) __asm__ volatile("tdpbf16ps %%tmm" #b ", %%tmm" #a ", %%tmm" #c ::)
  __asm__ volatile("ldtilecfg %0" :: "m"(tiles));
  for (int64_t left = 0; left < cols; left += 32) {{
{panel}    for (int64_t top = 0; top < rows; top += 32) {{
      const uint16_t* x = a + top * {a_pitch};
      const uint16_t* y = panel;
      float* z = c + top * {c_pitch} + left;
      LOAD(0, z, {c_pitch} * 4);
      LOAD(1, z + 16, {c_pitch} * 4);
      LOAD(2, z + 16 * {c_pitch}, {c_pitch} * 4);
      LOAD(3, z + 16 * {c_pitch} + 16, {c_pitch} * 4);
      for (int64_t k = 0; k < depth; k += 32) {{
        LOAD(4, x + k, {a_pitch} * 2);
        LOAD(6, y + 16 * k, 64);
        ADD(0, 4, 6);
        LOAD(7, y + 16 * (k + {panel_rows}), 64);
        ADD(1, 4, 7);
        LOAD(5, x + k + 16 * {a_pitch}, {a_pitch} * 2);
        ADD(2, 5, 6);
        ADD(3, 5, 7);
      }}
      STORE(0, z);
      STORE(1, z + 16);
      STORE(2, z + 16 * {c_pitch});
      STORE(3, z + 16 * {c_pitch} + 16);
    }}
  }}
  __asm__ volatile("tilerelease" ::);
#undef LOAD
#undef STORE
#undef ADD
)c";

/// Turns a square of `side` vectors, by interleaving its two halves log2(`side`) times.
std::string transposition(int side, int from_pitch, int to_pitch) {
  std::string text;
  for (int i = 0; i < side; ++i)
    text +=
        fmt::format("        const words w1_{} = *(const words*)(from + {});\n", i, i * from_pitch);
  for (int round = 2; round <= side; round *= 2) {
    for (int i = 0; i < side; ++i) {
      std::vector<std::string> lanes;
      for (int l = 0; l < side; ++l)
        lanes.push_back(
            fmt::format("w{}_{}[{}]", round / 2, (i + l % 2 * side) / 2, (i % 2 * side + l) / 2));
      text +=
          fmt::format("        const words w{}_{} = {{{}}};\n", round, i, fmt::join(lanes, ", "));
    }
  }
  for (int i = 0; i < side; ++i)
    text += fmt::format("        *(words*)(to + {}) = w{}_{};\n", i * to_pitch, side, i);
  return text;
}

/// Declares `panel`, which is where the block of B's columns from `left` begins.
std::string find_panel(const ir::PackedForm& form, std::string_view type, int lanes) {
  if (form.is_b_transposed == 0)
    return fmt::format("    const {}* panel = b + left * {};\n", type, form.panel_rows());
  const int per_word = form.is_paired() ? 2 : 1, size = per_word * ir::size_of(form.element);
  const int pitch = form.a_pitch() / per_word;
  return fmt::format(
      R"(    typedef uint{bits}_t word, words __attribute__((vector_size({bytes}), aligned({size})));
    _Alignas(64) {type} panel[{elements}];
    for (int64_t col = 0; col < {cols}; col += {side}) {{
      for (int64_t k = 0; k * {per_word} < depth; k += {side}) {{
        const word* from = (const word*)b + (left + col) * {pitch} + k;
        word* to = (word*)panel + (col / {width} * {rows} + k) * {width} + col % {width};
{square}      }}
    }}
)",
      fmt::arg("bits", 8 * size), fmt::arg("bytes", lanes * size), fmt::arg("size", size),
      fmt::arg("type", type), fmt::arg("elements", form.panel_rows() * form.block_cols()),
      fmt::arg("cols", form.block_cols()), fmt::arg("side", lanes), fmt::arg("per_word", per_word),
      fmt::arg("pitch", pitch), fmt::arg("width", form.panel_cols),
      fmt::arg("rows", form.panel_rows() / per_word),
      fmt::arg("square", transposition(lanes, pitch, form.panel_cols)));
}

/// `lanes` elements make a vector.
std::string vector_body(const ir::PackedForm& form, std::string_view type, int lanes) {
  const int across = form.panel_cols / lanes;
  std::string before, step, after;
  for (int v = 0; v < across; ++v)
    step += fmt::format("        const vector y{0} = *(const vector*)(y + {1});\n", v, v * lanes);
  for (int r = 0; r < form.block_rows(); ++r) {
    if (lanes > 1)
      before += fmt::format("      __builtin_prefetch(z + {});\n",
                            (r + form.block_rows()) * form.c_pitch);
    for (int v = 0; v < across; ++v) {
      const std::string sum = fmt::format("s{}_{}", r, v),
                        place = fmt::format("*(vector*)(z + {})", r * form.c_pitch + v * lanes);
      before += fmt::format("      vector {} = {};\n", sum, place);
      step += fmt::format("        {} += x[{}] * y{};\n", sum, r * form.a_pitch(), v);
      after += fmt::format("      {} = {};\n", place, sum);
    }
  }
  const int size = ir::size_of(form.element);
  return fmt::format(
      R"(  typedef {0} vector{1};
  for (int64_t left = 0; left < cols; left += {2}) {{
{5}    for (int64_t top = 0; top < rows; top += {3}) {{
      const {0}* x = a + top * {4};
      const {0}* y = panel;
      {0}* z = c + top * {6} + left;
{7}{8}      for (int64_t k = 0; k < depth; ++k, ++x, y += {2}) {{
{9}      }}
{10}    }}
  }}
)",
      type,
      lanes == 1
          ? ""
          : fmt::format(" __attribute__((vector_size({}), aligned({})))", lanes * size, size),
      form.panel_cols, form.block_rows(), form.a_pitch(), find_panel(form, type, lanes),
      form.c_pitch, before, lanes == 1 ? "" : "#pragma GCC unroll 4\n", step, after);
}

}  // namespace

void CPrinter::print_product(Value v) {
  const Op& product = op(v);
  const auto form = product.form<ir::PackedForm>();
  // Unsigned integers wrap.
  const auto plain = [&](Scalar type) {
    return type_name(type == Scalar::f32 || type == Scalar::f64
                         ? type
                         : ir::unsigned_of_size(ir::size_of(type)));
  };
  const std::string factor = plain(form.element), total = plain(ir::accumulator_of(form.element));
  const int lanes = std::max(4 * job_.target.subgroup_size / ir::size_of(form.element), 1);
  const bool fuses = ir::is_float(form.element) && !form.is_paired() &&
                     module_.math != Math::reproducible && job_.target.subgroup_size > 1;
  if (fuses) declare_once("FUSES", fusing);
  const std::string body = form.is_paired()
                               ? fmt::format(amx_body, fmt::arg("a_pitch", form.a_pitch()),
                                             fmt::arg("c_pitch", form.c_pitch),
                                             fmt::arg("panel", find_panel(form, factor, 16)),
                                             fmt::arg("panel_rows", form.panel_rows()))
                               : vector_body(form, factor, lanes);
  const std::string name = fmt::format("multiply_{:x}", product.bits);
  declare_once(name, fmt::format("static {0}void {1}(const {2}* a, const {2}* b, {3}* c, int rows, "
                                 "int cols, int depth) {{\n{4}{5}}}",
                                 fuses ? "FUSES " : "", name, factor, total,
                                 fuses ? fusing_in_clang : "", body));
  std::vector<Expr> arguments;
  for (const size_t i : {0, 2, 4})
    arguments.push_back({fmt::format("(void*)((char*){} + {})", use(product.args[i]).text,
                                     use(product.args[i + 1]).text)});
  for (const Value each : std::span(product.args).subspan(6)) arguments.push_back(use(each));
  line(call(name, arguments).text + ";");
}

}  // namespace knap::emitter
