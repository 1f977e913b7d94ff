// The pull of all bodies on each. A group takes the others a tile at a time, through shared memory.
#pragma once

#include <knap/knap.hpp>

struct Body {
  knap::Vec3f position;
  float mass;
};
KNAP_STRUCT(Body, position, mass);

namespace example {

using namespace knap;

/// The square of a length that keeps close bodies' pull finite, and a body's own at zero.
inline constexpr float softening = 1e-4F;

inline void add_up_pulls(View<const Body> bodies, View<Vec3f> accelerations) {
  const int tile_size = 2 * group_size();
  const Var<Vec3f> position = bodies[min(item_id(), bodies.size() - 1)].position;
  Var<Vec3f> total;
  for (auto number : range((bodies.size() + tile_size - 1) / tile_size)) {
    // knap places the barriers. The bodies that fill the last tile have no mass.
    const Pull<Body> tile = workgroup::force(block(bodies, tile_size, number, Var<Body>()));
    for (auto k : range(tile_size).unrolled(16)) {
      const Var<Body> other = tile[k];
      const Var<Vec3f> d = other.position - position;
      const Var<float> inverse = rsqrt(fma(d.z, d.z, fma(d.y, d.y, fma(d.x, d.x, softening))));
      total += d * (other.mass * inverse * (inverse * inverse));
    }
  }
  if_(item_id() < bodies.size(), [&] { accelerations[item_id()] = total; });
}

inline void accelerate(const Device& dev, const Span<const Body>& bodies,
                       const Span<Vec3f>& accelerations) {
  static const Kernel kernel{"nbody", add_up_pulls, {.math = Math::fast}};
  const int size = std::min(512, dev.target().max_group_size);
  dev.launch(kernel, Groups{(bodies.size() + size - 1) / size, size}, bodies, accelerations);
}

inline Buffer<Body> random_bodies(const Device& dev, int64_t count) {
  return evaluate(generate(dev, count, [](Index i) {
    Random rng{7, i};
    return Var<Body>{Var<Vec3f>{rng.normal(), rng.normal(), rng.normal()}, rng.uniform()};
  }));
}

/// On the host, in doubles: the relative error in one body's acceleration.
inline double error_of(const std::vector<Body>& bodies, int64_t i, Vec3f acceleration) {
  const auto wide = [](Vec3f v) { return Vec3d{v.x, v.y, v.z}; };
  Vec3d total{};
  for (const Body& other : bodies) {
    const Vec3d d = wide(other.position) - wide(bodies[i].position);
    total += d * (other.mass * std::pow(dot(d, d) + softening, -1.5));
  }
  return length(wide(acceleration) - total) / length(total);
}

}  // namespace example
