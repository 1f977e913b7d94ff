// Two-dimensional turbulence in a periodic box, by the pseudo-spectral method: derivatives are
// products in the spectrum, and products are taken on the grid. Draws the vorticity as it decays.
// usage: turbulence [PICTURE.png [CELLS [SECONDS]]]
#include <cstdio>
#include <knap/fft.hpp>
#include <knap/knap.hpp>
#include <knap/random.hpp>

#include "arguments.hpp"
#include "image.hpp"

using namespace knap;
using Complex = std::complex<float>;
using Spectrum = Lazy<Complex, 2>;
using Pixel = Vec<uint8_t, 3>;

constexpr Axes plane{0, 1};

class Flow {
 public:
  Flow(const Device& dev, int cells)
      : cells_(cells),
        viscosity_(20.0F / static_cast<float>(cells * cells)),
        waves_(generate(dev, {cells, cells / 2 + 1}, [=](Index row, Index column) {
          return Var<Vec2f>{cast<float>(column),
                            cast<float>(select(row <= cells / 2, row, row - cells))};
        })) {
    const auto noise = generate(dev, {cells, cells}, [=](Index row, Index column) {
      return Random{7, row * cells + column}.normal();
    });
    const auto ring = [](auto k) { return exp(-(length(k) - 7) * (length(k) - 7) / 4); };
    copy(real_fft(noise, plane) * transform(waves_, ring), vorticity_);
    vorticity_ *= 4 / std::sqrt(mean_square(vorticity_));
  }

  /// A third-order Runge-Kutta step.
  void advance(float dt) const {
    copy(vorticity_ + dt / 3 * rate(vorticity_), stage_);
    copy(vorticity_ + dt / 2 * rate(stage_), stage_);
    copy(vorticity_ + dt * rate(stage_), vorticity_);
  }

  Lazy<float, 2> vorticity() const { return on_grid(vorticity_); }
  float energy() const {
    return (mean_square(velocity(vorticity_, 0)) + mean_square(velocity(vorticity_, 1))) / 2;
  }
  /// The energy that viscosity takes in a second.
  float dissipation() const { return viscosity_ * mean_square(vorticity_); }

 private:
  Lazy<float, 2> on_grid(const Spectrum& a) const { return inverse_real_fft(a, cells_, plane); }
  float mean_square(const Spectrum& a) const {
    return sum(transform(on_grid(a), [](auto x) { return x * x; })) /
           static_cast<float>(cells_ * cells_);
  }

  Spectrum derivative(const Spectrum& a, int axis) const {
    return transform(a, waves_,
                     [=](auto z, auto k) { return Var<Complex>(-z.imag(), z.real()) * k[axis]; });
  }
  Spectrum velocity(const Spectrum& w, int axis) const {
    const auto stream = transform(
        w, waves_, [=](auto z, auto k) { return z * ((1 - 2 * axis) / max(dot(k, k), 1.0F)); });
    return derivative(stream, 1 - axis);
  }

  /// The vorticity is carried by the flow, and diffuses. The highest third of the waves would
  /// alias.
  Spectrum rate(const Spectrum& w) const {
    const auto carried = real_fft(on_grid(velocity(w, 0)) * on_grid(derivative(w, 0)) +
                                      on_grid(velocity(w, 1)) * on_grid(derivative(w, 1)),
                                  plane);
    const auto is_resolved = [highest = cells_ / 3](auto k) {
      return cast<float>(length(k) < highest);
    };
    const auto damping = [viscosity = viscosity_](auto k) { return viscosity * dot(k, k); };
    return -(carried + w * transform(waves_, damping)) * transform(waves_, is_resolved);
  }

  int cells_;
  float viscosity_;
  Lazy<Vec2f, 2> waves_;
  Buffer<Complex, 2> vorticity_ = evaluate(transform(waves_, [](auto) { return Var<Complex>(); }));
  Buffer<Complex, 2> stage_ = evaluate(vorticity_);
};

int main(int argc, char** argv) try {
  const int cells = argc > 2 ? example::whole_number(argv[2], "CELLS", 32, 4096) : 256;
  const int seconds = argc > 3 ? example::whole_number(argv[3], "SECONDS", 1, 1000) : 18;
  constexpr int frames = 3;
  const int steps_per_frame = seconds * cells / 4;
  const float dt = static_cast<float>(seconds) / static_cast<float>(frames * steps_per_frame);

  const Device dev = Device::open();
  const Flow flow(dev, cells);
  const Recording step = dev.record([&] { flow.advance(dt); });
  const auto picture = dev.alloc<Pixel>(cells, frames * cells);
  const auto colour = [](auto w) {
    const Var<Vec3f> hue = select(w > 0, Var<Vec3f>(Vec3f{200, 40, 30}), Vec3f{20, 70, 170});
    return cast<uint8_t>(lerp(Var<Vec3f>(Vec3f{250, 248, 240}), hue, tanh(abs(w) / 5)));
  };
  const float first_energy = flow.energy();
  float lost = 0;
  for (int frame = 0; frame < frames; ++frame) {
    for (int i = 0; i < steps_per_frame; i += 4) {
      const int batch = std::min(4, steps_per_frame - i);
      const float before = flow.dissipation();
      for (int j = 0; j < batch; ++j) step.replay();
      lost += (before + flow.dissipation()) / 2 * dt * static_cast<float>(batch);
    }
    copy(transform(flow.vorticity(), colour), picture.tile({0, frame * cells}, {cells, cells}));
  }
  example::write_png({cells, frames * cells, 3, picture.as<uint8_t>().download()},
                     argc > 1 ? argv[1] : "turbulence.png");

  // Only viscosity changes the energy.
  const float last_energy = flow.energy();
  std::printf("the energy went from %.4f to %.4f, and viscosity took %.4f\n", first_energy,
              last_energy, lost);
  return std::abs(first_energy - last_energy - lost) < 0.02F * first_energy ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
