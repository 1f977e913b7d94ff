// Finds the ripples that become a face after 500 steps of a damped, nonlinear wave equation, by
// descending the gradient of the whole simulation. The picture has five moments of it.
//
// usage: ripples [OUTPUT [SIDE [ROUNDS]]]
#include <fmt/format.h>

#include <knap/diff.hpp>
#include <knap/sampling.hpp>

#include "adam.hpp"
#include "arguments.hpp"
#include "image.hpp"

using namespace knap;

namespace {

constexpr int steps = 500, moments = 5;

/// A cell has a height and a speed.
const Kernel advance{"advance", [](View<const Vec2f, 2> now, View<Vec2f, 2> next) {
                       const auto pond = with_border(now, Border::clamp);
                       const Index r = item_id(0), c = item_id(1);
                       const Var<float> h = now(r, c).x;
                       const Var<float> bend = pond(r - 1, c).x + pond(r + 1, c).x +
                                               pond(r, c - 1).x + pond(r, c + 1).x - 4 * h;
                       const Var<float> speed =
                           0.999F * now(r, c).y + 0.02F * bend - 1e-5F * h * h * h;
                       next(r, c) = Var<Vec2f>{h + speed, speed};
                     }};

Buffer<float, 2> face(const Device& dev, int side) {
  return evaluate(generate(dev, {side, side}, [=](Index r, Index c) {
    const Var<Vec2f> p =
        Var<Vec2f>{cast<float>(c), cast<float>(r)} / static_cast<float>(side) - 0.5F;
    const Var<float> eyes = length(Var<Vec2f>{abs(p.x) - 0.13F, p.y + 0.11F}) - 0.03F;
    const Var<float> mouth = max(abs(length(p) - 0.22F), 0.08F - p.y);
    const Var<float> distance = min(abs(length(p) - 0.38F), min(eyes, mouth));
    return 1 / (1 + exp(200 * (distance - 0.02F)));
  }));
}

const auto height = [](auto cell) { return cell.x; };

int run(const std::string& path, int side, int rounds) {
  const Device dev = Device::open();
  const Buffer<float, 2> target = face(dev, side);
  const Buffer<float> start = dev.zeros<float>(2 * side * side), loss = dev.zeros<float>(1);
  Buffer<Vec2f, 2> now = dev.alloc<Vec2f>(side, side), next = dev.alloc<Vec2f>(side, side);
  // Speeds are far smaller than heights, and Adam moves all its numbers equally.
  const auto begin = [&] { copy(start.as<Vec2f>().reshape(side, side) * Vec2f{1, 0.03F}, now); };
  const auto step = [&](int64_t /*number*/) {
    dev.launch(advance, Items{side, side}, now, next);
    std::swap(now, next);
  };

  example::Adam adam(dev, start.size());
  const Recording descend = dev.record([&] {
    const Tape tape(dev, {start}, [&] {
      begin();
      tape.steps(steps, step);
      const auto error = transform(now, height) - target;
      sum(error * error, loss);
    });
    adam.step(start, tape.gradient(loss, start), 0.01F);
  });
  for (int round = 0; round < rounds; ++round) descend.replay();
  const float left = loss.download()[0] / sum(target * target);
  fmt::print("{} rounds on {} leave {:.2f}% of the squared error\n", rounds, dev.name(),
             100 * left);

  const auto picture = dev.alloc<Vec<uint8_t, 3>>(side, moments * side);
  const auto colour = [](auto cell) {
    return cast<Vec<uint8_t, 3>>(
        clamp(Vec3f{40, 90, 150} + cell.x * Vec3f{215, 160, 90}, 0.0F, 255.0F));
  };
  begin();
  for (int moment = 0; moment < moments; ++moment) {
    for (int i = 0; moment > 0 && i < steps / (moments - 1); ++i) step(i);
    copy(transform(now, colour), picture.tile({0, moment * side}, {side, side}));
  }
  example::write_png({side, moments * side, 3, picture.as<uint8_t>().download()}, path);
  fmt::print("Wrote {}\n", path);
  return left < 0.5F ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) try {
  return run(argc > 1 ? argv[1] : "ripples.png",
             argc > 2 ? example::whole_number(argv[2], "the side", 16, 4096) : 192,
             argc > 3 ? example::whole_number(argv[3], "the number of rounds", 1, 100'000) : 100);
} catch (const std::exception& error) {
  fmt::print(stderr, "ripples: {}\n", error.what());
  return 2;
}
