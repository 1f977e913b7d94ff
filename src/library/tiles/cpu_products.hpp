// Products on a CPU, and the loops that they share with other work on tiles.
#pragma once

#include "library/tiles/state.hpp"

namespace knap::library {

/// One core runs a whole group, so its first subgroup may as well do all the work.
void on_first_subgroup(const std::function<void()>& work);

/// Calls `use` with each line, and the start of each vector along the lines.
void each_vector(const Var<int>& lines, const Var<int>& length,
                 const std::function<void(const Var<int>& line, const Var<int>& first)>& use);

/// A shared array that starts on a cache line.
ScratchArray aligned_array(Scalar type, int64_t size, std::string_view name);
/// The rows that a tile's memory must have, since a product works on whole blocks.
inline int rows_with_spare(int rows) { return static_cast<int>(divide_up(rows, 6)) * 6; }

/// `c += a b`. If it `skips_edges`, what lies past the edges of the factors' boxes is left out.
void multiply_in_cache(const SlabState& a, const SlabState& b, const TileState& c,
                       bool skips_edges);

}  // namespace knap::library
