// What a tape has to know about every kernel, even one that it does not differentiate.
#pragma once

#include "ir/ir.hpp"

namespace knap::library::tape {

struct KernelEffects {
  /// `is_users` is false for the library's kernels, whose results never depend on timing.
  KernelEffects(const ir::Module& prepared, bool is_users);

  struct View {
    bool is_read = false;
    bool is_written = false;
  };
  std::vector<View> views;
  /// A second launch would do the same, but for rounding, and would print nothing.
  bool is_repeatable = true;
};

}  // namespace knap::library::tape
