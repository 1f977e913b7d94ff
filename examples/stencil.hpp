// One step of diffusion in a box that nothing leaves: a cell past a wall counts as the one inside.
#pragma once

#include <knap/knap.hpp>

namespace example {

using namespace knap;

inline void diffuse_cell(View<const float, 3> in, View<float, 3> out) {
  const Index z = item_id(0), y = item_id(1), x = item_id(2);
  const auto before = [](const Index& i) { return max(i - 1, 0); };
  const auto after = [](const Index& i, int d) { return min(i + 1, item_count(d) - 1); };
  const Var<float> centre = in(z, y, x);
  const Var<float> left = select(x > 0, [&] { return in(z, y, x - 1); }, centre);
  const Var<float> right = select(x + 1 < item_count(2), [&] { return in(z, y, x + 1); }, centre);
  const Var<float> around = left + right + in(z, before(y), x) + in(z, after(y, 1), x) +
                            in(before(z), y, x) + in(after(z, 0), y, x);
  out(z, y, x) = 0.25F * centre + 0.125F * around;
}

inline void diffuse(const Device& dev, const Span<const float, 3>& in, const Span<float, 3>& out) {
  static const Kernel kernel{"diffuse", diffuse_cell};
  dev.launch(kernel, Items{in.extent(0), in.extent(1), in.extent(2)}, in, out);
}

}  // namespace example
