// Windows' own header, and what the files of this folder share.
#pragma once

#ifndef NOMINMAX
#define NOMINMAX
#endif
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <memory>
#include <system_error>

namespace knap::platform {

inline std::error_code last_error() {
  return {static_cast<int>(GetLastError()), std::system_category()};
}

/// Null if `handle` is invalid.
inline std::shared_ptr<void> owned(HANDLE handle) {
  return handle == INVALID_HANDLE_VALUE || handle == nullptr
             ? nullptr
             : std::shared_ptr<void>(handle, CloseHandle);
}

}  // namespace knap::platform
