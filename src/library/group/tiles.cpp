#include "library/group/tiles.hpp"

namespace knap::library {

Tiling Tiling::of(const ArrayCall& call, const HostArray& in, int64_t stored_bytes,
                  TilePolicy policy) {
  constexpr int64_t max_operations = 6000;
  const Target& target = call.target();
  const auto per_item =
      static_cast<int>(std::clamp<int64_t>(max_operations / (in->cost + 1), 1, policy.per_item));
  const auto widest = static_cast<uint64_t>(std::max({in->widest_element, stored_bytes}));
  const int vector_width = call.is_on_gpu()
                               ? std::clamp<int>(ir::wide_bytes / std::bit_ceil(widest), 1,
                                                 std::bit_floor<unsigned>(per_item))
                               : 1;
  const int lanes = target.subgroup_size;
  return {lanes, policy.items / lanes, per_item / vector_width, vector_width};
}

std::vector<Var<int>> Tiling::offsets() const {
  const Var<int> first = subgroup::id() * run() + subgroup::lane() * vector_width;
  std::vector<Var<int>> all;
  for (int k = 0; k < per_item(); ++k)
    all.emplace_back(first + (k / vector_width * lanes * vector_width + k % vector_width));
  return all;
}

namespace {

Elements read_whole(const Array& in, const Tiling& tiling, const Index& first) {
  std::vector<Position> positions;
  for (const Var<int>& offset : tiling.offsets())
    positions.push_back({(first + offset).knap_ref()});
  return in.read(positions);
}

/// `last` is the offset of the last element that exists.
Element read_clamped(const Array& in, const Index& first, const Var<int>& offset,
                     const Var<int>& last) {
  const auto [value, is_kept] = in.read({{(first + min(offset, last)).knap_ref()}})[0];
  const ScalarRef is_inside = (offset <= last).knap_ref();
  return {value, detail::apply(ScalarOp::bit_and, Scalar::boolean,
                               {is_inside, is_kept.value_or(is_inside)})};
}

// Only the last tile is partial, so a loop through local memory saves code and registers.
Elements read_part(const Array& in, const Tiling& tiling, const Index& first, const Index& end) {
  const Var<int> last = cast<int>(end - first) - 1;
  const std::vector<Var<int>> offsets = tiling.offsets();
  Elements elements;
  constexpr int in_flight = 8;
  if (tiling.per_item() <= in_flight) {
    for (const Var<int>& offset : offsets)
      elements.push_back(read_clamped(in, first, offset, last));
    return elements;
  }
  const auto batches = static_cast<int>(divide_up(tiling.per_item(), in_flight));
  const ScratchArray values(detail::Space::local, in.layout(), int64_t{batches} * in_flight,
                            "part");
  const Local<int> are_kept(batches * in_flight);
  // The trip count is just `batches`, written opaquely so that no compiler unrolls the loop.
  for (const auto& batch : range(cast<int>(hidden_zero(last)) + batches)) {
    const int apart = tiling.lanes * tiling.vector_width;
    Elements some;
    for (int i = 0; i < in_flight; ++i) {
      const Var<int> k = batch * in_flight + i;
      some.push_back(read_clamped(
          in, first, offsets[0] + k / tiling.vector_width * apart + k % tiling.vector_width, last));
    }
    for (int i = 0; i < in_flight; ++i) {
      values.store(batch * in_flight + i, some[i].value);
      are_kept[batch * in_flight + i] = is_kept(some[i]);
    }
  }
  for (int k = 0; k < tiling.per_item(); ++k)
    elements.push_back({values.load(k), (are_kept[k] != 0).knap_ref()});
  return elements;
}

}  // namespace

void with_tile(const Array& in, const Tiling& tiling, const Index& first, const Index& end,
               const std::function<void(const Elements&)>& use) {
  if_(first + tiling.size() <= end, [&] { use(read_whole(in, tiling, first)); }).else_([&] {
    use(read_part(in, tiling, first, end));
  });
}

void each_tile(const Array& in, const Tiling& tiling, const Index& begin, const Index& end,
               const std::function<void(const Elements&)>& use) {
  const Index whole = (end - begin) / tiling.size();
  for (const auto& tile : range(whole)) use(read_whole(in, tiling, begin + tile * tiling.size()));
  const int width = std::min(tiling.vector_width, 4);
  const Tiling small{tiling.lanes, tiling.subgroups, std::clamp(8 / width, 1, tiling.rows), width};
  for (const auto& first : range(begin + whole * tiling.size(), end, small.size()))
    with_tile(in, small, first, end, use);
}

ItemValues read_tile(const Array& in, const Tiling& tiling, const Index& first, const Index& end) {
  ItemValues tile{std::vector<Scalars>(static_cast<size_t>(tiling.per_item())), 0};
  for (Scalars& each : tile.values) each = detail::constants(in.layout(), nullptr);
  with_tile(in, tiling, first, end, [&](const Elements& read) {
    Var<uint32_t> kept;
    for (size_t k = 0; k < read.size(); ++k) {
      const auto& [value, is_kept] = read[k];
      detail::assign_each(tile.values[k], value);
      if (k < 32)
        kept |= is_kept ? select(as<bool>(*is_kept), 1U << k, 0U) : Var<uint32_t>(1U << k);
    }
    tile.kept = kept;
  });
  return tile;
}

std::vector<Scalars> made_consecutive(const std::vector<Scalars>& values, const Tiling& tiling) {
  const int width = tiling.vector_width;
  // A gap of one access after each item's elements avoids bank conflicts. Without pointers, shared
  // accesses are never wide.
  const int gap = features_of(target()).has_pointers ? width : 1;
  const int pitch = tiling.per_item() + gap;
  const Var<int> first = subgroup::id() * (tiling.lanes * pitch);
  std::vector<Scalars> result(values.size());
  for (size_t field = 0; field < values[0].size(); ++field) {
    const ScratchArray staged(detail::Space::shared, layout_for({type_of(values[0][field])}),
                              int64_t{tiling.items()} * pitch, "staged");
    for (int row = 0; row < tiling.rows; ++row) {
      const Var<int> vector = subgroup::lane() + row * tiling.lanes;
      for (int k = 0; k < width; ++k)
        staged.store(first + vector * width + vector / tiling.rows * gap + k,
                     {values[row * width + k][field]});
    }
    subgroup::barrier();
    for (int k = 0; k < tiling.per_item(); ++k)
      result[k].push_back(staged.load(first + subgroup::lane() * pitch + k)[0]);
  }
  return result;
}

void each_row(const Array& in, const Tiling& chunk, const Index& first, const Index& end,
              const std::function<void(const Var<int>&, const Element&)>& use) {
  const Tiling row{chunk.lanes, 1, 1, 1};
  const Var<int> length = cast<int>(min(end - first, chunk.size()));
  for (const auto& number : range(length / row.lanes)) {
    in.prefetch(first + number * row.lanes, 1024);
    use(number * row.lanes, read_whole(in, row, first + number * row.lanes)[0]);
  }
  const Var<int> rest = length & -row.lanes;
  if_(rest < length, [&] { use(rest, read_part(in, row, first + rest, end)[0]); });
}

void each_lane_below(const Var<int>& count, const std::function<void(const Var<int>&)>& use) {
  const int lanes = subgroup::size();
  // An unsigned shift keeps hide_loop_bounds from hiding this bound, which would cost a filter 7%.
  const Var<int> rows =
      cast<int>(cast<uint32_t>(count & INT32_MAX) >> std::countr_zero<unsigned>(lanes));
  for (const auto& row : range(rows)) use(row * lanes + subgroup::lane());
  const Var<int> last = (count & -lanes) + subgroup::lane();
  if_(last < count, [&] { use(last); });
}

void each_in_tile(TilePolicy shape, const Var<int>& count,
                  const std::function<void(const Var<int>&)>& use) {
  if (runs_on_cores(target())) return each_lane_below(count, use);
  for (int k = 0; k < shape.per_item; ++k) {
    const Var<int> i = local_id() + k * shape.items;
    if_(i < count, [&] { use(i); });
  }
}

// Traced twice, since a clamped offset costs several times as many instructions as a constant one.
void read_by_turns(TilePolicy shape, const Var<bool>& is_whole, const Var<int>& last,
                   const std::function<Elements(const std::vector<Var<int>>&, bool is_whole)>& read,
                   const std::function<void(const Var<int>&, const Scalars&)>& use) {
  const auto trace = [&](bool clamps) {
    std::vector<Var<int>> offsets;
    for (int k = 0; k < shape.size(); k += shape.items)
      offsets.push_back(clamps ? min(local_id() + k, last) : local_id() + k);
    for (int k = 0; const Element& each : read(offsets, !clamps))
      use(local_id() + k++ * shape.items, each.value);
  };
  if_(is_whole, [&] { trace(false); }).else_([&] { trace(true); });
}

namespace {

/// Without wide stores, each lane's neighbouring elements would be written one at a time, and each
/// store would touch every sector of the row. So the lanes first exchange their elements.
void write_unaligned(const Array& out, const Tiling& tiling, const Index& first,
                     const std::vector<Scalars>& values) {
  const int row_size = tiling.lanes * tiling.vector_width;
  const ScratchArray rows(detail::Space::shared, layout_for(values[0]),
                          int64_t{tiling.subgroups} * row_size, "rows");
  const Var<int> row_start = subgroup::id() * row_size;
  for (int row = 0; row < tiling.rows; ++row) {
    for (int k = 0; k < tiling.vector_width; ++k)
      rows.store(row_start + subgroup::lane() * tiling.vector_width + k,
                 values[row * tiling.vector_width + k]);
    subgroup::barrier();
    for (int k = 0; k < row_size; k += tiling.lanes)
      out.store(first + (subgroup::id() * tiling.run() + subgroup::lane() + (row * row_size + k)),
                rows.load(row_start + subgroup::lane() + k));
    subgroup::barrier();
  }
}

}  // namespace

void write_tile(const Array& out, const Tiling& tiling, const Index& first, const Index& end,
                const std::vector<Scalars>& values) {
  const std::vector<Var<int>> offsets = tiling.offsets();
  if_(first + tiling.size() <= end, [&] {
    if_(tiling.vector_width == 1 || tiling.lanes == 1 ? Var<bool>(true) : views_are_aligned(), [&] {
      for (size_t k = 0; k < values.size(); ++k) out.store(first + offsets[k], values[k]);
    }).else_([&] {
      if (tiling.vector_width > 1 && tiling.lanes > 1) write_unaligned(out, tiling, first, values);
    });
  }).else_([&] {
    const Var<int> count = cast<int>(end - first);
    for (size_t k = 0; k < values.size(); ++k)
      if_(offsets[k] < count, [&] { out.store(first + offsets[k], values[k]); });
  });
}

}  // namespace knap::library
