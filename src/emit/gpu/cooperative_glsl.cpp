#include "emit/gpu/cooperative_glsl.hpp"

#include <fmt/format.h>

namespace knap::emitter {

std::string cooperative_type(ir::Scalar element, bool is_a, int side) {
  return fmt::format("fcoopmatNV<{0}, {1}, {2}, {2}>", ir::bits_of(element),
                     scope_for_factor(element == ir::Scalar::bf16, is_a), side);
}

std::vector<std::string> CooperativeProduct::statements(Names& names) const {
  std::vector<std::string> lines;
  const auto load = [&](bool is_a, int first, int depth) {
    const auto& [array, unit, offset] = factors[is_a ? 0 : 1];
    const ir::FactorLayout layout(form, is_a, ir::SlabLayout::padded);
    std::string name = names.numbered("m");
    lines.push_back(
        fmt::format("{0} {1}; coopMatLoadNV({1}, {2}, uint({3}) / {4} + {5}, {6}, {7});",
                    cooperative_type(form.element, is_a, side), name, array, offset, unit,
                    layout.unswizzled(first, depth) / unit, layout.slab.pitch / unit,
                    layout.is_transposed == is_a));
    return name;
  };

  const size_t per_matrix = side * side / lanes;
  const std::string total = cooperative_type(ir::Scalar::f32, true, side);
  std::vector<std::string> totals;
  for (size_t i = 0; i < sums.size(); ++i) {
    if (i % per_matrix == 0)
      lines.push_back(
          fmt::format("{0} {1} = {0}(0.0);", total, totals.emplace_back(names.numbered("m"))));
    if (form.has(ir::ProductForm::has_accumulators))
      lines.back() += fmt::format(" {}[{}] = {};", totals.back(), i % per_matrix, sums[i]);
  }
  const size_t blocks = form.cols / side;
  for (int depth = 0; depth < form.depth; depth += side) {
    std::vector<std::string> left;
    for (int row = 0; row < form.rows; row += side * subgroups)
      left.push_back(load(true, row, depth));
    for (size_t block = 0; block < blocks; ++block) {
      const std::string right = load(false, static_cast<int>(block) * side, depth);
      for (size_t band = 0; band < left.size(); ++band)
        lines.push_back(fmt::format("{0} = coopMatMulAddNV({1}, {2}, {0});",
                                    totals[band * blocks + block], left[band], right));
    }
  }
  for (size_t i = 0; i < sums.size(); ++i) {
    if (i % per_matrix == 0) lines.emplace_back();
    lines.back() += fmt::format("{} = {}[{}]; ", sums[i], totals[i / per_matrix], i % per_matrix);
  }
  return lines;
}

}  // namespace knap::emitter
