// Sorting rows of any lengths, with no wait for the host. The load is balanced as for any segments,
// and a group sorts all the rows that start in its tile. If the last of them does not fit, the
// group lists that row's *pieces* instead, each of one tile. Later kernels sort all the pieces, and
// then merge them in passes. Each row starts in the array from which its own number of passes
// brings it home.
#include "knap/segments.hpp"
#include "library/algorithms/axes.hpp"
#include "library/algorithms/load_balance.hpp"
#include "library/algorithms/segments.hpp"
#include "library/graph/formula.hpp"
#include "library/graph/results.hpp"
#include "library/group/phases.hpp"
#include "library/policies/balance_policies.hpp"
#include "library/sort/merge_path.hpp"
#include "library/sort/merge_tile.hpp"
#include "library/sort/sort.hpp"
#include "library/tape/moves.hpp"

namespace knap::library {
namespace {

/// The words of the sort's state.
enum RowState : uint8_t { has_bad_offsets, piece_count, most_passes, of_phases = 4 };

struct Piece {
  static const Layout& layout() { return layout_for({Scalar::i64, Scalar::i64, Scalar::i64}); }

  Piece(const Array& pieces, const Index& index, int tile_size)
      : Piece(pieces.load(index), tile_size) {}
  Piece(const Scalars& stored, int tile_size)
      : row(as<int64_t>(stored[0])),
        row_end(as<int64_t>(stored[1])),
        number(as<int64_t>(stored[2])),
        first(row + number * tile_size),
        size(cast<int>(min(row_end - first, tile_size))),
        passes(64 - countl_zero((row_end - row - 1) / tile_size)) {}

  /// Of the pieces that the pass merges with this one, how many come before it.
  Index place_in_pair(const Index& pass) const { return number & ((Index(2) << pass) - 1); }
  RunPair runs(const Index& pass, int tile_size) const {
    return {first - place_in_pair(pass) * tile_size, Index(tile_size) << pass, row_end};
  }
  /// Whether the row is in the spare array before the pass.
  Var<bool> is_away(const Index& pass) const { return ((passes - pass) & 1) != 0; }

  Index row, row_end, number, first;
  Var<int> size;
  Var<int> passes;
};

template <class Tile>
void sort_short_rows(const Array& elements, const BalancedTiles& tiles, const Array& pieces,
                     const Array& crossed, const Array& state, const Apply& comes_before,
                     TilePolicy shape, bool may_have_long_rows) {
  if (may_have_long_rows) if_(state.at<int>(has_bad_offsets) != 0, [] { return_(); });
  const BalancedTile part = tiles.tile(group_id());
  Var<int> rows = cast<int>(min(part.offsets, tiles.offset_count - 1 - part.first_offset));
  if_(rows <= 0, [] { return_(); });
  const Index begin = tiles.offset(part.first_offset);
  Index end = tiles.offset(part.first_offset + rows);
  if_(may_have_long_rows ? end - begin > shape.size() : Var<bool>(false), [&] {
    rows -= 1;
    const Index row = tiles.offset(part.first_offset + rows);
    const Var<int> count = cast<int>((end - row - 1) / shape.size()) + 1;
    const Shared<int> first_piece(1, "first_piece");
    if_(local_id() == 0, [&] {
      first_piece[0] = atomic_add(state.at<int>(piece_count), count);
      atomic_max(state.at<int>(most_passes), 32 - countl_zero(count - 1));
    });
    barrier();
    each_item_below(count, [&](const Var<int>& number) {
      pieces.store(first_piece[0] + number,
                   detail::joined({detail::scalars_of(row), detail::scalars_of(end),
                                   detail::scalars_of(Index(number))}));
      crossed.at<int>(first_piece[0] + number) = 0;
    });
    end = row;
  });
  if_(end - begin < 2, [] { return_(); });
  const Tile tile(elements.layout(), shape, cast<int>(end - begin), comes_before);
  const auto at = [&](const Var<int>& i) { return begin + i; };
  const TileRows all{rows, [&](const Var<int>& row) {
                       return cast<int>(tiles.offset(part.first_offset + row) - begin);
                     }};
  tile.load(elements, at);
  tile.sort(&all);
  tile.write_or_copy(elements, at, elements, begin);
}

template <class Tile>
void sort_pieces(const Array& elements, const Array& spare, const Array& pieces, const Array& state,
                 const Apply& comes_before, TilePolicy shape) {
  for (const auto& index : range(group_id(), Index(state.at<int>(piece_count)), group_count())) {
    const Piece piece(pieces, index, shape.size());
    const Tile tile(elements.layout(), shape, piece.size, comes_before);
    const auto at = [&](const Var<int>& i) { return piece.first + i; };
    tile.load(elements, at);
    tile.sort();
    if_(piece.is_away(0), [&] { tile.write_or_copy(elements, at, spare, piece.first); }).else_([&] {
      tile.write_or_copy(elements, at, elements, piece.first);
    });
    barrier();
  }
}

/// The arrays that a pass of merges uses.
struct PieceMerger {
  /// Finds where a piece of the pass's result starts and ends in the first run. If a comparison is
  /// not a strict weak order, the two can cross, which would lose elements. The pair's first piece
  /// is then marked with the pass.
  void split(const Index& index, const Index& pass) const {
    const Piece piece(pieces, index, shape.size());
    const RunPair runs = piece.runs(pass, shape.size());
    const auto search = [&](const Array& from) {
      const auto split_at = [&](const Index& position) {
        return split_of<int64_t>([&](const Index& i) { return from.load(i); }, comes_before,
                                 runs.begin, runs.middle, runs.end, position,
                                 {search_arity(target())});
      };
      const Index left = split_at(piece.first), left_end = split_at(piece.first + piece.size);
      splits.at<int64_t>(2 * index) = left;
      splits.at<int64_t>(2 * index + 1) = left_end;
      if_(left_end < left || left_end - left > piece.size, [&] {
        atomic_store(crossed.at<int>(index - piece.place_in_pair(pass)), cast<int>(pass) + 1);
      });
    };
    if_(pass < piece.passes,
        [&] { if_(piece.is_away(pass), [&] { search(spare); }).else_([&] { search(elements); }); });
  }

  /// Runs whose splits crossed are copied instead of merged.
  template <class Tile>
  void merge(const Index& index, const Index& pass) const {
    const Piece piece(pieces, index, shape.size());
    if_(pass < piece.passes, [&] {
      const Var<bool> is_merged = crossed.at<int>(index - piece.place_in_pair(pass)) != pass + 1;
      const Index left = select(is_merged, splits.at<int64_t>(2 * index), piece.first);
      const Var<int> from_left =
          select(is_merged, cast<int>(splits.at<int64_t>(2 * index + 1) - left), piece.size);
      const Index right = piece.runs(pass, shape.size()).middle + piece.first - left;
      const auto at = [&](const Var<int>& i) {
        return select(i < from_left, left, right - from_left) + i;
      };
      const Tile tile(elements.layout(), shape, piece.size, comes_before);
      if_(piece.is_away(pass), [&] { tile.load(spare, at); }).else_([&] {
        tile.load(elements, at);
      });
      tile.merge(from_left);
      if_(piece.is_away(pass), [&] {
        tile.write_or_copy(spare, at, elements, piece.first);
      }).else_([&] { tile.write_or_copy(elements, at, spare, piece.first); });
    });
  }

  const Array &elements, &spare, &pieces, &splits, &crossed;
  const Apply& comes_before;
  TilePolicy shape;
};

/// Each pass has two phases. In the first, some of a group's items split a piece each.
template <class Tile>
void merge_pieces(const Array& elements, const Array& spare, const Array& pieces,
                  const Array& state, const Array& splits, const Array& crossed,
                  const Phases& phases, const Apply& comes_before, TilePolicy shape) {
  const PieceMerger merger{elements, spare, pieces, splits, crossed, comes_before, shape};
  const Var<int> count = state.at<int>(piece_count);
  const int splitters = std::min(shape.items, 32);
  phases.run(
      2 * state.at<int>(most_passes),
      [&](const Var<int>& phase) {
        return select(phase % 2 == 0, (count + (splitters - 1)) / splitters, count);
      },
      [&](const Var<int>& phase, const Var<int>& task) {
        if_(phase % 2 == 0, [&] {
          const Var<int> index = task * splitters + local_id();
          if_(local_id() < splitters && index < count, [&] { merger.split(index, phase / 2); });
        }).else_([&] { merger.merge<Tile>(task, phase / 2); });
      });
}

/// `length` is that of every row, if they have one. `offsets` are then known to be right.
template <class Tile>
void sort_in_tiles(const ArrayCall& call, const HostArray& elements, const HostArray& offsets,
                   std::optional<int64_t> length, const Comparison& comes_before,
                   TilePolicy shape) {
  const int64_t size = elements->size();
  const int tile = shape.size();
  const bool all_fit = length && *length <= tile;
  const int64_t spacing = all_fit ? tile / *length * (*length + 1) : tile - tile / 4;
  const int64_t most_pieces =
      all_fit || size <= tile
          ? 0
          : size / tile + std::min(offsets->size(), size / std::max<int64_t>(tile - spacing, 1));
  const HostArray state =
      call.allocate(detail::layout_of<int>(), all_fit ? 0 : of_phases + HostPhases::words, true);
  const HostArray pieces = call.allocate(Piece::layout(), most_pieces);
  const HostArray crossed = call.allocate(detail::layout_of<int>(), most_pieces);
  if (!length) check_offsets(call, offsets, size, state);
  const LoadBalance tiles(call, offsets, size, spacing);
  launch(call, {"sort_rows", Groups{tiles.tiles, shape.items}}, sort_short_rows<Tile>,
         Out{elements}, tiles, Out{pieces}, Out{crossed}, Out{state}, comes_before,
         CompileTime{shape}, CompileTime{!all_fit});
  if (most_pieces == 0) return;

  const HostArray spare = allocate_like(call, elements, size);
  const HostArray splits = call.allocate(detail::layout_of<int64_t>(), 2 * most_pieces);
  const Groups groups{std::min(most_pieces, piece_groups(call.target())), shape.items};
  launch(call, {"sort_pieces", groups}, sort_pieces<Tile>, Out{elements}, Out{spare}, In{pieces},
         In{state}, comes_before, CompileTime{shape});
  const int64_t passes = std::bit_width(static_cast<uint64_t>((length.value_or(size) - 1) / tile));
  launch_phases(call, 2 * passes, part_of(call, state, of_phases, HostPhases::words),
                [&](const HostPhases& phases) {
                  launch(call, {"merge_pieces", groups}, merge_pieces<Tile>, Out{elements},
                         Out{spare}, In{pieces}, In{part_of(call, state, 0, of_phases)},
                         Out{splits}, Out{crossed}, phases, comes_before, CompileTime{shape});
                });
}

/// Present if a core is to give each row a radix sort.
std::optional<RadixKey> key_for_cached_rows(const ArrayCall& call, const HostArray& keys,
                                            std::optional<int64_t> length,
                                            const detail::Order& order) {
  return length && sorts_rows_in_cache(call.target(), keys->layout->size, *length)
             ? radix_key_of(keys, order)
             : std::nullopt;
}

/// The arrays have rank 1, and `values` may be null.
void sort_rows_of(const ArrayCall& call, const HostArray& keys, const HostArray& values,
                  HostArray offsets, std::optional<int64_t> length, const detail::Order& order) {
  const SourceLocation here = call.options;
  if (tape::is_followed(call, {keys, values}))
    return tape::sort(call, keys, values, [&](const HostArray& copy, const HostArray& origins) {
      sort_rows_of(call, copy, origins, offsets, length, order);
    });
  const tape::ModeScope detached(tape::Mode::detached);
  if (values != nullptr && is_too_wide_to_move(*values->layout))
    return sort_by_positions(call, values, [&](const HostArray& origins) {
      sort_rows_of(call, keys, origins, offsets, length, order);
    });
  if (const std::optional<RadixKey> key = key_for_cached_rows(call, keys, length, order)) {
    const HostArray elements = radix_elements(call, keys, values);
    DoubleBuffer buffers{elements, allocate_like(call, elements, keys->size())};
    sort_in_cache(call, buffers, call.evaluated(offsets), *key);
    return copy_elements(call, buffers.from, elements);
  }
  const HostArray home = zipped_if_any(keys, values, here);
  const Comparison comes_before = comparison_by_key(call, *keys->layout, *home->layout, order);
  offsets = safe_to_read(call, offsets, home);
  // A comparison that reads the arrays being sorted must see their original contents.
  const bool needs_copy = may_clobber(home, {offsets, false, comes_before.get()});
  const HostArray elements = needs_copy ? allocate_like(call, home, home->size()) : home;
  if (needs_copy) copy_elements(call, home, elements);
  const RowSortPolicy policy =
      row_sort_policy(call.target(), *home->layout, comes_before->cost, home->size());
  (policy.is_serial ? sort_in_tiles<SerialTile> : sort_in_tiles<MergeTile>)(call, elements, offsets,
                                                                            length, comes_before,
                                                                            policy.tile);
  if (needs_copy) copy_elements(call, elements, home);
}

}  // namespace

void sort_equal_rows(const ArrayCall& call, const HostArray& keys, const HostArray& values,
                     int64_t length, const detail::Order& order) {
  if (length < 2 || keys->size() == 0) return;
  const int64_t rows = keys->size() / length;
  if (rows == 1 || (!order.comes_before && length >= shortest_row_sorted_alone(call.target()) &&
                    !key_for_cached_rows(call, keys, length, order))) {
    for (int64_t row = 0; row < rows; ++row)
      detail::sort_arrays(part_of(call, keys, row * length, length),
                          values == nullptr ? values : part_of(call, values, row * length, length),
                          order, call.options);
    return;
  }
  const auto offset = [](const Formula& f) { return detail::scalars_of(f.index() * f.size(0)); };
  sort_rows_of(
      call, keys, values,
      formula_array(call, detail::layout_of<int64_t>(), rows + 1, offset, {.sizes = {length}}),
      length, order);
}

}  // namespace knap::library

namespace knap::detail {

using namespace library;

namespace {

/// Calls `sort` with the keys and the values as flat spans, which are copies if that needs index
/// arithmetic.
void with_flat_spans(const ArrayCall& call, const HostArray& keys, const HostArray& values,
                     const std::function<void(const HostArray&, const HostArray&)>& sort) {
  const HostArray both = zipped_if_any(keys, values, call.options);
  checked_destination(both, *both->layout, call.options);
  const auto flat_span = [&](const HostArray& a) {
    return a == nullptr ? a : flat(a->is_flat() ? a : call.evaluated(a), call.options);
  };
  const std::array originals{keys, values};
  const std::array spans{flat_span(keys), flat_span(values)};
  sort(spans[0], spans[1]);
  for (size_t i = 0; i < spans.size(); ++i) {
    if (spans[i] != nullptr && !originals[i]->is_flat())
      copy_elements(
          call, span_of(spans[i]->span.reshape(extents_of(keys), call.options), *spans[i]->layout),
          originals[i]);
  }
}

}  // namespace

void sort_segments(const ErasedSegments& rows, const HostArray& values, const Order& order,
                   CallOptions options) {
  const ArrayCall call({rows[0], rows[1], values}, options);
  const HostArray offsets = readable_offsets(call, rows[1]);
  with_flat_spans(call, rows[0], values,
                  [&](const HostArray& flat_keys, const HostArray& flat_values) {
                    sort_rows_of(call, flat_keys, flat_values, offsets, std::nullopt, order);
                  });
}

void sort_along(const HostArray& keys, const HostArray& values, int64_t axis, const Order& order,
                CallOptions options) {
  const ArrayCall call({keys, values}, options);
  if (values != nullptr) common_shape(std::array{keys, values}, options);
  const int dimension = checked_axes(keys, {&axis, 1}, options)[0];
  Dimensions lines = memory_order(keys);
  std::erase(lines, dimension);
  lines.push_back(dimension);
  with_flat_spans(call, rearranged(keys, lines, options),
                  values == nullptr ? values : rearranged(values, lines, options),
                  [&](const HostArray& flat_keys, const HostArray& flat_values) {
                    sort_equal_rows(call, flat_keys, flat_values, keys->span.extents[dimension],
                                    order);
                  });
}

}  // namespace knap::detail
