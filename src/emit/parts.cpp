#include "emit/parts.hpp"

namespace knap::emitter {

using ir::no_value;
using ir::Opcode;
using ir::Value;

namespace {

constexpr Value longest_whole = 2500;
constexpr Value longest = 600;
constexpr Value shortest = 40;

/// Whether a jump inside the statement [first, last] leaves it.
bool is_left_early(const ir::Function& function, const ir::Regions& regions, Value first,
                   Value last) {
  for (Value v = first; v <= last; ++v) {
    if (function[v].code == Opcode::return_ ||
        (function[v].is_jump() && regions.loop_of(v) < first))
      return true;
  }
  return false;
}

/// Calls `found(first, end)` for each part. A statement that cannot be in one has its body split.
void find_parts(const ir::Function& function, const ir::Regions& regions, const auto& found) {
  if (function.size() <= longest_whole) return;
  Value first = 0;
  const auto cut = [&](Value end, Value next) {
    if (end - first >= shortest) found(first, end);
    first = next;
  };
  for (Value v = 0; v < function.size(); ++v) {
    const ir::Op& op = function[v];
    const Value last = op.opens_region() ? regions.end(v) : v;
    if (op.closes_region() || last - v >= longest || is_left_early(function, regions, v, last)) {
      cut(v, v + 1);
      continue;
    }
    // Results are known by the names that their statement gives them, so they stay with it.
    if (last - first >= longest && op.code != Opcode::result) cut(v, v);
    v = last;
  }
  cut(function.size(), 0);
}

}  // namespace

Parts::Parts(const ir::Function& function, const ir::Regions& regions, const Nesting& nesting,
             bool may_split)
    : end(function, no_value), part(function, no_value), is_in_frame(function) {
  if (!may_split) return;
  find_parts(function, regions, [&](Value first, Value after) {
    any = true;
    end[first] = after;
    for (Value v = first; v < after; ++v) part[v] = first;
  });
  if (!any) return;

  const auto home_of = [&](Value v) {
    if (function[v].code == Opcode::parameter) return no_value;
    return part[function[v].code == Opcode::result ? function[v].args[0] : v];
  };
  // A nested operation is evaluated in the statement that uses it. Nesting is shallow.
  const auto note_inputs = [&](const auto& self, Value user, Value where) -> void {
    for_each_input(function[user], [&](Value input) {
      const Opcode code = function[input].code;
      if (nesting.is_nested[input] && code != Opcode::parameter && code != Opcode::result)
        return self(self, input, where);
      if (home_of(input) != where) is_in_frame[input] = true;
    });
  };
  for (Value v = 0; v < function.size(); ++v) {
    if (!nesting.is_nested[v]) note_inputs(note_inputs, v, part[v]);
  }
}

Value longest_part(const ir::Function& function) {
  Value left = function.size();
  find_parts(function, ir::Regions(function), [&](Value first, Value end) { left -= end - first; });
  return left;
}

}  // namespace knap::emitter
