// Each vertex's distance from one, in a graph whose edges go from a matrix's rows to its columns.
// One level is recorded and then replayed, and the queue's bounds stay on the device.
//
// usage: breadth_first MATRIX.mtx [VERTEX]
#include <fmt/format.h>

#include <knap/knap.hpp>

#include "../arguments.hpp"
#include "matrix_market.hpp"

using namespace knap;

template <template <class, int> class Array>
struct Graph {
  Array<const int, 1> starts, neighbours;
};

/// The part of the queue that is at this distance.
struct Level {
  int begin, end, distance;
};
KNAP_STRUCT(Level, begin, end, distance);

void expand(Graph<View> graph, View<const Level> current, View<int> queue, View<int> queued,
            View<int> distances) {
  const Var<Level> level = current[0];
  for (auto i : parallel(range(level.begin, level.end))) {
    const Var<int> vertex = queue[i];
    for (auto next : graph.neighbours.slice(graph.starts[vertex], graph.starts[vertex + 1])) {
      // Of the items that reach a new vertex, one wins.
      if_(atomic_load(distances[next]) < 0 &&
              atomic_compare_exchange(distances[next], -1, level.distance + 1) < 0,
          [&] { queue[atomic_add(queued[0], 1)] = next; });
    }
  }
}

void advance(View<Level> current, View<const int> queued) {
  current[0] = Var<Level>{current[0].end, queued[0], current[0].distance + 1};
}

/// -1 for a vertex that cannot be reached.
std::vector<int> distances_on(const Device& dev, const example::SparseMatrix& matrix, int source) {
  const Graph<Span> graph{dev.upload(matrix.starts), dev.upload(matrix.columns)};
  const auto distances = evaluate(
      generate(dev, matrix.rows, [&](Index i) { return select(i == param(source), 0, -1); }));
  const auto queue = dev.alloc<int>(matrix.rows), queued = dev.upload({1});
  const auto current = dev.upload({Level{0, 1, 0}});
  queue.slice(0, 1).upload({source});

  const Recording step = dev.record([&] {
    dev.launch(Kernel{"expand", expand}, Groups{std::min(matrix.rows / 1024 + 1, 1024), 128}, graph,
               current, queue, queued, distances);
    dev.launch(Kernel{"advance", advance}, Items{1}, current, queued);
  });
  for (Level level{0, 1, 0}; level.begin < level.end; level = current.read(0)) {
    for (int i = 0; i < 16; ++i) step.replay();  // a step past the last does nothing
  }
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
