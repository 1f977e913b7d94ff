#include <fmt/format.h>

#include "compiler/bundle_format.hpp"
#include "platform/files.hpp"
#include "verbs.hpp"

void knap::tool::inspect_bundle(const std::string& path) {
  using namespace compiler;
  const std::string bytes = platform::read_file(path, max_bundle_bytes);
  BundleContents contents;
  try {
    contents = decode_bundle(bytes);
  } catch (const SystemError& error) {
    throw SystemError(fmt::format("{}: {}", path, error.what()));
  }
  for (const BundledTarget& target : contents) {
    std::vector<std::string> lines;
    for (const auto& [identity, kernel] : target.kernels) {
      size_t size = 0;
      for (const Image& each : kernel.variants) size += each.bytes.size();
      lines.push_back(fmt::format("  {:?}: {} variants in {} bytes, identity {}\n", kernel.name,
                                  kernel.variants.size(), size, ir::to_string(identity)));
    }
    std::ranges::sort(lines);
    fmt::print("{}: {} kernels\n{}", target.name, lines.size(), fmt::join(lines, ""));
  }
}
