// What has to run again before a part of a program can be reversed.
#pragma once

#include <set>

#include "library/diff/program.hpp"

namespace knap::library::diff {

/// The operations from `begin` to before `end`, which are whole statements.
struct Range {
  bool contains(Value v) const { return v >= begin && v < end; }

  Value begin;
  Value end;
};

struct Needs {
  bool has(Value v) const { return range.contains(v) && inside[v - range.begin]; }

  Range range;
  std::vector<bool> inside;
  /// The slots and arrays from before the range whose contents matter.
  std::set<Value> state;
};

class Dependences {
 public:
  Dependences(const ir::Function& function, const ir::PerValue<bool>& active);

  /// Whether reversing the operation does anything.
  bool is_reversed(Value v) const;
  Needs needs_of(Range range) const;
  bool is_written_in(Value slot_or_array, Range range) const {
    return !writers_in(slot_or_array, range).empty();
  }
  /// Whether the rounds of a loop can be reversed in any order, because it changes no active memory
  /// from outside, and only adds to its active slots.
  bool only_adds(Range loop) const;

 private:
  std::span<const Value> writers_in(Value slot_or_array, Range range) const;
  bool is_addition(Value set, Range loop) const;

  const ir::Function& f_;
  const ir::PerValue<bool>& active_;
  ir::PerValue<Values> writers_, users_;
};

}  // namespace knap::library::diff
