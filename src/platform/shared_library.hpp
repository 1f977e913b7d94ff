#pragma once

#include <memory>
#include <string>
#include <vector>

#include "platform/system_error.hpp"

namespace knap::platform {

/// The vendors' libraries, whose files each system names in its own way.
enum class Library : uint8_t { cuda, opencl, vulkan };

/// A library loaded at run time. Failures are `SystemError`s with the loader's message.
class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& path);
  explicit SharedLibrary(Library known);
  /// Loads the contents of a library's file.
  static SharedLibrary from_bytes(const std::string& bytes);

  template <class Pointer>
  Pointer find(const char* symbol) const {
    const auto found = find_optional<Pointer>(symbol);
    if (found == nullptr) throw SystemError("undefined symbol: " + std::string(symbol));
    return found;
  }

  /// Null if the library has no such symbol.
  template <class Pointer>
  Pointer find_optional(const char* symbol) const {
    return reinterpret_cast<Pointer>(address_of(symbol));
  }

 private:
  explicit SharedLibrary(std::shared_ptr<void> handle) : handle_(std::move(handle)) {}
  void* address_of(const char* symbol) const;

  std::shared_ptr<void> handle_;
};

std::string nvrtc_file_name(int major_version);

/// Whether these are the contents of a library for this operating system and processor.
bool is_native_library(std::string_view bytes);
/// The C compiler to use unless the user names one.
std::string default_c_compiler();
/// What `compiler` needs to be told to make a library for `from_bytes`.
std::vector<std::string> shared_library_flags(std::string_view compiler);

/// A symbol of the program or of any library that it has loaded, or null.
void* find_loaded_symbol(const char* symbol);
/// The file of the loaded library that holds `address`.
std::string library_holding(void* address);

}  // namespace knap::platform

// Declares a member that points to a function of `library`. CUDA's headers map many names to
// versioned ones by macro, so the name is expanded before it becomes a string.
#define KNAP_SYMBOL(name) KNAP_EXPANDED_SYMBOL(name)
#define KNAP_EXPANDED_SYMBOL(name) decltype(&::name) name = library.find<decltype(&::name)>(#name)
