#include "runtime/launch/launch_shape.hpp"

#include "runtime/driver.hpp"
#include "target/target_info.hpp"

#include <algorithm>
#include <span>

namespace knap::runtime {
namespace {

std::string to_string(const Extents& extents) {
  return fmt::to_string(fmt::join(std::span(extents.sizes).first(extents.rank), " x "));
}

/// The product of `times` and the extents, with an extent of 0 taken as 1. Saturates on overflow.
int64_t reach(const Extents& extents, int64_t times = 1) {
  for (const int64_t each : extents.sizes) {
    if (__builtin_mul_overflow(times, std::max<int64_t>(each, 1), &times)) return INT64_MAX;
  }
  return times;
}

/// The shape of a group of up to 256 threads: a warp along a row, by 8 rows, or the nearest that
/// the launch's shape allows. A 3D launch whose rows allow wide accesses gets a 3D block, in which
/// a stencil finds most of its neighbours in the cache.
std::array<int16_t, 3> threads_for(const Extents& items, const Target& target) {
  const int total = std::min<int>(256, std::bit_floor<unsigned>(target.max_group_size));
  const int last = items.rank - 1;
  if (last == 2 && total == 256 && std::min({items[0], items[1], items[2]}) >= 16 &&
      items[2] % 4 == 0)
    return {4, 4, 16};
  const int64_t rows = last == 0 ? 1 : reach(items) / std::max<int64_t>(items[last], 1);
  std::array<int16_t, 3> threads{1, 1, 1};
  threads[last] = static_cast<int16_t>(std::min(total, rows < 8          ? total
                                                       : items[last] > 8 ? 32
                                                                         : 4));
  const int rest = total / threads[last];
  if (rest > 1)
    threads[last == 2 && items[1] < rest && items[0] > items[1] ? 0 : last - 1] =
        static_cast<int16_t>(rest);
  return threads;
}

std::array<int64_t, 3> unfolded_grid(int rank, const passes::Variant& variant, int items_per_thread,
                                     const int64_t* counts) {
  std::array<int64_t, 3> grid{1, 1, 1};
  for (int axis = 0; axis < rank; ++axis) {
    const int d = rank - 1 - axis;
    const int64_t covered = int64_t{variant.threads[d]} * (axis == 0 ? items_per_thread : 1);
    grid[axis] = covered == 1 ? counts[d] : ir::divide_up(counts[d], covered);
  }
  return grid;
}

}  // namespace

ir::LaunchForm checked_form(const detail::Shape& shape, const Target& target,
                            std::string_view kernel) {
  if (shape.count.rank > detail::max_launch_rank) {
    ir::fail(shape.here,
             "kernel {:?} is launched over {}, but a launch has at most 3 dimensions; multiply the "
             "first ones together",
             kernel, to_string(shape.count));
  }
  if (std::ranges::min(shape.count.sizes) < 0) {
    ir::fail(shape.here, "kernel {:?} is launched over {} {}; a count cannot be negative", kernel,
             to_string(shape.count), shape.grouped ? "groups" : "items");
  }
  if (shape.grouped && shape.size.rank != shape.count.rank) {
    ir::fail(
        shape.here,
        "kernel {:?} is launched over {} groups of {}; give both the same number of dimensions",
        kernel, to_string(shape.count), to_string(shape.size));
  }
  if (std::ranges::min(shape.size.sizes) < 1 || reach(shape.size) > target.max_group_size) {
    ir::fail_to_fit(shape.here,
                    "kernel {:?} is launched in groups of {} items, but a group on {} has 1 to {}",
                    kernel, to_string(shape.size), target.name, target.max_group_size);
  }
  if (reach(shape.count, reach(shape.size)) >= ir::size_limit / 2) {
    ir::fail(shape.here,
             "kernel {:?} is launched over {} {}, which is past the limit of 2^46 items", kernel,
             to_string(shape.count), shape.grouped ? "groups" : "items");
  }
  return {shape.grouped, shape.count.rank, shape.size};
}

namespace {

void merge_short_dimensions(const Extents& count, const Target& target, passes::Variant& variant) {
  // A small launch is not worth another variant.
  if (reach(count) < 1024 && !info_of(target).has_miniature_policies) return;
  int64_t items = 1;
  for (int d = count.rank - 1; d > 0 && items * count[d] < target.subgroup_size; --d) {
    items *= count[d];
    ++variant.merged;
  }
  variant.merges_only_ones = variant.merged > 0 && items == 1;
}

}  // namespace

passes::Variant variant_for(const detail::Shape& shape, const Target& target) {
  const bool on_gpu = execution_of(target) == Execution::gpu;
  // Only a GPU's accesses need alignment, so a CPU has no aligned variant.
  passes::Variant variant{.unit_stride = true,
                          .aligned = on_gpu,
                          .disjoint = true,
                          .small = reach(shape.count, reach(shape.size)) <= ir::small_limit};
  if (execution_of(target) == Execution::simd && !shape.grouped)
    merge_short_dimensions(shape.count, target, variant);
  if (!on_gpu) return variant;
  variant.regular_views = UINT32_MAX;
  if (!shape.grouped) variant.threads = threads_for(shape.count, target);
  const std::array grid = unfolded_grid(shape.count.rank, variant, 1, shape.count.sizes.data());
  variant.folded = grid[0] > limits_of(target).max_grid_x ||
                   std::max(grid[1], grid[2]) > limits_of(target).max_grid_yz;
  return variant;
}

Grid::Grid(const ir::LaunchForm& form, const compiler::Image& image, const Target& target)
    : threads(form.items_per_group() * image.variant.threads[0] * image.variant.threads[1] *
              image.variant.threads[2]),
      rank_(form.rank),
      variant_(image.variant),
      items_per_thread_(image.items_per_thread),
      max_x_(limits_of(target).max_grid_x),
      max_y_(limits_of(target).max_grid_yz) {}

std::array<int64_t, 3> Grid::groups_for(std::span<const uint64_t> words) const {
  const auto* counts = reinterpret_cast<const int64_t*>(&words[ir::count_word]);
  const std::array grid = unfolded_grid(rank_, variant_, items_per_thread_, counts);
  if (!variant_.folded) return grid;
  const int64_t groups = grid[0] * grid[1] * grid[2];
  if (groups > max_x_ * max_y_) {
    throw SystemError(fmt::format("a launch has {} groups, and the limit is {}; launch it in parts",
                                  groups, max_x_ * max_y_));
  }
  return {std::min(groups, max_x_), ir::divide_up(groups, max_x_), 1};
}

}  // namespace knap::runtime
