// Which values are the same across a group or a subgroup, and which operations all of its items
// reach together. Barriers are checked against this, and a CPU keeps uniform values in scalars.
#pragma once

#include <vector>

#include "ir/ir.hpp"

namespace knap::analysis {

/// The widest set of items that agree, among those that reach an operation.
enum class Uniform : uint8_t { group, subgroup, none };

class Uniformity {
 public:
  Uniformity(const ir::Module& module, const ir::Function& function);

  /// For a value, a slot or a local array: who agrees on its content. For a jump: who, of those in
  /// its loop or function, takes it together.
  Uniform of(ir::Value value) const { return nodes_[static_cast<size_t>(value)].level; }
  bool varies(ir::Value value) const { return of(value) == Uniform::none; }

  /// Throws if part of a group can skip a barrier, or part of a subgroup a subgroup operation.
  void check_collectives() const;

 private:
  friend class UniformityGraph;

  struct Node {
    Uniform level = Uniform::group;
    /// The branch, loop or jump that makes control differ.
    ir::Value cause = ir::no_value;
  };

  const ir::Module& module_;
  const ir::Function& function_;
  /// One for each operation, then more for control.
  std::vector<Node> nodes_;
  /// Each collective operation, and the node for reaching it.
  std::vector<std::pair<ir::Value, int>> collectives_;
};

}  // namespace knap::analysis
