#include "platform/shared_library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <fstream>

#include "platform/temporary_folder.hpp"

namespace knap::platform {
namespace {

#ifdef __APPLE__
constexpr std::array file_names{
    "libcuda.dylib", "/System/Library/Frameworks/OpenCL.framework/OpenCL", "libvulkan.1.dylib"};
#else
constexpr std::array file_names{"libcuda.so.1", "libOpenCL.so.1", "libvulkan.so.1"};
#endif

std::shared_ptr<void> try_to_open(const std::string& path) {
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  return handle == nullptr ? nullptr : std::shared_ptr<void>(handle, dlclose);
}

/// For a temporary folder from which no code may run. Debuggers cannot read such a library.
std::shared_ptr<void> open_in_memory([[maybe_unused]] const std::string& bytes,
                                     [[maybe_unused]] uint64_t serial) {
#ifdef __linux__
  const int file = memfd_create("kernel", MFD_CLOEXEC);
  // The file's number will be used again, so each path is spelled differently.
  std::string path = "/proc/self/fd/";
  for (; serial > 0; serial /= 2) path += serial % 2 == 0 ? "./" : ".//";
  path += std::to_string(file);
  const bool is_written = file >= 0 && std::ofstream(path, std::ios::binary) << bytes << std::flush;
  std::shared_ptr<void> handle = is_written ? try_to_open(path) : nullptr;
  close(file);
  return handle;
#else
  return nullptr;
#endif
}

}  // namespace

SharedLibrary::SharedLibrary(const std::string& path) : handle_(try_to_open(path)) {
  if (handle_ == nullptr) throw SystemError(dlerror());
}

SharedLibrary::SharedLibrary(Library known) {
  // A tool such as Oclgrind preloads its own OpenCL, which a driver loaded beside it would call.
  const bool is_loaded =
      known == Library::opencl && find_loaded_symbol("clGetPlatformIDs") != nullptr;
  handle_ = is_loaded ? std::shared_ptr<void>(dlopen(nullptr, RTLD_NOW), dlclose)
                      : SharedLibrary(file_names[static_cast<size_t>(known)]).handle_;
}

SharedLibrary SharedLibrary::from_bytes(const std::string& bytes) {
  // The loader identifies a library by its path, and a removed folder's name may be reused.
  static std::atomic<uint64_t> loaded = 0;
  const uint64_t serial = ++loaded;
  const TemporaryFolder scratch;
  if (auto handle = try_to_open(scratch.write(fmt::format("kernel{}.so", serial), bytes)))
    return SharedLibrary(std::move(handle));
  const std::string reason = dlerror();
  if (auto handle = open_in_memory(bytes, serial)) return SharedLibrary(std::move(handle));
  throw SystemError(reason);
}

void* SharedLibrary::address_of(const char* symbol) const { return dlsym(handle_.get(), symbol); }

std::string nvrtc_file_name(int major_version) {
  return fmt::format("libnvrtc.so.{}", major_version);
}

// The processor's number is in byte 4 of a Mach-O file, and in byte 18 of an ELF file.
bool is_native_library(std::string_view bytes) {
#ifdef __aarch64__
  constexpr std::array<uint8_t, 2> machine{0x0C, 183};
#else
  constexpr std::array<uint8_t, 2> machine{0x07, 62};
#endif
  const auto has = [&](size_t at, uint8_t value) {
    return bytes.size() > at && static_cast<uint8_t>(bytes[at]) == value;
  };
#ifdef __APPLE__
  return bytes.starts_with("\xCF\xFA\xED\xFE") && has(4, machine[0]);
#elif defined(__aarch64__) || defined(__x86_64__)
  return bytes.starts_with("\177ELF") && has(18, machine[1]);
#else
  return bytes.starts_with("\177ELF");
#endif
}

std::string default_c_compiler() { return "cc"; }

std::vector<std::string> shared_library_flags(std::string_view /*compiler*/) {
  return {"-pipe", "-shared", "-fPIC"};
}

void* find_loaded_symbol(const char* symbol) { return dlsym(RTLD_DEFAULT, symbol); }

std::string library_holding(void* address) {
  Dl_info found{};
  dladdr(address, &found);
  return found.dli_fname;
}

}  // namespace knap::platform
