#include "passes/gpu/thread_coarsening.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "analysis/strides.hpp"

namespace knap::passes {

using namespace analysis;

Coarsening choose_coarsening(const Function& kernel, int rank, bool are_views_aligned) {
  // A kernel with a loop or a call is compute-bound, and runs better with more threads.
  const auto rules_out = [](const Op& op) {
    return op.is_loop() || op.is_jump() || (op.code == Opcode::call && !op.pure) ||
           op.code == Opcode::raw || op.code == Opcode::allocate;
  };
  if (std::ranges::any_of(kernel.ops, rules_out)) return {};

  const ir::PerValue<Stride> strides =
      find_strides(kernel, find_ranges(kernel), wide_bytes, [&](Value v, const auto&) -> Stride {
        const Op& op = kernel[v];
        if (op.code == Opcode::launch_id) return std::cmp_equal(op.index, rank - 1) ? 1 : 0;
        const bool is_fixed = op.code == Opcode::constant || op.code == Opcode::parameter ||
                              op.code == Opcode::launch_count;
        return is_fixed ? Stride{0} : std::nullopt;
      });

  // Take enough items for the widest of the constant-stride accesses to fill whole wide accesses.
  const ir::Regions regions(kernel);
  int64_t widest = 0;

  for (Value v = 0; v < kernel.size(); ++v) {
    const Op& op = kernel[v];
    if ((op.code != Opcode::load && op.code != Opcode::store) || regions.parent(v) != no_value)
      continue;
    const int64_t bytes = std::abs(strides[op.args[1]].value_or(0)) * ir::size_of(op.type);
    // The members of an element are only written together if they are one wide store, or if no
    // other item's stores come between them.
    const bool is_member = op.code == Opcode::store && bytes > ir::size_of(op.type);
    if (is_member && !(are_views_aligned && std::has_single_bit(static_cast<uint64_t>(bytes))))
      return {};
    if (bytes > 0) widest = std::max(widest, std::gcd<int64_t>(bytes, wide_bytes));
  }
  constexpr int max_operations = 1600;
  int count = widest == 0 ? 1 : static_cast<int>(wide_bytes / widest);
  while (count > 1 && count * kernel.size() > max_operations) count /= 2;
  return {count, are_views_aligned};
}

void copy_interleaved(LaunchRewriter& out, const Position& first, int count, int64_t step) {
  const ir::Regions regions(out.source);
  std::vector<ir::PerValue<Value>> maps(static_cast<size_t>(count), out.map);
  std::vector<Position> items(maps.size(), first);
  for (int k = 0; k < count; ++k)
    items[k][out.last] = out.with_constant(ScalarOp::add, first[out.last], k * step);

  for (Value v = 0; v < out.source.size();) {
    const Value next = (out.source[v].opens_region() ? regions.end(v) : v) + 1;
    for (size_t k = 0; k < maps.size(); ++k) {
      std::swap(out.map, maps[k]);
      out.copy_body(items[k], v, next);
      std::swap(out.map, maps[k]);
    }
    v = next;
  }
}

}  // namespace knap::passes
