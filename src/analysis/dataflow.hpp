#pragma once

#include <map>
#include <set>

#include "ir/regions.hpp"

namespace knap::analysis {

/// Forward dataflow analysis over sets, which are united where paths join. `step(value, set)` is
/// the transfer function, and is called for every operation except control flow. The analysis
/// repeats until the set on each loop's back edge reaches a fixed point.
template <class Fact, class Step>
void solve_forward_dataflow(const ir::Function& function, Step step) {
  using ir::Opcode;
  using Set = std::set<Fact>;
  const ir::Regions regions(function);
  std::map<ir::Value, Set> round_again;
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    // `after` holds the facts that reach a region's end without falling through its body.
    std::map<ir::Value, Set> after;
    Set now;
    const auto go_round = [&](ir::Value loop) {
      if (function[loop].code == Opcode::for_) after[loop].insert(now.begin(), now.end());
      const size_t before = round_again[loop].size();
      round_again[loop].merge(std::exchange(now, {}));
      has_grown = has_grown || round_again[loop].size() > before;
    };
    for (ir::Value v = 0; v < function.size(); ++v) {
      const Opcode code = function[v].code;
      if (code == Opcode::if_ || code == Opcode::for_) after[v] = now;
      if (function[v].is_loop()) now.merge(Set(round_again[v]));
      if (code == Opcode::else_) now.swap(after[regions.opener(v)]);
      if (code == Opcode::continue_) go_round(regions.loop_of(v));
      if (code == Opcode::break_) after[regions.loop_of(v)].merge(std::exchange(now, {}));
      if (code == Opcode::end) {
        if (function[regions.opener(v)].is_loop()) go_round(regions.opener(v));
        now.merge(std::exchange(after[regions.opener(v)], {}));
      }
      if (!function[v].is_control_flow()) step(v, now);
    }
  }
}

}  // namespace knap::analysis
