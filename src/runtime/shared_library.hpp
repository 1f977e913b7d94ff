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
