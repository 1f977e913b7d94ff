// A Python extension. Each function takes NumPy's, PyTorch's, JAX's or CuPy's arrays, with no copy.
#include <knap/python.hpp>

using namespace knap;
using namespace nanobind::literals;

namespace {

const Kernel saxpy{"saxpy", [](Var<float> a, View<const float, 2> x, View<float, 2> y) {
                     const Index row = item_id(0), col = item_id(1);
                     y(row, col) += a * x(row, col);
                   }};

const Kernel add_up{"add_up", [](View<const Vec3f> points, Var<Vec3f> field, View<float> out) {
                      const Var<Vec3f> own = points[item_id()];
                      Var<float> total = dot(field, own);
                      for (const auto& j : range(points.size()))
                        total += rsqrt(dot(points[j] - own, points[j] - own) + 0.01F);
                      out[item_id()] = total;
                    }};

/// In Python, `points` has the shape (n, 3).
Buffer<float> potentials(const Device& dev, const Span<const Vec3f>& points, Vec3f field) {
  Buffer<float> out = dev.alloc<float>(points.size());
  dev.launch(add_up, Items{points.size()}, points, field, out);
  return out;
}

}  // namespace

NB_MODULE(knap_example, m) {
  python::def(m, "saxpy", saxpy, "a"_a, "x"_a, "y"_a, "y += a * x, for float32 matrices.");
  python::def(m, "potentials", potentials, "points"_a, "field"_a = Vec3f{},
              "At each point, of all the points and a uniform field.");
}
