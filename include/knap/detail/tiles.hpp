// The type-erased interface to tiles, which src/library/tiles implements, and the operators of
// `Tile`.
#pragma once

#include "knap/detail/accumulate.hpp"

namespace knap {
template <class T>
class Tile;
template <class T>
class Box;
template <class T>
class Slab;
}  // namespace knap

namespace knap::detail {

struct TileState;
struct BoxState;
struct SlabState;
class PipelineState;
using TileRef = std::shared_ptr<const TileState>;
using BoxRef = std::shared_ptr<const BoxState>;
using SlabRef = std::shared_ptr<const SlabState>;
using TileShape = std::array<int, 2>;

TileShape shape_of(const TileRef& tile);
TileShape shape_of(const BoxRef& box);
TileShape shape_of(const SlabRef& slab);

TileRef filled_tile(TileShape shape, ScalarRef value);
TileRef copied_tile(const TileRef& tile);
/// Nothing else may refer to `from`.
void assign_tile(TileRef& to, const TileRef& from);
/// `f` gets an element of each tile. `shared` are values that the whole group must agree on.
TileRef transformed_tiles(const std::vector<TileRef>& tiles, const Scalars& shared, Scalar result,
                          const Apply& f);
TileRef tile_ids(const TileRef& like, int dimension);
TileRef reduced_rows(const TileRef& tile, ScalarRef start, const Apply& op);

BoxRef make_box(ViewId view, std::array<ScalarRef, 2> corner, TileShape shape);
TileRef load_box(const BoxRef& box, Scalar type);
void store_box(const TileRef& tile, const BoxRef& box);

SlabRef staged(const BoxRef& box);
SlabRef staged(const TileRef& tile);
SlabRef transposed(const SlabRef& slab);
/// `c` may be null.
TileRef multiplied(const SlabRef& a, const SlabRef& b, const TileRef& c, bool allows_tf32);
TileRef multiplied(const TileRef& a, const SlabRef& b, const TileRef& c, bool allows_tf32);

using BoxesOfRound = std::function<std::vector<BoxRef>(ScalarRef round)>;
std::shared_ptr<PipelineState> start_pipeline(ScalarRef rounds, int stages, BoxesOfRound boxes);
/// Opens the loop, and returns its counter.
ScalarRef begin_rounds(PipelineState& pipeline);
const std::vector<SlabRef>& begin_round(PipelineState& pipeline);
void end_round(PipelineState& pipeline);
void end_rounds(PipelineState& pipeline);

template <class T>
T element_of_tile(const Tile<T>&);

template <class A>
concept AnyTile = requires(const A& a) { element_of_tile(a); };
template <class A>
concept TileOperand = AnyTile<A> || ScalarOperand<A>;
/// At least one tile, and numbers.
template <class... A>
concept TileOperands = (TileOperand<A> && ...) && (AnyTile<A> || ...);

/// `f` on the elements of the tiles among the operands, and on the other operands as they are.
template <class F, class... A>
auto on_tiles(SourceLocation here, F f, const A&... operands) {
  at(here);
  std::vector<TileRef> tiles;
  Scalars shared;
  const auto sort = [&]<class B>(const B& each) {
    if constexpr (AnyTile<B>) tiles.push_back(each.knap_tile());
    if constexpr (Symbolic<B>) shared.push_back(each.knap_ref());
  };
  (sort(operands), ...);
  const auto element = []<class B>(const B& each, const Adopt& given) {
    if constexpr (AnyTile<B>) {
      return Var<typename B::value_type>(given);
    } else {
      return each;
    }
  };
  const auto call = [&](const Scalars& given) {
    const Scalars own = copy(given);
    const Adopt next(own);
    std::tuple<decltype(element(operands, next))...> each{element(operands, next)...};
    return std::apply(f, each);
  };
  using Result = Held<decltype(call({}))>;
  static_assert(Number<Result>, "knap: a tile holds numbers, so this lambda must return one");
  return Tile<Result>(transformed_tiles(tiles, shared, scalar<Result>, [&](const Scalars& given) {
    return scalars_as<Result>(call(given));
  }));
}

/// A tile as an operator's operand. The conversion captures the caller's line.
template <class T>
struct LocatedTile {
  template <std::same_as<Tile<std::remove_const_t<T>>> Same>
    requires std::is_const_v<T>
  LocatedTile(const Same& used, Caller at = {}) : tile(used), here(at) {}
  template <std::same_as<Tile<T>> Same>
  LocatedTile(Same& updated, Caller at = {}) : tile(updated), here(at) {}

  std::conditional_t<std::is_const_v<T>, const Tile<std::remove_const_t<T>>, Tile<T>>& tile;
  SourceLocation here;
};

/// The other operand of `==` or `!=`. Deducing its type instead would make `a == b` ambiguous with
/// the reversed form that C++20 adds.
template <class F, class T, bool NumbersOnly = false>
struct ComparedTile {
  template <TileOperand B>
    requires(!NumbersOnly || ScalarOperand<B>)
  ComparedTile(const B& given)
      : other(&given),
        compare([](SourceLocation here, const Tile<T>& tile, const void* b) -> TileRef {
          return on_tiles(here, F{}, tile, *static_cast<const B*>(b)).knap_tile();
        }) {}

  const void* other;
  TileRef (*compare)(SourceLocation, const Tile<T>&, const void*);
};

#define KNAP_DETAIL_UNARY(op, F) \
  friend auto operator op(const Used& a) { return on_tiles(a.here, F{}, a.tile); }
#define KNAP_DETAIL_BINARY(op, F)                      \
  template <TileOperand B>                             \
  friend auto operator op(const Used& a, const B& b) { \
    return on_tiles(a.here, F{}, a.tile, b);           \
  }                                                    \
  template <ScalarOperand A>                           \
  friend auto operator op(A a, const Used& b) {        \
    return on_tiles(b.here, F{}, a, b.tile);           \
  }
#define KNAP_DETAIL_ARITHMETIC(op, F)                                                      \
  KNAP_DETAIL_BINARY(op, F)                                                                \
  template <TileOperand B>                                                                 \
  friend void operator op##=(const LocatedTile<T>& a, const B& b) {                        \
    a.tile = on_tiles(a.here, [](auto& x, auto& y) { return Var<T>(x op y); }, a.tile, b); \
  }

#define KNAP_DETAIL_EQUALITY(op, F)                                                     \
  friend auto operator op(const Used& a, const ComparedTile<F, T>& b) {                 \
    return Tile<std::enable_if_t<Number<T>, bool>>(b.compare(a.here, a.tile, b.other)); \
  }                                                                                     \
  friend auto operator op(const ComparedTile<F, T, true>& a, const Used& b) {           \
    return Tile<std::enable_if_t<Number<T>, bool>>(a.compare(b.here, b.tile, a.other)); \
  }

/// The base of `Tile`.
template <class T>
class TileOperators {
  using Used = LocatedTile<const T>;

  KNAP_DETAIL_UNARY(-, std::negate<>)
  KNAP_DETAIL_UNARY(!, std::logical_not<>)
  KNAP_DETAIL_ARITHMETIC(+, std::plus<>)
  KNAP_DETAIL_ARITHMETIC(-, std::minus<>)
  KNAP_DETAIL_ARITHMETIC(*, std::multiplies<>)
  KNAP_DETAIL_ARITHMETIC(/, std::divides<>)
  KNAP_DETAIL_ARITHMETIC(%, std::modulus<>)
  KNAP_DETAIL_BINARY(&&, std::logical_and<>)
  KNAP_DETAIL_BINARY(||, std::logical_or<>)
  KNAP_DETAIL_BINARY(<, std::less<>)
  KNAP_DETAIL_BINARY(<=, std::less_equal<>)
  KNAP_DETAIL_BINARY(>, std::greater<>)
  KNAP_DETAIL_BINARY(>=, std::greater_equal<>)
  KNAP_DETAIL_EQUALITY(==, std::equal_to<>)
  KNAP_DETAIL_EQUALITY(!=, std::not_equal_to<>)
};

#undef KNAP_DETAIL_UNARY
#undef KNAP_DETAIL_BINARY
#undef KNAP_DETAIL_ARITHMETIC
#undef KNAP_DETAIL_EQUALITY

/// What a pipeline's lambda returns, as a tuple of boxes.
template <class T>
std::tuple<Box<T>> as_boxes(const Box<T>& box) {
  return {box};
}
template <class... T>
std::tuple<Box<T>...> as_boxes(const std::tuple<Box<T>...>& boxes) {
  return boxes;
}
template <class A, class B>
std::tuple<Box<A>, Box<B>> as_boxes(const std::pair<Box<A>, Box<B>>& boxes) {
  return boxes;
}

}  // namespace knap::detail
