// The two ways of keeping tiles: in a GPU's registers, and in a CPU's cache.
#pragma once

#include "library/tiles/state.hpp"

namespace knap::library {

/// Traces an element's row or column, for a function that needs it.
using Locate = std::function<Var<int>(int dimension)>;
using ElementFunction = std::function<ScalarRef(const Scalars& given, const Locate& locate)>;

/// The arguments have been checked. A tile's `c` may be null.
class TileEngine {
 public:
  /// The one for the target that is being traced.
  static const TileEngine& current();

  /// `f` gets the element of each input that broadcasts to its own.
  virtual TileRef generate(Scalar type, TileShape shape, const std::vector<TileRef>& inputs,
                           const ElementFunction& f) const = 0;
  virtual TileRef copy(const TileRef& tile) const = 0;
  virtual void assign(const TileState& to, const TileRef& from) const = 0;
  virtual TileRef reduce_rows(const TileRef& tile, ScalarRef start, const Apply& op) const = 0;
  virtual void store(const TileState& tile, const BoxState& box) const = 0;
  virtual SlabRef stage(const BoxRef& box) const = 0;
  virtual SlabRef stage(const TileRef& tile) const = 0;
  virtual TileRef multiply(const SlabState& a, const SlabState& b, const TileRef& c,
                           bool allows_tf32) const = 0;
  virtual TileRef multiply(const TileRef& a, const SlabState& b, const TileRef& c,
                           bool allows_tf32) const = 0;
  /// `c += a b`, though what lies past the edges of the factors' boxes may be left out.
  virtual void accumulate(const SlabState& a, const SlabState& b, const TileRef& c,
                          bool allows_tf32) const {
    assign(*c, multiply(a, b, c, allows_tf32));
  }

 protected:
  constexpr TileEngine() = default;
  TileEngine(const TileEngine&) = default;
  TileEngine& operator=(const TileEngine&) = default;
  ~TileEngine() = default;
};

const TileEngine& tiles_in_registers();
const TileEngine& tiles_in_memory();

/// Combines neighbours, then neighbouring results, and so on.
ScalarRef fold_pairwise(const Apply& op, Scalars values);
/// `sum + a * b` in the type of `sum`, which is fused unless the kernel must be reproducible.
ScalarRef multiply_add(ScalarRef a, ScalarRef b, ScalarRef sum);

}  // namespace knap::library
