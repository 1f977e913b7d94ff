// Small matrices and quaternions, on the host and on the device, against Eigen in long double.
#include <Eigen/Dense>
#include <knap/linalg.hpp>

#include "support/conformance.hpp"

namespace knap::test {
namespace {

using Exact = Eigen::Matrix<long double, Eigen::Dynamic, Eigen::Dynamic>;

template <class T, int Rows, int Cols>
Exact exact(const Mat<T, Rows, Cols>& m) {
  return Exact::NullaryExpr(Rows, Cols, [&](int64_t r, int64_t c) { return m(r, c); });
}
template <class T, int N>
Exact exact(const Vec<T, N>& v) {
  return Exact::NullaryExpr(N, 1, [&](int64_t r, int64_t) { return v[r]; });
}

/// Whether the matrices agree to within so many rounding errors of `T` in numbers of `size`.
template <class T>
testing::AssertionResult is_within(const Exact& got, const Exact& wanted, long double size,
                                   long double errors = 24) {
  const long double error =
      (got - wanted).cwiseAbs().maxCoeff() / std::numeric_limits<T>::epsilon();
  if (got.allFinite() && error <= errors * size) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "off by " << error / size << " roundings:\n"
                                     << got << "\nand not\n"
                                     << wanted;
}

template <class T>
constexpr T huge = sizeof(T) == 4 ? 1e25 : 1e250;

/// Random, zero, singular, with repeated values, nearly so, and badly scaled.
template <class T, int N>
std::vector<Mat<T, N, N>> awkward_matrices() {
  using M = Mat<T, N, N>;
  std::mt19937 engine(N);
  const auto random = [&] { return std::uniform_real_distribution<T>(-1, 1)(engine); };
  const auto filled = [](auto f) { return detail::mat_like<M>(f); };
  const auto any = [&] { return filled([&](int, int) { return random(); }); };
  const M one = M::identity();
  std::vector<M> all{M{},
                     one,
                     -one,
                     filled([](int, int) { return 1; }),
                     filled([](int r, int c) { return r + 1 == c; }),
                     filled([](int r, int c) { return r + c == N - 1; }),
                     filled([](int r, int c) { return r * N + c; }),
                     filled([](int r, int c) { return r - c; })};
  for (int i = 0; i < 30; ++i) {
    const Vec<T, N> v = any()[0];
    const M mirror = one - 2 * outer(v, v) / dot(v, v);
    all.insert(all.end(),
               {any(), outer(v, any()[0]), mirror, one + outer(v, v), one + any() * 1e-6,
                any() * huge<T>, any() / huge<T>, any() * (std::numeric_limits<T>::max() / 4),
                filled([&](int r, int) { return random() * std::pow(huge<T>, T(r % 3 - 1)); }),
                filled([&](int, int c) { return random() * std::pow(huge<T>, T(c % 3 - 1)); })});
  }
  return all;
}

/// Passes `check` each input with what `f` gives for it, first on the host and then on the device.
template <class Result, class Input>
void on_both_sides(Conformance& test, const std::vector<Input>& inputs, auto f, auto check) {
  const Buffer<Result> results = test.dev.alloc<Result>(inputs.size());
  const Kernel kernel{"linalg", [f](View<const Input> in, View<Result> out) {
                        out[item_id()] =
                            std::make_from_tuple<Var<Result>>(f(Var<Input>(in[item_id()])));
                      }};
  test.launch(kernel, Items{inputs.size()}, test.dev.upload(inputs), results);
  const std::vector<Result> from_device = results.download();
  for (size_t i = 0; i < inputs.size() && !testing::Test::HasFailure(); ++i) {
    SCOPED_TRACE("input " + std::to_string(i));
    check(inputs[i], Result(f(inputs[i])));
    SCOPED_TRACE("on the device");
    check(inputs[i], from_device[i]);
  }
}

template <class T, int N>
void check_decompositions(Conformance& test) {
  using M = Mat<T, N, N>;
  using V = Vec<T, N>;
  const auto decompose = [](auto m) {
    const auto [u, s, v] = svd(m);
    const auto [r, stretch] = polar(m);
    const auto [values, vectors] = eigen_symmetric(m);
    return std::tuple{u, s, v, r, stretch, values, vectors};
  };
  using Result = std::tuple<M, V, M, M, M, V, M>;
  on_both_sides<Result>(
      test, awkward_matrices<T, N>(), decompose, [](const M& given, const Result& result) {
        const auto [u, s, v, r, stretch, values, vectors] =
            std::apply([](auto... each) { return std::array{exact(each)...}; }, result);
        const Exact m = exact(given);
        const long double size = m.norm();
        for (const Exact& each : {u, v, r, vectors})
          EXPECT_TRUE(is_within<T>(each * each.transpose(), Exact::Identity(N, N), 1));
        EXPECT_TRUE(is_within<T>(s, Eigen::JacobiSVD<Exact>(m).singularValues(), size));
        EXPECT_GE(s.minCoeff(), 0);
        EXPECT_TRUE(is_within<T>(u * s.asDiagonal() * v.transpose(), m, size));
        EXPECT_TRUE(is_within<T>(r * stretch, m, size));
        EXPECT_TRUE(is_within<T>(
            Eigen::SelfAdjointEigenSolver<Exact>(stretch).eigenvalues().reverse(), s, size));
        EXPECT_EQ(stretch, stretch.transpose());
        EXPECT_TRUE(
            is_within<T>(values, Eigen::SelfAdjointEigenSolver<Exact>(m).eigenvalues(), size));
        EXPECT_TRUE(is_within<T>(vectors * values.asDiagonal() * vectors.transpose(),
                                 m.selfadjointView<Eigen::Lower>(), size));
      });
}

/// Errors are judged after the rows and columns are scaled to 1, so bad scaling excuses none.
template <class T, int N>
void check_systems(Conformance& test) {
  using M = Mat<T, N, N>;
  using Result = std::tuple<T, M, Vec<T, N>>;
  const auto solve_all = [](auto m) {
    return std::tuple{determinant(m), inverse(m), solve(m, m.col(N - 1))};
  };
  on_both_sides<Result>(
      test, awkward_matrices<T, N>(), solve_all, [](const M& given, const Result& result) {
        const auto scales = [](const Exact& m) -> Exact {
          return m.cwiseAbs().rowwise().maxCoeff().cwiseMax(1e-1000L);
        };
        const Exact rows = scales(exact(given));
        const Exact by_rows = rows.cwiseInverse().asDiagonal() * exact(given);
        const Exact cols = scales(by_rows.transpose());
        const Exact m = by_rows * cols.cwiseInverse().asDiagonal();
        const auto& [det, inverted, x] = result;

        const long double scale = rows.prod() * cols.prod();
        if (scale < std::numeric_limits<T>::max() / 100 &&
            scale > std::numeric_limits<T>::min() * 1e9) {
          EXPECT_TRUE(is_within<T>(Exact::Constant(1, 1, det / scale),
                                   Exact::Constant(1, 1, m.determinant()), N));
        }
        if (given == M{}) {
          EXPECT_EQ(det, 0);
          EXPECT_FALSE(exact(inverted).allFinite());
        }
        const Exact wanted = m.inverse();
        if (!(wanted.norm() < 1e4) || rows.maxCoeff() > 100 * huge<T>) return;
        const long double condition = m.norm() * wanted.norm();
        EXPECT_TRUE(is_within<T>(cols.asDiagonal() * exact(inverted) * rows.asDiagonal(), wanted,
                                 condition * wanted.norm()));
        if (cols.minCoeff() > 1e-6) {
          EXPECT_TRUE(is_within<T>(exact(x), Exact::Identity(N, N).col(N - 1),
                                   condition / cols.minCoeff()));
        }
      });
}

TEST_P(Conformance, LinalgDecomposesFloats) {
  check_decompositions<float, 2>(*this);
  check_decompositions<float, 3>(*this);
}

TEST_P(Conformance, LinalgDecomposesDoubles) { check_decompositions<double, 3>(*this); }

TEST_P(Conformance, LinalgSolvesFloats) {
  check_systems<float, 2>(*this);
  check_systems<float, 3>(*this);
}

TEST_P(Conformance, LinalgSolvesDoubles) {
  check_systems<double, 4>(*this);
  check_systems<double, 5>(*this);
}

TEST_P(Conformance, LinalgFactorsSemidefiniteMatrices) {
  std::vector<Mat3f> inputs{
      {{0, 1, 0}, {1, 0, 0}, {0, 0, 1}}, {{1, 2, 0}, {2, 1, 0}, {0, 0, 1}}, -Mat3f::identity()};
  const size_t indefinite = inputs.size();
  for (const Mat3f& m : awkward_matrices<float, 3>()) {
    if (const long double size = exact(m).norm(); size > 1e9 || (size > 0 && size < 1e-9)) continue;
    const Mat3f grades = diagonal(Vec3f{1e15F, 1, 1e-15F});
    inputs.insert(inputs.end(), {m * transpose(m), grades * m * transpose(grades * m)});
  }
  const auto factor = [](auto m) { return std::tuple{cholesky(m), trace(m)}; };
  on_both_sides<std::tuple<Mat3f, float>>(
      *this, inputs, factor, [&](const Mat3f& m, const auto& result) {
        const Exact lower = exact(std::get<0>(result));
        EXPECT_FLOAT_EQ(std::get<1>(result), exact(m).trace());
        if (&m < &inputs[indefinite]) {
          EXPECT_TRUE(std::isnan(lower(2, 2)));
          return;
        }
        const Exact scale =
            exact(m).diagonal().cwiseSqrt().cwiseMax(1e-100L).cwiseInverse().asDiagonal();
        EXPECT_TRUE(lower.isLowerTriangular(0));
        EXPECT_TRUE(is_within<float>(scale * lower * lower.transpose() * scale,
                                     scale * exact(m) * scale, 1, 100));
      });
}

TEST_P(Conformance, LinalgArithmeticOnOblongMatrices) {
  using M = Mat<int, 2, 3>;
  using Result = std::tuple<Mat<int, 2, 2>, Vec2i, Vec3i, int, int>;
  const auto compute = [](auto m) {
    auto square = m * transpose(m) - 2 * outer(m.col(0), diagonal(m));
    square += -diagonal(Vec2i{1, 2}) / 1;
    return std::tuple{square, m * Vec3i{1, 0, -1}, Vec2i{1, 1} * m + m.row(1), determinant(square),
                      +m(m(0, 0), m(0, 1))};
  };
  on_both_sides<Result>(
      *this, std::vector{M{{1, 2, 3}, {4, 5, 6}}}, compute, [](const M&, const Result& result) {
        EXPECT_EQ(result, (Result{{11, 22, 24, 35}, {-2, -2}, {9, 12, 15}, -143, 6}));
      });
}

TEST_P(Conformance, LinalgQuaternions) {
  using Input = std::pair<Vec3f, float>;
  std::vector<Input> turns;
  for (const Vec3f axis :
       {Vec3f{1, 0, 0}, Vec3f{0, 1, 0}, Vec3f{0, 0, -1}, normalize(Vec3f{1, -2, 3})}) {
    for (const float angle : {0.0F, 1e-4F, 0.7F, -2.0F, 3.14159F, 5.0F})
      turns.emplace_back(axis, angle);
  }
  const auto turn = [](auto given) {
    const auto q = rotation(given.first, given.second);
    const Quatf other = normalize(Quatf{1, 2, -1, 3});
    return std::tuple{q * Vec3f{1, 2, 3}, to_matrix(q * other),
                      to_matrix(to_quaternion(to_matrix(q))),
                      to_matrix(slerp(Quatf::identity(), q, 0.25)), to_matrix(inverse(q * 2) * 2)};
  };
  using Result = std::tuple<Vec3f, Mat3f, Mat3f, Mat3f, Mat3f>;
  on_both_sides<Result>(*this, turns, turn, [](const Input& given, const Result& result) {
    using Q = Eigen::Quaternion<long double>;
    const Q q(Eigen::AngleAxis<long double>(given.second, exact(given.first)));
    const auto& [turned, product, same, quarter, back] = result;
    EXPECT_TRUE(is_within<float>(exact(turned), q.matrix() * exact(Vec3f{1, 2, 3}), 3));
    EXPECT_TRUE(is_within<float>(exact(product), (q * Q(3, 1, 2, -1).normalized()).matrix(), 1));
    EXPECT_TRUE(is_within<float>(exact(same), q.matrix(), 1));
    EXPECT_TRUE(is_within<float>(exact(quarter), Q::Identity().slerp(0.25, q).matrix(), 1));
    EXPECT_TRUE(is_within<float>(exact(back), q.matrix().transpose(), 1));
  });
}

TEST_P(Conformance, LinalgGivesNanForEntriesThatAreNotFinite) {
  const std::vector<Mat3f> inputs{{1, 2, 3, NAN, 5, 6, 7, 8, 10},
                                  {1, 0, 0, 0, INFINITY, 0, 0, 0, 1}};
  const auto values = [](auto m) { return std::tuple{svd(m).s, eigen_symmetric(m).values}; };
  on_both_sides<std::tuple<Vec3f, Vec3f>>(
      *this, inputs, values, [](const Mat3f&, const auto& result) {
        EXPECT_TRUE((exact(std::get<0>(result)).array().isNaN() &&
                     exact(std::get<1>(result)).array().isNaN())
                        .all());
      });
}

}  // namespace
}  // namespace knap::test
