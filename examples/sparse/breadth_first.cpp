// Each vertex's distance from one, in a graph whose edges go from a matrix's rows to its columns.
// One level is recorded, and replayed until the frontier is empty.
//
// usage: breadth_first MATRIX.mtx [VERTEX]
#include <fmt/format.h>

#include <knap/knap.hpp>
#include <knap/queue.hpp>

#include "../arguments.hpp"
#include "matrix_market.hpp"

using namespace knap;

/// -1 for a vertex that cannot be reached.
std::vector<int> distances_on(const Device& dev, const example::SparseMatrix& matrix, int source) {
  const auto starts = dev.upload(matrix.starts), neighbours = dev.upload(matrix.columns);
  const auto distances = evaluate(select(iota(dev, matrix.rows) == source, 0, -1));
  const Queue<int> frontier(dev, matrix.rows), reached(dev, matrix.rows);
  frontier.assign(dev.upload({source}));

  const Recording level = dev.record([&] {
    reached.clear();
    for_each(frontier.elements(), [&](auto vertex) {
      const Var<int> distance = atomic_load(distances[vertex]) + 1;
      for (auto edge : range(starts[vertex], starts[vertex + 1])) {
        const Var<int> next = neighbours[edge];
        // Of the items that reach a new vertex, one wins.
        if_(atomic_load(distances[next]) < 0 &&
                atomic_compare_exchange(distances[next], -1, distance) < 0,
            [&] { reached.push(next); });
      }
    });
    frontier.assign(reached.elements());
  });
  level.replay_while(frontier.count());
  return distances.download();
}

std::vector<int> distances_on_host(const example::SparseMatrix& matrix, int source) {
  std::vector<int> distances(matrix.rows, -1), queue{source};
  distances[source] = 0;
  for (size_t i = 0; i < queue.size(); ++i) {
    for (int k = matrix.starts[queue[i]]; k < matrix.starts[queue[i] + 1]; ++k) {
      if (distances[matrix.columns[k]] >= 0) continue;
      distances[matrix.columns[k]] = distances[queue[i]] + 1;
      queue.push_back(matrix.columns[k]);
    }
  }
  return distances;
}

int main(int argc, char** argv) try {
  if (argc != 2 && argc != 3) throw Error("usage: breadth_first MATRIX.mtx [VERTEX]");
  const example::SparseMatrix matrix = example::read_matrix_market(argv[1]);
  if (matrix.rows != matrix.cols || matrix.rows == 0)
    throw Error(fmt::format("a matrix of {} by {} is no graph", matrix.rows, matrix.cols));
  const int source =
      argc == 3 ? example::whole_number(argv[2], "the vertex", 1, matrix.rows) - 1 : 0;

  const std::vector<int> distances = distances_on(Device::open(), matrix, source);
  fmt::print("{} of {} vertices are reached, in up to {} steps\n",
             matrix.rows - std::ranges::count(distances, -1), matrix.rows,
             std::ranges::max(distances));
  if (distances == distances_on_host(matrix, source)) return 0;
  throw Error("a plain loop finds other distances");
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
