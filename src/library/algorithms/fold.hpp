// What the reductions share: folding elements, some of which a filter may have dropped.
#pragma once

#include "library/group/tiles.hpp"

namespace knap::library {

/// How one kernel of a reduction uses the call's `start` value.
enum class InitialValue : uint8_t {
  identity,  // `start` is an identity, so it replaces every missing element
  none,      // `start` is unused, and a total ends in a flag that says whether it had any elements
  start,     // `start` is combined before each total, exactly once
};

/// The kernel's side of a reduction.
class Fold {
 public:
  Fold(const Scalars& start, const Apply& op, InitialValue initial)
      : start_(start), op_(op), initial_(initial) {}

  /// Variables for the total of no elements.
  Element empty_total() const;
  void add(const Element& total, const Element& more) const;
  /// Combines the elements in a balanced tree, keeping their order.
  Element tree(std::span<const Element> elements) const;
  /// Reduces one element from each item of the group.
  Element across_group(const Element& mine) const;
  /// The group's total of the elements from `begin` to `end`.
  Element range(const Array& in, const Tiling& tiling, const Index& begin, const Index& end,
                bool commutes) const;
  /// The scalars to store.
  Scalars finished(const Element& total) const;

 private:
  Element combined(const Element& a, const Element& b) const;

  const Scalars& start_;
  const Apply& op_;
  InitialValue initial_;
};

/// The host's side of a reduction.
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
  /// How the last kernel uses `start`.
  InitialValue initial;
  std::shared_ptr<const tracing::Lambda> op;
  bool commutes;
  bool adds = false;
};

}  // namespace knap::library
