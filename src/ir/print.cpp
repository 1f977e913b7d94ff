#include "ir/print.hpp"

#include <array>

namespace knap::ir {

std::string_view name_of(Code code) {
  constexpr std::array names{"constant",
                             "parameter",
                             "compute",
                             "intrinsic",
                             "result",
                             "address",
                             "bounds",
                             "hidden_zero",
                             "views_overlap",
                             "launch_id",
                             "launch_count",
                             "grid_id",
                             "flat_local_id",
                             "subgroup_id",
                             "lane",
                             "assume_uniform",
                             "slot",
                             "get",
                             "set",
                             "allocate",
                             "load",
                             "store",
                             "atomic",
                             "barrier",
                             "shuffle",
                             "ballot",
                             "any",
                             "call",
                             "raw",
                             "print",
                             "assertion",
                             "probe",
                             "if",
                             "else",
                             "loop",
                             "for",
                             "each_subgroup",
                             "end",
                             "break",
                             "continue",
                             "return"};
  static_assert(names.size() == static_cast<size_t>(Code::return_) + 1);
  return names[static_cast<size_t>(code)];
}

namespace {

std::string head(const Module& module, const Op& op) {
  const std::string_view code = name_of(op.code);
  switch (op.code) {
    case Code::constant:
      return with_type(op.type, [&]<class T>(T) { return fmt::to_string(+from_bits<T>(op.bits)); });
    case Code::compute:
      return fmt::format("{}{}", ir::name_of(op.operation), op.addressing ? ".addressing" : "");
    case Code::intrinsic: return std::string(ir::name_of(op.intrinsic()));
    case Code::parameter:
    case Code::result:
    case Code::launch_id:
    case Code::launch_count:
    case Code::grid_id: return fmt::format("{} {}", code, op.index);
    case Code::allocate: return fmt::format("{} {} bytes", code, op.bits);
    case Code::load: return op.index > 1 ? fmt::format("load.{}", op.index) : "load";
    case Code::atomic:
      return fmt::format("atomic.{} order={} scope={}", ir::name_of(op.atomic),
                         static_cast<int>(op.order), static_cast<int>(op.scope));
    case Code::shuffle: return fmt::format("shuffle.{}", ir::name_of(op.shuffle));
    case Code::call: return fmt::format("call {}", module.texts[module.functions[op.index].name]);
    case Code::raw:
      return fmt::format("raw{} {:?}", op.pure ? ".pure" : "", module.texts[op.index]);
    case Code::print:
    case Code::assertion: return fmt::format("{} {:?}", code, module.texts[op.index]);
    case Code::for_: return op.downward ? "for.downward" : "for";
    default: return std::string(code);
  }
}

}  // namespace

std::string to_string(const Module& module, const Function& function, Value value) {
  const Op& op = function[value];
  std::string line;
  if (op.is_array()) {
    line = fmt::format("%{}: {} {}[] = ", value, name_of(op.space), name_of(op.type));
  } else if (op.code == Code::call || op.code == Code::raw) {
    line = fmt::format("%{} = ", value);
  } else if (op.type != Scalar::none && op.code != Code::store) {
    line = fmt::format("%{}: {} = ", value, name_of(op.type));
  }
  line += head(module, op);
  for (const Value arg : op.args) line += fmt::format(" %{}", arg);
  if (op.guard != no_value) line += fmt::format(" where %{}", op.guard);
  if (op.per_subgroup) line += " per_subgroup";
  if (op.name != 0) line += fmt::format(" {:?}", module.texts[op.name]);
  return line;
}

std::string to_string(const Module& module) {
  std::string text;
  for (const Function& function : module.functions) {
    text += fmt::format("{} {:?}\n", &function == &module.kernel() ? "kernel" : "function",
                        module.texts[function.name]);
    int depth = 1;
    for (Value v = 0; v < function.size(); ++v) {
      if (function[v].closes_region()) --depth;
      text += fmt::format("{:{}}{}\n", "", 2 * depth, to_string(module, function, v));
      if (function[v].opens_region()) ++depth;
    }
  }
  return text;
}

}  // namespace knap::ir
