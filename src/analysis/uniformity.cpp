#include "analysis/uniformity.hpp"

#include <algorithm>

#include "ir/regions.hpp"

namespace knap::analysis {

using namespace ir;
using ir::Function;  // not the public one

/// The dependence graph. A node is no more uniform than any of its predecessors.
class UniformityGraph {
 public:
  explicit UniformityGraph(Uniformity& result)
      : result_(result), module_(result.module_), function_(result.function_), depth_(function_) {
    result.nodes_.resize(function_.ops.size());
    first_edge_.resize(function_.ops.size(), none);
    for (const Function& callee : module_.functions) {
      if (&callee == &function_) break;
      has_divergence_source_.push_back(
          std::ranges::any_of(callee.ops, [&](const Op& op) { return is_divergence_source(op); }));
    }
    frames_.push_back({node(), node(), false});
    for (Value v = 0; v < function_.size(); ++v) describe(v, function_[v]);
  }

  void solve() {
    std::vector<Uniformity::Node>& nodes = result_.nodes_;
    std::vector<int> work;
    for (int n = 0; n < std::ssize(nodes); ++n) {
      if (nodes[n].level != Uniform::group) work.push_back(n);
    }
    while (!work.empty()) {
      const Uniformity::Node from = nodes[work.back()];
      int edge = first_edge_[work.back()];
      work.pop_back();
      for (; edge != none; edge = edges_[edge].next) {
        const int n = edges_[edge].to;
        if (nodes[n].level >= from.level) continue;
        nodes[n].level = from.level;
        const bool is_own_cause = n < function_.size() || is_blamed_[n - function_.size()];
        if (!is_own_cause) nodes[n].cause = from.cause;
        work.push_back(n);
      }
    }
  }

 private:
  static constexpr int none = -1;

  struct Edge {
    int to;
    int next;
  };

  /// An open region. The node `entry` tracks which items are inside: those that took the branch, or
  /// are still in the loop. The node `skip` tracks which have jumped past the current point with a
  /// continue or a return.
  struct Frame {
    int entry;
    int skip;
    bool is_loop;
  };

  int node(Value cause = no_value) {
    result_.nodes_.push_back({.cause = cause});
    first_edge_.push_back(none);
    is_blamed_.push_back(cause != no_value);
    return static_cast<int>(first_edge_.size()) - 1;
  }

  void connect(int from, int to) {
    edges_.push_back({to, first_edge_[from]});
    first_edge_[from] = static_cast<int>(edges_.size()) - 1;
  }

  /// Makes `to` control-dependent on which of the items in frame `outer` reach the current point.
  void connect_control(size_t outer, int to) {
    for (size_t f = outer + 1; f < frames_.size(); ++f) {
      connect(frames_[f].entry, to);
      connect(frames_[f].skip, to);
    }
  }

  bool is_divergence_source(const Op& op) const {
    return op.code == Opcode::atomic || op.code == Opcode::raw || op.code == Opcode::tile ||
           (op.code == Opcode::call && has_divergence_source_[op.index]);
  }

  Uniform own_level(const Op& op) const {
    if (is_divergence_source(op)) return Uniform::none;
    switch (op.code) {
      case Opcode::flat_local_id:
      case Opcode::lane: return Uniform::none;
      case Opcode::launch_id: return module_.form.grouped ? Uniform::group : Uniform::none;
      case Opcode::parameter: {
        const bool is_kernel = !module_.functions.empty() && &function_ == &module_.kernel();
        const bool is_shared_by_all = op.is_array()
                                          ? op.space != Space::local
                                          : is_kernel || function_.parameters[op.index].is_uniform;
        return is_shared_by_all ? Uniform::group : Uniform::none;
      }
      case Opcode::subgroup_id:
      case Opcode::ballot:
      case Opcode::any: return Uniform::subgroup;
      case Opcode::shuffle:
        return op.shuffle == Shuffle::index ? Uniform::subgroup : Uniform::group;
      case Opcode::constant:
      case Opcode::compute:
      case Opcode::intrinsic:
      case Opcode::lookup:
      case Opcode::result:
      case Opcode::address:
      case Opcode::bounds:
      case Opcode::opaque_zero:
      case Opcode::views_overlap:
      case Opcode::views_aligned:
      case Opcode::view_is_regular:
      case Opcode::launch_count:
      case Opcode::grid_id:
      case Opcode::assume_uniform:
      case Opcode::slot:
      case Opcode::get:
      case Opcode::set:
      case Opcode::allocate:
      case Opcode::load:
      case Opcode::streaming_store:
      case Opcode::store:
      case Opcode::atomic:
      case Opcode::barrier:
      case Opcode::tile:
      case Opcode::call:
      case Opcode::raw:
      case Opcode::print:
      case Opcode::assertion:
      case Opcode::probe:
      case Opcode::if_:
      case Opcode::else_:
      case Opcode::loop:
      case Opcode::for_:
      case Opcode::each_subgroup:
      case Opcode::end:
      case Opcode::break_:
      case Opcode::continue_:
      case Opcode::return_: break;  // as uniform as its inputs
    }
    return Uniform::group;
  }

  void describe_jump(Value v, const Op& op) {
    result_.nodes_[v].cause = v;
    size_t target = frames_.size() - 1;
    while (target > 0 && (op.code == Opcode::return_ || !frames_[target].is_loop)) --target;
    connect_control(target, v);
    connect(frames_[target].skip, v);
    if (op.code != Opcode::break_) {
      const int skip = node();
      connect(std::exchange(frames_[target].skip, skip), skip);
      connect(v, skip);
    }
    if (op.code == Opcode::continue_) return;
    for (size_t f = target; f < frames_.size(); ++f) {
      if (frames_[f].is_loop) connect(v, frames_[f].entry);
    }
  }

  void describe_region(Value v, const Op& op) {
    const int condition = node(v);
    for (const Value arg : op.args) connect(arg, condition);
    const int entry = node();
    connect(condition, entry);
    frames_.push_back({entry, node(), op.is_loop()});
    if (op.code != Opcode::for_) return;
    // Items that are still in the loop agree on the counter, even if their end bounds differ.
    connect(op.args[0], v);
    connect(op.args[2], v);
  }

  void describe(Value v, const Op& op) {
    result_.nodes_[v].level = own_level(op);
    depth_[v] = frames_.size() - 1;
    if (op.is_jump()) return describe_jump(v, op);
    if (op.code == Opcode::else_) return;
    if (op.code == Opcode::end) return frames_.pop_back();
    if (op.opens_region()) return describe_region(v, op);

    if (op.is_collective() || op.is(TileOp::expect_uniform)) {
      const int reached = node();
      connect_control(0, reached);
      connect(frames_[0].skip, reached);
      result_.collectives_.emplace_back(v, reached);
    }
    if (op.code == Opcode::shuffle)
      return connect(op.args[op.shuffle == Shuffle::index ? 1 : 0], v);
    if (op.is_collective() || op.code == Opcode::assume_uniform) return;

    for_each_input(op, [&](Value input) { connect(input, v); });
    const auto is_local = [&](Value array) { return function_[array].space == Space::local; };
    if (op.code == Opcode::set || (op.code == Opcode::store && is_local(op.args[0]))) {
      connect(v, op.args[0]);
      connect_control(depth_[op.args[0]], op.args[0]);
    }
    if (op.code != Opcode::call && op.code != Opcode::address) return;
    for (const Value arg : op.args) {
      if (is_local(arg)) result_.nodes_[arg].level = Uniform::none;
    }
  }

  Uniformity& result_;
  const Module& module_;
  const Function& function_;
  PerValue<size_t> depth_;
  std::vector<bool> has_divergence_source_;
  std::vector<bool> is_blamed_;
  std::vector<int> first_edge_;
  std::vector<Edge> edges_;
  std::vector<Frame> frames_;
};

Uniformity::Uniformity(const Module& module, const Function& function)
    : module_(module), function_(function) {
  UniformityGraph(*this).solve();
}

void Uniformity::check_collectives() const {
  for (const auto& [v, reached] : collectives_) {
    const Op& op = function_[v];
    const bool is_tiles = op.code == Opcode::tile;
    if (is_tiles &&
        !std::ranges::all_of(op.args, [&](Value arg) { return of(arg) == Uniform::group; }) &&
        nodes_[static_cast<size_t>(reached)].level == Uniform::group) {
      fail(op.location,
           "in kernel {:?}: a group works on a tile together, but its items may differ in a view, "
           "a corner, a count or a value that is given here; use group_id and not local_id, or "
           "assume_uniform if they always agree",
           module_.name());
    }
    const bool whole_group =
        is_tiles || (op.code == Opcode::barrier && op.scope == Scope::workgroup);
    const Node& node = nodes_[static_cast<size_t>(reached)];
    if (node.level <= (whole_group ? Uniform::group : Uniform::subgroup)) continue;
    const Op& cause = function_[node.cause];
    fail(op.location,
         "in kernel {:?}: part of a {} can skip this {}, because of the {} at {}; move it to where "
         "all arrive, or use assume_uniform if they always agree",
         module_.name(), whole_group ? "group" : "subgroup",
         is_tiles      ? "work on a tile"
         : whole_group ? "barrier"
                       : "subgroup operation",
         cause.is_jump()   ? "early exit"
         : cause.is_loop() ? "loop"
                           : "branch",
         to_string(cause.location));
  }
}

}  // namespace knap::analysis
