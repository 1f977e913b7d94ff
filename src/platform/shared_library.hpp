#pragma once

#include <dlfcn.h>
#include <fmt/format.h>

#include <memory>

#include "platform/system_error.hpp"

namespace knap::platform {

/// A library loaded at run time. Failures are `SystemError`s with the loader's message.
class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& path)
      : handle_(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr) throw SystemError(dlerror());
  }

  template <class Pointer>
  Pointer find(const char* symbol) const {
    void* address = dlsym(handle_.get(), symbol);
    if (address == nullptr) throw SystemError(dlerror());
    return reinterpret_cast<Pointer>(address);
  }

  /// Null if the library has no such symbol.
  template <class Pointer>
  Pointer find_optional(const char* symbol) const {
    return reinterpret_cast<Pointer>(dlsym(handle_.get(), symbol));
  }

 private:
  struct Close {
    void operator()(void* handle) const { dlclose(handle); }
  };
  std::unique_ptr<void, Close> handle_;
};

/// A symbol of the program or of any library that it has loaded, or null.
inline void* find_loaded_symbol(const char* symbol) { return dlsym(RTLD_DEFAULT, symbol); }

/// The file of the loaded library that holds `address`.
inline std::string library_holding(void* address) {
  Dl_info found{};
  dladdr(address, &found);
  return found.dli_fname;
}

}  // namespace knap::platform

// Declares a member that points to a function of `library`. CUDA's headers map many names to
// versioned ones by macro, so the name is expanded before it becomes a string.
#define KNAP_SYMBOL(name) KNAP_EXPANDED_SYMBOL(name)
#define KNAP_EXPANDED_SYMBOL(name) decltype(&::name) name = library.find<decltype(&::name)>(#name)
