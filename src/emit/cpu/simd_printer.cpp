#include "emit/cpu/simd_printer.hpp"

namespace knap::emitter {
namespace {

// GCC takes about a third of a millisecond for each operation at -O2, and half of that at -O1. It
// takes several milliseconds for each helper with a loop that it inlines.
constexpr Value longest_to_optimise_fully = 8000;
constexpr int most_loops_to_inline = 150;

Value size_of(const ir::Module& module) {
  Value size = 0;
  for (const ir::Function& function : module.functions) size += function.size();
  return size;
}

std::string vector_name(const Op& computed, Scalar from) {
  const std::string name =
      fmt::format("{}_v{}", ir::name_of(computed.operation),
                  ir::name_of(computed.is(ScalarOp::select) ? computed.type : from));
  const bool changes_type = computed.is(ScalarOp::convert) || computed.is(ScalarOp::bit_cast);
  return changes_type ? fmt::format("{}_to_{}", name, ir::name_of(computed.type)) : name;
}

}  // namespace

std::vector<std::string> simd_flags(const Target& target, const ir::Module& lowered) {
  std::vector<std::string> flags{is_too_long_to_optimise(lowered, true)         ? "-O0"
                                 : size_of(lowered) > longest_to_optimise_fully ? "-O1"
                                                                                : "-O2",
                                 "-fwrapv",
                                 "-fno-strict-aliasing",
                                 "-fopenmp-simd",
                                 "-fno-math-errno",
                                 "-fno-trapping-math",
                                 "-ffp-contract=off"};
  for (const std::string_view flag : instructions_of(info_of(target).isa).compiler_flags) {
    if (!flag.empty()) flags.emplace_back(flag);
  }
  // GCC would otherwise undo the interleaving of paired vectors. Clang ignores this flag.
  flags.emplace_back("-fno-tree-ter");
  if (lowered.debug) flags.emplace_back("-g");
  return flags;
}

Source print_simd(const Job& job) {
  SimdPrinter in_lanes(job, nullptr);
  if (!job.lowered.one_lane) return in_lanes.print();
  const passes::Lowered lowered{.module = *job.lowered.one_lane, .variant = job.lowered.variant};
  const Target target = passes::with_one_lane(job.target);
  return SimdPrinter({lowered, target, job.line_directives}, &in_lanes).print_after(in_lanes);
}

SimdPrinter::SimdPrinter(const Job& job, const SimdPrinter* in_lanes)
    : CPrinter(job, true),
      in_lanes_(in_lanes),
      lanes_(in_lanes != nullptr ? in_lanes->lanes_ : job.target.subgroup_size) {}

std::string SimdPrinter::preamble() {
  // Reading the C library's headers would take a tenth of a small kernel's time.
  constexpr std::string_view own_declarations = R"(
#include <stdalign.h>
#include <stdbool.h>

typedef __INT8_TYPE__ int8_t; typedef __UINT8_TYPE__ uint8_t;
typedef __INT16_TYPE__ int16_t; typedef __UINT16_TYPE__ uint16_t;
typedef __INT32_TYPE__ int32_t; typedef __UINT32_TYPE__ uint32_t;
typedef __INT64_TYPE__ int64_t; typedef __UINT64_TYPE__ uint64_t;
typedef __UINTPTR_TYPE__ uintptr_t;
float fabsf(float), sqrtf(float), floorf(float), ceilf(float), truncf(float), rintf(float), fmaf(float, float, float);
double fabs(double), sqrt(double), floor(double), ceil(double), trunc(double), rint(double), fma(double, double, double);
#define memcmp __builtin_memcmp
#define memcpy __builtin_memcpy
#define signbit __builtin_signbit
)";
  return (module_.has_raw_text() ? CPrinter::preamble() : std::string(own_declarations)) +
         fmt::format(
             "\n#define HELPER static inline __attribute__((always_inline))\n"

             "#define EACH_LANE _Pragma(\"omp simd\") for (int l = 0; l < {}; ++l)\n",
             lanes_) +
         loop_helper_macro();
}

std::string SimdPrinter::loop_helper_macro() const {
  const int calls = (in_lanes_ != nullptr ? in_lanes_ : this)->loop_helper_calls_;
  return fmt::format("#define LOOP_HELPER {}\n",
                     calls > most_loops_to_inline ? "static __attribute__((noinline))" : "HELPER");
}

std::string SimdPrinter::compiler_flags() const {
  return fmt::to_string(fmt::join(simd_flags(job_.target, module_), " "));
}

std::string SimdPrinter::kernel_head() { return "static void " + source_.entry + "_jobs"; }

std::string SimdPrinter::kernel_tail() {
  std::vector<std::string> arguments;
  for (const DeclaredParameter& declared : signature_) {
    const ir::Parameter& p = declared.parameter;
    if (p.role == ir::Role::first_job || p.role == ir::Role::end_job) {
      arguments.emplace_back(p.role == ir::Role::first_job ? "first" : "end");
    } else if (p.role == ir::Role::array) {
      arguments.push_back(fmt::format("({}*)words[{}]", type_name(p.type), p.word));
    } else {
      arguments.push_back(fmt::format("*(const {}*)&words[{}]", type_name(p.type), p.word));
    }
  }
  std::string fence;
  if (module_.any_operation([](const Op& each) { return each.code == Opcode::streaming_store; }))
    fence = fmt::format("  {}\n", instructions_.streaming_fence);
  return fmt::format(
      "\nvoid {0}(const uint64_t* words, int64_t first, int64_t end) {{\n  {3}_jobs(\n      "
      "{1});\n{2}}}\n",
      is_scalar() ? scalar_entry(in_lanes_->source_.entry) : source_.entry,
      fmt::join(arguments, ",\n      "), fence, source_.entry);
}

void SimdPrinter::begin_function() {
  if (!is_scalar())
    patterns_ = std::make_unique<analysis::LanePatterns>(module_, *function_, ranges_, lanes_);
  strides_ = is_scalar() ? ir::PerValue<analysis::Stride>(*function_, 0) : patterns_->strides;
  // The frame of a function in parts has no place for strides.
  has_run_time_stride_ = is_split() ? ir::PerValue<bool>(*function_)
                                    : analysis::find_run_time_strides(*function_, strides_);
  stride_names_.clear();
  const ir::Regions regions(*function_);
  const bool runs_groups = module_.form.grouped && function_ == &module_.kernel();
  group_strides_ =
      analysis::find_strides(*function_, ranges_, 2, [&](Value v, const auto&) -> analysis::Stride {
        const Opcode code = op(v).code;
        if (runs_groups && code == Opcode::for_ && regions.parent(v) == no_value) return 1;
        const bool is_fixed = code == Opcode::constant || code == Opcode::parameter ||
                              code == Opcode::lane || code == Opcode::subgroup_id;
        return is_fixed ? analysis::Stride{0} : std::nullopt;
      });
}

// The C compiler may vectorise the scalar schedule's main loop, with as many lanes as its narrowest
// type allows. It does that only if the loops inside are gone.
void SimdPrinter::begin_for(Value loop) {
  if (!is_scalar()) return;
  const Op& head = op(loop);
  const auto resists = [](const Op& each) {
    return each.code == Opcode::atomic || each.code == Opcode::call ||
           each.code == Opcode::allocate || each.code == Opcode::loop;
  };
  if (head.pure && !module_.any_operation(resists) && !is_split()) line("#pragma omp simd");
  if (head.pure) main_loop_end_ = ir::Regions(*function_).end(loop);
  const bool is_short =
      ranges_[loop].highest - ranges_[loop].lowest < 7 &&
      std::ranges::all_of(head.args, [&](Value arg) { return op(arg).code == Opcode::constant; });
  if (!head.pure && loop < main_loop_end_ && is_short) line("#pragma GCC unroll 7");
}

std::string SimdPrinter::type_of(Value v) {
  if (is_vector(v)) return vector_type(op(v).type);
  // C promotes such a variable back to `int`, but the compiler can then give it narrow lanes.
  if (is_scalar() && op(v).code == Opcode::compute && op(v).type == Scalar::i32 &&
      main_loop_end_ > v) {
    for (const Scalar narrow : {Scalar::u8, Scalar::i8, Scalar::u16, Scalar::i16}) {
      if (ranges_[v].fits(narrow)) return type_name(narrow);
    }
  }
  return type_name(op(v).type);
}

Expr SimdPrinter::stored_in(Value slot, Value value) {
  return (slot == no_value ? !is_scalar() : is_vector(slot)) ? vector(value) : use(value);
}

Expr SimdPrinter::vector(Value v) {
  if (is_vector(v)) return use(v);
  if (strides_[v] == 0) return call(splat(op(v).type), {use(v)});
  return call(ramp(op(v).type), {use(v), stride_of(v)});
}

Expr SimdPrinter::stride_of(Value v) {
  if (const analysis::Stride known = strides_[v]) return {fmt::to_string(*known)};
  return nesting_->is_nested[v] ? derived_stride(op(v)) : Expr{stride_names_[v]};
}

Expr SimdPrinter::derived_stride(const Op& computed) {
  Value a = computed.args[0];
  Value b = computed.args.back();
  if (computed.is(ScalarOp::convert)) return cast(type_name(computed.type), stride_of(a));
  if (strides_[a] == 0 && !computed.is(ScalarOp::sub)) std::swap(a, b);
  // A factor may be a literal that is narrower than the product.
  const Expr first = strides_[a] ? cast(type_name(computed.type), stride_of(a)) : stride_of(a);
  if (computed.is(ScalarOp::mul))
    return strides_[a] == 1 ? use(b) : infix(ScalarOp::mul, first, use(b));
  return strides_[b] == 0 ? first : infix(computed.operation, first, stride_of(b));
}

Expr SimdPrinter::by_lane_loop(const Op& computed, Scalar from) {
  std::vector<Operand> operands;
  std::vector<Expr> arguments;
  std::vector<Expr> in_lane;
  std::string forms;
  for (const Value arg : computed.args) {
    operands.push_back({op(arg).type, strides_[arg] != 0});
    arguments.push_back(operands.back().is_vector ? vector(arg) : use(arg));
    in_lane.push_back({std::string(1, static_cast<char>('a' + in_lane.size()))});
    forms += operands.back().is_vector ? 'v' : 's';
  }
  std::string name = vector_name(computed, from);
  if (forms.find('s') != std::string::npos) name += "_" + forms;
  return call(lane_loop(name, computed.type, operands, compute(computed, from, in_lane, true).text),
              arguments);
}

// These operations could be lane loops too, but lane loops take ten times as long to compile.
std::string SimdPrinter::whole_register_form(const Op& computed) const {
  const Scalar from = op(computed.args[0]).type;
  const bool is_wide = ir::size_of(from) == 8;
  if (computed.is(ScalarOp::fma))
    return std::string(is_wide ? instructions_.fma_f64 : instructions_.fma_f32);
  if (!is_wide || ir::size_of(computed.type) != 8) return "";
  if (!symbol_of(computed.operation).empty())
    return fmt::format("{{0}} {} {{1}}", symbol_of(computed.operation));
  if (computed.is(ScalarOp::neg)) return "-{0}";
  const bool keeps_bits =
      computed.is(ScalarOp::bit_cast) ||
      (computed.is(ScalarOp::convert) && !ir::is_float(from) && !ir::is_float(computed.type));
  return keeps_bits ? "(__typeof__(r.low)){0}" : "";
}

Expr SimdPrinter::by_registers(const Op& computed, std::string_view format) {
  const Scalar from = op(computed.args[0]).type;
  const std::string result = vector_type(computed.type);
  std::vector<Expr> arguments;
  std::vector<std::string> parameters;
  for (const Value arg : computed.args) {
    parameters.push_back(fmt::format("{} {}", vector_type(from), "abc"[arguments.size()]));
    arguments.push_back(vector(arg));
  }
  const auto on = [&](const std::string& part) {
    return fmt::format("r{} = {};", part,
                       fmt::format(fmt::runtime(format), "a" + part, "b" + part, "c" + part));
  };
  const std::string work = ir::size_of(from) == 8 ? on(".low") + " " + on(".high") : on("");
  return call(helper(vector_name(computed, from), result,
                     fmt::format("({}) {{ {} r; {} return r; }}", fmt::join(parameters, ", "),
                                 result, work)),
              arguments);
}

Expr SimdPrinter::intrinsic(const Op& intrinsic) {
  if (intrinsic.intrinsic() == ir::Intrinsic::rsqrt)
    return call(rsqrt_estimate(), {vector(intrinsic.args[0])});
  if (intrinsic.intrinsic() == ir::Intrinsic::high_product)
    return call(high_product(), {vector(intrinsic.args[0]), vector(intrinsic.args[1])});
  return call(float16_conversion(intrinsic.type == Scalar::f32), {vector(intrinsic.args[0])});
}

Expr SimdPrinter::vector_compute(const Op& computed) {
  const Scalar from = op(computed.args[0]).type;
  const ScalarOp operation = computed.operation;
  if (const std::string form = whole_register_form(computed); !form.empty())
    return by_registers(computed, form);
  if (operation == ScalarOp::select && ir::is_integer(computed.type) &&
      ir::size_of(computed.type) == 4) {
    // A mask's lanes are -1, so a conditional count is one subtraction.
    const Op& chosen = op(computed.args[1]);
    if (chosen.is(ScalarOp::add) && chosen.args[0] == computed.args[2] &&
        op(chosen.args[1]).code == Opcode::constant && op(chosen.args[1]).bits == 1)
      return infix(ScalarOp::sub, vector(computed.args[2]),
                   cast(vector_type(computed.type), vector(computed.args[0])));
  }
  if (operation == ScalarOp::select)
    return call(blend(computed.type),
                {vector(computed.args[0]), vector(computed.args[1]), vector(computed.args[2])});
  if (ir::size_of(from) == 8 && ir::is_comparison(operation))
    return call(wide_comparison(operation, from),
                {vector(computed.args[0]), vector(computed.args[1])});
  if (ir::size_of(from) == 8 || ir::size_of(computed.type) == 8)
    return by_lane_loop(computed, from);

  if (!symbol_of(operation).empty()) {
    // C broadcasts a scalar operand itself, but masks and strided values need explicit vectors.
    const auto operand = [&](Value arg) {
      return strides_[arg] == 0 && from != Scalar::boolean ? use(arg) : vector(arg);
    };
    const Expr left = operand(computed.args[0]);
    return infix(operation, left, operand(computed.args[1]));
  }
  switch (operation) {
    case ScalarOp::neg: return prefix("-", vector(computed.args[0]));
    case ScalarOp::bit_not: return prefix("~", vector(computed.args[0]));
    case ScalarOp::bit_cast: return cast(vector_type(computed.type), vector(computed.args[0]));

    case ScalarOp::convert:
      if (ir::is_integer(from) && ir::is_integer(computed.type) &&
          (ir::size_of(computed.type) == 4 || ranges_[computed.args[0]].fits(computed.type))) {
        const std::string type = vector_type(computed.type);
        return type == vector_type(from) ? vector(computed.args[0])
                                         : cast(type, vector(computed.args[0]));
      }
      [[fallthrough]];
    default: return by_lane_loop(computed, from);
  }
}

Expr SimdPrinter::target_operation(Value v) {
  const Op& each = op(v);
  switch (each.code) {
    case Opcode::lane: return {"0"};
    case Opcode::atomic: return atomic(v, each.scope == Scope::device);
    case Opcode::intrinsic:
      if (!is_vector(v) && each.intrinsic() == ir::Intrinsic::high_product)
        return call(
            helper("high_product", "uint32_t",
                   "(uint32_t a, uint32_t b) { return (uint32_t)((uint64_t)a * b >> 32); }"),
            {use(each.args[0]), use(each.args[1])});
      return is_vector(v) ? intrinsic(each) : call(lane_of(each.type), {intrinsic(each), {"0"}});
    case Opcode::any:
      if (!is_vector(each.args[0])) return use(each.args[0]);
      return call(helper("any_lane", "bool",
                         fmt::format("({} a) {{ return {}(a) != 0; }}", vector_type(each.type),
                                     lane_bits())),
                  {use(each.args[0])});
    case Opcode::ballot:
      return cast(type_name(each.type), call(lane_bits(), {vector(each.args[0])}));
    case Opcode::assume_uniform: {
      if (strides_[each.args[0]] == 0) return use(each.args[0]);
      const Expr first = is_masked(each)
                             ? call("__builtin_ctz", {call(lane_bits(), {use(each.guard)})})
                             : Expr{"0"};
      return call(lane_of(each.type), {vector(each.args[0]), first});
    }
    case Opcode::shuffle:
      if (!is_vector(v)) return call(lane_of(each.type), {vector(each.args[0]), use(each.args[1])});
      return call(shuffle(each.type), {vector(each.args[0]), vector(each.args[1])});
    default: return CPrinter::target_operation(v);
  }
}

// A tie or a NaN is rare, and without them this is one instruction.
std::string SimdPrinter::scalar_min_or_max(const Op& choice) {
  const bool is_min = choice.is(ScalarOp::min);
  const std::string type = type_name(choice.type);
  return helper(fmt::format("{}_{}", ir::name_of(choice.operation), ir::name_of(choice.type)), type,
                fmt::format("({0} a, {0} b) {{\n  if (__builtin_expect(__builtin_islessgreater(a, "
                            "b), 1)) return a {1} b ? a : b;\n"
                            "  return b != b || (a == b && signbit({2})) ? a : b;\n}}",
                            type, is_min ? '<' : '>', is_min ? 'a' : 'b'));
}

Expr SimdPrinter::expression(Value v) {
  const Op& each = op(v);
  if (each.is(ScalarOp::min) || each.is(ScalarOp::max))
    return call(scalar_min_or_max(each), {use(each.args[0]), use(each.args[1])});
  if (each.code == Opcode::result && !is_vector(v) && !is_scalar()) {  // functions return vectors
    return call(lane_of(each.type), {Printer::expression(v), {"0"}});
  }
  if (is_vector(v) && each.code == Opcode::compute) return vector_compute(each);
  // Uneven lanes can give an even result, as in `i / 2 * 2 + i % 2`. Lane 0 then stands for all.
  if (each.code == Opcode::compute &&
      std::ranges::any_of(each.args, [&](Value arg) { return is_vector(arg); })) {
    std::vector<Expr> operands;
    for (const Value arg : each.args)
      operands.push_back(is_vector(arg) ? call(lane_of(op(arg).type), {use(arg), {"0"}})
                                        : use(arg));
    return compute(each, op(each.args[0]).type, operands, true);
  }
  if (is_vector(v) && each.code == Opcode::lookup) return look_up(each);
  if (each.is(ScalarOp::convert) && ir::is_float(op(each.args[0]).type) &&
      !ir::is_float(each.type) && needs(job_.target, Workaround::hidden_truncations)) {
    const std::string type = type_name(each.type);
    const std::string rest = fmt::format("({} a) {{ __asm__(\"\" : \"+r\"(a)); return a; }}", type);
    return call(helper(fmt::format("hide_{}", ir::name_of(each.type)), type, rest),
                {Printer::expression(v)});
  }
  return is_vector(v) && each.code == Opcode::load ? access(v) : Printer::expression(v);
}

void SimdPrinter::statement(Value v) {
  const Op& each = op(v);
  if (each.code == Opcode::tile) return print_product(v);
  if (is_scalar()) return CPrinter::statement(v);
  if (each.code == Opcode::raw && each.per_subgroup) {
    const Op& address = op(each.args[0]);
    if (is_vector(address.args[1])) return;  // a prefetch is only a hint
    const std::array first{prefix(
        "&",
        {fmt::format("{}[{}]", pointer(address.args[0], address.type).within(Precedence::primary),
                     use(address.args[1]).text)})};
    return line(raw_text(each, first));
  }
  if (has_run_time_stride_[v]) {
    stride_names_[v] = names_.numbered("stride");
    line(fmt::format("const {} {} = {};", type_of(v), stride_names_[v], derived_stride(each).text));
  }
  if (each.code == Opcode::atomic || each.code == Opcode::raw) return lane_by_lane(v);
  if (each.is_wide()) return access_wide(v);
  if (info_of(each.code).effects == ir::Effects::writes && is_vector(v))
    return line(access(v).text + ";");
  CPrinter::statement(v);
}

}  // namespace knap::emitter
