// Follows light through a scene of balls under an open sky, and writes the picture.
// usage: path_tracer [OUTPUT.png [SAMPLES]]
#include <cstdio>

#include "arguments.hpp"
#include "image.hpp"
#include "scene.hpp"

using namespace knap;

struct Ray {
  Vec3f origin, direction;
};
KNAP_STRUCT(Ray, origin, direction);

/// The ball is -1 for the sky.
struct Hit {
  float distance;
  int ball;
};
KNAP_STRUCT(Hit, distance, ball);

/// A kernel or a `Function` takes a `Scene<View>`, and a launch passes a `Scene<Span>`.
template <template <class, int> class Array>
struct Scene {
  Array<const Ball, 1> balls;
  Array<const Node, 1> nodes;
};

constexpr int height = 360, width = 640, most_bounces = 8;

void try_ball(View<const Ball> balls, const Var<int>& number, const Var<Ray>& ray,
              Var<Hit>& nearest) {
  const Var<Ball> ball = balls[number];
  const Var<Vec3f> to_centre = ball.centre - ray.origin;
  const Var<float> along = dot(to_centre, ray.direction);
  const Var<Vec3f> aside = to_centre - ray.direction * along;
  const Var<float> distance =
      along - sqrt(ball.radius * ball.radius - dot(aside, aside));  // NaN for a miss
  if_(distance > 1e-3F && distance < nearest.distance,
      [&] { nearest = Var<Hit>{distance, number}; });
}

Var<Hit> search(Scene<View> scene, Var<Ray> ray) {
  const Var<Vec3f> slowness = 1.0F / ray.direction;
  Var<Hit> nearest{INFINITY, -1};
  Var<int> next = 0;
  while_([&] { return next < scene.nodes.size(); },
         [&] {
           const Var<Node> node = scene.nodes[next];
           const Var<Vec3f> a = (node.low - ray.origin) * slowness,
                            b = (node.high - ray.origin) * slowness;
           const Var<Vec3f> in = min(a, b), out = max(a, b);
           const Var<bool> enters = max(max(in.x, in.y), max(in.z, 0)) <=
                                    min(min(out.x, out.y), min(out.z, nearest.distance));
           if_(enters && node.ball >= 0, [&] { try_ball(scene.balls, node.ball, ray, nearest); });
           next = select(enters, next + 1, node.after);
         });
  return nearest;
}

/// `random` has a length of 1. Chalk sends light along the normal plus that.
Var<Ray> reflect(Var<Ray> ray, Var<float> distance, Var<Ball> ball, Var<Vec3f> random) {
  const Var<Vec3f> point = ray.origin + ray.direction * distance;
  const Var<Vec3f> normal = normalize(point - ball.centre);
  const Var<Vec3f> mirrored = ray.direction - normal * (2 * dot(ray.direction, normal));
  return {point, normalize(lerp(mirrored, normal + random * 0.999F, ball.roughness))};
}

const Function nearest_hit{"nearest_hit", search};
const Function bounce{"bounce", reflect};

Var<Ray> ray_through(const Var<float>& row, const Var<float>& col) {
  const Var<Vec3f> ahead{(col - width / 2.0F) / width, (0.25F * height - row) / width, -1.1F};
  return {Var<Vec3f>{0, 2, 9}, normalize(ahead)};
}

void render(Scene<View> scene, Var<int> samples, View<Vec<uint8_t, 3>, 2> picture) {
  const Index row = item_id(0), col = item_id(1);
  Random rng{row, col};
  Var<Vec3f> light;
  for ([[maybe_unused]] auto sample : range(samples)) {
    const Var<float> y = row + rng.uniform(), x = col + rng.uniform();
    Var<Ray> ray = ray_through(y, x);
    Var<Vec3f> tint{1, 1, 1};
    for ([[maybe_unused]] auto step : range(most_bounces)) {
      const Var<Hit> hit = nearest_hit(scene, ray);
      if_(hit.ball < 0, [&] {
        light += tint * (1.0F - Var<Vec3f>{0.6F, 0.4F, 0} * max(ray.direction.y + 0.2F, 0));
        break_();
      });
      const Var<Ball> ball = scene.balls[hit.ball];
      tint *= ball.colour;
      ray = bounce(ray, hit.distance, ball,
                   normalize(Var<Vec3f>{rng.normal(), rng.normal(), rng.normal()}));
    }
  }
  picture(row, col) = cast<uint8_t>(255 * sqrt(light / cast<float>(samples)));
}

/// Counts the pixels at which the hierarchy finds another ball than trying them all does.
void compare(Scene<View> scene, View<int> differences) {
  const Var<Ray> ray = ray_through(item_id(0) + 0.5F, item_id(1) + 0.5F);
  Var<Hit> nearest{INFINITY, -1};
  for (auto i : range(cast<int>(scene.balls.size()))) try_ball(scene.balls, i, ray, nearest);
  if_(nearest_hit(scene, ray).ball != nearest.ball, [&] { atomic_add(differences[0], 1); });
}

int main(int argc, char** argv) try {
  const std::string path = argc > 1 ? argv[1] : "balls.png";
  if (argc > 3 || path.starts_with('-')) throw Error("usage: path_tracer [OUTPUT.png [SAMPLES]]");
  const int samples =
      argc > 2 ? example::whole_number(argv[2], "the number of samples", 1, 100'000) : 32;
  std::vector<Ball> balls = scatter_balls();
  const std::vector<Node> nodes = build_hierarchy(balls);
  const Device dev = Device::open();
  const Scene<Span> scene{dev.upload(balls), dev.upload(nodes)};

  const Kernel kernel{"render", render};
  const auto picture = dev.alloc<Vec<uint8_t, 3>>(height, width);
  dev.compile(kernel, Items{height, width});
  const auto time =
      dev.time([&] { dev.launch(kernel, Items{height, width}, scene, samples, picture); });
  example::write_png({height, width, 3, picture.as<uint8_t>().download()}, path);

  const auto differences = dev.zeros<int>(1);
  dev.launch(Kernel{"compare", compare}, Items{height, width}, scene, differences);
  const int wrong = differences.read(0);
  std::printf("%s took %.1f ms on %s; the hierarchy is wrong at %d pixels\n", path.c_str(),
              time.count(), dev.name().c_str(), wrong);
  return wrong <= 5 ? 0 : 1;  // rounding may decide whether a ray grazes a ball
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
