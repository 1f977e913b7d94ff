#include "trace/overwritten_branches.hpp"

#include <bit>

#include "ir/effects.hpp"

namespace knap::tracing {

void OverwrittenBranches::begin_branch(const Recorder& r) {
  branches_[r.region] = {r.regions[r.region].location};
}

uint64_t OverwrittenBranches::value_number(const ir::Op& op) {
  if (op.code == Opcode::slot || op.code == Opcode::get) return numbers_[op.args[0]];
  uint64_t number = 0;
  const auto mix = [&](auto word) {
    number = (std::rotl(number, 23) ^ static_cast<uint64_t>(word)) * 0x9E3779B97F4A7C15 + 1;
  };
  if (!op.is_pure()) mix(++unknown_values_);
  ir::for_each_attribute([&](auto, auto, auto attribute) { mix(attribute); }, op);
  for (const Value arg : op.args) mix(numbers_[arg]);
  return number;
}

void OverwrittenBranches::count_effect(const Recorder& r) {
  for (uint32_t region = r.region; region != 0; region = r.regions[region].parent) {
    if (const auto branch = branches_.find(region); branch != branches_.end())
      ++branch->second.effects;
  }
}

void OverwrittenBranches::write(const Recorder& r, Place place) {
  if (const auto earlier = unread_.extract(place);
      earlier && r.regions[earlier.mapped()].parent == r.region) {
    Branch& branch = branches_[earlier.mapped()];
    ++branch.overwritten;
    branch.overwritten_at = r.kernel.location;
  }
  if (branches_.contains(r.region)) unread_[place] = r.region;
}

void OverwrittenBranches::note_nested_assignment(const Recorder& r, uint32_t variable) {
  count_effect(r);
  write(r, {no_value, variable});
}

void OverwrittenBranches::note_operation(const Recorder& r, Value v) {
  const ir::Op& op = r.function[v];
  numbers_.resize(v);  // an `else_` takes back the `end` before it
  numbers_.push_back(value_number(op));
  if (op.code == Opcode::set) {
    numbers_[op.args[0]] = numbers_[v];
  } else if (op.code == Opcode::load) {
    unread_.erase(unread_.lower_bound({op.args[0], 0}), unread_.lower_bound({op.args[0] + 1, 0}));
  } else if (op.code == Opcode::store) {
    count_effect(r);
    write(r, {op.args[0], numbers_[op.args[1]] + static_cast<uint64_t>(op.type)});
  } else if (op.is_jump() || ir::has_side_effect(r.function, op)) {
    count_effect(r);
    unread_.clear();
  }
}

void OverwrittenBranches::warn() const {
  for (const auto& [region, branch] : branches_) {
    if (branch.effects == 0 || branch.overwritten < branch.effects) continue;
    warn_once(
        branch.location,
        fmt::format("all that this branch writes is overwritten at {}; a C++ return leaves only "
                    "its lambda, so use else_ or return_()",
                    ir::to_string(branch.overwritten_at)));
  }
}

}  // namespace knap::tracing
