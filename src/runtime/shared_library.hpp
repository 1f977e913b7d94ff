#pragma once

#include <dlfcn.h>
#include <fmt/format.h>

#include <memory>

#include "runtime/driver.hpp"

namespace knap::runtime {

/// A library loaded at run time. Failures are `DriverError`s with the loader's own words.
class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& path)
      : handle_(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr) throw DriverError(dlerror());
  }

  template <class Pointer>
  Pointer find(const char* symbol) const {
    void* address = dlsym(handle_.get(), symbol);
    if (address == nullptr) throw DriverError(dlerror());
    return reinterpret_cast<Pointer>(address);
  }

 private:
  struct Close {
    void operator()(void* handle) const { dlclose(handle); }
  };
  std::unique_ptr<void, Close> handle_;
};

}  // namespace knap::runtime

// Declares a member that points to a function of `library`. CUDA's headers map many names to
// versioned ones by macro, so the name is expanded before it becomes a string.
#define KNAP_SYMBOL(name) KNAP_EXPANDED_SYMBOL(name)
#define KNAP_EXPANDED_SYMBOL(name) decltype(&::name) name = library.find<decltype(&::name)>(#name)
