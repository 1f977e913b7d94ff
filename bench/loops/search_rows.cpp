// Programs whose work-items take different paths, or read tables.
#include "loops/loops.hpp"

namespace knap::bench {

/// A node of a bounding volume hierarchy, in which node `n` has the children `2n` and `2n + 1`.
struct Box {
  Vec3f low, high;
};

}  // namespace knap::bench

KNAP_STRUCT(knap::bench::Box, low, high);

namespace knap::bench {
namespace {

constexpr int leaves = 1 << 15;

/// Small boxes in the unit cube, in the nodes from `leaves` on, split by each axis in turn.
std::vector<Box> hierarchy() {
  std::vector<Box> nodes(size_t{2} * leaves);
  const std::vector<float> random = random_floats(int64_t{3} * leaves, 1);
  for (size_t i = 0; i < leaves; ++i) {
    const Vec3f corner{random[3 * i], random[3 * i + 1], random[3 * i + 2]};
    nodes[leaves + i] = {corner, corner + Vec3f{0.01F, 0.01F, 0.01F}};
  }
  for (int span = leaves, axis = 0; span > 1; span /= 2, axis = (axis + 1) % 3) {
    for (auto first = nodes.begin() + leaves; first != nodes.end(); first += span)
      std::nth_element(first, first + span / 2, first + span,
                       [&](const Box& a, const Box& b) { return a.low[axis] < b.low[axis]; });
  }
  for (size_t n = leaves - 1; n > 0; --n) {
    for (int axis = 0; axis < 3; ++axis) {
      nodes[n].low[axis] = std::min(nodes[2 * n].low[axis], nodes[2 * n + 1].low[axis]);
      nodes[n].high[axis] = std::max(nodes[2 * n].high[axis], nodes[2 * n + 1].high[axis]);
    }
  }
  return nodes;
}

/// Narrows [near, far] to the part of a ray that is inside a box.
template <class Real>
void clip(const auto& box, const auto& origin, const auto& inverse, Real& near, Real& far) {
  using std::max, std::min;
  for (int axis = 0; axis < 3; ++axis) {
    const Real a = (box.low[axis] - origin[axis]) * inverse[axis];
    const Real b = (box.high[axis] - origin[axis]) * inverse[axis];
    near = max(near, min(a, b));
    far = min(far, max(a, b));
  }
}

float nearest_hit_loop(const Box* nodes, Vec3f origin, Vec3f towards) {
  const Vec3f inverse = Vec3f{1, 1, 1} / (towards - origin);
  std::array<int, 32> stack;
  stack[0] = 1;
  float nearest = 100;
  for (int depth = 1; depth > 0;) {
    const int node = stack[--depth];
    float near = 0, far = nearest;
    clip(nodes[node], origin, inverse, near, far);
    if (near > far) continue;
    if (node >= leaves) {
      nearest = near;
    } else {
      stack[depth++] = 2 * node;
      stack[depth++] = 2 * node + 1;
    }
  }
  return nearest;
}

/// Rays from random points in random directions, as after a bounce.
Result rays(const Device& dev) {
  constexpr int count = 20'011;
  const Kernel trace{"rays", [](View<const Box> nodes, View<const Vec3f> points, View<float> hits) {
                       const Var<Vec3f> origin = points[2 * item_id()];
                       const Var<Vec3f> inverse =
                           Vec3f{1, 1, 1} / (points[2 * item_id() + 1] - origin);
                       const Local<int> stack(32);
                       stack[0] = 1;
                       Var<int> depth = 1;
                       Var<float> nearest = 100;
                       while_([&] { return depth > 0; },
                              [&] {
                                depth -= 1;
                                const Var<int> node = stack[depth];
                                Var<float> near = 0, far = nearest;
                                clip(nodes[node], origin, inverse, near, far);
                                if_(near > far, [&] { continue_(); });
                                if_(node >= leaves, [&] { nearest = near; }).else_([&] {
                                  stack[depth] = 2 * node;
                                  stack[depth + 1] = 2 * node + 1;
                                  depth += 2;
                                });
                              });
                       hits[item_id()] = nearest;
                     }};
  const Buffer<Box> nodes = dev.upload(hierarchy());
  const Buffer<float> random = dev.upload(random_floats(int64_t{6} * count, 2));
  const auto points =
      native::wrap(dev, reinterpret_cast<Vec3f*>(native::pointer(random)), 2 * count);
  const auto hits = dev.alloc<float>(count), wanted = dev.alloc<float>(count);
  return race_loop(
      dev, [&] { dev.launch(trace, Items{count}, nodes, points, hits); },
      [&, tree = native::pointer(nodes), ends = native::pointer(points),
       to = native::pointer(wanted)] {
        for (int64_t i = 0; i < count; ++i)
          to[i] = nearest_hit_loop(tree, ends[2 * i], ends[2 * i + 1]);
      },
      [&] { return are_close(native::pointer(hits), native::pointer(wanted), count, 1e-5F); });
}

constexpr int bases = 50;

int edit_distance_loop(const uint8_t* a, const uint8_t* b) {
  std::array<int, bases + 1> row;
  for (int j = 0; j <= bases; ++j) row[j] = j;
  for (int i = 0; i < bases; ++i) {
    int diagonal = row[0];
    row[0] = i + 1;
    for (int j = 0; j < bases; ++j) {
      const int best =
          std::min(std::min(row[j], row[j + 1]) + 1, diagonal + (a[i] != b[j] ? 1 : 0));
      diagonal = row[j + 1];
      row[j + 1] = best;
    }
  }
  return row[bases];
}

/// Levenshtein's distance between pairs of short DNA reads.
Result edit_distance(const Device& dev) {
  constexpr int64_t pairs = 5003;
  using Reads = View<const uint8_t, 2>;
  const Kernel compare{"edit_distance", [](Reads a, Reads b, View<int> distances) {
                         const Index pair = item_id();
                         const Local<int> row(bases + 1);
                         for (auto j : range(bases + 1)) row[j] = j;
                         for (auto i : range(bases)) {
                           Var<int> diagonal = row[0];
                           row[0] = i + 1;
                           for (auto j : range(bases)) {
                             const Var<int> best =
                                 min(min(row[j], row[j + 1]) + 1,
                                     diagonal + cast<int>(a(pair, i) != b(pair, j)));
                             diagonal = row[j + 1];
                             row[j + 1] = best;
                           }
                         }
                         distances[pair] = row[bases];
                       }};
  const auto a = random_integers<uint8_t>(dev, pairs * bases, 4, 1).reshape(pairs, bases);
  const auto b = random_integers<uint8_t>(dev, pairs * bases, 4, 2).reshape(pairs, bases);
  const auto distances = dev.alloc<int>(pairs), wanted = dev.alloc<int>(pairs);
  return race_loop(
      dev, [&] { dev.launch(compare, Items{pairs}, a, b, distances); },
      [&, left = native::pointer(a), right = native::pointer(b), to = native::pointer(wanted)] {
        for (int64_t i = 0; i < pairs; ++i)
          to[i] = edit_distance_loop(left + i * bases, right + i * bases);
      },
      [&] { return distances.download() == wanted.download(); });
}

/// The CRC-32 of each of many records, whose lengths run from a few bytes to a few thousand.
Result checksums(const Device& dev) {
  constexpr int records = 20'011;
  std::vector<uint32_t> remainders;
  for (uint32_t byte = 0; byte < 256; ++byte) {
    remainders.push_back(byte);
    for (int bit = 0; bit < 8; ++bit)
      remainders[byte] = (remainders[byte] >> 1) ^ ((remainders[byte] & 1) * 0xEDB88320U);
  }
  std::vector<int> starts{0};
  for (const float each : random_floats(records, 1))
    starts.push_back(starts.back() + static_cast<int>(20 / (each + 0.005F)));
  const Kernel crc{"crc", [](View<const uint8_t> bytes, View<const int> start,
                             View<const uint32_t> table, View<uint32_t> sums) {
                     const Index r = item_id();
                     Var<uint32_t> total = ~0U;
                     for (auto i : range(start[r], start[r + 1]))
                       total = table[(total ^ bytes[i]) & 255U] ^ (total >> 8);
                     sums[r] = ~total;
                   }};
  const auto bytes = random_integers<uint8_t>(dev, starts.back(), 256, 2);
  const auto start = dev.upload(starts);
  const auto table = dev.upload(remainders);
  const auto sums = dev.alloc<uint32_t>(records), wanted = dev.alloc<uint32_t>(records);
  return race_loop(
      dev, [&] { dev.launch(crc, Items{records}, bytes, start, table, sums); },
      [&, from = native::pointer(bytes), to = native::pointer(wanted)] {
        for (int r = 0; r < records; ++r) {
          uint32_t total = ~0U;
          for (int i = starts[r]; i < starts[r + 1]; ++i)
            total = remainders[(total ^ from[i]) & 255U] ^ (total >> 8);
          to[r] = ~total;
        }
      },
      [&] { return sums.download() == wanted.download(); });
}

}  // namespace

std::vector<Row> search_loop_rows() {
  return {{"rays", rays}, {"edit_distance", edit_distance}, {"checksums", checksums}};
}

}  // namespace knap::bench
