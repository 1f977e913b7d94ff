#include "library/tiles/fragments.hpp"

namespace knap::library {

Fragments::Fragments(TileShape shape, Scalar type)
    : is_opaque(tracing::Recorder::current().kernel.has_cooperative_tiles),
      side(is_opaque ? features_of(target()).cooperative_side : 16),
      team_size(is_opaque ? target().subgroup_size : 32),
      teams(items_in_group() / team_size),
      per_fragment(side * side / team_size),
      rows_per_fragment(is_opaque ? per_fragment : 2),
      cols_per_fragment(is_opaque ? per_fragment : 4),
      bands(static_cast<int>(divide_up(shape[0], int64_t{side} * teams))),
      blocks(static_cast<int>(divide_up(shape[1], side))),
      shape_(shape) {
  // A fifth of the registers, or at least 32, are left for everything else.
  const int most = std::min(224, 52000 / items_in_group()) * 4 /
                   ir::size_of(ir::is_half(type) ? type : ir::promoted(type));
  if (is_full() && bands * blocks * per_fragment > most) {
    const int cols = most / (bands * per_fragment) * side / 16 * 16;
    const int rows = most / (blocks * per_fragment) * side * teams / 16 * 16;
    fail_to_hold(
        "a tile of {} {} gives each of {} items {} elements, and its registers on {} hold {}; {}",
        describe_tile(shape), ir::name_of(type), items_in_group(), bands * blocks * per_fragment,
        target().name, most,
        fmt::format("{} would fit", describe_tile(cols > 0   ? TileShape{shape[0], cols}
                                                  : rows > 0 ? TileShape{rows, shape[1]}
                                                             : TileShape{16 * teams, 16})));
  }
  if (shape[1] == 1) {
    for (int r = 0; r < (shape[0] == 1 ? 1 : bands * rows_per_fragment); ++r)
      spots.push_back({r, 0});
  } else if (shape[0] == 1) {
    for (int c = 0; c < blocks * cols_per_fragment; ++c) spots.push_back({0, c});
  }
  for (int i = 0; is_full() && i < bands * blocks * per_fragment; ++i) {
    const int e = i % per_fragment, fragment = i / per_fragment;
    spots.push_back({fragment / blocks * rows_per_fragment + (is_opaque ? e : e / 2 % 2),
                     fragment % blocks * cols_per_fragment + (is_opaque ? e : e / 4 * 2 + e % 2)});
  }
}

size_t Fragments::source_of(size_t i, TileShape from) const {
  if (from[1] == 1) return from[0] == 1 ? 0 : spots[i].row;
  return from[0] == 1 ? spots[i].col : i;
}

Coordinate Fragments::within(int dimension, int slot) const {
  if (is_opaque) {
    const auto position = cast<int>(
        as<uint32_t>(tile_value(TileOp::fragment_position, {}, slot, Scalar::u32)) % (side * side));
    return {(dimension == 0 ? position / side : position % side).knap_ref()};
  }
  if (dimension == 0) return {(lane() / 4).knap_ref(), slot * 8};
  return {(lane() % 4 * 2).knap_ref(), slot / 2 * 8 + slot % 2};
}

Coordinate Fragments::band(int number) const {
  const int offset = number * side * teams;
  if (!has_copies() && std::has_single_bit<unsigned>(teams))
    return {(team() * side).knap_ref(), offset};
  return {min(team() * side + offset, shape_[0] - side).knap_ref()};
}

Coordinate Fragments::row(int number) const {
  if (shape_[0] == 1) return {detail::ref_of(0)};
  const Coordinate first = band(number / rows_per_fragment);
  const Coordinate rest = within(0, number % rows_per_fragment);
  return {(as<int>(first.base) + as<int>(rest.base)).knap_ref(), first.offset + rest.offset};
}

Coordinate Fragments::col(int number) const {
  if (shape_[1] == 1) return {detail::ref_of(0)};
  const Coordinate rest = within(1, number % cols_per_fragment);
  return {rest.base, number / cols_per_fragment * side + rest.offset};
}

Var<bool> Fragments::owns(const Spot& spot) const {
  if (shape_ == TileShape{1, 1}) return flat_local_id() == 0;
  if (shape_[0] == 1)
    return team() == 0 && as<int>(within(0, spot.col % cols_per_fragment).base) == 0;
  Var<bool> is_original = (spot.row / rows_per_fragment * teams + team()) * side < shape_[0];
  if (shape_[1] > 1) return is_original;
  return is_original && as<int>(within(1, spot.row % rows_per_fragment).base) == 0;
}

Scalars elements_of(const TileState& tile) {
  const Fragments own(tile.shape, tile.type);
  const bool may_be_in_flight = matrix_unit_of(target()) == MatrixUnit::warpgroup &&
                                own.is_full() &&
                                (tile.type == Scalar::f32 || tile.type == Scalar::i32);
  Scalars elements;
  for (const ScalarRef each : tile.values) {
    if (!own.has_pairs(tile.type)) {
      // A wait must not end up inside a branch that only some items take.
      elements.push_back(may_be_in_flight ? tile_value(TileOp::settled, {each}, 0, tile.type)
                                          : each);
      continue;
    }
    for (const int shift : {0, 16})
      elements.push_back(
          detail::reinterpret(cast<uint16_t>(as<uint32_t>(each) >> shift).knap_ref(), tile.type));
  }
  return elements;
}

TileRef tile_of(Scalar type, TileShape shape, const Scalars& elements) {
  Scalars values;
  for (const ScalarRef each : elements) values.push_back(detail::copy(each, type));
  if (Fragments(shape, type).has_pairs(type)) {
    for (size_t i = 0; i < values.size() / 2; ++i)
      values[i] = packed_unit(Scalar::u32, std::span(values).subspan(2 * i, 2));
    values.resize(values.size() / 2);
  }
  return std::make_shared<TileState>(TileState{type, shape, std::move(values)});
}

ScalarRef packed_unit(Scalar unit, std::span<const ScalarRef> elements) {
  const Scalar type = type_of(elements[0]);
  if (ir::is_half(type) && elements.size() == 2) {
    tracing::Recorder& r = tracing::Recorder::current();
    return r.new_variable(r.add({.code = ir::Opcode::intrinsic,
                                 .type = Scalar::u32,
                                 .index = static_cast<uint32_t>(ir::Intrinsic::pair),
                                 .args = {r.read(elements[0]), r.read(elements[1])}}));
  }
  const Scalar bits = ir::unsigned_of_size(ir::size_of(type));
  if (elements.size() == 1) return detail::reinterpret(elements[0], bits);
  Var<uint32_t> word;
  for (int shift = 0; const ScalarRef each : elements)
    word |= as<uint32_t>(detail::copy(detail::reinterpret(each, bits), Scalar::u32))
            << std::exchange(shift, shift + ir::bits_of(type));
  return detail::copy(word.knap_ref(), unit);
}

}  // namespace knap::library
