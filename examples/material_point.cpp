// Water, jelly and snow fall into a box, by the moving least squares material point method.
// Particles carry the material, and a grid does the dynamics. The picture shows four moments side
// by side. usage: material_point [OUTPUT.png]
#include <cstdio>
#include <knap/all.hpp>

#include "image.hpp"

using namespace knap;

enum class Material : uint8_t { water, jelly, snow };
struct Particle {
  Vec2f position, velocity;
  Mat2f deformation, velocity_gradient;
  float compaction;
  Material material;
};
KNAP_STRUCT(Particle, position, velocity, deformation, velocity_gradient, compaction, material);
using Pixel = Vec<uint8_t, 3>;

constexpr int count = 9000, cells = 96, side = 320, frames = 4, steps_per_frame = 1500;
constexpr float dt = 1e-4F, gravity = 30, shear_modulus = 2000, lame_modulus = 1400;

/// Calls `visit(row, col, weight, offset)` for the 3 by 3 nodes of a quadratic B-spline.
void each_node_near(const Var<Vec2f>& position, auto visit) {
  const Var<Vec2f> corner = floor(position * cells - 0.5F), f = position * cells - corner;
  const std::array w{(1.5F - f) * (1.5F - f) / 2, 0.75F - (f - 1) * (f - 1),
                     (f - 0.5F) * (f - 0.5F) / 2};
  for (int i = 0; i < 9; ++i) {
    const Var<Vec2f> node = corner + Var<Vec2f>{i % 3, i / 3};
    visit(cast<int>(node.y), cast<int>(node.x), w[i % 3].x * w[i / 3].y, node / cells - position);
  }
}

/// A node holds momentum in `x` and `y`, and mass in `z`.
void to_grid(View<Particle> particles, View<Vec3f, 2> grid) {
  Var<Particle>& p = particles[item_id()];
  auto [u, s, v] = svd((Mat2f::identity() + dt * p.velocity_gradient) * p.deformation);
  Var<float> hardness = 0.3F, shear = shear_modulus;
  if_(p.material == Material::water, [&] { s = Var<Vec2f>{1, 1} * sqrt(s.x * s.y), shear = 0; });
  if_(p.material == Material::snow, [&] {  // it yields, and hardens as it packs
    const Var<Vec2f> elastic = clamp(s, 0.975F, 1.0045F);
    p.compaction = clamp(p.compaction * s.x * s.y / (elastic.x * elastic.y), 0.9F, 20);
    s = elastic, hardness = exp(10 * (1 - p.compaction));
  });
  p.deformation = u * diagonal(s) * transpose(v);
  const Var<float> volume = s.x * s.y;
  const auto stress = hardness * u *
                      diagonal(2 * shear * (s - 1) * s + lame_modulus * volume * (volume - 1)) *
                      transpose(u);
  const auto affine = p.velocity_gradient - dt * 4 * cells * cells * stress;
  each_node_near(p.position, [&](auto row, auto col, auto weight, auto offset) {
    const Var<Vec2f> momentum = p.velocity + affine * offset;
    atomic_add(grid(row, col), weight * Var<Vec3f>{momentum.x, momentum.y, 1});
  });
}

void to_particles(View<Particle> particles, View<const Vec3f, 2> grid) {
  Var<Particle>& p = particles[item_id()];
  Var<Vec2f> velocity;
  Var<Mat2f> gradient;
  each_node_near(p.position, [&](auto row, auto col, auto weight, auto offset) {
    const Var<Vec3f> node = grid(row, col);
    const Var<Vec2i> at{col, row};
    Var<Vec2f> free = Var<Vec2f>{node.x, node.y} / max(node.z, 1e-20F) + Vec2f{0, dt * gravity};
    free = select(((at < 3) & (free < 0)) | ((at > cells - 4) & (free > 0)), 0, free);  // the walls
    velocity += weight * free;
    gradient += 4 * cells * cells * weight * outer(free, offset);
  });
  p.velocity = velocity, p.velocity_gradient = gradient;
  p.position += dt * velocity;
}

int main(int argc, char** argv) try {
  const Device dev = Device::open();
  const Buffer<Particle> particles = evaluate(generate(dev, count, [](Index i) {
    Random rng{1, i};
    const Index block = i / (count / 3);
    const Var<Vec2f> corner{0.25F + 0.14F * block, 0.65F - 0.3F * block};
    return Var<Particle>{corner + Var<Vec2f>{rng.uniform(), rng.uniform()} / 4,
                         Vec2f{},
                         Mat2f::identity(),
                         Mat2f{},
                         1,
                         cast<Material>(block)};
  }));
  const auto grid = dev.alloc<Vec3f>(cells, cells);
  const auto picture = dev.zeros<Pixel>(side, frames * side);
  const auto positions = transform(particles, [](auto p) { return p.position; });
  const auto pixels = transform(
      positions, [](auto p) { return cast<int>(p.y * side) * side + cast<int>(p.x * side); });
  const ConstantTable colours{Pixel{40, 150, 230}, Pixel{240, 90, 60}, Pixel{240, 240, 245}};
  const auto paints = transform(particles, [&](auto p) { return colours[cast<int>(p.material)]; });
  const Kernel spread{"to_grid", to_grid};
  const Kernel collect{"to_particles", to_particles};
  for (int step = 0; step < frames * steps_per_frame; ++step) {
    if (step % steps_per_frame == 0)
      copy(scatter(paints, pixels), picture.tile({0, step / steps_per_frame * side}, {side, side}));
    fill(grid, {});
    dev.launch(spread, Items{count}, particles, grid);
    dev.launch(collect, Items{count}, particles, grid);
  }
  example::write_png({side, frames * side, 3, picture.as<uint8_t>().download()},
                     argc > 1 ? argv[1] : "material_point.png");

  // No mass is lost, and everything has fallen and stays in the box.
  const float mass = sum(grid).z;
  const Vec2f low = minimum(positions), high = maximum(positions);
  std::printf("mass %.1f of %d, between heights %.2f and %.2f\n", mass, count, 1 - high.y,
              1 - low.y);
  return std::abs(mass - count) < 1 && all(low > Vec2f{0, 0.2F}) && all(high < 1.0F) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
