#include "emit/cpu/c_printer.hpp"

namespace knap::emitter {

using ir::Atomic;

namespace {

Spelling c_spelling(bool is_for_gcc) {
  return {.types = {"void", "bool", "int8_t", "uint8_t", "int16_t", "uint16_t", "int32_t",
                    "uint32_t", "int64_t", "uint64_t", "float", "double"},
          .helper_prefix = is_for_gcc ? "HELPER " : "static inline ",
          .function_prefix = is_for_gcc ? "static __attribute__((noinline)) " : "static ",
          .restrict_keyword = "restrict",
          .signed_overflow_wraps = is_for_gcc,
          .splits_functions = is_for_gcc};
}

std::string_view order_name(std::memory_order order) {
  switch (order) {
    case std::memory_order_relaxed: return "RELAXED";
    case std::memory_order_acquire: return "ACQUIRE";
    case std::memory_order_release: return "RELEASE";
    case std::memory_order_acq_rel: return "ACQ_REL";
    default: return "SEQ_CST";
  }
}

/// The body of an atomic update, in the built-ins of GCC and Clang.
std::string concurrent_body(const Op& atomic, const std::string& type, const std::string& updated) {
  const std::string order = fmt::format("__ATOMIC_{}", order_name(atomic.order));
  const std::string_view on_failure = atomic.order == std::memory_order_release ? "__ATOMIC_RELAXED"
                                      : atomic.order == std::memory_order_acq_rel
                                          ? "__ATOMIC_ACQUIRE"
                                          : std::string_view(order);
  switch (atomic.atomic) {
    case Atomic::load:
      return fmt::format("{} old;\n  __atomic_load(p, &old, {});\n  return old;", type, order);
    case Atomic::store: return fmt::format("__atomic_store(p, &a, {});\n  return a;", order);
    case Atomic::exchange:
      return fmt::format("{} old;\n  __atomic_exchange(p, &a, &old, {});\n  return old;", type,
                         order);
    case Atomic::compare_exchange:
      return fmt::format("__atomic_compare_exchange(p, &a, &b, false, {}, {});\n  return a;", order,
                         on_failure);
    default:
      if (!ir::is_float(atomic.type) && atomic.atomic != Atomic::min &&
          atomic.atomic != Atomic::max) {
        return fmt::format("return __atomic_fetch_{}(p, a, {});", ir::name_of(atomic.atomic),
                           order);
      }
      return fmt::format(
          "{} old, next;\n  __atomic_load(p, &old, __ATOMIC_RELAXED);\n  do next = {};\n"
          "  while (!__atomic_compare_exchange(p, &old, &next, true, {}, __ATOMIC_RELAXED));\n  "
          "return old;",
          type, updated, order);
  }
}

}  // namespace

CPrinter::CPrinter(const Job& job, bool is_for_gcc) : Printer(job, c_spelling(is_for_gcc)) {}

std::string CPrinter::preamble() {
  return "\n#include <math.h>\n#include <stdalign.h>\n#include <stdbool.h>\n#include "
         "<stdint.h>\n#include <string.h>\n";
}

std::string CPrinter::compiler_flags() const { return "-ffp-contract=off"; }

std::string CPrinter::kernel_head() { return "void " + source_.entry; }

Expr CPrinter::reinterpret(Scalar from, Scalar to, const Expr& value) {
  const std::string rest = fmt::format("({0} a) {{ {1} r; memcpy(&r, &a, sizeof r); return r; }}",
                                       type_name(from), type_name(to));
  return call(
      helper(fmt::format("{}_as_{}", ir::name_of(from), ir::name_of(to)), type_name(to), rest),
      {value});
}

Expr CPrinter::count_bits(ScalarOp operation, Scalar type, const Expr& value) {
  const int bits = ir::bits_of(type);
  const std::string_view wide = bits == 64 ? "ll" : "";
  std::string body;
  if (job_.target.subgroup_size > 1) {
    body = operation == ScalarOp::popcount
               ? fmt::format("return __builtin_popcount{}(a);", wide)
               : fmt::format("return a ? __builtin_c{}z{}(a) : {};",
                             operation == ScalarOp::countl_zero ? 'l' : 't', wide, bits);
  } else if (operation == ScalarOp::popcount) {
    body = "int n = 0; for (; a; a &= a - 1) ++n; return n;";
  } else {
    body = fmt::format("int n = {}; for (; a; a {}= 1) --n; return n;", bits,
                       operation == ScalarOp::countl_zero ? ">>" : "<<");
  }
  const std::string name = fmt::format("{}_{}", ir::name_of(operation), ir::name_of(type));
  return call(
      helper(name, type_name(type),
             fmt::format("({} a) {{ {} }}", type_name(ir::unsigned_of_size(bits / 8)), body)),
      {value});
}

std::string CPrinter::updated_value(const Op& atomic) {
  if (atomic.atomic == Atomic::compare_exchange) return "memcmp(&old, &a, sizeof a) == 0 ? b : old";
  if (!ir::is_arithmetic(atomic.atomic)) return "a";
  if (atomic.atomic != Atomic::min && atomic.atomic != Atomic::max) {
    const std::array<Expr, 2> operands{{{"old"}, {"a"}}};
    return compute(
               {.type = atomic.type, .operation = ir::operation_of(atomic.atomic), .args = {0, 0}},
               atomic.type, operands, false)
        .text;
  }
  const bool is_min = atomic.atomic == Atomic::min;
  if (!ir::is_float(atomic.type)) return fmt::format("a {} old ? a : old", is_min ? '<' : '>');
  return fmt::format("old != old || a {} old || (a == old && signbit({})) ? a : old",
                     is_min ? '<' : '>', is_min ? "a" : "old");
}

std::string CPrinter::atomic_helper(const Op& atomic, bool concurrent) {
  const std::string type = type_name(atomic.type);
  std::string parameters =
      fmt::format("{}{}* p", atomic.atomic == Atomic::load ? "const " : "", type);
  for (size_t i = 2; i < atomic.args.size(); ++i)
    parameters += fmt::format(", {} {}", type, i == 2 ? 'a' : 'b');

  std::string name =
      fmt::format("atomic_{}_{}", ir::name_of(atomic.atomic), ir::name_of(atomic.type));
  std::string body = "return *p;";
  if (concurrent) {
    name += fmt::format("_{}", order_name(atomic.order));
    body = concurrent_body(atomic, type, updated_value(atomic));
  } else if (atomic.atomic != Atomic::load) {
    body =
        fmt::format("const {} old = *p;\n  *p = {};\n  return old;", type, updated_value(atomic));
  }
  return helper(name, type, fmt::format("({}) {{\n  {}\n}}", parameters, body));
}

Expr CPrinter::target_operation(Value v) {
  const Op& each = op(v);
  if (each.code == Opcode::subgroup_id) return {"sub"};
  if (each.code != Opcode::atomic) ir::internal_error("operation {} was not lowered for C", v);
  return atomic(v, false);
}

Expr CPrinter::atomic(Value v, bool concurrent) {
  const Op& each = op(v);
  std::vector<Expr> arguments{prefix("&", element(v))};
  for (size_t i = 2; i < each.args.size(); ++i) arguments.push_back(use(each.args[i]));
  return call(atomic_helper(each, concurrent), arguments);
}

}  // namespace knap::emitter
