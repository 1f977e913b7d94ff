#include "runtime/build.hpp"

#include <algorithm>

#include "runtime/dump.hpp"

namespace knap::runtime {

Binary build_binary(const ir::Module& module, const Target& target, const passes::Variant& variant,
                    const Compile& compile) {
  Binary binary{passes::lower(module, target, variant), {}, {}};
  binary.source = emitter::emit(binary.lowered, target, module.debug);
  // OpenCL takes an array as a buffer and an offset.
  const std::vector<emitter::Argument>& arguments = binary.source.arguments;
  const bool has_offsets = target.dialect == Dialect::opencl || target.dialect == Dialect::spirv;
  const int64_t words =
      std::ssize(arguments) +
      (has_offsets ? std::ranges::count(arguments, true, &emitter::Argument::is_array) : 0);
  if (const int64_t most = target.traits.max_argument_bytes / 8; words > most) {
    ir::fail(module.location,
             "kernel {:?} needs {} scalars and addresses as arguments, but {} takes {}; put some "
             "in a Buffer",
             module.name(), words, target.name, most);
  }
  dump(module, binary.lowered.module, binary.source, target.dialect);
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
             module.name(), module.has_raw_text() ? "; check its raw text" : "", log);
  }
}

}  // namespace knap::runtime
