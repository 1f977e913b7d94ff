// Solves A x = b by conjugate gradients, scaled by the diagonal. One iteration is recorded and then
// replayed, and its scalars stay on the device. A must be symmetric and positive definite; a
// pattern is taken as a graph, and A as its Laplacian plus the identity.
//
// usage: conjugate_gradients MATRIX.mtx
#include <fmt/format.h>

#include <knap/knap.hpp>

#include "matrix_market.hpp"

using namespace knap;
using example::SparseMatrix;

constexpr double tolerance = 1e-10;

SparseMatrix laplacian_plus_identity(const SparseMatrix& graph) {
  std::vector<example::Entry> entries;
  for (int from = 0; from < graph.rows; ++from) {
    entries.push_back({from, from, 1});
    for (int k = graph.starts[from]; k < graph.starts[from + 1]; ++k) {
      const int to = graph.columns[k];
      entries.insert(entries.end(), {{from, from, 1}, {to, to, 1}, {from, to, -1}, {to, from, -1}});
    }
  }
  return compress(graph.rows, graph.cols, std::move(entries));
}

/// It throws for what plainly rules the method out.
std::vector<double> checked_diagonal(const SparseMatrix& a) {
  const auto at = [&](int row, int col) {
    const auto end = a.columns.begin() + a.starts[row + 1];
    const auto found = std::lower_bound(a.columns.begin() + a.starts[row], end, col);
    return found != end && *found == col ? a.values[found - a.columns.begin()] : 0.0;
  };
  std::vector<double> diagonal;
  for (int row = 0; row < a.rows; ++row) {
    for (int k = a.starts[row]; k < a.starts[row + 1]; ++k) {
      if (std::abs(a.values[k] - at(a.columns[k], row)) > 1e-12 * std::abs(a.values[k]))
        throw Error(fmt::format("the matrix is not symmetric at row {}, column {}", row + 1,
                                a.columns[k] + 1));
    }
    if (diagonal.emplace_back(at(row, row)) <= 0)
      throw Error(fmt::format("the matrix is not positive definite: its diagonal has {} in row {}",
                              diagonal.back(), row + 1));
  }
  return diagonal;
}

struct Solution {
  std::vector<double> x;
  int64_t iterations = 0;
};

Solution solve(const Device& dev, const SparseMatrix& a, const std::vector<double>& b) {
  const auto starts = dev.upload(a.starts), columns = dev.upload(a.columns);
  const auto values = dev.upload(a.values), diagonal = dev.upload(checked_diagonal(a));
  const auto x = dev.zeros<double>(a.rows), residual = dev.upload(b);
  const auto scaled = transform(residual, diagonal, std::divides<>{});
  const auto direction = evaluate(scaled), image = dev.alloc<double>(a.rows);
  const auto product = generate(dev, a.rows, [&](Index row) {
    Var<double> total = 0;
    for (auto k : range(starts[row], starts[row + 1])) total += values[k] * direction[columns[k]];
    return total;
  });

  const auto dot = [](const auto& u, const auto& v) {
    return transform(u, v, std::multiplies<>{});
  };
  const auto size = dev.alloc<double>(1), next_size = dev.alloc<double>(1),
             curvature = dev.alloc<double>(1);
  // Once it is solved, these would be 0 / 0.
  const auto ratio = [](auto p, auto q) { return select(q == 0, 0.0, p / q); };
  sum(dot(residual, scaled), size);
  const Recording iteration = dev.record([&] {
    copy(product, image);
    sum(dot(direction, image), curvature);
    copy(transform(x, residual, direction, image,
                   [&](auto old, auto r, auto d, auto ad) {
                     const Var<double> step = ratio(size[0], curvature[0]);
                     return std::tuple(old + step * d, r - step * ad);
                   }),
         zip(x, residual));
    sum(dot(residual, scaled), next_size);
    copy(transform(scaled, direction,
                   [&](auto z, auto d) { return z + ratio(next_size[0], size[0]) * d; }),
         direction);
    copy(next_size, size);
  });

  const double enough = tolerance * tolerance * sum(dot(residual, residual));
  const int64_t most = std::min<int64_t>(100 + int64_t{20} * a.rows, 100'000);
  int64_t count = 0;
  while (count < most && sum(dot(residual, residual)) > enough) {
    for (int i = 0; i < 10; ++i, ++count) iteration.replay();  // looking is what takes time
  }
  return {x.download(), count};
}

int main(int argc, char** argv) try {
  if (argc != 2) throw Error("usage: conjugate_gradients MATRIX.mtx");
  SparseMatrix a = example::read_matrix_market(argv[1]);
  if (a.rows != a.cols || a.rows == 0)
    throw Error(fmt::format("a matrix of {} by {} is no system to solve", a.rows, a.cols));
  if (a.is_pattern) a = laplacian_plus_identity(a);
  if (std::ssize(a.values) < a.rows) throw Error("the matrix is singular: it has an empty row");
  std::vector<double> b(a.rows);
  for (int i = 0; i < a.rows; ++i) b[i] = std::cos(i);
  const auto [x, iterations] = solve(Device::open(), a, b);

  double error = 0, scale = 0;
  for (int row = 0; row < a.rows; ++row) {
    double got = 0;
    for (int k = a.starts[row]; k < a.starts[row + 1]; ++k) got += a.values[k] * x[a.columns[k]];
    error = std::hypot(error, got - b[row]);
    scale = std::hypot(scale, b[row]);
  }
  fmt::print("{} unknowns, {} iterations, and a relative residual of {:.1e}\n", a.rows, iterations,
             error / scale);
  if (error < 1e-6 * scale) return 0;
  throw Error("that is no solution: the matrix is not positive definite, or is nearly singular");
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
