// The softmax of each row. A group holds its row in registers, so memory is read and written once.
#pragma once

#include <knap/knap.hpp>

namespace example {

using namespace knap;

inline void softmax_row(int cols, View<const float> in, View<float> out) {
  // Four neighbours make one 16-byte access. If the row fills the group, knap drops the tests
  // below.
  std::vector<Var<int>> mine;
  for (int first = 0; first < cols; first += 4 * group_size()) {
    for (int k = 0; k < 4; ++k) mine.push_back(first + 4 * local_id() + k);
  }
  std::vector<Var<float>> values;
  Var<float> largest = -INFINITY;
  for (const Var<int>& col : mine) {
    values.push_back(select(col < cols, [&] { return in[col]; }, -INFINITY));
    largest = max(largest, values.back());
  }
  largest = workgroup::reduce(largest, [](auto a, auto b) { return max(a, b); });

  Var<float> total = 0;
  for (Var<float>& value : values) {
    value = exp(value - largest);
    total += value;
  }
  const Var<float> scale = 1 / workgroup::reduce(total);
  for (size_t i = 0; i < mine.size(); ++i)
    if_(mine[i] < cols, [&] { out[mine[i]] = values[i] * scale; });
}

/// For `Groups{rows, 256}`. The length of a row, up to some ten thousands, is a constant of the
/// kernel.
inline auto softmax_kernel(int cols) {
  const auto body = [cols](View<const float, 2> in, View<float, 2> out) {
    softmax_row(cols, in.row(group_id()), out.row(group_id()));
  };
  return Kernel{"softmax", body};
}

/// On the host, in doubles: the largest relative error in a row.
inline double softmax_error(const std::vector<float>& in, const std::vector<float>& out) {
  const double largest = std::ranges::max(in);
  double total = 0;
  for (const float each : in) total += std::exp(each - largest);
  double error = 0;
  for (size_t i = 0; i < in.size(); ++i) {
    const double off = std::abs(out[i] * total / std::exp(in[i] - largest) - 1);
    error = std::isnan(off) ? INFINITY : std::max(error, off);
  }
  return error;
}

}  // namespace example
