#include "compiler/bundle_format.hpp"

#include "passes/lower/lower_reports.hpp"

namespace knap::compiler {
namespace {

constexpr std::string_view magic = "KNAPBNDL";
constexpr size_t header_bytes = 40;

BundleContents decode_body(Reader in, uint64_t version) {
  BundleContents contents;
  for (uint64_t targets = in.number(); targets > 0; --targets) {
    BundledTarget& target = contents.emplace_back();
    target.name = in.text();
    for (uint64_t kernels = in.number(); kernels > 0; --kernels) {
      BundledKernel& kernel = target.kernels[in.hash()];
      kernel.name = in.text();
      for (uint64_t variants = in.number(); variants > 0; --variants)
        kernel.variants.push_back(read_image(in, version));
    }
  }
  if (!in.rest.empty()) throw Malformed();
  return contents;
}

}  // namespace

std::string encode(const BundleContents& contents) {
  Writer body;
  body.number(contents.size());
  for (const BundledTarget& target : contents) {
    body.text(target.name);
    body.number(target.kernels.size());
    for (const auto& [identity, kernel] : target.kernels) {
      body.hash(identity);
      body.text(kernel.name);
      body.number(kernel.variants.size());
      for (const Image& each : kernel.variants) write(body, each);
    }
  }
  Writer header{std::string(magic)};
  header.number(bundle_version);
  header.number(body.bytes.size());
  header.hash(ir::hash_of_bytes(body.bytes));
  return header.bytes + body.bytes;
}

BundleContents decode_bundle(std::string_view bytes) {
  if (!magic.starts_with(bytes.substr(0, magic.size()))) throw SystemError("it is not a bundle");
  if (bytes.size() < header_bytes)
    throw SystemError(fmt::format("it is truncated, to {} bytes", bytes.size()));
  Reader in(bytes.substr(magic.size()));
  const uint64_t version = in.number();
  if (version > bundle_version) {
    throw SystemError(
        fmt::format("it has a newer format, version {}, and this knap reads up to {}; upgrade knap",
                    version, bundle_version));
  }
  const uint64_t length = in.number();
  const ir::Hash checksum = in.hash();
  if (length > in.rest.size())
    throw SystemError(fmt::format("it is truncated, by {} bytes", length - in.rest.size()));
  if (version == 0 || length < in.rest.size() || checksum != ir::hash_of_bytes(in.rest))
    throw SystemError("it is corrupt: its checksum does not match");
  try {
    return decode_body(in, version);
  } catch (const Malformed& error) {
    throw SystemError(fmt::format("it is corrupt: {}", error.what()));
  }
}

// The log identifies operations by their positions in the prepared module, so a kernel that reports
// must match in those positions too.
ir::Hash identity_of(const ir::Module& module) {
  return passes::has_users_reports(module) ? ir::hash(module) : module.fingerprint;
}

}  // namespace knap::compiler
