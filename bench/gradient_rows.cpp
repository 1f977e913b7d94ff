// Gradients in a kernel, against the function alone and against a gradient written by hand.
#include <knap/diff.hpp>

#include "harness.hpp"

namespace knap::bench {
namespace {

using Bodies = View<const Vec3f>;
using Point = Var<Vec3f>;

/// Each case has a function of a point, and that function's gradient.
struct Curve {
  static constexpr int64_t on_gpu = 1 << 25, on_cpu = 1 << 20;

  static Var<float> value(const Bodies& /*all*/, const Point& p) {
    return sin(p.x) * exp(-p.y * p.z);
  }
  static Point gradient(const Bodies& /*all*/, const Point& p) {
    const Var<float> fading = exp(-p.y * p.z), height = sin(p.x) * fading;
    return {cos(p.x) * fading, -p.z * height, -p.y * height};
  }
};

struct Potential {
  static constexpr int64_t on_gpu = 1 << 17, on_cpu = 1 << 12;
  static constexpr float softening = 0.01F;

  static Var<float> value(const Bodies& all, const Point& p) {
    Var<float> total = 0;
    for (const auto& j : range(all.size())) {
      const Point apart = all[j] - p;
      total += rsqrt(dot(apart, apart) + softening);
    }
    return total;
  }
  static Point gradient(const Bodies& all, const Point& p) {
    Point total;
    for (const auto& j : range(all.size())) {
      const Point apart = all[j] - p;
      const Var<float> near = rsqrt(dot(apart, apart) + softening);
      total += apart * (near * near * near);
    }
    return total;
  }
};

/// A pendulum's angle after many steps, from its angle, speed and stiffness. This takes
/// checkpoints.
struct Pendulum {
  static constexpr int64_t on_gpu = 1 << 18, on_cpu = 1 << 12;
  static constexpr int steps = 1000;
  static constexpr float dt = 0.002F;

  static Var<float> value(const Bodies& /*all*/, const Point& p) {
    Var<float> angle = p.x, speed = p.y;
    for ([[maybe_unused]] const auto& step : range(steps)) {
      speed -= dt * p.z * sin(angle);
      angle += dt * speed;
    }
    return angle;
  }
  static Point gradient(const Bodies& /*all*/, const Point& p) {
    Var<float> angle = p.x, speed = p.y;
    Point of_angle = Vec3f{1, 0, 0}, of_speed = Vec3f{0, 1, 0};
    for ([[maybe_unused]] const auto& step : range(steps)) {
      const Var<float> pull = dt * sin(angle);
      of_speed -= dt * p.z * cos(angle) * of_angle + Point{0, 0, pull};
      speed -= p.z * pull;
      of_angle += dt * of_speed;
      angle += dt * speed;
    }
    return of_angle;
  }
};

template <class Case, bool IsBesideHand>
Result time_gradient(const Device& dev) {
  const int64_t count = dev.name().starts_with("cpu") ? Case::on_cpu : Case::on_gpu;
  const Span<Vec3f> points = dev.upload(random_floats(3 * count, 1)).as<Vec3f>();
  const auto ours = dev.alloc<Vec3f>(count), theirs = dev.alloc<Vec3f>(count);
  const auto values = dev.alloc<float>(count);
  const Kernel derived{"derived", [](Bodies all, View<Vec3f> out) {
                         out[item_id()] =
                             grad([&](auto p) { return Case::value(all, p); }, all[item_id()]);
                       }};
  const Kernel by_hand{"by_hand", [](Bodies all, View<Vec3f> out) {
                         out[item_id()] = Case::gradient(all, all[item_id()]);
                       }};
  const Kernel alone{"alone", [](Bodies all, View<float> out) {
                       out[item_id()] = Case::value(all, all[item_id()]);
                     }};
  const auto timed_launch = [&](const auto& kernel, const auto& out) {
    return on_device(dev, [&, kernel] { dev.launch(kernel, Items{count}, points, out); });
  };
  const Timed knap = timed_launch(derived, ours), hand = timed_launch(by_hand, theirs);
  knap();
  hand();
  require(maximum(length(ours - theirs)) < 1e-3F * maximum(length(theirs)), "the gradient");
  return IsBesideHand ? race(knap, "a gradient written by hand", hand)
                      : race(knap, "the function alone", timed_launch(alone, values));
}

}  // namespace

std::vector<Row> gradient_rows() {
  return {{"gradient_map", time_gradient<Curve, false>},
          {"gradient_map_by_hand", time_gradient<Curve, true>},
          {"gradient_nbody", time_gradient<Potential, false>},
          {"gradient_nbody_by_hand", time_gradient<Potential, true>},
          {"gradient_steps", time_gradient<Pendulum, false>},
          {"gradient_steps_by_hand", time_gradient<Pendulum, true>}};
}

}  // namespace knap::bench
