// Uniformity (divergence) analysis: which values are the same across a group or a subgroup, and
// which operations all of its items reach together. The results are used to check barriers, and on
// a CPU to keep uniform values in scalars.
#pragma once

#include <vector>

#include "ir/ir.hpp"

namespace knap::analysis {

/// The widest scope whose items agree, counting only the items that reach the operation.
enum class Uniform : uint8_t { group, subgroup, none };

class Uniformity {
 public:
  Uniformity(const ir::Module& module, const ir::Function& function);

  /// For a value, a slot or a local array: the scope that agrees on its contents. For a jump: the
  /// scope that takes it together, counting only the items in its loop or function.
  Uniform of(ir::Value value) const { return nodes_[static_cast<size_t>(value)].level; }
  bool varies(ir::Value value) const { return of(value) == Uniform::none; }

  /// Throws if part of a group can skip a barrier, or part of a subgroup can skip a subgroup
  /// operation.
  void check_collectives() const;

 private:
  friend class UniformityGraph;

  struct Node {
    Uniform level = Uniform::group;
    /// The branch, loop or jump that makes control flow diverge.
    ir::Value cause = ir::no_value;
  };

  const ir::Module& module_;
  const ir::Function& function_;
  /// One node for each operation, followed by the nodes for control dependences.
  std::vector<Node> nodes_;
  /// Each collective operation, with the node that tells how uniformly it is reached.
  std::vector<std::pair<ir::Value, int>> collectives_;
};

}  // namespace knap::analysis
