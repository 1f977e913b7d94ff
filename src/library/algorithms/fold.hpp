// What the reductions share: folding elements of which some may have been dropped.
#pragma once

#include "library/graph/kernel_plan.hpp"

namespace knap::library {

/// What one kernel of a reduction does with the call's first value.
enum class InitialValue : uint8_t {
  identity,  // it changes nothing, so it stands in for every element that is missing
  none,      // a total ends in a flag, which says whether it had any elements
  start,     // it goes before each total, once
};

/// The kernel's side.
class Fold {
 public:
  Fold(const Scalars& start, const Apply& op, InitialValue initial)
      : start_(start), op_(op), initial_(initial) {}

  /// Variables for the total of no elements.
  Element empty_total() const;
  void add(const Element& total, const Element& more) const;
  /// A balanced tree over the elements, in their order.
  Element tree(std::span<const Element> elements) const;
  /// Of one element from each item of the group.
  Element across_group(const Element& mine) const;
  /// The scalars to store.
  Scalars finished(const Element& total) const;

 private:
  Element combined(const Element& a, const Element& b) const;

  const Scalars& start_;
  const Apply& op_;
  InitialValue initial_;
};

/// The host's side.
struct Reduction {
  /// Memory for the totals of a kernel that is not the last.
  struct Partials {
    HostArray written;
    HostArray read;
    InitialValue initial;
  };

  Partials partials(int64_t count) const;

  const ArrayCall& call;
  HostValue start;
  /// For the last kernel.
  InitialValue initial;
  std::shared_ptr<const trace::Lambda> op;
  bool commutes;
};

}  // namespace knap::library
