// Calls along axes, against PyTorch, which runs in a process of its own. Each result is checked
// against the same call made in a plainer way.
#include <fmt/format.h>

#include "python_peers.hpp"
#include "sweep/families.hpp"

namespace knap::bench {
namespace {

using Sizes4 = std::array<int64_t, 4>;
using Batch = Span<float, 4>;

/// `ours` writes a result of `results` elements, and `plain` returns the same.
template <class T>
void add(Cases& cases, const std::string& algorithm, const Sizes4& shape,
         const std::string& expression, int64_t results,
         std::function<void(const Batch&, const Span<T>&)> ours,
         std::function<Span<T>(const Device&, const Batch&)> plain) {
  const std::array size{shape[0] * shape[1] * shape[2] * shape[3]};
  cases.add(
      algorithm, fmt::format("{} {}", fmt::join(shape, "x"), expression), size,
      [=](const Device& dev, int64_t all) -> Work {
        const Batch x =
            make<float>(dev, Data::uniform, all).reshape(shape[0], shape[1], shape[2], shape[3]);
        const Span<T> out = room_for<T>(dev, results);
        return {.run = [=] { ours(x, out); },
                .result = [=] { return rounded(dev, out); },
                .peer = [=](int) { return time_in_torch(shape, expression); },
                .reset =
                    [=] {
                      algorithm == "sort_axis" ? static_cast<void>(copy(cast<T>(x), out))
                                               : spoil(out);
                    },
                .wanted = [=] { return rounded(dev, plain(dev, x)); },
                .is_in_place = algorithm == "sort_axis"};
      },
      "PyTorch");
}

/// The elements as a matrix, of which each row is a line along the axes.
Span<float, 2> lines_of(const Batch& x, const std::vector<int>& axes) {
  std::vector<int> order{0, 1, 2, 3};
  std::erase_if(order, [&](int d) { return std::ranges::count(axes, d) > 0; });
  int64_t lines = 1;
  for (const int d : order) lines *= x.extent(d);
  order.insert(order.end(), axes.begin(), axes.end());
  return evaluate(x.permuted(order[0], order[1], order[2], order[3]))
      .reshape(lines, x.size() / lines);
}

/// Which line along the axis each element of `lines_of` is in.
Lazy<int64_t> line_numbers(const Device& dev, const Span<float, 2>& lines) {
  return iota(dev, lines.size()) / lines.extent(1);
}

/// The inverse of `lines_of`, for one axis.
Span<float> from_lines(const Span<float>& lines, const Batch& x, int axis) {
  int64_t inner = 1;
  for (int d = axis + 1; d < 4; ++d) inner *= x.extent(d);
  return evaluate(lines.reshape(x.size() / inner / x.extent(axis), inner, x.extent(axis))
                      .permuted(0, 2, 1))
      .reshape(x.size());
}

template <class... Each>
void add_reductions(Cases& cases, const Sizes4& shape, Each... axes) {
  const int64_t results = shape[0] * shape[1] * shape[2] * shape[3] / (shape[axes] * ...);
  const std::vector list{axes...};
  add<float>(
      cases, "sum_axes", shape, fmt::format("x.sum(({},))", fmt::join(list, ",")), results,
      [=](const Batch& x, const Span<float>& out) { sum(x, Axes{axes...}, out); },
      [=](const Device& dev, const Batch& x) -> Span<float> {
        const auto lines = lines_of(x, list);
        return reduce_by_key(line_numbers(dev, lines), lines.reshape(x.size())).second;
      });
  if (sizeof...(axes) > 1) return;
  add<int64_t>(
      cases, "argmax_axis", shape, fmt::format("x.argmax({})", list[0]), results,
      [=](const Batch& x, const Span<int64_t>& out) { argmax(x, Axes{axes...}, out); },
      [=](const Device&, const Batch& x) -> Span<int64_t> {
        return top_k(lines_of(x, list), 1).second.col(0);
      });
}

void add_lines(Cases& cases, const Sizes4& shape, int axis) {
  const int64_t size = shape[0] * shape[1] * shape[2] * shape[3];
  add_reductions(cases, shape, axis);
  add<float>(
      cases, "scan_axis", shape, fmt::format("x.cumsum({})", axis), size,
      [=](const Batch& x, const Span<float>& out) { inclusive_scan(x, Axes{axis}, out); },
      [=](const Device& dev, const Batch& x) {
        const auto lines = lines_of(x, {axis});
        return from_lines(inclusive_scan_by_key(line_numbers(dev, lines), lines.reshape(size)), x,
                          axis);
      });
  add<float>(
      cases, "sort_axis", shape, fmt::format("x.sort(dim={}, stable=True)", axis), size,
      [=](const Batch&, const Span<float>& out) {
        sort(out.reshape(shape[0], shape[1], shape[2], shape[3]), Axes{axis});
      },
      [=](const Device& dev, const Batch& x) {
        const auto lines = lines_of(x, {axis});
        sort(zip(evaluate(line_numbers(dev, lines)), lines.reshape(size)));
        return from_lines(lines.reshape(size), x, axis);
      });
}

void add_top_of_rows(Cases& cases, const Sizes4& shape, int64_t k) {
  const int64_t rows = shape[0] * shape[1] * shape[2];
  add<float>(
      cases, "top_k_rows", shape, fmt::format("x.topk({})", k), rows * k,
      [=](const Batch& x, const Span<float>& out) { copy(top_k(x, k).first, out); },
      [=](const Device&, const Batch& x) -> Span<float> {
        const Span<float, 2> lines = lines_of(x, {3});
        sort_rows(lines, descending);
        return evaluate(lines.tile({0, 0}, {rows, k})).reshape(rows * k);
      });
}

void add_moves(Cases& cases, const Sizes4& shape) {
  const int64_t size = shape[0] * shape[1] * shape[2] * shape[3];
  const auto at = [=](const Batch& x, const Index& i) { return x.reshape(size)[i]; };
  add<float>(
      cases, "permuted", shape, "x.permute(0, 2, 3, 1).contiguous()", size,
      [=](const Batch& x, const Span<float>& out) { copy(x.permuted(0, 2, 3, 1), out); },
      [=](const Device& dev, const Batch& x) -> Span<float> {
        return evaluate(generate(dev, size, [&](Index i) {
          const Index channels = param(shape[1]), pixels = param(shape[2] * shape[3]);
          return at(x, (i / channels / pixels * channels + i % channels) * pixels +
                           i / channels % pixels);
        }));
      });
  add<float>(
      cases, "broadcast", shape, "x + row", size,
      [=](const Batch& x, const Span<float>& out) { copy(x + x.row(0).row(0).row(0), out); },
      [=](const Device& dev, const Batch& x) -> Span<float> {
        return evaluate(
            generate(dev, size, [&](Index i) { return at(x, i) + at(x, i % param(shape[3])); }));
      });
}

}  // namespace

void add_axis_cases(Cases& cases) {
  for (const Sizes4& images : {Sizes4{64, 3, 224, 224}, Sizes4{250, 96, 55, 55}}) {
    add_reductions(cases, images, 0, 2, 3);
    add_reductions(cases, images, 2, 3);
    for (const int axis : {0, 1, 3}) add_lines(cases, images, axis);
    add_moves(cases, images);
  }
  for (const Sizes4& matrix : {Sizes4{1, 1, 1000, 1001}, Sizes4{1, 1, 50'000, 768},
                               Sizes4{1, 1, 600, 50'257}, Sizes4{1, 1, 5'000'011, 7}}) {
    for (const int axis : {2, 3}) add_lines(cases, matrix, axis);
    add_top_of_rows(cases, matrix, std::min<int64_t>(matrix[3] / 3, 40));
  }
}

}  // namespace knap::bench
