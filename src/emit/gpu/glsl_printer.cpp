// GLSL for Vulkan 1.2. A view is a buffer reference, and the Vulkan memory model orders accesses.
#include "emit/gpu/cooperative_glsl.hpp"
#include "emit/gpu/dialects.hpp"
#include "emit/gpu/gpu_printer.hpp"
#include "passes/prepare/check_limits.hpp"
#include "target/target_info.hpp"

namespace knap::emitter {
namespace {

constexpr Spelling glsl{
    .types = {"void", "bool", "int8_t", "uint8_t", "int16_t", "uint16_t", "int", "uint", "int64_t",
              "uint64_t", "float", "double"},
    .helper_prefix = "",
    .function_prefix = "",
    .restrict_keyword = "",
    .long_suffix = "l",
    .double_suffix = "lf",
    .float_function_suffix = "",
    .aligned_bytes = "",
    .reserved_words =
        "active arguments attribute bitCount buffer cast centroid coherent common controlBarrier "
        "demote devicecoherent discard doubleBitsToInt64 doubleBitsToUint64 external fcoopmat "
        "filter findLSB findMSB fixed flat floatBitsToInt floatBitsToUint half highp in inout "
        "input int64BitsToDouble intBitsToFloat interface invariant layout lowp mediump noinline "
        "nonprivate noperspective out output packed partition patch precise precision "
        "queuefamilycoherent readonly resource roundEven sample shadercallcoherent shared smooth "
        "spirv_by_reference spirv_decorate spirv_decorate_id spirv_decorate_string "
        "spirv_execution_mode spirv_execution_mode_id spirv_instruction spirv_literal "
        "spirv_storage_class spirv_type subgroupAny subgroupBallot subgroupcoherent "
        "subgroupShuffle subroutine superp terminateInvocation uint64BitsToDouble uintBitsToFloat "
        "uniform varying workgroupcoherent writeonly cos exp2 float16BitsToUint16 inversesqrt log2 "
        "sin uint16BitsToFloat16",
    .signed_overflow_wraps = true,
};

constexpr GpuSpelling glsl_hardware{
    .group_id = "gl_WorkGroupID.{0}",
    .local_id = "LOCAL_ID",
    .barrier = "controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, ALL_MEMORY, BOTH_WAYS)",
    .subgroup_barrier = "controlBarrier(gl_ScopeSubgroup, gl_ScopeSubgroup, ALL_MEMORY, BOTH_WAYS)",
    .any = "subgroupAny({})",
    .ballot = "packUint2x32(subgroupBallot({}).xy)",
    .shuffles = {"subgroupShuffle({}, {})"},
    .vector_stems = {"ivec", "uvec", "i64vec", "u64vec", "vec", "dvec"},
    .make_vector = "{}({})",
    .intrinsics = {"exp2({})", "log2({})", "sin({})", "cos({})", "inversesqrt({})", "(1.0 / ({}))",
                   "float(uint16BitsToFloat16({}))", "float16BitsToUint16(float16_t({}))"},
};

class GlslPrinter final : public GpuPrinter {
 public:
  explicit GlslPrinter(const Job& job) : GpuPrinter(job, glsl, glsl_hardware) {}

 private:
  std::string preamble() override {
    std::string text = "#version 460\n#pragma use_vulkan_memory_model\n";
    const auto require = [&](std::initializer_list<std::string_view> extensions) {
      for (const auto each : extensions) text += fmt::format("#extension GL_{} : require\n", each);
    };
    require({"EXT_buffer_reference2", "EXT_shader_explicit_arithmetic_types"});
    if (job_.line_directives) require({"GOOGLE_cpp_style_line_directive"});
    if (uses([](const Op& op) { return op.code == Opcode::atomic && ir::size_of(op.type) == 8; }))
      require({"EXT_shader_atomic_int64"});
    if (uses([](const Op& op) { return op.code == Opcode::atomic && ir::is_float(op.type); }))
      require({"EXT_shader_atomic_float"});
    if (uses([](const Op& op) { return op.code == Opcode::tile; }))
      require({"NV_cooperative_matrix"});
    if (asks_to_reconverge()) require({"EXT_subgroup_uniform_control_flow"});
    if (uses_subgroups_)
      require({"KHR_shader_subgroup_vote", "KHR_shader_subgroup_ballot",
               "KHR_shader_subgroup_shuffle"});
    if (synchronises_) {
      require({"KHR_memory_scope_semantics"});
      text +=
          "#define ALL_MEMORY (gl_StorageSemanticsBuffer | gl_StorageSemanticsShared)\n"
          "#define ACQUIRE (gl_SemanticsAcquire | gl_SemanticsMakeVisible)\n"
          "#define RELEASE (gl_SemanticsRelease | gl_SemanticsMakeAvailable)\n"
          "#define BOTH_WAYS (gl_SemanticsAcquireRelease | gl_SemanticsMakeVisible | "
          "gl_SemanticsMakeAvailable)\n";
    }
    // Vulkan does not fix how lanes map to local ids, so the local id is computed from the lane.
    text += uses_subgroups_
                ? fmt::format("#define LOCAL_ID (gl_SubgroupID * {} + gl_SubgroupInvocationID)\n",
                              job_.target.subgroup_size)
                : "#define LOCAL_ID gl_LocalInvocationID.x\n";
    return text + fmt::format("\nlayout(local_size_x = {}) in;\n", job_.lowered.threads());
  }

  bool asks_to_reconverge() const {
    return uses_subgroups_ && features_of(job_.target).must_ask_to_reconverge;
  }

  std::string compiler_flags() const override { return "--target-env vulkan1.2"; }
  std::string kernel_head() override { return "void " + source_.entry; }
  std::string kernel_tail() override {
    // Lanes past the end of a group would run its loops too, and could use up lavapipe's limit on
    // iterations.
    const std::string guard = needs(job_.target, Workaround::loop_cap_check)
                                  ? fmt::format("if (LOCAL_ID < {} + {}) ", job_.lowered.threads(),
                                                opaque_zero(Scalar::u32, false).text)
                                  : "";
    return fmt::format("\nvoid main(){} {{ {}{}(); }}\n",
                       asks_to_reconverge() ? " [[subgroup_uniform_control_flow]]" : "", guard,
                       source_.entry);
  }

  /// Declares a buffer reference to one `type` of size `bytes`. Indexing or adding to the reference
  /// advances by that size.
  std::string reference(std::string_view type, int bytes, bool writable) {
    const bool is_constant = !writable && job_.lowered.variant.disjoint;
    const std::string name = fmt::format("{}_{}", is_constant ? "Constant" : "Global", type);
    const std::string_view access = is_constant ? "readonly " : synchronises_ ? "nonprivate " : "";
    return declare_once(
        name, fmt::format("layout(buffer_reference, buffer_reference_align = {}) {}buffer {} {{ {} "
                          "value; }};",
                          bytes, access, name, type));
  }

  // A function's view counts as writable, because the caller may write to it.
  std::string pointer_type(const ir::Parameter& array) override {
    return reference(type_name(array.type), ir::size_of(array.type),
                     array.writable || !in_kernel());
  }

  std::vector<std::string> kernel_parameters() override {
    if (signature_.empty()) return {};
    if (packed_offsets(source_.arguments).back() <= limits_of(job_.target).max_pushed_bytes) {
      declare_before(
          fmt::format("\nlayout(push_constant) uniform Arguments {{\n{}}};\n", argument_block("")));
      return {};
    }
    declare_before(
        fmt::format("\nlayout(buffer_reference) readonly buffer Arguments {{\n{}}};\n"
                    "layout(push_constant) uniform Pushed {{ Arguments arguments; }};\n",
                    argument_block("arguments.")));
    return {};
  }

  std::string declare_shared(const Op& array, const std::string& name) override {
    declare_before(fmt::format("shared {} {}[{}];\n", type_name(array.type), name,
                               passes::padded_bytes(array) / ir::size_of(array.type)));
    return "";
  }

  // A cooperative matrix has a layout of its own. Loading a matrix of positions shows what it is.
  void begin_kernel_body() override {
    GpuPrinter::begin_kernel_body();
    if (!uses([](const Op& op) { return op.is(ir::TileOp::fragment_position); })) return;
    const int side = features_of(job_.target).cooperative_side;
    const std::string grid = names_.take("fragment_grid"), i = names_.take("grid_index");
    positions_ = names_.take("fragment_positions");
    declare_before(fmt::format("shared float {}[{}];\n", grid, side * side));
    line(fmt::format("for (uint {0} = LOCAL_ID; {0} < {1}; {0} += {2}) {3}[{0}] = float({0});", i,
                     side * side, job_.lowered.threads(), grid));
    line(fmt::format("{};", glsl_hardware.barrier));
    line(fmt::format("{} {};", cooperative_type(Scalar::f32, true, side), positions_));
    line(fmt::format("coopMatLoadNV({}, {}, 0, {}, false);", positions_, grid, side));
  }

  void tile_operation(Value v) override {
    const Op& tile = op(v);
    if (tile.is(ir::TileOp::fragment_position))
      return define(v, {fmt::format("uint({}[{}])", positions_, tile.bits)});
    const auto form = tile.form<ir::ProductForm>();
    const int lanes = job_.target.subgroup_size, side = features_of(job_.target).cooperative_side;
    const size_t count = static_cast<size_t>(form.rows) * form.cols / job_.lowered.threads();
    const bool adds = form.has(ir::ProductForm::has_accumulators);
    CooperativeProduct product{form, side, lanes, job_.lowered.threads() / lanes, {}, {}};
    for (const size_t first : {2, 0})
      product.factors.push_back({use(tile.args[first]).text, ir::size_of(op(tile.args[first]).type),
                                 use(tile.args[first + 1]).within(Precedence::primary)});
    product.sums =
        declare_results(v, Scalar::f32, count, std::span(tile.args).last(adds ? count : 0));
    open_block("");
    for (const std::string& each : product.statements(names_)) line(each);
    close_block();
  }

  Expr converted(std::string_view type, const Expr& value) override { return call(type, {value}); }

  Expr passed_array(Value array, const ir::Parameter& parameter) override {
    return call(reference(type_name(parameter.type), ir::size_of(parameter.type), true),
                {use(array)});
  }

  /// Computes the address as an integer, because glslang crashes on a reference plus a 64-bit
  /// offset, and on indexing such a sum.
  Expr advanced(const Op& accessed) {
    const int size = ir::size_of(accessed.type);
    const Expr start = converted("uint64_t", pointer(accessed.args[0], op(accessed.args[0]).type));
    const Expr bytes = infix(ScalarOp::mul, use(accessed.args[1]), {fmt::format("{}l", size)});
    return call(reference(type_name(accessed.type), size, is_writable(accessed.args[0])),
                {infix(ScalarOp::add, start, bytes)});
  }

  Expr element(Value access) override {
    const Op& accessed = op(access);
    if (space_of(accessed) != ir::Space::global) return GpuPrinter::element(access);
    const bool is_long = op(accessed.args[1]).type == Scalar::i64;
    return {(is_long ? advanced(accessed) : GpuPrinter::element(access)).text + ".value"};
  }

  Expr address(Value access) override {
    const Op& accessed = op(access);
    if (accessed.code == Opcode::atomic) return element(access);
    if (accessed.code == Opcode::address || op(accessed.args[1]).type == Scalar::i64)
      return advanced(accessed);
    return infix(ScalarOp::add, pointer(accessed.args[0], accessed.type), use(accessed.args[1]));
  }

  std::string wide_element(Value access, const std::string& vector) override {
    const int bytes = (vector.back() - '0') * ir::size_of(op(access).type);
    return call(reference(vector, bytes, is_writable(op(access).args[0])), {address(access)}).text +
           ".value";
  }

  /// A zero that is opaque to the driver's compiler.
  Expr opaque_zero(Scalar type, bool negative, uint32_t index = 0) {
    const Expr zero =
        converted(type_name(type), {fmt::format("gl_NumWorkGroups.{} >> 31", "zy"[index])});
    return negative ? prefix("-", zero) : zero;
  }

  Expr target_operation(Value v) override {
    const Op& each = op(v);
    if (each.code == Opcode::opaque_zero) return opaque_zero(each.type, false, each.index);
    if (each.code != Opcode::intrinsic) return GpuPrinter::target_operation(v);
    if (each.intrinsic() == ir::Intrinsic::to_float16 &&
        needs(job_.target, Workaround::separated_conversions))
      return infix(ScalarOp::bit_xor, GpuPrinter::target_operation(v),
                   opaque_zero(each.type, false));
    if (each.intrinsic() == ir::Intrinsic::high_product)
      return call(helper("high_product", "uint",
                         "(uint a, uint b) {\n  uint high, low;\n  umulExtended(a, b, high, "
                         "low);\n  return high;\n}"),
                  {use(each.args[0]), use(each.args[1])});
    if (each.intrinsic() != ir::Intrinsic::mad) return GpuPrinter::target_operation(v);
    const std::array operands{use(each.args[0]), use(each.args[1]), use(each.args[2])};
    return precisely(ScalarOp::fma, each.type, with_zeros_hidden(each, operands));
  }

  std::vector<Expr> with_bits_hidden(const Op& product, std::span<const Expr> factors) {
    std::vector<Expr> shown(factors.begin(), factors.end());
    for (size_t i = 0; i < shown.size(); ++i) {
      if (ranges_[product.args[i]].within(0, 1))
        shown[i] = infix(ScalarOp::add, shown[i], opaque_zero(product.type, false));
    }
    return shown;
  }

  std::vector<Expr> with_zeros_hidden(const Op& computed, std::span<const Expr> operands) {
    std::vector<Expr> shown(operands.begin(), operands.end());
    if (!needs(job_.target, Workaround::hidden_float_zeros)) return shown;
    for (size_t i = 0; i < shown.size(); ++i) {
      const Op& operand = op(computed.args[i]);
      if (operand.code == Opcode::constant && operand.bits << (65 - ir::bits_of(operand.type)) == 0)
        shown[i] = opaque_zero(operand.type, operand.bits != 0);
    }
    return shown;
  }

  /// GLSL may reassociate any expression that is not assigned to a `precise` variable.
  Expr precisely(ScalarOp operation, Scalar type, std::span<const Expr> operands) {
    const std::string name = type_name(type);
    if (is_too_long_) {
      const std::string variable = fmt::format("precise_{}", ir::name_of(type));
      declare_once(variable, fmt::format("precise {} {};", name, variable));
      const Expr value = operation == ScalarOp::fma ? call("fma", operands)
                                                    : infix(operation, operands[0], operands[1]);
      return {fmt::format("({} = {})", variable, value.text)};
    }
    const std::string rest =
        operation == ScalarOp::fma
            ? fmt::format("({0} a, {0} b, {0} c) {{ precise {0} r = fma(a, b, c); return r; }}",
                          name)
            : fmt::format("({0} a, {0} b) {{ precise {0} r = a {1} b; return r; }}", name,
                          symbol_of(operation));
    return call(helper(fmt::format("{}_{}", ir::name_of(operation), ir::name_of(type)), name, rest),
                operands);
  }

  /// The driver forms a saturating sum or difference from a comparison of the same operands, or
  /// from the trip count of a loop. Two different disguises keep it from finding either. The
  /// zeros are negated, since the driver would otherwise know all but their lowest bits.
  Expr disguised(ScalarOp test, Scalar type, const Expr& a, const Expr& b) {
    return infix(test, infix(ScalarOp::bit_xor, a, opaque_zero(type, true)),
                 infix(ScalarOp::bit_or, b, opaque_zero(type, true, 1)));
  }

  Expr compared(ScalarOp test, Scalar type, const Expr& a, const Expr& b) override {
    return hides_idioms_ && ir::size_of(type) == 8 ? disguised(test, type, a, b)
                                                   : infix(test, a, b);
  }

  /// True for a constant at or beside a limit of an 8- or 16-bit integer.
  bool is_narrow_limit(Value v) const {
    return std::ranges::any_of(std::array{-32768, -128, 128, 256, 32768, 65536}, [&](int limit) {
      return op(v).code == Opcode::constant && ranges_[v].within(limit - 1, limit + 1);
    });
  }

  /// True if `computed` moves a 32-bit operand by one byte, as each half of a 16-bit swap does.
  bool moves_a_byte(const Op& computed) const {
    const bool is_shift = computed.is(ScalarOp::shl) || computed.is(ScalarOp::shr);
    if ((!is_shift && !computed.is(ScalarOp::mul)) || ir::size_of(computed.type) > 4) return false;
    const Op& amount = op(computed.args[1]);
    return amount.code == Opcode::constant && amount.bits == (is_shift ? 8 : 256);
  }

  std::optional<Expr> with_idiom_hidden(const Op& computed, Scalar from,
                                        std::span<const Expr> operands, bool is_exact) {
    if (!hides_idioms_ || !ir::is_integer(from)) return std::nullopt;
    if (ir::is_comparison(computed.operation) &&
        (ir::size_of(from) == 8 || is_narrow_limit(computed.args[0]) ||
         is_narrow_limit(computed.args[1])))
      return disguised(computed.operation, from, operands[0], operands[1]);
    if (!moves_a_byte(computed)) return std::nullopt;
    const Expr hidden =
        infix(ScalarOp::add, operands[1], opaque_zero(op(computed.args[1]).type, false));
    return Printer::compute(computed, from, std::array{operands[0], hidden}, is_exact);
  }

  Expr compute(const Op& computed, Scalar from, std::span<const Expr> operands,
               bool is_exact) override {
    const ScalarOp operation = computed.operation;
    if (needs(job_.target, Workaround::widening_by_packing) && operation == ScalarOp::convert &&
        computed.type == Scalar::i64 && from == Scalar::i32)
      return call(helper("Widen", "int64_t", "(int a) { return packInt2x32(ivec2(a, a >> 31)); }"),
                  operands);
    if (operation == ScalarOp::mul && !ir::is_float(from) &&
        needs(job_.target, Workaround::hidden_narrow_values))
      return Printer::compute(computed, from, with_bits_hidden(computed, operands), is_exact);
    if (const auto hidden = with_idiom_hidden(computed, from, operands, is_exact)) return *hidden;
    if (operation == ScalarOp::abs) return call("abs", operands);
    if (operation == ScalarOp::rint) return call("roundEven", operands);
    if (!ir::is_float(from) || (module_.math == Math::fast && operation == ScalarOp::div))
      return Printer::compute(computed, from, operands, is_exact);
    if (operation == ScalarOp::convert && op(computed.args[0]).is(ScalarOp::convert) &&
        needs(job_.target, Workaround::separated_conversions)) {
      const std::array apart{operands[0], opaque_zero(from, true)};
      return converted(type_name(computed.type), precisely(ScalarOp::add, from, apart));
    }
    const bool is_operator = !symbol_of(operation).empty() && !ir::is_comparison(operation);
    if (!is_operator && operation != ScalarOp::fma)
      return Printer::compute(computed, from, operands, is_exact);
    return precisely(operation, from, with_zeros_hidden(computed, operands));
  }

  Expr reinterpret(Scalar from, Scalar to, const Expr& value) override {
    const auto bits_name = [](Scalar type, bool capital) {
      return fmt::format("{}nt{}",
                         ir::is_signed(type) ? (capital ? "I" : "i") : (capital ? "Ui" : "ui"),
                         ir::size_of(type) == 8 ? "64" : "");
    };

    return call(ir::is_float(from) ? fmt::format("{}BitsTo{}", type_name(from), bits_name(to, true))
                                   : fmt::format("{}BitsTo{}", bits_name(from, false),
                                                 to == Scalar::f32 ? "Float" : "Double"),
                {value});
  }

  // The built-in functions take 32 bits, and those that find a bit give -1 if there is none.
  Expr count_bits(ScalarOp operation, Scalar type, const Expr& value) override {
    const auto name = [&](int bits) { return fmt::format("{}_u{}", ir::name_of(operation), bits); };
    const bool counts_ones = operation == ScalarOp::popcount;
    const bool from_top = operation == ScalarOp::countl_zero;
    std::string function =
        helper(name(32), "int",
               fmt::format("(uint a) {{ return {}; }}", counts_ones ? "bitCount(a)"
                                                        : from_top  ? "31 - findMSB(a)"
                                                                    : "a == 0 ? 32 : findLSB(a)"));
    if (ir::size_of(type) == 8) {
      const std::string halves =
          counts_ones ? fmt::format("{0}(h.x) + {0}(h.y)", function)
                      : fmt::format("h.{1} != 0 ? {0}(h.{1}) : 32 + {0}(h.{2})", function,
                                    from_top ? 'y' : 'x', from_top ? 'x' : 'y');
      function =
          helper(name(64), "int",
                 fmt::format("(uint64_t a) {{ uvec2 h = unpackUint2x32(a); return {}; }}", halves));
    }
    const Scalar word = ir::unsigned_of_size(ir::size_of(type));
    Expr bits = converted(type_name(word), value);
    if (needs(job_.target, Workaround::hidden_narrow_values))
      bits = infix(ScalarOp::add, bits, opaque_zero(word, false));
    return converted(type_name(type), call(function, {bits}));
  }

  // Vulkan's memory model has no sequential consistency, so a fence before the access emulates it.
  Expr atomic(Value v, std::vector<Expr> arguments) override {
    const Op& update = op(v);
    if (needs(job_.target, Workaround::hidden_atomic_doubles) && update.type == Scalar::u64) {
      for (Expr& operand : std::span(arguments).subspan(1))
        operand = infix(ScalarOp::bit_xor, operand, opaque_zero(update.type, false));
    }
    const auto add_semantics = [&](bool acquires, bool releases) {
      arguments.push_back({acquires || releases ? "ALL_MEMORY" : "0"});
      arguments.push_back({acquires && releases ? "BOTH_WAYS"
                           : acquires           ? "ACQUIRE"
                           : releases           ? "RELEASE"
                                                : "0"});
    };
    arguments.push_back(
        {update.scope == Scope::device ? "gl_ScopeQueueFamily" : "gl_ScopeWorkgroup"});
    add_semantics(update.acquires(), update.releases());
    if (update.atomic == ir::Atomic::compare_exchange) add_semantics(update.acquires(), false);
    constexpr std::array names{"Load", "Store", "Exchange", "CompSwap", "Add",
                               "Min",  "Max",   "And",      "Or",       "Xor"};
    return call(fmt::format("atomic{}", names[static_cast<size_t>(update.atomic)]), arguments);
  }

  void statement(Value v) override {
    if (op(v).code == Opcode::atomic && op(v).order == std::memory_order_seq_cst)
      line("memoryBarrier(gl_ScopeQueueFamily, ALL_MEMORY, BOTH_WAYS);");
    GpuPrinter::statement(v);
  }

  /// If set, `precisely` uses no helpers, because a driver takes minutes to inline so many calls.
  bool is_too_long_ = is_too_long_to_optimise(module_);
  std::string positions_;
  bool hides_idioms_ = needs(job_.target, Workaround::hidden_integer_idioms);
  bool uses_subgroups_ = uses([](const Op& op) { return op.is_subgroup_operation(); });
  bool synchronises_ = uses([](const Op& op) {
    return op.code == Opcode::atomic || op.code == Opcode::barrier || op.code == Opcode::tile;
  });
};

}  // namespace

Source print_glsl(const Job& job) { return GlslPrinter(job).print(); }

}  // namespace knap::emitter
