#include "runtime/build.hpp"

#include <algorithm>

#include "runtime/dump.hpp"

namespace knap::runtime {
namespace {

bool has_raw_text(const ir::Module& module) {
  const auto has_raw = [](const ir::Function& function) {
    return std::ranges::find(function.ops, ir::Code::raw, &ir::Op::code) != function.ops.end();
  };
  return !module.declarations.empty() || std::ranges::any_of(module.functions, has_raw);
}

}  // namespace

Binary build_binary(const ir::Module& module, const Target& target, const passes::Variant& variant,
                    const Compile& compile) {
  Binary binary{passes::lower(module, target, variant), {}, {}};
  binary.source = emitter::emit(binary.lowered, target, module.debug);
  dump(module, binary.lowered.module, binary.source, target.dialect);
  const int64_t most_words = target.traits.max_argument_bytes / 8;
  if (std::ssize(binary.source.words) > most_words) {
    ir::fail(module.location,
             "kernel {:?} needs {} scalars and addresses as arguments, but {} takes {}; put some "
             "in a Buffer",
             module.name(), binary.source.words.size(), target.name, most_words);
  }
  try {
    binary.bytes = compile(binary.source.text, binary.lowered.module);
    return binary;
  } catch (const Rejected& rejected) {
    std::string log = rejected.what();
    try {
      compile(emitter::emit(binary.lowered, target, true).text, binary.lowered.module);
    } catch (const Rejected& at_users_lines) {
      log = at_users_lines.what();
    }
    ir::fail(module.location, "the compiler for {} rejected kernel {:?}{}:\n{}", target.name,
             module.name(), has_raw_text(module) ? "; check its raw text" : "", log);
  }
}

}  // namespace knap::runtime
