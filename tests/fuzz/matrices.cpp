// Each step is a `matmul`, an `attention`, or a kernel of random tile operations.
#include "support/matrices.hpp"
#include "fuzz/data.hpp"
#include "ir/errors.hpp"

namespace knap::fuzz {
namespace {

using test::doubles_of;
using test::largest_error;

/// A matrix on the host, which is zero outside its edges.
struct Plain {
  double at(int row, int col) const {
    return row >= 0 && row < rows && col >= 0 && col < cols ? values[row * cols + col] : 0;
  }

  int64_t rows, cols;
  std::vector<double> values;
};

class MatrixRun : DataRun {
 public:
  using DataRun::DataRun;

  std::string step(Dice dice) {
    const int call = dice.below(5);
    const auto of_type = [&]<class T>(T) {
      if constexpr (!std::integral<T>) {
        if (call == 0) return attends<T>(dice);
      }
      return call < 3 ? multiplies<T>(dice) : runs_tiles<T>(dice);
    };
    switch (dice.below(6)) {
      case 0: return of_type(float{});
      case 1: return of_type(int8_t{});
      case 2:
      case 3: return of_type(bfloat16{});
      default: return of_type(float16{});
    }
  }

 private:
  int any_side(int most) {
    const int side = data_.below(data_.one_of({3, 20, most, most}));
    return data_.below(2) == 0 ? side : (side + 15) / 16 * 16;
  }

  /// Matrices that may be padded, unaligned or stored column by column.
  template <class T>
  Span<T, 4> any_heads(int heads, int rows, int cols, bool is_whole) {
    const bool is_turned = data_.below(3) == 0;
    if (is_turned) std::swap(rows, cols);
    const int before = data_.one_of({0, 0, 0, 1, 16}), after = data_.one_of({0, 0, 16});
    const Span<T, 4> all = test::random_array<T, 4>(dev_, {1, heads, rows, before + cols + after},
                                                    data_.below(INT32_MAX), is_whole)
                               .tile({0, 0, 0, before}, {1, heads, rows, cols});
    return is_turned ? all.permuted(0, 1, 3, 2) : all;
  }
  template <class T>
  Span<T, 3> any_matrices(int batch, int rows, int cols) {
    return any_heads<T>(batch, rows, cols, true).row(0);
  }

  static std::string verdict(double error, double allowed, const std::string& what) {
    return error <= allowed ? "" : fmt::format("{} is off by {}", what, error);
  }

  template <class T>
  std::string multiplies(Dice& dice) {
    using Sum = detail::ProductOf<T>;
    const int batch = data_.one_of({1, 1, 3}), rows = any_side(200 / batch), cols = any_side(200);
    const int depth = any_side(rows * cols < 1000 ? 3000 : 150), form = dice.below(3);
    const auto a = any_matrices<T>(data_.one_of({batch, batch, 1}), rows, depth);
    const auto b =
        any_matrices<T>(a.extent(0) == 1 ? batch : data_.one_of({batch, 1}), depth, cols);
    const auto c = any_matrices<Sum>(batch, rows, cols);
    std::vector<double> wanted =
        test::product_on_host(doubles_of(a), doubles_of(b), batch, rows, cols, depth);
    const std::vector<double> before = doubles_of(c);
    for (size_t i = 0; i < wanted.size() && form > 0; ++i)
      wanted[i] = (form == 1 ? before[i] : 0) - wanted[i];
    if (form == 0) copy(matmul(a, b), c);
    if (form == 1) c -= matmul(a, b);
    if (form == 2) copy(matmul(a, cast<T>(-b)), c);
    return verdict(largest_error(doubles_of(c), wanted), 0,
                   fmt::format("form {} of {} products of {} x {} x {}, of {} bytes,", form, batch,
                               rows, cols, depth, sizeof(T)));
  }

  template <class T>
  std::string attends(Dice& dice) {
    const int width = dice.one_of({8, 21, 32, 64}), value_width = dice.one_of({width, width, 40});
    const bool is_causal = dice.below(2) == 0;
    const int key_heads = 1 + data_.below(2), heads = key_heads * (1 + data_.below(2));
    const int queries = any_side(140), keys = any_side(queries < 4 ? 2500 : 140);
    const auto array = [&](int count, int length, int across) {
      return any_heads<T>(count, length, across, false);
    };
    const auto q = array(heads, queries, width), k = array(key_heads, keys, width),
               v = array(key_heads, keys, value_width);
    const double scale = data_.one_of({0.2, 3.0, -1.0});
    const auto wanted = test::attention_on_host(
        doubles_of(q), doubles_of(k), doubles_of(v),
        {1, heads, key_heads, queries, keys, width, value_width}, is_causal, scale);
    return verdict(
        largest_error(doubles_of(evaluate(attention(q, k, v, {is_causal, scale}))), wanted),
        std::same_as<T, bfloat16>  ? 1e-2
        : std::same_as<T, float16> ? 2e-3
                                   : 2e-5,
        fmt::format("an attention of {} x {} x {} x {}, of {} bytes,", queries, keys, width,
                    value_width, sizeof(T)));
  }

  /// A loop that adds up products of boxes, with random steps after each.
  struct TileLoop {
    int items, rows, cols, depth, stages;
    bool turns_a, turns_b;
    std::vector<int> steps;
  };
  static constexpr int kinds_of_step = 7;

  template <class T, class Sum>
  static void trace(const TileLoop& t, View<const T, 2> a, View<const T, 2> b, View<Sum, 2> c,
                    const Var<int>& rounds, const Var<int>& shift) {
    const auto boxes = [&](const Index& i) {
      const Index k = i * t.depth + shift;
      return std::tuple{
          t.turns_a ? box(a.transposed(), {0, k}, {t.rows, t.depth})
                    : box(a, {0, k}, {t.rows, t.depth}),
          t.turns_b ? box(b, {0, k}, {t.cols, t.depth}) : box(b, {k, 0}, {t.depth, t.cols})};
    };
    Tile<Sum> sum(t.rows, t.cols);
    const auto round = [&](const Index& i, const Slab<T>& x, const Slab<T>& given) {
      const Slab<T> y = t.turns_b ? given.transposed() : given;
      sum = product(x, y, sum);
      const auto larger = [](auto p, auto q) { return max(p, q); };
      for (const int step : t.steps) {
        if (step == 0) sum = select(row_ids(sum) < col_ids(sum), sum, -sum);
        if (step == 1) sum -= reduce_rows(sum, Sum{}, larger);
        if (step == 2) if_(i % 2 == 0, [&] { sum = product(x, y, sum); });
        if (step == 3) sum = max(sum, product(x, y));
        if (step == 4) sum = product(Tile(std::get<0>(boxes(i))), y, sum);
        if (step == 5) sum = product(stage(Tile(std::get<0>(boxes(i)))), y, sum);
        if (step == 6) copy(sum, box(c, {0, shift}, {t.rows, t.cols}));
      }
    };
    if (t.stages > 0) {
      for (auto [i, x, y] : pipeline(rounds, t.stages, boxes)) round(i, x, y);
    } else {
      for (const auto& i : range(Index(rounds)))
        round(i, stage(std::get<0>(boxes(i))), stage(std::get<1>(boxes(i))));
    }
    copy(sum, box(c, {0, shift}, {t.rows, t.cols}));
  }

  static double after_step(int step, double sum, double term, bool is_above, double largest,
                           int round) {
    if (step == 0) return is_above ? sum : -sum;
    if (step == 1) return sum - largest;
    if (step == 3) return std::max(sum, term);
    return step == 6 || (step == 2 && round % 2 == 1) ? sum : sum + term;
  }

  /// One row of the loop's tile.
  static std::vector<double> row_on_host(const TileLoop& t, const Plain& a, const Plain& b, int row,
                                         int rounds, int shift) {
    std::vector<double> sums(t.cols);
    for (int i = 0; i < rounds; ++i) {
      std::vector<double> terms(t.cols);
      for (int col = 0; col < t.cols; ++col) {
        for (int k = i * t.depth + shift; k < (i + 1) * t.depth + shift; ++k)
          terms[col] +=
              (t.turns_a ? a.at(k, row) : a.at(row, k)) * (t.turns_b ? b.at(col, k) : b.at(k, col));
        sums[col] += terms[col];
      }
      for (const int step : t.steps) {
        const double largest = std::max(std::ranges::max(sums), 0.0);
        for (int col = 0; col < t.cols; ++col)
          sums[col] = after_step(step, sums[col], terms[col], row < col, largest, i);
      }
    }
    return sums;
  }

  template <class T>
  std::string runs_tiles(Dice& dice) {
    using Sum = detail::ProductOf<T>;
    const int items = dice.one_of({32, 64, 96, 128, 128, 128, 256});
    TileLoop t{items,
               dice.below(3) == 0 ? 16 * (1 + dice.below(4)) : items / 2,
               16 * (1 + dice.below(3)),
               dice.one_of({16, 32, 32, 48}),
               dice.below(5),
               dice.below(3) == 0,
               dice.below(2) == 0,
               {}};
    for (int left = dice.below(4); left > 0; --left) t.steps.push_back(dice.below(kinds_of_step));
    const int rounds = data_.below(7), shift = data_.one_of({0, 0, 0, 16, -16, 3});
    const auto matrix = [&]<class U>(U, int rows, int cols, bool is_turned) {
      if (is_turned) std::swap(rows, cols);
      const auto near = [&](int side) {
        return std::max(side + data_.one_of({0, 0, 16, -16, -5}), 0);
      };
      rows = near(rows);
      return any_matrices<U>(1, rows, near(cols)).row(0);
    };
    const auto a = matrix(T{}, t.rows, rounds * t.depth, t.turns_a),
               b = matrix(T{}, rounds * t.depth, t.cols, t.turns_b);
    const auto c = matrix(Sum{}, t.rows, t.cols, false);
    const auto plain = [](const auto& m) { return Plain{m.extent(0), m.extent(1), doubles_of(m)}; };
    const Plain left = plain(a), right = plain(b);
    Plain wanted = plain(c);
    for (int row = 0; row < std::min<int64_t>(t.rows, wanted.rows); ++row) {
      const std::vector<double> sums = row_on_host(t, left, right, row, rounds, shift);
      for (int col = std::max(shift, 0); col < std::min<int64_t>(t.cols + shift, wanted.cols);
           ++col)
        wanted.values[row * wanted.cols + col] = sums[col - shift];
    }
    using In = View<const T, 2>;
    const Kernel<void(In, In, View<Sum, 2>, Var<int>, Var<int>)> kernel{
        "tiles", std::bind_front(trace<T, Sum>, t)};
    try {
      dev_.launch(kernel, Groups{1, items}, a, b, c, rounds, shift);
    } catch (const ir::DoesNotFit&) {
      return "";
    }
    return verdict(
        largest_error(doubles_of(c), wanted.values), 0,
        fmt::format(
            "a loop of {} x {} x {}, of {} bytes, with {} items, {} stages and the steps {},",
            t.rows, t.cols, t.depth, sizeof(T), items, t.stages, t.steps));
  }
};

}  // namespace

std::string run_matrices(const Program& program, uint64_t data_seed, const Device& dev) {
  return run_each_step<MatrixRun>(program, data_seed, dev);
}

}  // namespace knap::fuzz
