// Matrices on the host, in `double`, as the reference for tiles, `matmul` and `attention`.
#pragma once

#include <cmath>
#include <knap/knap.hpp>
#include <random>

namespace knap::test {

template <class T>
double as_double(T value) {
  if constexpr (detail::HalfFloat<T>) return static_cast<float>(value);
  return static_cast<double>(value);
}

template <class T, int Rank>
std::vector<double> doubles_of(const Span<T, Rank>& array) {
  std::vector<double> all;
  for (const auto each : array.download()) all.push_back(as_double<std::remove_const_t<T>>(each));
  return all;
}

/// Whole numbers from -3 to 4, whose products and sums are exact in every type. If they need not be
/// `whole`, floats from -1 to 1.
template <class T, int Rank>
Buffer<T, Rank> random_array(const Device& dev, const std::array<int64_t, Rank>& shape,
                             uint32_t seed, bool whole = true) {
  Buffer<T, Rank> array = std::apply([&](auto... each) { return dev.alloc<T>(each...); }, shape);
  std::mt19937 engine(seed);
  std::vector<T> values(array.size());
  for (T& each : values) {
    const int small = static_cast<int>(engine() % 8) - (std::is_unsigned_v<T> ? 0 : 3);
    each = whole ? static_cast<T>(small)
                 : static_cast<T>(std::uniform_real_distribution(-1.0, 1.0)(engine));
  }
  array.upload(values);
  return array;
}

/// Matrices in row-major order. A factor with a single matrix serves the whole batch.
inline std::vector<double> product_on_host(const std::vector<double>& a,
                                           const std::vector<double>& b, int64_t batch,
                                           int64_t rows, int64_t cols, int64_t depth) {
  std::vector<double> c(batch * rows * cols);
  for (int64_t i = 0; i < batch * rows && !a.empty() && !b.empty(); ++i) {
    const double* left = &a[i * depth % a.size()];
    const double* right = &b[i / rows * depth * cols % b.size()];
    double* sums = &c[i * cols];
    for (int64_t k = 0; k < depth; ++k, right += cols) {
      for (int64_t j = 0; j < cols; ++j) sums[j] += left[k] * right[j];
    }
  }
  return c;
}

struct AttentionSizes {
  int64_t batch, heads, key_heads, queries, keys, width, value_width;
};

inline std::vector<double> attention_on_host(const std::vector<double>& q,
                                             const std::vector<double>& k,
                                             const std::vector<double>& v, AttentionSizes n,
                                             bool is_causal, double scale) {
  std::vector<double> out(n.batch * n.heads * n.queries * n.value_width);
  for (int64_t row = 0; row < n.batch * n.heads * n.queries; ++row) {
    const int64_t first = row / n.queries / (n.heads / n.key_heads) * n.keys;
    std::vector<double> scores(
        std::max<int64_t>(is_causal ? row % n.queries + 1 + n.keys - n.queries : n.keys, 0));
    if (scores.empty()) continue;
    for (int64_t j = 0; j < std::ssize(scores); ++j) {
      for (int64_t d = 0; d < n.width; ++d)
        scores[j] += q.data()[row * n.width + d] * k.data()[(first + j) * n.width + d] * scale;
    }
    const double peak = std::ranges::max(scores);
    double total = 0;
    for (double& each : scores) total += each = std::exp(each - peak);
    for (int64_t j = 0; j < std::ssize(scores); ++j) {
      for (int64_t d = 0; d < n.value_width; ++d)
        out.data()[row * n.value_width + d] +=
            scores[j] / total * v.data()[(first + j) * n.value_width + d];
    }
  }
  return out;
}

/// Infinite if the sizes differ or there is a NaN.
inline double largest_error(const std::vector<double>& got, const std::vector<double>& wanted) {
  double largest = got.size() == wanted.size() ? 0 : INFINITY;
  for (size_t i = 0; i < got.size() && std::isfinite(largest); ++i)
    largest = std::isnan(got[i]) ? INFINITY : std::max(largest, std::abs(got[i] - wanted[i]));
  return largest;
}

}  // namespace knap::test
