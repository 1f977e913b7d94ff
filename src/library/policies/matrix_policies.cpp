#include "library/policies/matrix_policies.hpp"

#include "ir/sizes.hpp"
#include "ir/tile_ops.hpp"

namespace knap::library {
namespace {

using detail::Scalar;
using ir::divide_up;

int whole_fragments(int64_t n) {
  return static_cast<int>(divide_up(std::clamp<int64_t>(n, 1, 1 << 20), 16) * 16);
}

/// A slab's bytes, with room for any padding.
int64_t slab_bytes(const Target& target, int64_t lines, int64_t length, int size) {
  return lines * (length * size + (has_warp_unit(target) ? 0 : 16));
}
int64_t room_for_slabs(const Target& target) {
  return target.max_shared_bytes - (has_warp_unit(target) ? 256 : 1280);
}

/// The unit that multiplies these elements.
MatrixUnit unit_for(const Target& target, Scalar element, bool allows_tf32, bool is_reproducible) {
  const MatrixUnit unit = matrix_unit_of(target);
  if (is_reproducible && ir::is_float(element)) return MatrixUnit::none;
  if (unit == MatrixUnit::cooperative)
    return multiplies_cooperatively(target, element) ? unit : MatrixUnit::none;
  if (unit == MatrixUnit::amx) return element == Scalar::bf16 ? unit : MatrixUnit::none;
  if (element == Scalar::f64) return has_warp_unit(target) ? MatrixUnit::warp : MatrixUnit::none;
  return ir::is_half(element) || ir::size_of(element) == 1 ||
                 (element == Scalar::f32 && allows_tf32)
             ? unit
             : MatrixUnit::none;
}

bool has_many_registers(const Target& target) { return info_of(target).vendor == Vendor::nvidia; }

/// From the largest to the smallest.
std::vector<GemmTile> gemm_tiles(const Target& target, MatrixUnit unit, int size) {
  if (is_miniature(target))
    return {{64, 48, std::max(16, 32 / size), 128, 3, 1}, {32, 16, std::max(16, 32 / size), 64, 2}};
  const bool has_room = target.max_shared_bytes >= 96 * 1024;
  const int depth = std::max(16, (has_room ? 128 : 64) / size);
  if (unit == MatrixUnit::warpgroup) {
    return {{128, 256, depth, 256, 4, 1}, {128, 128, depth, 256, 6, 1}, {128, 64, depth, 256, 4},
            {64, 128, depth, 128, 4},     {64, 64, depth, 128, 6},      {64, 32, depth, 128, 8},
            {64, 16, depth, 128, 10}};
  }
  // Each subgroup needs a band of cooperative matrices.
  const int items =
      unit == MatrixUnit::cooperative
          ? std::min(128, 64 / features_of(target).cooperative_side * target.subgroup_size)
          : 128;
  std::vector<GemmTile> tiles{
      {64, 64, depth, items, 3}, {64, 32, depth, items, 4}, {64, 16, depth, items, 4}};
  if (size == 8 && !has_many_registers(target)) return {tiles.begin() + 1, tiles.end()};
  if (has_many_registers(target) || info_of(target).vendor == Vendor::amd)
    tiles.insert(tiles.begin(), {128, 64, depth, items, 3});
  if (!has_many_registers(target) || size == 8) return tiles;
  if (unit == MatrixUnit::none) tiles.insert(tiles.begin(), {256, 64, std::min(depth, 32), 128, 2});
  if (unit == MatrixUnit::warp) tiles.insert(tiles.begin(), {128, 128, depth, 128, 3});
  if (unit == MatrixUnit::cooperative) tiles.insert(tiles.begin(), {256, 128, depth, 256, 2});
  return tiles;
}

/// A rough time in clock cycles, from the rates of an H100.
double estimate(const Target& target, const GemmProblem& p, MatrixUnit unit, const GemmTile& tile,
                int64_t splits) {
  const double size = ir::size_of(p.element), area = static_cast<double>(tile.rows) * tile.cols;
  const double multiply_adds = unit == MatrixUnit::none        ? 100 * std::min(1.0, 4 / size)
                               : size == 8                     ? 128
                               : unit == MatrixUnit::warpgroup ? 4096 / size
                                                               : 2400 / size;
  constexpr double bytes_from_cache = 50, bytes_from_memory = 1700;
  const double overhead = is_miniature(target) ? 0 : 1500;
  const auto overlapped = [](double a, double b) { return std::max(a, b) + 0.2 * std::min(a, b); };
  const double step =
      tile.depth * overlapped(area / multiply_adds * (1 + 8.0 / tile.rows + 8.0 / tile.cols),
                              (tile.rows + tile.cols) * size / bytes_from_cache);
  const int64_t groups =
      p.batch * divide_up(p.rows, tile.rows) * divide_up(p.cols, tile.cols) * splits;
  const auto waves = static_cast<double>(divide_up(groups, usual_processors(target)));
  const auto steps = static_cast<double>(divide_up(divide_up(p.depth, tile.depth), splits));
  const auto of_batch = [&](int64_t a, int64_t b) {
    return static_cast<double>(p.batch) * static_cast<double>(a) * static_cast<double>(b);
  };
  const double traffic = of_batch(p.rows + p.cols, p.depth) * size / bytes_from_memory;
  const double gathering =
      splits == 1 ? 0 : 3 * overhead + of_batch(p.rows * splits, p.cols) * 8 / bytes_from_memory;
  return overlapped(waves * (steps * step + area / 16 + overhead / 3), traffic) + gathering;
}

/// How many parts to cut each of `groups` into on a CPU. Whether there are several picks the
/// kernel, and so does not depend on the threads.
int64_t cpu_splits(int64_t groups, int64_t most, int threads) {
  constexpr int usual_threads = 8;
  if (2 * groups > usual_threads || most < 2) return 1;
  return std::clamp<int64_t>(threads / groups, 2, most);
}

// One kernel serves all sizes. Its tiles are cut down so that they are of equal size, and so that
// every thread gets as many.
GemmPolicy cpu_gemm_policy(const Target& target, const GemmProblem& p, int threads) {
  const bool is_wide = ir::size_of(p.element) == 8;
  const bool has_amx = unit_for(target, p.element, false, p.is_reproducible) == MatrixUnit::amx;
  const GemmTile tile = is_miniature(target) ? GemmTile{32, 32, 32, 32, 1}
                        : p.cols <= 64       ? GemmTile{96, 64, 128, 32, 1}
                        : p.rows <= 96       ? GemmTile{96, is_wide ? 512 : 1024, 32, 32, 1}
                        : is_wide            ? GemmTile{240, 256, 128, 32, 1}
                        : has_amx            ? GemmTile{384, 384, 256, 32, 1}
                                             : GemmTile{288, 384, 192, 32, 1};
  int64_t down = divide_up(p.rows, tile.rows), across = divide_up(p.cols, tile.cols);
  const double work = static_cast<double>(p.batch * p.rows * p.cols) * static_cast<double>(p.depth);
  const int64_t wanted = work < 1e6 ? 1 : threads;
  const int64_t splits =
      cpu_splits(p.batch * down * across, p.may_split ? p.depth / (4 * tile.depth) : 1, threads);
  const auto is_uneven = [&] {
    const int64_t tiles = p.batch * down * across * splits;
    return 8 * tiles < 7 * divide_up(tiles, wanted) * wanted;
  };
  while (is_uneven() && std::max(p.rows / down, p.cols / across) > 128)
    ++(p.rows / down > p.cols / across ? down : across);
  const auto step = [](int64_t size, int64_t parts, int64_t unit, int64_t most) {
    return std::min(divide_up(divide_up(size, parts), unit) * unit, most);
  };

  return {tile, step(p.rows, down, has_amx ? 32 : 6, tile.rows),
          step(p.cols, across, target.subgroup_size > 8 ? 64 : 16, tile.cols), splits};
}

}  // namespace

int usual_processors(const Target& target) {
  if (is_miniature(target)) return 3;
  return info_of(target).vendor == Vendor::nvidia ? 132 : 64;
}

bool should_store_factor(const Target& target, int64_t uses) {
  return !runs_on_cores(target) && uses > (is_miniature(target) ? 40 : 256);
}

bool prefers_depth_major(const Target& target, Scalar element, bool allows_tf32, int64_t uses) {
  // Multiply-adds gain a tenth by loading four steps of depth at once.
  if (unit_for(target, element, allows_tf32, false) == MatrixUnit::none) return uses >= 1024;
  return ir::size_of(element) == 1 || ir::size_of(element) == 4;
}

GemmPolicy gemm_policy(const Target& target, const GemmProblem& p, int threads) {
  if (runs_on_cores(target)) return cpu_gemm_policy(target, p, threads);
  const int size = ir::size_of(p.element);
  MatrixUnit unit = unit_for(target, p.element, p.allows_tf32, p.is_reproducible);
  if (unit == MatrixUnit::warpgroup && size != 2 && !p.are_depth_major) unit = MatrixUnit::warp;
  GemmPolicy best{};
  double least = INFINITY;
  for (const GemmTile& tile : gemm_tiles(target, unit, size)) {
    const auto in_any_layout = [&](int side) {
      return slab_bytes(target, std::max(side, tile.depth), std::min(side, tile.depth), size);
    };
    if (in_any_layout(tile.rows) + in_any_layout(tile.cols) > room_for_slabs(target)) continue;
    const int64_t tiles = p.batch * divide_up(p.rows, tile.rows) * divide_up(p.cols, tile.cols);
    const int64_t steps = divide_up(p.depth, tile.depth);
    const int64_t most = !p.may_split ? 1 : std::clamp<int64_t>(steps / 2, 1, 1024);
    for (const int64_t waves : {0, 1, 2, 4}) {
      const int64_t splits = std::clamp<int64_t>(waves * usual_processors(target) / tiles, 1, most);
      if (waves > 0 && splits == 1) continue;
      const double time = estimate(target, p, unit, tile, splits);
      if (time >= least) continue;
      least = time;
      best = {tile, tile.rows, tile.cols, divide_up(steps, divide_up(steps, splits))};
      // A persistent group counts its rounds in 31 bits.
      if (static_cast<double>(tiles) * static_cast<double>(steps + splits) > INT32_MAX)
        best.tile.is_persistent = 0;
    }
  }
  return best;
}

std::optional<AttentionPolicy> attention_policy(const Target& target, const AttentionProblem& p,
                                                int threads) {
  const int size = ir::size_of(p.element), width = whole_fragments(p.width);
  if (width > 4096) return std::nullopt;
  const MatrixUnit unit = unit_for(target, p.element, false, p.is_reproducible);
  const bool is_direct = size == 2 && unit != MatrixUnit::none && has_warp_unit(target);
  const int widest = is_miniature(target)                     ? 32
                     : is_direct || runs_on_cores(target)     ? 256
                     : size < 8 && has_many_registers(target) ? 128
                                                              : 64;
  const int value_width =
      whole_fragments(divide_up(p.value_width, divide_up(p.value_width, widest)));

  std::vector<AttentionTile> tiles;
  const auto add = [&](int queries, int keys, int items, int stages) {
    // The number of keys in a round decides how the sums are rounded.
    if (queries < 2 * p.queries || queries <= (runs_on_cores(target) ? 16 : 64))
      tiles.push_back({queries, p.is_reproducible ? 16 : keys, width, value_width, items, stages});
  };
  if (is_miniature(target)) {
    add(64, 32, 128, 2);
  } else if (runs_on_cores(target)) {
    for (const int queries : {96, 48, 16}) add(queries, 128, 32, 1);
  } else if (unit == MatrixUnit::warpgroup) {
    // While one warpgroup computes its weights, the two others keep the matrix unit busy.
    if (value_width <= 128 && size == 2 && p.queries > 128) {
      for (const int stages : {4, 2}) add(192, 128, 384, stages);
    }
    add(128, value_width <= 128 ? 128 : 64, 256, 3);
    add(128, 64, 256, 2);
  } else if (is_direct) {
    add(128, 64, value_width <= 64 ? 128 : 256, 2);
  } else if (has_many_registers(target) && size < 8 && value_width <= 64) {
    add(128, 64, 128, 2);
    add(128, 32, 128, 1);
  }
  const int team = unit == MatrixUnit::cooperative
                       ? 16 / features_of(target).cooperative_side * target.subgroup_size
                       : 32;
  for (const int queries : {64, 32, 16}) {
    for (const int keys : {64, 32, 16}) {
      if (keys == 64 && !has_many_registers(target)) continue;
      for (const int stages : {2, 1})
        add(queries, keys, runs_on_cores(target) ? 32 : std::max(32, queries / 16 * team), stages);
    }
  }

  const auto fits = [&](const AttentionTile& t) {
    const int64_t scores = int64_t{t.queries} * t.keys, results = int64_t{t.queries} * value_width;
    if (runs_on_cores(target)) {
      const int64_t elements = 6 * (scores + results) +
                               int64_t{2 * t.queries + t.keys} * (width + 16) +
                               int64_t{t.keys} * value_width;
      return elements * std::max(size, 4) <= target.max_shared_bytes;
    }
    const int64_t round =
        slab_bytes(target, t.keys, width, size) + slab_bytes(target, t.keys, value_width, size);
    const int64_t rest =
        is_direct ? 0 : slab_bytes(target, t.queries, t.keys, size) + int64_t{t.queries} * 72;
    return slab_bytes(target, t.queries, width, size) + t.stages * round + rest <=
           room_for_slabs(target);
  };
  const auto tile = std::ranges::find_if(tiles, fits);
  if (tile == tiles.end()) return std::nullopt;
  const int64_t groups =
      p.heads * divide_up(p.queries, tile->queries) * divide_up(p.value_width, value_width);
  const int64_t most =
      p.is_reproducible ? 1 : p.keys / (int64_t{is_miniature(target) ? 1 : 8} * tile->keys);
  if (runs_on_cores(target)) return AttentionPolicy{*tile, cpu_splits(groups, most, threads)};
  return AttentionPolicy{*tile,
                         std::max<int64_t>(std::min(usual_processors(target) / groups, most), 1)};
}

}  // namespace knap::library
