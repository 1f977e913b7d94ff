// The happens-before relation between earlier accesses and an item's current access. The relation
// follows the language's rules, whatever order the interpreter ran the accesses in.
//
// Each group has a logical clock, which ticks at barriers and releases. A release makes a node that
// covers what its item has done so far, what its group or subgroup did before its last barrier, and
// everything covered by the nodes that the item has acquired. The nodes form a shared graph, where
// vector clocks would be copied, so a look-back over n groups takes O(n) memory rather than O(n^2).
#pragma once

#include <array>
#include <cstdint>
#include <queue>
#include <span>
#include <unordered_map>
#include <vector>

namespace knap::check {

class Ordering {
  using NodeId = uint32_t;  // in order of creation; 0 is none

 public:
  /// What belongs to the group that is running.
  struct Clocks {
    uint32_t first_item = 0;
    uint32_t time = 0;
    uint32_t barrier_time = 0;
    std::vector<uint32_t> subgroup_times;
    std::vector<NodeId> acquired;
  };
  /// Groups run one after another, and items are numbered consecutively across the whole launch.
  Ordering(uint32_t group_size, uint32_t subgroup_size)
      : group_size_(group_size), subgroup_size_(subgroup_size) {}

  void begin_group(uint32_t first_item);
  /// Lets other groups run in the middle of this one.
  Clocks interrupt_group() {
    are_in_sequence_ = false;
    return own_;
  }
  void resume_group(const Clocks& clocks) { own_ = clocks; }
  void barrier();
  /// `lanes` must consist of whole subgroups.
  void subgroup_barrier(std::span<const uint16_t> lanes);
  /// Advances the clock after an operation that released.
  void tick() { ++own_.time; }
  uint32_t time() const { return own_.time; }

  /// `scope` is the number of consecutive items that the atomic synchronises with, or 0 for all.
  void acquire(uint32_t item, const void* address, uint32_t scope);
  /// A read-modify-write (`is_update`) continues the address's release sequence. A store ends it.
  void write(uint32_t item, const void* address, uint32_t scope, bool releases, bool is_update);

  /// Whether what item `earlier` did at its group's `time` happens before what `item` does now, by
  /// program order or through a barrier.
  bool ordered_by_barrier(uint32_t earlier, uint32_t time, uint32_t item) const {
    if (earlier == item) return true;
    if (earlier - own_.first_item >= group_size_) return false;
    const uint32_t subgroup = (item - own_.first_item) / subgroup_size_;
    return time < own_.barrier_time || ((earlier - own_.first_item) / subgroup_size_ == subgroup &&
                                        time < own_.subgroup_times[subgroup]);
  }
  /// As `ordered_by_barrier`, but through releases and acquires.
  bool ordered_by_release(uint32_t earlier, uint32_t time, uint32_t item);

  bool share_scope(uint32_t a, uint32_t b, uint32_t scope) const {
    return scope == 0 || (a / group_size_ == b / group_size_ &&
                          a % group_size_ / scope == b % group_size_ / scope);
  }

 private:
  struct Node {
    uint32_t item;
    uint32_t time;
    uint32_t barrier_time;
    uint32_t subgroup_time;
    bool is_release;  // if false, the node only joins its parents
    std::array<NodeId, 2> parents;
  };
  struct Released {
    NodeId node;
    uint32_t item;
    uint32_t scope;
  };
  /// A lazy traversal of a node's ancestors, latest first, which goes only as far as a query needs.
  struct Walk {
    NodeId root = 0;
    std::priority_queue<NodeId> frontier = {};
    std::unordered_map<uint32_t, uint32_t> item_times = {};
    std::unordered_map<uint32_t, uint32_t> group_times = {};
    std::unordered_map<uint32_t, uint32_t> subgroup_times = {};  // keyed by the first item
  };

  NodeId add(const Node& node);
  NodeId join(NodeId a, NodeId b);
  void share(std::span<NodeId> acquired);

  uint32_t first_in_subgroup(uint32_t item) const {
    return item - item % group_size_ % subgroup_size_;
  }

  uint32_t group_size_;
  uint32_t subgroup_size_;
  Clocks own_;
  bool are_in_sequence_ = true;
  std::vector<Node> nodes_{Node{}};

  std::unordered_map<const void*, Released> released_;
  Walk walk_;
};

}  // namespace knap::check
