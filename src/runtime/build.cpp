#include "runtime/build.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "ir/print.hpp"

namespace knap::runtime {
namespace {

bool has_raw_text(const ir::Module& module) {
  const auto has_raw = [](const ir::Function& function) {
    return std::ranges::find(function.ops, ir::Code::raw, &ir::Op::code) != function.ops.end();
  };
  return !module.declarations.empty() || std::ranges::any_of(module.functions, has_raw);
}

void write_file(const std::filesystem::path& path, const std::string& text) {
  std::error_code ignored;  // the write reports it
  std::filesystem::create_directories(path.parent_path(), ignored);
  if (!(std::ofstream(path) << text << std::flush)) {
    throw DriverError(fmt::format("KNAP_DUMP: cannot write {} ({})", path.string(),
                                  std::generic_category().message(errno)));
  }
}

void dump(const ir::Module& traced, const Binary& binary, const Target& target) {
  const char* folder = std::getenv("KNAP_DUMP");
  if (folder == nullptr || *folder == '\0') return;
  const std::string stem =
      fmt::format("{}/{}-{:08x}", folder, binary.source.entry,
                  static_cast<uint32_t>(std::hash<std::string>{}(binary.source.text)));
  write_file(stem + ".traced.ir", ir::to_string(traced));
  write_file(stem + ".lowered.ir", ir::to_string(binary.lowered.module));
  write_file(stem + (target.dialect == Dialect::cuda ? ".cu" : ".c"), binary.source.text);
}

}  // namespace

Binary build_binary(const ir::Module& module, const Target& target, const passes::Variant& variant,
                    const Compile& compile) {
  Binary binary{passes::lower(module, target, variant), {}, {}};
  binary.source = emitter::emit(binary.lowered, target);
  dump(module, binary, target);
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
