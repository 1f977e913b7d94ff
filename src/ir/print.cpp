#include "ir/print.hpp"

#include <fmt/format.h>

#include <set>

namespace knap::ir {
namespace {

/// The opcode and its qualifiers. Adds the names of the attributes that it prints to `shown`.
std::string head(const Module& module, const Op& op, std::set<std::string_view>& shown) {
  const std::string_view code = ir::name_of(op.code);
  const auto showing = [&](std::string_view attribute, std::string text) {
    shown.insert(attribute);
    return text;
  };
  if (op.code == Opcode::constant)
    return showing("bits", with_type(op.type, [&]<class T>(T) {
                     return fmt::to_string(+from_bits<T>(op.bits));
                   }));
  if (op.code == Opcode::compute)
    return showing("operation", std::string(ir::name_of(op.operation)));
  if (op.code == Opcode::atomic)
    return showing("atomic", fmt::format("atomic.{}", ir::name_of(op.atomic)));
  if (op.code == Opcode::shuffle)
    return showing("shuffle", fmt::format("shuffle.{}", ir::name_of(op.shuffle)));
  switch (info_of(op.code).immediate) {
    case Immediate::intrinsic:
      shown.insert("operation");  // a `mad` keeps the `operation` of the `fma` that it replaced
      return showing("index", fmt::format("intrinsic.{}", ir::name_of(op.intrinsic())));
    case Immediate::tile_op:
      return showing("index", fmt::format("tile.{}", ir::name_of(op.tile_op())));
    case Immediate::function: return showing("index", fmt::format("{} @{}", code, op.index));
    case Immediate::text:
      return showing("index", fmt::format("{} {:?}", code, module.texts[op.index]));
    case Immediate::number:
      if (!op.is_access() || op.index != 0)
        return showing("index", fmt::format("{} {}", code, op.index));
      break;
    case Immediate::none: break;
  }
  return std::string(code);
}

template <class T>
std::string attribute_text(std::string_view name, T value) {
  if constexpr (std::same_as<T, bool>) {
    return fmt::format(" {}", name);

  } else if constexpr (std::is_enum_v<T>) {
    return fmt::format(" {}={}", name, ir::name_of(value));
  } else {
    return fmt::format(" {}={}", name, value);
  }
}

std::string parameter_text(const Module& module, const Parameter& p) {
  const Parameter defaults;
  std::string line = fmt::format("takes {} {}", name_of(p.role), name_of(p.type));
  const auto add = [&](std::string_view name, auto Parameter::* field) {
    if (p.*field != defaults.*field) line += attribute_text(name, p.*field);
  };
  add("space", &Parameter::space);
  add("writable", &Parameter::writable);
  add("is_staging", &Parameter::is_staging);
  add("word", &Parameter::word);
  add("element_size", &Parameter::element_size);
  add("lowest", &Parameter::lowest);
  add("highest", &Parameter::highest);
  add("zero_bits", &Parameter::zero_bits);
  return p.name == 0 ? line : fmt::format("{} {:?}", line, module.texts[p.name]);
}

}  // namespace

std::string_view name_of(Scope scope) {
  switch (scope) {
    case Scope::subgroup: return "subgroup";
    case Scope::workgroup: return "workgroup";
    case Scope::device: break;
  }
  return "device";
}

std::string_view name_of(Role role) {
  switch (role) {
    case Role::value: return "value";
    case Role::array: return "array";
    case Role::offset: return "offset";
    case Role::extent: return "extent";
    case Role::outer_stride: return "outer_stride";
    case Role::last_stride: return "last_stride";
    case Role::launch_count: return "launch_count";
    case Role::run_length: return "run_length";
    case Role::first_job: return "first_job";
    case Role::end_job: break;
  }
  return "end_job";
}

std::string to_string(const Module& module, const Function& function, Value value) {
  const Op& op = function[value];
  std::set<std::string_view> shown{"code", "type"};
  std::string line;
  if (op.is_array()) {
    line = fmt::format("%{}: {} {}[] = ", value, name_of(op.space), name_of(op.type));
    shown.insert("space");
  } else if (info_of(op.code).effects == Effects::writes) {
    shown.erase("type");
  } else if (op.type != Scalar::none) {
    line = fmt::format("%{}: {} = ", value, name_of(op.type));
  } else if (op.category() == Category::external || op.code == Opcode::tile) {
    line = fmt::format("%{} = ", value);
  }
  line += head(module, op, shown);
  for (const Value arg : op.args) line += fmt::format(" %{}", arg);
  if (op.guard != no_value) line += fmt::format(" where %{}", op.guard);
  const Op defaults;
  for_each_attribute(
      [&](std::string_view name, Fingerprinted, auto field, auto by_default) {
        if (field != by_default && !shown.contains(name)) line += attribute_text(name, field);
      },
      op, defaults);
  if (op.name != 0) line += fmt::format(" {:?}", module.texts[op.name]);
  return line;
}

std::string to_string(const Module& module) {
  std::string text;
  for (const Function& function : module.functions) {
    text += &function == &module.kernel()
                ? "kernel"
                : fmt::format("function @{}", &function - module.functions.data());
    text += fmt::format(" {:?}", module.texts[function.name]);
    if (function.always_inline) text += " always_inline";
    if (function.builtin) text += " builtin";
    if (!function.results.empty()) text += " ->";
    for (const Scalar type : function.results) text += fmt::format(" {}", name_of(type));
    text += '\n';
    for (const Parameter& p : function.parameters)
      text += fmt::format("  {}\n", parameter_text(module, p));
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
