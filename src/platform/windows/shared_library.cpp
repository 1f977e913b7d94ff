#include "platform/shared_library.hpp"

#include <fmt/format.h>

#include <array>
#include <atomic>
#include <cstring>
#include <mutex>

#include "platform/files.hpp"
#include "platform/temporary_folder.hpp"
#include "platform/windows/win32.hpp"

// This needs the header above.
#include <psapi.h>

namespace knap::platform {
namespace {

std::shared_ptr<void> opened(const std::string& name, DWORD where) {
  HMODULE module = LoadLibraryExW(Path(name).make_preferred().c_str(), nullptr, where);
  if (module == nullptr)
    throw SystemError(fmt::format("{}: cannot open it ({})", name, last_error().message()));
  return {module, FreeLibrary};
}

constexpr std::string_view kernel_prefix = "knap-kernel";

/// A loaded library's file cannot be deleted, so a process leaves behind those that it never
/// unloads. Deleting one that is still in use fails, as it should.
void remove_leftovers() {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const auto old = fs::file_time_type::clock::now() - std::chrono::minutes(10);
  for (const auto& folder : fs::directory_iterator(fs::temp_directory_path(ignored), ignored)) {
    if (!folder.path().filename().string().starts_with("knap-")) continue;
    for (const auto& file : fs::directory_iterator(folder, ignored)) {
      if (file.path().filename().string().starts_with(kernel_prefix) &&
          file.last_write_time(ignored) < old && fs::remove(file, ignored))
        fs::remove(folder, ignored);
    }
  }
}

}  // namespace

SharedLibrary::SharedLibrary(const std::string& path)
    : handle_(opened(path, Path(path).is_absolute() ? LOAD_WITH_ALTERED_SEARCH_PATH : 0)) {}

SharedLibrary::SharedLibrary(Library known)
    : handle_(
          opened(std::array{"nvcuda.dll", "OpenCL.dll", "vulkan-1.dll"}[static_cast<size_t>(known)],
                 LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)) {}

SharedLibrary SharedLibrary::from_bytes(const std::string& bytes) {
  static std::once_flag is_tidy;
  std::call_once(is_tidy, remove_leftovers);
  static std::atomic<uint64_t> loaded = 0;
  struct Kept {
    TemporaryFolder folder;
    std::shared_ptr<void> module;
  };
  const auto kept = std::make_shared<Kept>();
  kept->module =
      opened(kept->folder.write(fmt::format("{}{}.dll", kernel_prefix, ++loaded), bytes), 0);
  return SharedLibrary(std::shared_ptr<void>(kept, kept->module.get()));
}

void* SharedLibrary::address_of(const char* symbol) const {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_.get()), symbol));
}

std::string nvrtc_file_name(int major_version) {
  return fmt::format("nvrtc64_{}0_0.dll", major_version);
}

bool is_native_library(std::string_view bytes) {
  IMAGE_DOS_HEADER first{};
  WORD machine = 0;
  if (!bytes.starts_with("MZ") || bytes.size() < sizeof(first)) return false;
  std::memcpy(&first, bytes.data(), sizeof(first));
  const size_t at = static_cast<uint32_t>(first.e_lfanew) + sizeof(DWORD);
  if (at + sizeof(machine) <= bytes.size()) std::memcpy(&machine, &bytes[at], sizeof(machine));
#ifdef __aarch64__
  return machine == IMAGE_FILE_MACHINE_ARM64;
#else
  return machine == IMAGE_FILE_MACHINE_AMD64;
#endif
}

std::string default_c_compiler() { return "gcc"; }

std::vector<std::string> shared_library_flags(std::string_view compiler) {
  // On Windows, GCC spills AVX registers with aligned moves to a stack that is not aligned (its bug
  // 54412).
  if (Path(compiler).filename().string().find("gcc") != std::string::npos)
    return {"-shared", "-static-libgcc", "-Wa,-muse-unaligned-vector-move"};
  return {"-shared"};
}

void* find_loaded_symbol(const char* symbol) {
  std::array<HMODULE, 1024> modules{};
  DWORD bytes = 0;
  K32EnumProcessModules(GetCurrentProcess(), modules.data(), sizeof(modules), &bytes);
  for (HMODULE each : modules) {
    if (const FARPROC found = each != nullptr ? GetProcAddress(each, symbol) : nullptr)
      return reinterpret_cast<void*>(found);
  }
  return nullptr;
}

std::string library_holding(void* address) {
  HMODULE module = nullptr;
  GetModuleHandleExW(
      GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
      static_cast<const wchar_t*>(address), &module);
  std::wstring name(32768, L'\0');
  name.resize(GetModuleFileNameW(module, name.data(), static_cast<DWORD>(name.size())));
  return Path(name).string();
}

}  // namespace knap::platform
