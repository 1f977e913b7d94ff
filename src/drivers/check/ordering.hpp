// Which earlier accesses happen before an item's present one, by the language's rules and whatever
// order the interpreter ran them in.
//
// Each group has a clock, which ticks at barriers and releases. A release makes a node that vouches
// for what its item has done so far, for what its group or subgroup did before its last barrier,
// and for all that the nodes it had acquired vouch for. Nodes form a graph that is shared, where
// vector clocks would be copied, so a look-back over n groups takes memory in proportion to n, not
// its square.
#pragma once

#include <array>
#include <cstdint>
#include <queue>
#include <span>
#include <unordered_map>
#include <vector>

namespace knap::check {

class Ordering {
 public:
  /// Groups run one after another, and their items are numbered through the launch.
  Ordering(uint32_t group_size, uint32_t subgroup_size)
      : group_size_(group_size), subgroup_size_(subgroup_size) {}

  void begin_group(uint32_t first_item);
  void barrier();
  /// `lanes` are whole subgroups.
  void subgroup_barrier(std::span<const uint16_t> lanes);
  /// Ends an operation that released.
  void tick() { ++time_; }
  uint32_t time() const { return time_; }

  /// `scope` is the number of neighbouring items that an atomic is ordered for; 0 for all.
  void acquire(uint32_t item, const void* address, uint32_t scope);
  /// A write that is an update keeps what earlier releases of the address vouched for.
  void write(uint32_t item, const void* address, uint32_t scope, bool releases, bool is_update);

  /// Whether what `earlier` did at its group's `time` is ordered before what `item` does now, by
  /// being its own or by a barrier.
  bool ordered_by_barrier(uint32_t earlier, uint32_t time, uint32_t item) const {
    if (earlier == item) return true;
    if (earlier < first_item_) return false;
    const uint32_t subgroup = (item - first_item_) / subgroup_size_;
    return time < barrier_time_ || ((earlier - first_item_) / subgroup_size_ == subgroup &&
                                    time < subgroup_times_[subgroup]);
  }
  /// The same, through releases and acquires.
  bool ordered_by_release(uint32_t earlier, uint32_t time, uint32_t item);

  bool share_scope(uint32_t a, uint32_t b, uint32_t scope) const {
    return scope == 0 || (a / group_size_ == b / group_size_ &&
                          a % group_size_ / scope == b % group_size_ / scope);
  }

 private:
  using NodeId = uint32_t;  // in order of making; 0 is none

  struct Node {
    uint32_t item;
    uint32_t time;
    uint32_t barrier_time;
    uint32_t subgroup_time;
    bool is_release;  // or else it only joins its parents
    std::array<NodeId, 2> parents;
  };
  struct Released {
    NodeId node;
    uint32_t item;
    uint32_t scope;
  };
  /// A walk back from one node, latest first, which goes only as far as a question needs.
  struct Walk {
    NodeId root = 0;
    std::priority_queue<NodeId> frontier = {};
    std::unordered_map<uint32_t, uint32_t> item_times = {};
    std::unordered_map<uint32_t, uint32_t> group_times = {};
    std::unordered_map<uint32_t, uint32_t> subgroup_times = {};  // by the first item
  };

  NodeId add(const Node& node);
  NodeId join(NodeId a, NodeId b);
  void share(std::span<NodeId> acquired);

  uint32_t first_in_subgroup(uint32_t item) const {
    return item - item % group_size_ % subgroup_size_;
  }

  uint32_t group_size_;
  uint32_t subgroup_size_;
  uint32_t first_item_ = 0;
  uint32_t time_ = 0;
  uint32_t barrier_time_ = 0;
  std::vector<uint32_t> subgroup_times_;
  std::vector<Node> nodes_{Node{}};
  std::vector<NodeId> acquired_;
  std::unordered_map<const void*, Released> released_;
  Walk walk_;
};

}  // namespace knap::check
