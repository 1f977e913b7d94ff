#include <unordered_map>
#include "library/diff/program.hpp"

namespace knap::library::diff {
namespace {

/// Makes a function of the operations after `opener`, with a parameter for whatever they take from
/// outside.
class Extractor {
 public:
  Extractor(Recorder& r, Value opener, Program& program)
      : r_(r), opener_(opener), program_(program), out_(program.function) {}

  /// Slots were recorded when first needed, and capturing a span adds a parameter where it is used.
  bool is_outer(Value v) const {
    const Op& op = r_.function[v];
    return v < opener_ || op.code == Opcode::parameter ||
           (op.code == Opcode::slot && std::cmp_less_equal(op.bits, opener_));
  }

  Value add_parameter(const Op& like, Value argument) {
    const auto index = static_cast<uint32_t>(program_.arguments.size());
    program_.arguments.push_back(argument);
    out_.parameters.push_back({.type = like.type, .space = like.space});
    return out_.append(
        {.code = Opcode::parameter, .type = like.type, .space = like.space, .index = index});
  }

  void extract(const Values& stand_ins, const Values& arguments, Values results, Value end) {
    for (size_t i = 0; i < arguments.size(); ++i)
      map_[stand_ins[i]] = add_parameter(r_.function[stand_ins[i]], arguments[i]);
    Values order;
    for (Value v = opener_ + 1; v < end; ++v) {
      if (is_outer(v) || map_.contains(v)) continue;
      order.push_back(v);
      const Op op = r_.function[v];
      ir::for_each_input(op, [&](Value input) { import(input); });
    }
    for (const Value each : results) import(each);
    std::ranges::stable_sort(order, {}, [&](Value v) {
      const bool is_slot = r_.function[v].code == Opcode::slot;
      return std::pair(is_slot ? static_cast<Value>(r_.function[v].bits) : v, !is_slot);
    });
    for (const Value v : order) copy(v);
    for (Value& each : results) each = map_[each];
    for (const Value slot : program_.assigned)
      results.push_back(
          out_.append({.code = Opcode::get, .type = r_.type_of(slot), .args = {map_[slot]}}));
    program_.results = std::move(results);
  }

 private:
  void import(Value v) {
    if (!is_outer(v) || map_.contains(v)) return;
    const Op op = r_.function[v];
    if (op.code == Opcode::constant) {
      map_[v] = out_.append(op);
    } else if (op.code == Opcode::slot) {
      const Value first = add_parameter(
          {.type = op.type}, r_.add({.code = Opcode::get, .type = op.type, .args = {v}}));
      map_[v] = out_.append({.code = Opcode::slot, .type = op.type, .args = {first}});
    } else {
      map_[v] = add_parameter(op, v);
    }
  }

  void copy(Value v) {
    Op op = r_.function[v];
    if (op.opens_region() && op.code != Opcode::else_) open_loops_.push_back(op.is_loop());
    if (op.code == Opcode::end) open_loops_.pop_back();
    if (op.code == Opcode::return_ || (op.is_jump() && std::ranges::count(open_loops_, true) == 0))
      fail_at(r_, op,
              "this jumps out of a function that is being differentiated; to return early, put the "
              "code in a Function");
    if (op.code == Opcode::set && is_outer(op.args[0]) &&
        std::ranges::count(program_.assigned, op.args[0]) == 0)
      program_.assigned.push_back(op.args[0]);
    ir::for_each_input(op, [&](Value& input) { input = map_[input]; });
    map_[v] = out_.append(std::move(op));
  }

  Recorder& r_;
  const Value opener_;
  Program& program_;
  ir::Function& out_;
  std::unordered_map<Value, Value> map_;
  std::vector<bool> open_loops_;
};

}  // namespace

// In a region of its own, the lambda reaches the caller's variables through their slots.
Program capture(Recorder& r, const Apply& f, const Scalars& arguments) {
  Values given, stand_ins, results;
  for (const ScalarRef each : arguments) given.push_back(r.read(each));
  const Value opener = r.open({.code = Opcode::constant, .type = Scalar::boolean});
  Scalars own;
  for (const Value each : given) {
    stand_ins.push_back(r.add({.code = Opcode::opaque_zero, .type = r.type_of(each)}));
    own.push_back(r.new_variable(stand_ins.back()));
  }
  for (const ScalarRef each : f(own)) results.push_back(r.read(each));
  r.close(false);

  const Value end = r.function.size();
  Program program{.function = {}, .arguments = {}, .inputs = given.size()};
  Extractor extractor(r, opener, program);
  extractor.extract(stand_ins, given, std::move(results), end);
  for (Value v = opener + 1; v < end; ++v) {
    if (!extractor.is_outer(v)) r.function[v] = r.function[opener];
  }
  flatten(r, program);
  return program;
}

}  // namespace knap::library::diff
