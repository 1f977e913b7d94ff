#include "passes/lower/lower_launch.hpp"
#include "passes/gpu/thread_coarsening.hpp"
#include "passes/lower/launch_rewriter.hpp"
#include "target/target_info.hpp"

namespace knap::passes {
namespace {

using enum ScalarOp;
using Tile = std::array<int64_t, 3>;

Value grid_id(Builder& out, int axis, int64_t bound) {
  const Op id{.code = Opcode::grid_id,
              .type = Scalar::i32,
              .index = static_cast<uint32_t>(axis),
              .bits = static_cast<uint64_t>(bound)};
  return out.convert(out.add(id), Scalar::i64);
}

/// The position of this hardware group. Each group covers `tile` of the launch's counts.
Position group_position(LaunchRewriter& out, const TargetLimits& limits, bool folded,
                        const Tile& tile) {
  Position group{};
  if (!folded) {
    for (int d = 0; d <= out.last; ++d) {
      const int64_t hardware = d == out.last ? limits.max_grid_x : limits.max_grid_yz;
      group[d] = grid_id(out, out.last - d,
                         std::min(hardware, out.max_count(tile[d] * out.form.items_per_group())));
    }
    return group;
  }
  Position extents{};
  for (int d = 0; d <= out.last; ++d) {
    extents[d] = out.divide_rounding_up(out.counts[d], out.integer(Scalar::i64, tile[d]));
  }
  const Value rows_before =
      out.with_constant(mul, grid_id(out, 1, limits.max_grid_yz), limits.max_grid_x);
  group = out.unflatten(out.binary(add, rows_before, grid_id(out, 0, limits.max_grid_x)), extents);
  out.jump_if(out.binary(ge, group[0], extents[0]), Opcode::return_);
  return group;
}

void lower_items(LaunchRewriter& out, const Target& target, const Variant& variant,
                 Coarsening coarsening) {
  const int per_thread = coarsening.items_per_thread;
  Tile tile{variant.threads[0], variant.threads[1], variant.threads[2]};
  const auto threads = static_cast<uint64_t>(tile[0] * tile[1] * tile[2]);
  Position shape{};
  for (int d = 0; d <= out.last; ++d) shape[d] = out.integer(Scalar::i64, tile[d]);
  const int64_t step = coarsening.are_neighbours ? 1 : tile[out.last];
  tile[out.last] *= per_thread;

  const Position group = group_position(out, limits_of(target), variant.folded, tile);
  const Value flat = out.add({.code = Opcode::flat_local_id, .type = Scalar::i32, .bits = threads});
  const Position thread = out.unflatten(out.convert(flat, Scalar::i64), shape);
  Position item{};
  Value outside = out.constant(Scalar::boolean, 0);
  for (int d = 0; d <= out.last; ++d) {
    const bool is_spread = d == out.last && !coarsening.are_neighbours;
    item[d] = out.binary(
        add, out.binary(mul, group[d], is_spread ? out.integer(Scalar::i64, tile[d]) : shape[d]),
        thread[d]);
    if (d == out.last && !is_spread) item[d] = out.with_constant(mul, item[d], per_thread);
    out.named(item[d], out.last == 0 ? "item" : fmt::format("item{}", d));
    if (d < out.last || per_thread == 1)
      outside = out.binary(bit_or, outside, out.binary(ge, item[d], out.counts[d]));
  }
  out.jump_if(outside, Opcode::return_);
  if (per_thread == 1) return out.copy_body(item);

  const Value count = out.counts[out.last];
  out.begin_if(
      out.binary(le, out.with_constant(add, item[out.last], (per_thread - 1) * step + 1), count));
  copy_interleaved(out, item, per_thread, step);
  out.add({.code = Opcode::else_});
  item[out.last] = out.add({.code = Opcode::for_,
                            .type = Scalar::i64,
                            .implicit = true,
                            .args = {item[out.last], count, out.integer(Scalar::i64, step)}});
  out.copy_body(item);
  out.end();
  out.end();
}

}  // namespace

int lower_launch_for_gpu(ir::Module& module, const Target& target, const Variant& variant) {
  const Coarsening coarsening =
      module.form.grouped ? Coarsening{}
                          : choose_coarsening(module.kernel(), module.form.rank, variant.aligned);
  LaunchRewriter out(module, module.kernel(), target, variant);
  if (module.form.grouped) {
    out.copy_body(group_position(out, limits_of(target), variant.folded, {1, 1, 1}));
  } else {
    lower_items(out, target, variant, coarsening);
  }
  module.kernel() = out.finish();
  return coarsening.items_per_thread;
}

}  // namespace knap::passes
