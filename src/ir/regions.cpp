#include "ir/regions.hpp"

namespace knap::ir {

Regions::Regions(const Function& function)
    : function_(function),
      parent_(function, no_value),
      partner_(function, no_value),
      opener_(function, no_value) {
  Value region = no_value;
  std::vector<Value> loops;
  for (Value v = 0; v < function.size(); ++v) {
    const Op& op = function[v];
    if (op.closes_region()) {
      if (region == no_value) internal_error("operation {} closes no region", v);
      partner_[region] = v;
      opener_[v] = function[region].code == Opcode::else_ ? opener_[region] : region;
      if (function[region].is_loop()) loops.pop_back();
      region = parent_[region];
    }
    parent_[v] = region;
    if (op.code == Opcode::break_ || op.code == Opcode::continue_) {
      if (loops.empty()) internal_error("jump {} is in no loop", v);
      opener_[v] = loops.back();
    }
    if (op.opens_region()) region = v;
    if (op.is_loop()) loops.push_back(v);
  }
  if (region != no_value) internal_error("region {} is not closed", region);
}

Value Regions::end(Value region) const {
  const Value closer = partner_[region];
  return function_[closer].code == Opcode::else_ ? partner_[closer] : closer;
}

}  // namespace knap::ir
