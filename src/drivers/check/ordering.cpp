#include "drivers/check/ordering.hpp"

#include <algorithm>

namespace knap::check {

void Ordering::begin_group(uint32_t first_item) {
  own_.first_item = first_item;
  own_.time = own_.barrier_time = 0;
  own_.acquired.assign(group_size_, 0);
  own_.subgroup_times.assign(group_size_ / subgroup_size_ + 1, 0);
}

Ordering::NodeId Ordering::add(const Node& node) {
  nodes_.push_back(node);
  return static_cast<NodeId>(nodes_.size() - 1);
}

Ordering::NodeId Ordering::join(NodeId a, NodeId b) {
  const auto covers = [&](NodeId later, NodeId earlier) {
    return earlier == 0 || later == earlier ||
           std::ranges::count(nodes_[later].parents, earlier) > 0;
  };
  if (covers(a, b)) return a;
  return covers(b, a) ? b : add({own_.first_item, own_.time, 0, 0, false, {a, b}});
}

void Ordering::share(std::span<NodeId> acquired) {
  if (nodes_.size() == 1) return;
  NodeId all = 0;
  for (const NodeId each : acquired) all = join(all, each);
  std::ranges::fill(acquired, all);
}

void Ordering::barrier() {
  own_.barrier_time = ++own_.time;
  share(own_.acquired);
}

void Ordering::subgroup_barrier(std::span<const uint16_t> lanes) {
  ++own_.time;
  for (const uint16_t first : lanes) {
    if (first % subgroup_size_ != 0) continue;
    own_.subgroup_times[first / subgroup_size_] = own_.time;
    share(std::span(own_.acquired).subspan(first, std::min(subgroup_size_, group_size_ - first)));
  }
}

void Ordering::acquire(uint32_t item, const void* address, uint32_t scope) {
  const auto found = released_.find(address);
  if (found == released_.end()) return;
  const Released& release = found->second;
  if (!share_scope(item, release.item, scope) || !share_scope(item, release.item, release.scope))
    return;
  own_.acquired[item - own_.first_item] = join(own_.acquired[item - own_.first_item], release.node);
}

void Ordering::write(uint32_t item, const void* address, uint32_t scope, bool releases,
                     bool is_update) {
  if (!is_update && !released_.empty()) released_.erase(address);
  if (!releases) return;
  Released& release = released_[address];
  release = {add({item,
                  own_.time,
                  own_.barrier_time,
                  own_.subgroup_times[(item - own_.first_item) / subgroup_size_],
                  true,
                  {own_.acquired[item - own_.first_item], release.node}}),
             item, scope};
}

bool Ordering::ordered_by_release(uint32_t earlier, uint32_t time, uint32_t item) {
  const NodeId root = own_.acquired[item - own_.first_item];
  if (root == 0) return false;
  if (walk_.root != root) {
    walk_ = {.root = root};
    walk_.frontier.push(root);
  }
  const uint32_t group = earlier / group_size_;
  const auto is_past = [&](const auto& times, uint32_t key) {
    const auto found = times.find(key);
    return found != times.end() && time < found->second;
  };
  while (!is_past(walk_.item_times, earlier) && !is_past(walk_.group_times, group) &&
         !is_past(walk_.subgroup_times, first_in_subgroup(earlier))) {
    if (walk_.frontier.empty()) return false;
    const NodeId id = walk_.frontier.top();
    const Node& node = nodes_[id];
    // A node that was made before the access cannot cover the access.
    if (are_in_sequence_ && std::pair(node.item / group_size_, node.time) < std::pair(group, time))
      return false;
    while (!walk_.frontier.empty() && walk_.frontier.top() == id) walk_.frontier.pop();
    for (const NodeId parent : node.parents) {
      if (parent != 0) walk_.frontier.push(parent);
    }
    if (!node.is_release) continue;
    walk_.item_times.try_emplace(node.item, node.time + 1);  // the latest node is visited first
    walk_.group_times.try_emplace(node.item / group_size_, node.barrier_time);
    walk_.subgroup_times.try_emplace(first_in_subgroup(node.item), node.subgroup_time);
  }
  return true;
}

}  // namespace knap::check
