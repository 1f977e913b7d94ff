#include "ir/print_format.hpp"

#include <fmt/args.h>

namespace knap::ir {

std::string format_print(const Module& module, const Function& function, const Op& print,
                         std::span<const uint64_t> values) {
  const auto with_value = [&](size_t i, auto use) {
    with_type(function[print.args[i]].type, [&]<class T>(T) { use(from_bits<T>(values[i])); });
  };
  const auto continues = [&](size_t i) { return i < values.size() && (print.bits >> i & 1) != 0; };

  fmt::dynamic_format_arg_store<fmt::format_context> arguments;
  for (size_t i = 0; i < values.size(); ++i) {
    if (!continues(i + 1)) {
      with_value(i, [&](auto value) { arguments.push_back(value); });
      continue;
    }
    std::vector<std::string> members;
    for (;; ++i) {
      with_value(i, [&](auto value) { members.push_back(fmt::format("{}", value)); });
      if (!continues(i + 1)) break;
    }
    arguments.push_back(fmt::format("({})", fmt::join(members, ", ")));
  }
  std::string line = fmt::vformat(module.texts[print.index], arguments);
  if (!line.ends_with('\n')) line += '\n';
  return line;
}

}  // namespace knap::ir
