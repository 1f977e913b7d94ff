// The messages for faults inside a kernel, which all devices share.
#pragma once

#include <array>
#include <span>
#include <string>

#include "ir/ir.hpp"

namespace knap::runtime {

/// An item: its position in `Items`, or its group's position and its flat local id.
struct ItemId {
  std::array<int64_t, 3> launch_id{};
  int local_id = 0;

  auto operator<=>(const ItemId&) const = default;
};

/// "item 3", or "item (1, 2) of group (0, 5)".
std::string describe(const ir::Module& module, const ItemId& item);

/// "reads", "writes", or the same with "atomically".
std::string_view verb_of(const ir::Op& access);

/// "x[3]" or "m(1, 2)". `pairs` are the view's own indices and extents.
std::string describe_element(const ir::Module& module, const ir::Op& access,
                             std::span<const int64_t> pairs);

/// "reads x[9], which is out of range ...". `values` are as `ir::log::BoundsValue` lists.
std::string describe_out_of_range(const ir::Module& module, const ir::Op& access,
                                  std::span<const int64_t> values);

/// The complete error for a fault. `what` says what `item` did at `op`.
Error fault_at(const ir::Module& module, const ir::Op& op, const ItemId& item,
               std::string_view what);

}  // namespace knap::runtime
