// Fits a photograph with a sum of coloured, elliptical Gaussians, by gradient descent. The picture
// has the photograph, and the fit after 10 rounds and at the end.
//
// usage: gaussians PHOTO [OUTPUT [COUNT [ROUNDS]]]
#include <fmt/format.h>

#include <knap/diff.hpp>
#include <knap/random.hpp>

#include "adam.hpp"
#include "arguments.hpp"
#include "image.hpp"

using namespace knap;

/// Lengths are in units of the mean distance between Gaussians.
struct Gaussian {
  Vec2f centre, log_radii;
  float angle;
  Vec3f colour;
};
KNAP_STRUCT(Gaussian, centre, log_radii, angle, colour);

namespace {

const Kernel splat{
    "splat", [](View<const Gaussian> all, Var<float> unit, View<Vec3f, 2> canvas) {
      const Var<Gaussian> g = all[item_id()];
      const Var<Vec2f> centre = g.centre * unit, radii = exp(g.log_radii) * unit;
      const Var<Vec2f> along{cos(g.angle), sin(g.angle)}, across{-along.y, along.x};
      const Var<Vec2f> reach =
          3 * sqrt(along * along * radii.x * radii.x + across * across * radii.y * radii.y);
      const auto covered = [&](const Var<float>& middle, const Var<float>& half, int d) {
        return range(max(cast<int64_t>(middle - half), 0),
                     min(cast<int64_t>(middle + half) + 1, canvas.extent(d)));
      };
      for (const auto& r : covered(centre.y, reach.y, 0)) {
        for (const auto& c : covered(centre.x, reach.x, 1)) {
          const Var<Vec2f> apart = Var<Vec2f>{cast<float>(c), cast<float>(r)} - centre;
          const Var<Vec2f> q = Var<Vec2f>{dot(apart, along), dot(apart, across)} / radii;
          const Var<float> weight =
              max(exp(-dot(q, q) / 2) - 0.011F, 0.0F);  // 0 where the box ends
          for (int k = 0; k < 3; ++k) atomic_add(canvas(r, c)[k], weight * g.colour[k]);
        }
      }
    }};

/// In colour, and shrunk by averaging until no side is over 512.
Buffer<Vec3f, 2> read_photo(const Device& dev, const std::string& path) {
  const example::Image image = example::read_image(path);
  const Span<uint8_t, 3> bytes =
      dev.upload(image.bytes).reshape(image.height, image.width, image.channels);
  const int by = (std::max(image.height, image.width) + 511) / 512;
  return evaluate(generate(
      dev, {(image.height + by - 1) / by, (image.width + by - 1) / by}, [&](Index r, Index c) {
        Var<Vec3f> total;
        for (const auto& i : range(by * by)) {
          for (int k = 0; k < 3; ++k)
            total[k] += bytes(min(r * by + i / by, image.height - 1),
                              min(c * by + i % by, image.width - 1), image.channels < 3 ? 0 : k);
        }
        return total / static_cast<float>(255 * by * by);
      }));
}

int run(const std::string& photo_path, const std::string& path, int count, int rounds) {
  const Device dev = Device::open();
  const Buffer<Vec3f, 2> photo = read_photo(dev, photo_path);
  const int64_t rows = photo.extent(0), cols = photo.extent(1);
  const float unit = std::sqrt(static_cast<float>(photo.size()) / static_cast<float>(count));
  const Buffer<Gaussian> all = evaluate(generate(dev, count, [&](Index i) {
    Random random{1, i};
    const Var<Vec2f> at{random.uniform() * static_cast<float>(cols - 1),
                        random.uniform() * static_cast<float>(rows - 1)};
    return Var<Gaussian>{at / unit, Vec2f{-0.4F, -0.4F}, 3 * random.uniform(),
                         photo(cast<int>(at.y), cast<int>(at.x)) / 3};
  }));
  const Buffer<Vec3f, 2> canvas = dev.alloc<Vec3f>(rows, cols);
  const Buffer<float> loss = dev.zeros<float>(1);
  const auto picture = dev.alloc<Vec<uint8_t, 3>>(rows, 3 * cols);
  const auto show = [&](const Span<Vec3f, 2>& pixels, int place) {
    copy(cast<Vec<uint8_t, 3>>(clamp(pixels, 0.0F, 1.0F) * 255 + 0.5F),
         picture.tile({0, place * cols}, {rows, cols}));
  };

  example::Adam adam(dev, all.as<float>().size());
  float first_loss = 0;
  for (int round = 0; round < rounds; ++round) {
    const Tape tape(dev, {all}, [&] {
      fill(canvas, Vec3f{});
      dev.launch(splat, Items{count}, all, unit, canvas);
      sum(transform(canvas - photo, [](auto off) { return dot(off, off); }), loss);
    });
    const float rate = 0.04F * (1.05F - static_cast<float>(round) / static_cast<float>(rounds));
    adam.step(all.as<float>(), tape.gradient(loss, all).as<float>(), rate);
    if (round == 0) first_loss = loss.download()[0];
    if (round <= 10) show(canvas, 1);
  }
  show(photo, 0);
  show(canvas, 2);
  const float last_loss = loss.download()[0];
  fmt::print("{} Gaussians reach a PSNR of {:.1f} dB in {} rounds on {}\n", count,
             -10 * std::log10(last_loss / static_cast<float>(3 * photo.size())), rounds,
             dev.name());
  example::write_png(
      {static_cast<int>(rows), static_cast<int>(3 * cols), 3, picture.as<uint8_t>().download()},
      path);
  fmt::print("Wrote {}\n", path);
  return last_loss <= first_loss / 2 ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw std::invalid_argument("usage: gaussians PHOTO [OUTPUT [COUNT [ROUNDS]]]");
  return run(
      argv[1], argc > 2 ? argv[2] : "gaussians.png",
      argc > 3 ? example::whole_number(argv[3], "the number of Gaussians", 1, 1'000'000) : 4000,
      argc > 4 ? example::whole_number(argv[4], "the number of rounds", 10, 100'000) : 300);
} catch (const std::exception& error) {
  fmt::print(stderr, "gaussians: {}\n", error.what());
  return 2;
}
