// softmax(Q Kᵀ / sqrt(width)) V with tiles, for arrays of (heads, length, width). The scores never
// leave the registers: each row keeps its largest score so far, and rescales its sums when that
// grows.
#pragma once

#include <knap/knap.hpp>
#include <knap/tiles.hpp>
#include <numbers>

namespace example {

using namespace knap;

struct AttentionShape {
  int queries, keys, width, stages, items;
};

/// Returns a function that queues the work.
template <class T>
auto flash_attention(const Device& dev, AttentionShape s) {
  using In = View<const T, 3>;
  const auto body = [s](In q, In k, In v, View<T, 3> out) {
    constexpr float infinity = std::numeric_limits<float>::infinity();
    const float scale = std::numbers::log2e_v<float> / std::sqrt(static_cast<float>(s.width));
    const auto rows = [&](const auto& m, const Index& tile, int count) {
      return box(m.row(group_id(0)), {tile * count, 0}, {count, s.width});
    };
    const auto boxes = [&](const Index& i) {
      return std::tuple{rows(k, i, s.keys), rows(v, i, s.keys)};
    };
    const auto rounds = pipeline((k.extent(1) + s.keys - 1) / s.keys, s.stages, boxes);
    const Slab<T> queries = stage(rows(q, group_id(1), s.queries));

    Tile<float> sum(s.queries, s.width), total(s.queries, 1), peak(s.queries, 1, -infinity);
    for (auto [i, keys, values] : rounds) {
      Tile<float> scores = product(queries, keys.transposed());
      const Var<int> present = cast<int>(min(k.extent(1) - i * s.keys, s.keys));
      if_(present < s.keys, [&] { scores = select(col_ids(scores) < present, scores, -infinity); });
      const auto larger = [](auto a, auto b) { return max(a, b); };
      const Tile<float> next = max(peak, reduce_rows(scores, -infinity, larger) * scale);
      const Tile<float> weights = exp2(scores * scale - next), shrink = exp2(peak - next);
      total = total * shrink + reduce_rows(weights, 0.0F, std::plus<>{});
      sum = product(cast<T>(weights), values, sum * shrink);
      peak = next;
    }
    copy(cast<T>(sum / total), rows(out, group_id(1), s.queries));
  };
  const Kernel kernel{"flash_attention", body, {.math = Math::fast}};
  using Input = const Span<const T, 3>&;
  return [=](Input q, Input k, Input v, const Span<T, 3>& out) {
    const int64_t tiles = (q.extent(1) + s.queries - 1) / s.queries;
    dev.launch(kernel, Groups{{q.extent(0), tiles}, {1, s.items}}, q, k, v, out);
  };
}

}  // namespace example
