#include "passes/pack_shared.hpp"

#include "passes/builder.hpp"
#include "passes/flow.hpp"

namespace knap::passes {
namespace {

struct Life {
  Value first = INT32_MAX;
  Value last = 0;
  /// Arrays that may still be in use, by other items, when this one is; or the other way round.
  std::set<Value> neighbours = {};
};

std::map<Value, Life> find_lives(const Function& kernel) {
  const ir::Regions regions(kernel);
  std::map<Value, Life> lives;
  follow_paths<Value>(kernel, [&](Value v, std::set<Value>& in_use) {
    const Op& op = kernel[v];
    if (op.code == Code::barrier && op.scope == Scope::workgroup) in_use.clear();
    if (!op.is_access() || !kernel[op.args[0]].managed) return;
    const Value array = op.args[0];
    Value outermost = v;  // an array lives through all of a loop that it was made before
    for (Value r = regions.parent(v); r > array; r = regions.parent(r)) {
      if (kernel[r].is_loop()) outermost = r;
    }
    Life& life = lives[array];
    life.first = std::min(life.first, outermost);
    life.last = std::max(life.last, outermost == v ? v : regions.end(outermost));
    for (const Value other : in_use) {
      life.neighbours.insert(other);
      lives[other].neighbours.insert(array);
    }
    in_use.insert(array);
  });
  return lives;
}

/// Arrays that share memory, the largest first.
using Room = std::vector<Value>;

std::vector<Room> assign_rooms(const Function& kernel) {
  const std::map<Value, Life> lives = find_lives(kernel);
  std::vector<Value> arrays;
  for (const auto& [array, life] : lives) arrays.push_back(array);
  std::ranges::stable_sort(arrays, std::greater<>{}, [&](Value v) { return kernel[v].bits; });
  std::vector<Room> rooms;
  for (const Value array : arrays) {
    const Life& life = lives.at(array);
    const auto is_apart = [&](Value other) {
      const Life& others = lives.at(other);
      return !life.neighbours.contains(other) &&
             (others.last < life.first || life.last < others.first);
    };
    const auto room = std::ranges::find_if(
        rooms, [&](const Room& each) { return std::ranges::all_of(each, is_apart); });
    (room == rooms.end() ? rooms.emplace_back() : *room).push_back(array);
  }
  return rooms;
}

}  // namespace

Function pack_shared(const Function& kernel) {
  Function out = kernel.header();
  ir::PerValue<Value> map(kernel, no_value);
  for (const Room& room : assign_rooms(kernel)) {
    Op memory = kernel[room[0]];
    for (const Value array : room) {
      if (ir::size_of(kernel[array].type) < ir::size_of(memory.type))
        memory.type = kernel[array].type;
      map[array] = out.size();
    }
    out.append(std::move(memory));
  }
  for (Value v = 0; v < kernel.size(); ++v) {
    Op op = kernel[v];
    if (op.managed) continue;
    ir::for_each_input(op, [&](Value& input) { input = map[input]; });
    map[v] = out.append(std::move(op));
  }
  return out;
}

}  // namespace knap::passes
