#pragma once

#include <vector>

#include "ir/ir.hpp"

namespace knap::ir {

/// A table with one entry for each operation of a function.
template <class T>
class PerValue {
 public:
  PerValue() = default;
  explicit PerValue(const Function& function, T initial = {})
      : entries_(function.ops.size(), initial) {}

  decltype(auto) operator[](Value value) { return entries_[static_cast<size_t>(value)]; }
  decltype(auto) operator[](Value value) const { return entries_[static_cast<size_t>(value)]; }
  void reserve(size_t count) { entries_.reserve(count); }
  void push_back(T entry) { entries_.push_back(std::move(entry)); }

 private:
  std::vector<T> entries_;
};

/// How a function's regions nest. A region is identified by the operation that opens it.
class Regions {
 public:
  explicit Regions(const Function& function);

  /// The region that contains an operation, or `no_value` at the top level. An `if_`, its `else_`
  /// and their `end` all belong to the enclosing region.
  Value parent(Value value) const { return parent_[value]; }
  /// The `else_` or `end` that closes a region.
  Value close(Value region) const { return partner_[region]; }
  /// The `end` of a whole statement, past any `else_`.
  Value end(Value region) const;
  /// For an `else_` or an `end`: the `if_` or loop that began the statement.
  Value opener(Value closer) const { return opener_[closer]; }
  /// The loop that a `break_` or `continue_` belongs to.
  Value loop_of(Value jump) const { return opener_[jump]; }

 private:
  const Function& function_;
  PerValue<Value> parent_;
  PerValue<Value> partner_;
  PerValue<Value> opener_;
};

}  // namespace knap::ir
