// Gradients on a tape: against the forward work, against an adjoint written by hand, and against
// Warp.
#include <knap/diff.hpp>

#include "harness.hpp"
#include "python_peers.hpp"

namespace knap::bench {
namespace {

// Each case computes `y` from `x`. `adjoint` computes the gradient of `x` from that of `y`.
// warp_peer.py has the same kernels.

struct Map {
  static constexpr const char* name = "map";
  static constexpr int64_t on_gpu = 1 << 27, on_cpu = 1 << 22;
  static int64_t outputs(int64_t count) { return count; }

  static void forward(const Device& dev, const Span<float>& x, const Span<float>& y) {
    static const Kernel kernel{"map", [](View<const float> in, View<float> out) {
                                 const Var<float> v = in[item_id()];
                                 out[item_id()] = sin(v) * exp(-v * v);
                               }};
    dev.launch(kernel, Items{x.size()}, x, y);
  }
  static void adjoint(const Device& dev, const Span<float>& x, const Span<float>& of_y,
                      const Span<float>& of_x) {
    static const Kernel kernel{
        "by_hand", [](View<const float> in, View<const float> given, View<float> out) {
          const Var<float> v = in[item_id()];
          out[item_id()] = given[item_id()] * (cos(v) - 2 * v * sin(v)) * exp(-v * v);
        }};
    dev.launch(kernel, Items{x.size()}, x, of_y, of_x);
  }
};

struct Sum {
  static constexpr const char* name = "sum";
  static constexpr int64_t on_gpu = 1 << 27, on_cpu = 1 << 22;
  static int64_t outputs(int64_t /*count*/) { return 1; }

  static void forward(const Device& /*dev*/, const Span<float>& x, const Span<float>& y) {
    sum((x - 0.5F) * (x - 0.5F), y);
  }
  static void adjoint(const Device& /*dev*/, const Span<float>& x, const Span<float>& of_y,
                      const Span<float>& of_x) {
    copy(2 * (x - 0.5F) * of_y, of_x);
  }
};

/// Diffusion with closed edges, which is its own adjoint.
struct Stencil {
  static constexpr const char* name = "stencil";
  static constexpr int64_t on_gpu = 1 << 26, on_cpu = 1 << 22;
  static int64_t outputs(int64_t count) { return count; }

  static void forward(const Device& dev, const Span<float>& x, const Span<float>& y) {
    static const Kernel kernel{
        "diffuse", [](View<const float, 2> u, View<float, 2> out) {
          const Index r = item_id(0), c = item_id(1);
          out(r, c) =
              0.6F * u(r, c) + 0.1F * (u(max(r - 1, 0), c) + u(min(r + 1, u.extent(0) - 1), c) +
                                       u(r, max(c - 1, 0)) + u(r, min(c + 1, u.extent(1) - 1)));
        }};
    const auto side = static_cast<int64_t>(std::sqrt(x.size()));
    dev.launch(kernel, Items{side, side}, x.reshape(side, side), y.reshape(side, side));
  }
  static void adjoint(const Device& dev, const Span<float>& /*x*/, const Span<float>& of_y,
                      const Span<float>& of_x) {
    forward(dev, of_y, of_x);
  }
};

/// The acceleration of each body. By hand, each item gathers all of its own body's gradient.
struct Attraction {
  static constexpr const char* name = "nbody";
  static constexpr int64_t on_gpu = 3 << 17, on_cpu = 3 << 12;
  static constexpr float softening = 0.01F;
  static int64_t outputs(int64_t count) { return count; }

  static void forward(const Device& dev, const Span<float>& x, const Span<float>& y) {
    static const Kernel kernel{"attract", [](View<const Vec3f> all, View<Vec3f> out) {
                                 const Var<Vec3f> own = all[item_id()];
                                 Var<Vec3f> total;
                                 for (const auto& j : range(all.size())) {
                                   const Var<Vec3f> apart = all[j] - own;
                                   const Var<float> near = rsqrt(dot(apart, apart) + softening);
                                   total += apart * (near * near * near);
                                 }
                                 out[item_id()] = total;
                               }};
    dev.launch(kernel, Items{x.size() / 3}, x.as<Vec3f>(), y.as<Vec3f>());
  }
  static void adjoint(const Device& dev, const Span<float>& x, const Span<float>& of_y,
                      const Span<float>& of_x) {
    static const Kernel kernel{
        "by_hand", [](View<const Vec3f> all, View<const Vec3f> given, View<Vec3f> out) {
          const Var<Vec3f> own = all[item_id()], mine = given[item_id()];
          Var<Vec3f> total;
          for (const auto& j : range(all.size())) {
            const Var<Vec3f> apart = all[j] - own, pull = given[j] - mine;
            const Var<float> near = rsqrt(dot(apart, apart) + softening), square = near * near;
            total += (pull - apart * (3 * square * dot(apart, pull))) * (square * near);
          }
          out[item_id()] = total;
        }};
    dev.launch(kernel, Items{x.size() / 3}, x.as<Vec3f>(), of_y.as<Vec3f>(), of_x.as<Vec3f>());
  }
};

enum class Peer : uint8_t { forward, by_hand, warp };

template <class Case>
Result time_tape(const Device& dev, Peer peer) {
  const int64_t count = dev.name().starts_with("cpu") ? Case::on_cpu : Case::on_gpu;
  const Buffer<float> x = dev.upload(random_floats(count, 1)),
                      of_y = dev.upload(random_floats(Case::outputs(count), 2));
  const Buffer<float> y = dev.alloc<float>(of_y.size()), of_x = dev.alloc<float>(count);
  const auto forward = [&] { Case::forward(dev, x, y); };
  const auto by_hand = [&] { Case::adjoint(dev, x, of_y, of_x); };
  const auto both_ways = [&] { Tape(dev, {x}, forward).vjp(y, of_y, x); };
  const Tape tape(dev, {x}, forward);
  by_hand();
  require(maximum(abs(tape.vjp(y, of_y, x) - of_x)) < 1e-3F * maximum(abs(of_x)), "the gradient");
  if (peer == Peer::warp)
    return race_on_cpu(
        on_device(dev, both_ways), "Warp", [&] { return time_in_warp(Case::name, count); }, 7);
  if (peer == Peer::forward)
    return race(in_a_run(dev, both_ways), "the forward work alone", in_a_run(dev, forward));
  return race(in_a_run(dev, [&] { tape.vjp(y, of_y, x); }), "an adjoint written by hand",
              in_a_run(dev, by_hand));
}

template <class Case>
std::vector<Row> rows_of(const Device& dev) {
  const auto row = [](const char* suffix, Peer peer) {
    return Row{std::string("tape_") + Case::name + suffix,
               [peer](const Device& on) { return time_tape<Case>(on, peer); }};
  };
  std::vector<Row> rows{row("", Peer::forward), row("_by_hand", Peer::by_hand)};
  if (dev.name().starts_with("cpu")) rows.push_back(row("_warp", Peer::warp));
  return rows;
}

}  // namespace

std::vector<Row> tape_rows(const Device& dev) {
  return joined(
      {rows_of<Map>(dev), rows_of<Sum>(dev), rows_of<Stencil>(dev), rows_of<Attraction>(dev)});
}

}  // namespace knap::bench
