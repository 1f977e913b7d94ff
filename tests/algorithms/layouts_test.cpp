// The calls that follow the memory's order, on views of every orientation and alignment.
#include "algorithms/algorithms.hpp"

namespace knap::test {
namespace {

TEST_P(Conformance, CopiesOfTransposedViews) {
  for (const auto& [rows, columns] : {std::pair{67, 131}, {3, 2050}, {2050, 2}, {1, 9}}) {
    const auto m = dev.upload(counting<int>(rows * columns)).reshape(rows, columns);
    const auto wanted = tabulate<int>(rows * columns, [&, rows = rows, columns = columns](int i) {
      return i % rows * columns + i / rows;
    });
    EXPECT_TRUE(same(evaluate(m.transposed()).download(), wanted));
    const auto flat = dev.alloc<int>(rows * columns);
    copy(m.transposed(), flat);
    EXPECT_TRUE(same(flat.download(), wanted));
    const auto turned = dev.alloc<int>(columns, rows);
    copy(m, turned.transposed());
    EXPECT_TRUE(same(turned.download(), wanted));
    const auto again = dev.alloc<int>(columns, rows);
    copy(turned.transposed(), again.transposed());
    EXPECT_TRUE(same(again.download(), wanted));
  }
}

TEST_P(Conformance, FoldsOfColumnsAndTilesKeepTheirOrder) {
  for (const auto& [rows, columns] : {std::pair{3001, 3}, {70, 130}, {5, 1100}}) {
    const std::vector<Affine> host = random_maps(rows * columns);
    const auto m = dev.upload(host).reshape(rows, columns);
    std::vector<Affine> of_columns(columns, {1, 0});
    std::vector<Affine> of_tile_rows(rows - 1, {1, 0});
    std::vector<uint32_t> sums(columns, 7);
    for (int i = 0; i < rows * columns; ++i) {
      of_columns[i % columns] = then(of_columns[i % columns], host[i]);
      sums[i % columns] += host[i].shift;
      if (i >= columns && i % columns > 0)
        of_tile_rows[i / columns - 1] = then(of_tile_rows[i / columns - 1], host[i]);
    }
    EXPECT_TRUE(same(reduce_rows(m.transposed(), Affine{1, 0}, then).download(), of_columns));
    EXPECT_TRUE(
        same(reduce_rows(m.tile({1, 1}, {rows - 1, columns - 1}), Affine{1, 0}, then).download(),
             of_tile_rows));
    const auto shifts = transform(m.transposed(), [](const Var<Affine>& f) { return f.shift; });
    EXPECT_TRUE(same(reduce_rows(shifts, 7U, std::plus<>{}).download(), sums));
    EXPECT_EQ(sum(shifts), std::accumulate(sums.begin(), sums.end(), -7U * columns));
    EXPECT_EQ(reduce(m.transposed(), Affine{1, 0}, then),
              std::accumulate(of_columns.begin(), of_columns.end(), Affine{1, 0}, then));
  }
}

TEST_P(Conformance, ScansAndCopiesAtEveryAlignment) {
  constexpr int size = 30'001;
  const auto ones = dev.upload(std::vector<int>(size + 3, 1));
  for (const auto& [from, to] : {std::pair{1, 0}, {0, 2}, {3, 3}}) {
    const auto out = dev.zeros<int>(size + 4);
    const auto part = out.slice(to, to + size);
    inclusive_scan(ones.slice(from, from + size), part);
    EXPECT_TRUE(same(part.download(), counting<int>(size, 1)));
    EXPECT_EQ(out.read(to + size), 0);
    copy(part, ones.slice(from, from + size));
    EXPECT_TRUE(same(ones.slice(from, from + size).download(), counting<int>(size, 1)));
    fill(ones, 1);
  }
}

}  // namespace
}  // namespace knap::test
