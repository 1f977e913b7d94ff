#include "compiler/dump.hpp"

#include <filesystem>
#include <fstream>

#include "emit/names.hpp"
#include "ir/hash.hpp"
#include "ir/print.hpp"
#include "platform/environment.hpp"
#include "platform/system_error.hpp"

namespace knap::compiler {
namespace {

/// The file's name is the kernel's name, made an identifier so that the path stays inside the
/// folder, and a hash that tells apart kernels and variants with the same name.
void write_dump(const ir::Module& module, std::string_view ending, const std::string& text) {
  const std::filesystem::path folder = platform::environment_variable("KNAP_DUMP");
  const std::filesystem::path path =
      folder / fmt::format("{}-{:08x}{}", emitter::Names().take(module.name()),
                           static_cast<uint32_t>(ir::hash(module).low), ending);
  std::error_code ignored;  // the write below reports a failure
  std::filesystem::create_directories(folder, ignored);
  if (!(std::ofstream(path) << text << std::flush)) {
    throw SystemError(fmt::format("KNAP_DUMP: cannot write {} ({})", path.string(),
                                  std::generic_category().message(errno)));
  }
}

}  // namespace

void dump_traced(const ir::Module& prepared) {
  if (!platform::environment_variable("KNAP_DUMP").empty())
    write_dump(prepared, ".traced.ir", ir::to_string(*prepared.traced));
}

void dump_variant(const ir::Module& prepared, const Target& target, const passes::Lowered& lowered,
                  const emitter::Source& source) {
  if (platform::environment_variable("KNAP_DUMP").empty()) return;
  dump_traced(prepared);
  const std::string variant =
      fmt::format("-{:04x}", static_cast<uint16_t>(std::hash<std::string>{}(source.text)));
  write_dump(prepared, variant + ".lowered.ir", ir::to_string(lowered.module));
  constexpr std::array endings{".c", ".cu", ".cl", ".spv", ".comp", ".metal"};
  write_dump(prepared, variant + endings[static_cast<size_t>(target.dialect)], source.text);
  if (!platform::environment_flag("KNAP_DUMP_PASSES")) return;
  // The passes run again, because a module is prepared once for all its variants.
  std::string log;
  passes::lower(passes::prepare(prepared.traced, target, &log), target, lowered.variant, &log);
  write_dump(prepared, variant + ".passes.ir", log);
}

}  // namespace knap::compiler
