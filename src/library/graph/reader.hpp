#pragma once

#include <map>

#include "library/graph/kernel_plan.hpp"

namespace knap::library {

/// Traces the reads of a graph's nodes at one set of positions. A node that several others use is
/// read only once.
class NodeReader {
 public:
  NodeReader(const KernelPlan& plan, bool is_output, std::vector<Position> positions)
      : plan(plan), is_output(is_output), positions(std::move(positions)) {}

  const Elements& read(const ArrayNode& node) {
    const auto known = done_.find(&node);
    return known != done_.end() ? known->second : done_[&node] = node.read(*this);
  }
  Elements read_at(const ArrayNode& node, std::vector<Position> others) const {
    return NodeReader(plan, is_output, std::move(others)).read(node);
  }
  NodeArguments arguments_of(const ArrayNode& node) const {
    return plan.arguments_of(node, is_output);
  }

  /// The scalars of all the node's inputs, side by side. Of the inputs that drop elements, the last
  /// decides which are kept.
  Elements read_inputs(const ArrayNode& node, bool with_unlisted) {
    Elements all(positions.size());
    for (const HostArray& input : node.inputs) {
      const Elements& part = read(*input);
      for (size_t i = 0; i < all.size(); ++i) {
        const Scalars& value = part[i].value;
        all[i].value = detail::joined(
            {all[i].value, with_unlisted ? value : listed_part(value, *input->layout)});
        if (part[i].is_kept) all[i].is_kept = part[i].is_kept;
      }
    }
    return all;
  }

  const KernelPlan& plan;
  const bool is_output;
  const std::vector<Position> positions;

 private:
  std::map<const ArrayNode*, Elements> done_;
};

/// Returns `work()`, or zeros for a dropped element. Speculatable work always runs.
template <class Work>
Scalars if_kept(const Element& element, bool is_speculatable, const Layout& layout, Work work) {
  if (!element.is_kept || is_speculatable) return work();
  Scalars result = detail::constants(layout, nullptr);
  if_(as<bool>(*element.is_kept), [&] { detail::assign_each(result, work()); });
  return result;
}

}  // namespace knap::library
