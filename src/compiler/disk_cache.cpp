#include "compiler/disk_cache.hpp"

#include <atomic>
#include <charconv>

#include "compiler/source_digest.hpp"
#include "platform/environment.hpp"

namespace knap::compiler::disk_cache {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view ending = ".kernel";
constexpr size_t key_digits = 32;

platform::Path path_of(ir::Hash key) {
  return folder() / (ir::to_string(key) + std::string(ending));
}

void warn_once(const SystemError& error) {
  static std::atomic<bool> has_warned = false;
  if (has_warned.exchange(true)) return;
  ir::warn(
      "knap: warning: compiled kernels are not kept: {}; set KNAP_CACHE_DIR to another "
      "folder, or KNAP_CACHE_LIMIT to 0\n",
      error.what());
}

/// Listing the folder is slow, so the cache is trimmed at a process's first store, and again after
/// each sixteenth of the limit has been stored.
void trim_if_due(int64_t stored_bytes) {
  static std::atomic<int64_t> allowance = 0;
  if (allowance.fetch_sub(stored_bytes) > stored_bytes) return;
  const int64_t limit = limit_bytes();
  allowance = limit / 16;
  trim(limit - limit / 16);
}

}  // namespace

platform::Path folder() {
  return platform::user_folder("KNAP_CACHE_DIR", "XDG_CACHE_HOME", ".cache");
}

int64_t limit_bytes() {
  const std::string text = platform::environment_variable("KNAP_CACHE_LIMIT");
  uint32_t mebibytes = 1024;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), mebibytes);
  if (!text.empty() && (error != std::errc{} || *end != '\0'))
    throw SystemError(fmt::format("KNAP_CACHE_LIMIT is {:?}, and not a whole number of MiB", text));
  return int64_t{mebibytes} << 20;
}

bool is_on() {
  try {
    if (limit_bytes() == 0) return false;
    platform::require_private_folder(folder());  // the cache's contents get executed
    return true;
  } catch (const SystemError& error) {
    warn_once(error);
    return false;
  }
}

ir::Hash key_of(const ir::Module& module, const passes::Variant& variant, const Target& target,
                std::string_view toolchain) {
  Writer all;
  all.hash(ir::hash(module));
  write(all, {.variant = variant, .entry = {}, .arguments = {}, .bytes = {}});
  // A target's properties follow from its name, the toolchain and knap's own source.
  for (const std::string_view each : {std::string_view(target.name), toolchain, source_digest()})
    all.text(each);
  return ir::hash_of_bytes(all.bytes);
}

std::optional<Image> find(ir::Hash key) {
  try {
    const platform::Path path = path_of(key);
    const std::string bytes = platform::read_file(path, limit_bytes());
    Reader in(bytes);
    const ir::Hash checksum = in.hash();
    if (checksum != ir::hash_of_bytes(in.rest) || in.hash() != key) return std::nullopt;
    std::error_code ignored;  // on failure, the entry only looks older than it is
    fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
    return read_image(in);
  } catch (const SystemError&) {
    return std::nullopt;
  }
}

void store(ir::Hash key, const Image& image) {
  Writer body;
  body.hash(key);
  write(body, image);
  Writer file;
  file.hash(ir::hash_of_bytes(body.bytes));
  try {
    platform::replace_file(path_of(key), file.bytes + body.bytes,
                           fs::perms::owner_read | fs::perms::owner_write);
    trim_if_due(std::ssize(body.bytes));
  } catch (const SystemError& error) {
    warn_once(error);
  }
}

Contents trim(int64_t max_bytes) {
  std::vector<std::tuple<fs::file_time_type, int64_t, platform::Path>> entries;
  std::error_code ignored;  // other processes add and remove files meanwhile
  for (fs::directory_iterator each(folder(), ignored); each != fs::directory_iterator();
       each.increment(ignored)) {
    const std::string name = each->path().filename().string();
    if (name.find(ending) != key_digits || name.find_first_not_of("0123456789abcdef") != key_digits)
      continue;
    const std::string_view rest = std::string_view(name).substr(key_digits + ending.size());
    const fs::file_time_type used = each->last_write_time(ignored);
    const auto size = static_cast<int64_t>(each->file_size(ignored));
    if (rest.empty() && size >= 0) entries.emplace_back(used, size, each->path());
    const bool is_abandoned =
        max_bytes == 0 || used < fs::file_time_type::clock::now() - std::chrono::hours(1);
    if (rest.starts_with(platform::temporary_suffix) && is_abandoned)
      fs::remove(each->path(), ignored);
  }
  std::ranges::sort(entries, std::greater{});
  Contents kept;
  for (const auto& [used, size, path] : entries) {
    max_bytes -= size;
    std::error_code error;
    if (max_bytes <= 0) fs::remove(path, error);
    if (max_bytes > 0 || error) kept = {kept.kernels + 1, kept.bytes + size};
  }
  return kept;
}

}  // namespace knap::compiler::disk_cache
