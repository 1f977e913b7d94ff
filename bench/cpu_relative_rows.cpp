// Calls on `cpu` whose peer is knap itself, doing an easier job on as many bytes.
#include <thread>

#include "loops/loops.hpp"

namespace knap::bench {
namespace {

constexpr int64_t rows = 4100;
constexpr int64_t columns = 4001;

Result race_easier(const Device& dev, const std::function<void()>& ours, std::string peer,
                   const std::function<void()>& easier, const std::function<bool()>& is_right) {
  ours();
  require(is_right(), "beside " + peer);
  return race(on_device(dev, ours), std::move(peer), on_device(dev, easier), 11);
}

/// `view(matrix)` is the array whose rows are summed.
Result row_sums(const Device& dev, const auto& view) {
  const auto matrix =
      evaluate(transform(random_integers<int>(dev, rows * columns, 100, 1), [](auto v) {
        return cast<float>(v);
      })).reshape(rows, columns);
  const auto summed = view(matrix);
  const auto sums = reduce_rows(summed, 0.0F, std::plus<>{});
  const auto total = dev.alloc<float>(1);
  return race_easier(
      dev, [&] { reduce_rows(summed, 0.0F, std::plus<>{}, sums); }, "its sum",
      [&] { sum(matrix, total); },
      [&] {
        return sums.download() == reduce_rows(evaluate(summed), 0.0F, std::plus<>{}).download();
      });
}

Result column_sums(const Device& dev) {
  return row_sums(dev, [](const auto& m) { return m.transposed(); });
}

Result tile_sums(const Device& dev) {
  return row_sums(dev, [](const auto& m) { return m.tile({1, 1}, {rows - 2, columns - 2}); });
}

Result generated_sums(const Device& dev) {
  return row_sums(dev, [&](const auto& m) {
    return generate(dev, {rows, columns}, [m](Index r, Index c) { return m(r, c); });
  });
}

Result transposed_copy(const Device& dev) {
  const auto in = evaluate(iota<int>(dev, rows * columns)).reshape(rows, columns);
  const auto out = dev.alloc<int>(columns, rows), plain = dev.alloc<int>(rows, columns);
  return race_easier(
      dev, [&] { copy(in.transposed(), out); }, "a plain copy", [&] { copy(in, plain); },
      [&] { return out.download() == in.transposed().download(); });
}

Result weighted_histogram(const Device& dev) {
  const auto keys = random_integers<int>(dev, rows * columns, 6, 1);
  const Buffer<float> both = dev.upload(random_floats(2 * rows * columns, 2));
  const auto weights = both.slice(0, keys.size());
  const auto sums = dev.alloc<float>(6), total = dev.alloc<float>(1);
  return race_easier(
      dev, [&] { histogram(keys, weights, 6, sums); }, "its sum", [&] { sum(both, total); },
      [&] { return nearly_equal({sum(sums)}, {sum(weights)}, 1e-3F); });
}

Result sums_of_runs(const Device& dev) {
  const auto keys = random_integers<int>(dev, rows * columns, 1'600'000, 1);
  sort(keys);
  const auto values = random_integers<int>(dev, keys.size(), 100, 2);
  const auto firsts = dev.alloc<int>(keys.size()), sums = dev.alloc<int>(keys.size());
  int64_t runs = 0;
  return race_easier(
      dev, [&] { runs = reduce_by_key(keys, values, std::plus<>{}, zip(firsts, sums)); },
      "its scan", [&] { inclusive_scan(values, std::plus<>{}, sums); },
      [&] { return sum(sums.slice(0, runs)) == sum(values); });
}

Result sort_by_lambda(const Device& dev) {
  const auto in = evaluate(generate(dev, 1 << 22, [](Index i) { return Random{1, i}.bits(); }));
  const auto keys = evaluate(in), wanted = evaluate(in);
  const auto by_radix = [&] { copy(in, wanted), sort(wanted); };
  by_radix();
  return race_easier(
      dev, [&] { copy(in, keys), sort(keys, [](auto a, auto b) { return a < b; }); },
      "its radix sort", by_radix, [&] { return keys.download() == wanted.download(); });
}

Result one_column(const Device& dev) {
  constexpr int n = 2'000'000;
  const Kernel root{"root", [](View<const float, 2> in, View<float, 2> out) {
                      out(item_id(0), item_id(1)) = sqrt(in(item_id(0), item_id(1)));
                    }};
  const Buffer<float> in = dev.upload(random_floats(n, 1));
  const auto out = dev.alloc<float>(n), wanted = dev.alloc<float>(n);
  const auto in_rows_of = [&](int length, const Span<float>& to) {
    dev.launch(root, Items{n / length, length}, in.reshape(n / length, length),
               to.reshape(n / length, length));
  };
  in_rows_of(1000, wanted);
  return race_easier(
      dev, [&] { in_rows_of(1, out); }, "rows of 1,000", [&] { in_rows_of(1000, wanted); },
      [&] { return out.download() == wanted.download(); });
}

/// The mean of many launches, because a few long waits would hide behind a median.
Result busy_launch(const Device& dev) {
  constexpr int launches = 2000;
  const Kernel add{"add", [](View<float> x) { x[item_id()] += 1; }};
  const auto x = dev.zeros<float>(20'000);
  const Timed all = on_host([&] {
    for (int i = 0; i < launches; ++i) dev.launch(add, Items{x.size()}, x);
  });
  const Timed idle = [&] { return all() / launches; };
  const Timed busy = [&] {
    const std::jthread neighbour([](const std::stop_token& token) {
      while (!token.stop_requested()) continue;
    });
    return idle();
  };
  return race(busy, "the same on an idle machine", idle, 11);
}

}  // namespace

std::vector<Row> cpu_relative_rows() {
  return {{"column_sums", column_sums},
          {"tile_sums", tile_sums},
          {"generated_sums", generated_sums},
          {"transposed_copy", transposed_copy},
          {"weighted_histogram", weighted_histogram},
          {"reduce_by_key", sums_of_runs},
          {"sort_by_lambda", sort_by_lambda},
          {"one_column", one_column},
          {"busy_launch", busy_launch}};
}

}  // namespace knap::bench
