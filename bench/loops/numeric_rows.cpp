// Transforms, solves and clustering.
#include <numbers>

#include <Eigen/SVD>
#include <knap/linalg.hpp>
#include "loops/fft_kernel.hpp"

#include "loops/loops.hpp"

namespace knap::bench {
namespace {

/// Stockham's FFT of one row, with each butterfly computed once.
void fft_loop(const Vec2f* in, const Vec2f* roots, Vec2f* out) {
  constexpr int half = fft_points / 2;
  std::array<std::array<Vec2f, fft_points>, 2> stages;
  for (int done = 1, side = 0; done <= half; done *= 2, side ^= 1) {
    Vec2f* to = done == half ? out : stages[side].data();
    for (int first = 0; first < half; first += done) {
      for (int k = 0; k < done; ++k) {
        const Vec2f a = in[first + k], b = in[half + first + k], root = roots[k * (half / done)];
        const Vec2f turned{b.x * root.x - b.y * root.y, b.x * root.y + b.y * root.x};
        to[2 * first + k] = a + turned;
        to[2 * first + done + k] = a - turned;
      }
    }
    in = to;
  }
}

Result fft(const Device& dev) {
  constexpr int rows = 4096, points = fft_points;
  const Buffer<float> noise = dev.upload(random_floats(int64_t{2} * rows * points, 1));
  const auto in = native::wrap(dev, reinterpret_cast<Vec2f*>(native::pointer(noise)), rows * points)
                      .reshape(rows, points);
  const Buffer<Vec2f> roots = dev.upload(roots_of_unity());
  const auto out = dev.alloc<Vec2f>(rows, points), wanted = dev.alloc<Vec2f>(rows, points);
  const auto kernel = fft_kernel();
  return race_loop(
      dev, [&] { dev.launch(kernel, Groups{rows, 128}, in, roots, out); },
      [&, from = native::pointer(in), to = native::pointer(wanted),
       table = native::pointer(roots)] {
        for (int64_t r = 0; r < rows; ++r) fft_loop(from + r * points, table, to + r * points);
      },
      [&] {
        return are_close(&native::pointer(out)->x, &native::pointer(wanted)->x, noise.size(),
                         1e-3F);
      });
}

constexpr int unknowns = 200;

/// Thomas's algorithm, for a system whose diagonal is `4 + b`, with `a` below it and `c` above.
void tridiagonal_loop(const float* a, const float* b, const float* c, const float* d, float* x) {
  std::array<float, unknowns> upper;
  float last_upper = 0, last = 0;
  for (int i = 0; i < unknowns; ++i) {
    const float pivot = 1 / (4 + b[i] - a[i] * last_upper);
    upper[i] = last_upper = c[i] * pivot;
    x[i] = last = (d[i] - a[i] * last) * pivot;
  }
  for (int i = unknowns - 2; i >= 0; --i) x[i] = last = x[i] - upper[i] * last;
}

Result tridiagonal(const Device& dev) {
  constexpr int64_t systems = 10'007;
  using In = View<const float, 2>;
  const Kernel solve{"tridiagonal", [](In a, In b, In c, In d, View<float, 2> x) {
                       const Index s = item_id();
                       const Local<float> upper(unknowns);
                       Var<float> last_upper = 0, last = 0;
                       for (auto i : range(unknowns)) {
                         const Var<float> pivot = 1 / (4 + b(s, i) - a(s, i) * last_upper);
                         upper[i] = last_upper = c(s, i) * pivot;
                         x(s, i) = last = (d(s, i) - a(s, i) * last) * pivot;
                       }
                       for (auto i : range(unknowns - 2, -1, -1))
                         x(s, i) = last = x(s, i) - upper[i] * last;
                     }};
  const auto matrix = [&](int seed) {
    return dev.upload(random_floats(systems * unknowns, seed)).reshape(systems, unknowns);
  };
  const auto a = matrix(1), b = matrix(2), c = matrix(3), d = matrix(4), x = matrix(5),
             wanted = matrix(6);
  const std::array in{native::pointer(a), native::pointer(b), native::pointer(c),
                      native::pointer(d)};
  return race_loop(
      dev, [&] { dev.launch(solve, Items{systems}, a, b, c, d, x); },
      [&, to = native::pointer(wanted)] {
        for (int64_t i = 0; i < systems * unknowns; i += unknowns)
          tridiagonal_loop(in[0] + i, in[1] + i, in[2] + i, in[3] + i, to + i);
      },
      [&] { return are_close(native::pointer(x), native::pointer(wanted), x.size(), 1e-5F); });
}

[[gnu::noinline]] int nearest_loop(const float* point, const float* centres, int count,
                                   int features) {
  int nearest = 0;
  float least = INFINITY;
  for (int c = 0; c < count; ++c) {
    float distance = 0;
    for (int f = 0; f < features; ++f)
      distance += (point[f] - centres[c * features + f]) * (point[f] - centres[c * features + f]);
    if (distance < least) least = distance, nearest = c;
  }
  return nearest;
}

/// The assignment step of k-means. The coordinates are whole numbers, so no rounding can differ.
Result k_means(const Device& dev) {
  constexpr int64_t count = 50'021;
  const Kernel assign{
      "k_means", [](View<const float, 2> points, View<const float, 2> centres, View<int> nearest) {
        const Index i = item_id();
        Var<float> least = INFINITY;
        for (auto c : range(centres.extent(0))) {
          Var<float> distance = 0;
          for (auto f : range(centres.extent(1)))
            distance += (points(i, f) - centres(c, f)) * (points(i, f) - centres(c, f));
          if_(distance < least, [&] {
            least = distance;
            nearest[i] = cast<int>(c);
          });
        }
      }};
  const auto whole = [&](int64_t rows, int seed) {
    return evaluate(transform(dev.upload(random_floats(rows * 12, seed)),
                              [](auto v) { return floor(v * 100); }))
        .reshape(rows, 12);
  };
  const auto points = whole(count, 1), centres = whole(20, 2);
  const auto nearest = dev.alloc<int>(count), wanted = dev.alloc<int>(count);
  const auto features = static_cast<int>(points.extent(1)),
             clusters = static_cast<int>(centres.extent(0));
  return race_loop(
      dev, [&] { dev.launch(assign, Items{count}, points, centres, nearest); },
      [&, from = native::pointer(points), table = native::pointer(centres),
       to = native::pointer(wanted)] {
        for (int64_t i = 0; i < count; ++i)
          to[i] = nearest_loop(from + i * features, table, clusters, features);
      },
      [&] { return nearest.download() == wanted.download(); });
}

/// Sums the singular values and the two factors, up to their signs, so that all three are computed.
Result singular_values(const Device& dev) {
  constexpr int64_t count = 1 << 16;
  const auto matrices = dev.upload(random_floats(9 * count, 1)).as<Mat3f>();
  const auto out = dev.alloc<float>(count), wanted = dev.alloc<float>(count);
  const Kernel kernel{"svd", [](View<const Mat3f> in, View<float> sums) {
                        const auto [u, s, v] = svd(in[item_id()]);
                        sums[item_id()] = s.x + s.y + s.z + abs(u(0, 0)) + abs(v(0, 0));
                      }};
  return race_loop(
      dev, [&] { dev.launch(kernel, Items{count}, matrices, out); },
      [from = native::pointer(matrices), to = native::pointer(wanted)] {
        for (int64_t i = 0; i < count; ++i) {
          const Eigen::JacobiSVD<Eigen::Matrix3f> parts(Eigen::Matrix3f::Map(&from[i](0, 0)),
                                                        Eigen::ComputeFullU | Eigen::ComputeFullV);
          to[i] = parts.singularValues().sum() + std::abs(parts.matrixU()(0, 0)) +
                  std::abs(parts.matrixV()(0, 0));
        }
      },
      [&] { return are_close(native::pointer(out), native::pointer(wanted), count, 1e-3F); });
}

}  // namespace

std::vector<Row> numeric_loop_rows() {
  return {
      {"fft", fft}, {"tridiagonal", tridiagonal}, {"k_means", k_means}, {"svd", singular_values}};
}

}  // namespace knap::bench
