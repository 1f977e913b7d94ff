#include "runtime/dump.hpp"

#include <filesystem>
#include <fstream>

#include "emit/names.hpp"
#include "ir/hash.hpp"
#include "ir/print.hpp"
#include "runtime/driver.hpp"
#include "runtime/environment.hpp"

namespace knap::runtime {
namespace {

/// The kernel's name as an identifier, so that it stays inside the folder, and a hash to tell apart
/// kernels and variants of one name.
void write_dump(const ir::Module& module, std::string_view ending, const std::string& text) {
  const std::filesystem::path folder = setting("KNAP_DUMP");
  const std::filesystem::path path =
      folder / fmt::format("{}-{:08x}{}", emitter::Names().take(module.name()),
                           static_cast<uint32_t>(ir::hash(module).low), ending);
  std::error_code ignored;  // the write reports it
  std::filesystem::create_directories(folder, ignored);
  if (!(std::ofstream(path) << text << std::flush)) {
    throw DriverError(fmt::format("KNAP_DUMP: cannot write {} ({})", path.string(),
                                  std::generic_category().message(errno)));
  }
}

}  // namespace

void dump(const ir::Module& traced) {
  if (!setting("KNAP_DUMP").empty()) write_dump(traced, ".ir", ir::to_string(traced));
}

void dump(const ir::Module& traced, const ir::Module& lowered, const emitter::Source& source,
          Dialect dialect) {
  if (setting("KNAP_DUMP").empty()) return;
  dump(traced);
  const std::string variant =
      fmt::format("-{:04x}", static_cast<uint16_t>(std::hash<std::string>{}(source.text)));
  write_dump(traced, variant + ".ir", ir::to_string(lowered));
  constexpr std::array endings{".c", ".cu", ".cl", ".spv", ".comp", ".metal"};
  write_dump(traced, variant + endings[static_cast<size_t>(dialect)], source.text);
}

}  // namespace knap::runtime
