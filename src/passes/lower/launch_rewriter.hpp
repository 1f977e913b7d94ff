#pragma once

#include <array>

#include "knap/target.hpp"
#include "passes/builder.hpp"
#include "passes/variant.hpp"

namespace knap::passes {

/// One value for each dimension of a launch.
using Position = std::array<Value, 3>;

/// The part of lowering a launch that GPUs and CPUs have in common.
class LaunchRewriter : public Rewriter {
 public:
  LaunchRewriter(ir::Module& module, const Function& kernel, const Target& target,
                 const Variant& variant);

  /// Adds a size parameter in the range [lowest, highest], and returns its value as 64 bits.
  Value size_parameter(ir::Role role, std::string name, int word, int64_t lowest, int64_t highest);
  Value named(Value value, std::string name);
  /// Requires `value >= 1`.
  Value divide_rounding_up(Value value, Value divisor);
  /// Converts a flat index to a row-major position within `extents`.
  Position unflatten(Value flat, const Position& extents);
  /// The most items or groups that the variant allows, if each stands for `items` items.
  int64_t max_count(int64_t items) const;

  /// Copies the operations in [begin, end), for the item or group at `id`.
  void copy_body(const Position& id, Value begin, Value end);
  void copy_body(const Position& id) { copy_body(id, 0, source.size()); }

  const ir::LaunchForm form;
  const int last;
  Position counts{};

 private:
  Value id_in_group(Opcode code);

  ir::Module& module_;
  const Target& target_;
  bool small_;
};

}  // namespace knap::passes
