// Tiles: small matrices that a whole work-group computes with, on the device's matrix units if it
// has them. `knap/knap.hpp` does not include this header.
//
// Tiles need a launch over `Groups` whose size is a multiple of 32. All the work-items of a group
// must make each call together, with the same arguments. A shape is two C++ numbers, each a
// multiple of 16 up to 4096. Each function throws during tracing if these rules are broken, or if
// the target cannot hold the result.
#pragma once

#include "knap/control.hpp"
#include "knap/detail/tiles.hpp"
#include "knap/elementary.hpp"
#include "knap/view.hpp"

namespace knap {

/// A rectangle of a view, from `box`. `Box<const T>` is read-only.
template <class T>
class Box {
 public:
  /// The type of the elements, without `const`.
  using value_type = std::remove_const_t<T>;

  /// The number of rows, which is known during tracing.
  int rows() const { return detail::shape_of(box_)[0]; }
  /// The number of columns, which is known during tracing.
  int cols() const { return detail::shape_of(box_)[1]; }

  /// A box cannot be rebound.
  Box(const Box&) = default;
  Box& operator=(const Box&) = delete;
  ~Box() = default;

  // For knap's own use.
  explicit Box(detail::BoxRef box) : box_(std::move(box)) {}
  const detail::BoxRef& knap_box() const { return box_; }

 private:
  detail::BoxRef box_;
};

/// The rectangle of `shape` that starts at `corner`, as in `box(m, {top, left}, {128, 64})`. What
/// lies past the view's edges reads as zero, and is not written. The shape may also have one row or
/// one column, for a box that is not staged.
template <class T>
Box<T> box(const View<T, 2>& view, const std::array<detail::IndexArgument, 2>& corner,
           detail::TileShape shape, detail::Caller here = {}) {
  static_assert(detail::Number<std::remove_const_t<T>>, "knap: a box holds numbers");
  detail::at(here);
  return Box<T>(detail::make_box(view.knap_id(), {corner[0].ref, corner[1].ref}, shape));
}

/// A matrix that is spread over the group's registers. It is a variable, as a `Var` is.
///
/// The operators `+ - * / %`, their compound assignments, the comparisons, `&& || !` and unary `-`
/// work element by element, with the types of a `Var`'s operators. An operand may be a number, or a
/// tile of one column or one row, which is repeated to fit the others.
template <class T>
class Tile : detail::TileOperators<T> {
  static_assert(detail::Number<T>, "knap: a tile holds numbers");

 public:
  /// The type of the elements.
  using value_type = T;

  /// Zeros, or copies of `value`. Either extent may also be 1.
  Tile(int rows, int cols, detail::Caller here = {}) : Tile(rows, cols, T{}, here) {}
  template <detail::ScalarOperand V>
  Tile(int rows, int cols, V value, detail::Caller here = {})
      : tile_(detail::filled_tile({rows, cols}, Var<T>(value, here).knap_ref())) {}

  /// Loads a box.
  template <class From>
  explicit Tile(const Box<From>& box, detail::Caller here = {}) {
    detail::check_conversion<T, std::remove_const_t<From>>();
    detail::at(here);
    tile_ = detail::load_box(box.knap_box(), detail::scalar<T>);
  }

  /// A new variable with the current elements of `other`.
  Tile(const Tile& other, detail::Caller here = {}) {
    detail::at(here);
    tile_ = detail::copied_tile(other.tile_);
  }
  ~Tile() = default;

  /// Throws if the shapes differ.
  Tile& operator=(Tile other) {
    detail::assign_tile(tile_, other.tile_);
    return *this;
  }

  /// The number of rows, which is known during tracing.
  int rows() const { return detail::shape_of(tile_)[0]; }
  /// The number of columns, which is known during tracing.
  int cols() const { return detail::shape_of(tile_)[1]; }

  // For knap's own use.
  explicit Tile(detail::TileRef tile) : tile_(std::move(tile)) {}
  const detail::TileRef& knap_tile() const { return tile_; }

 private:
  detail::TileRef tile_;
};

template <class T>
Tile(const Box<T>&) -> Tile<std::remove_const_t<T>>;

/// A read-only matrix in shared memory, which is laid out for `product`. `stage` and `pipeline`
/// make slabs, which last until the end of their branch or loop body.
template <class T>
class Slab {
 public:
  /// The type of the elements.
  using value_type = T;

  /// The number of rows, which is known during tracing.
  int rows() const { return detail::shape_of(slab_)[0]; }
  /// The number of columns, which is known during tracing.
  int cols() const { return detail::shape_of(slab_)[1]; }
  /// Moves nothing.
  Slab transposed() const { return Slab(detail::transposed(slab_)); }

  /// A slab cannot be rebound.
  Slab(const Slab&) = default;
  Slab& operator=(const Slab&) = delete;
  ~Slab() = default;

  // For knap's own use.
  explicit Slab(detail::SlabRef slab) : slab_(std::move(slab)) {}
  const detail::SlabRef& knap_slab() const { return slab_; }

 private:
  detail::SlabRef slab_;
};

/// Copies a box or a tile into shared memory, and waits for it.
template <class T>
Slab<std::remove_const_t<T>> stage(const Box<T>& box, detail::Caller here = {}) {
  detail::at(here);
  return Slab<std::remove_const_t<T>>(detail::staged(box.knap_box()));
}
template <class T>
Slab<T> stage(const Tile<T>& tile, detail::Caller here = {}) {
  detail::at(here);
  return Slab<T>(detail::staged(tile.knap_tile()));
}

/// What `pipeline` returns. One range-for must run it, in the branch or loop that made it.
template <class... T>
class Pipeline {
 public:
  /// For a range-for statement only. Each round gives its number, and a slab for each box.
  detail::LoopIterator<Pipeline> begin(detail::Caller here = {}) const {
    detail::at(here);
    return {*this, detail::begin_rounds(*state_), here};
  }
  std::default_sentinel_t end() const { return {}; }

  // For knap's own use.
  template <class F, class... Boxed>
  Pipeline(detail::ScalarRef rounds, int stages, F boxes,
           const std::tuple<Box<Boxed>...>* /*types*/)
      : state_(detail::start_pipeline(rounds, stages, [boxes](detail::ScalarRef round) {
          const Index i(detail::Adopt(detail::copy(round, detail::Scalar::i64)));
          return std::apply([](const auto&... each) { return std::vector{each.knap_box()...}; },
                            detail::as_boxes(boxes(i)));
        })) {}
  std::tuple<Index, Slab<T>...> knap_element(detail::ScalarRef round) const {
    auto next = detail::begin_round(*state_).begin();
    return {Index(detail::Adopt(detail::copy(round, detail::Scalar::i64))), Slab<T>(*next++)...};
  }
  void knap_end_round() const { detail::end_round(*state_); }
  void knap_end_loop() const { detail::end_rounds(*state_); }

 private:
  std::shared_ptr<detail::PipelineState> state_;
};

template <class F, class... Boxed>
Pipeline(detail::ScalarRef, int, F, const std::tuple<Box<Boxed>...>*)
    -> Pipeline<std::remove_const_t<Boxed>...>;

/// A device loop whose boxes are staged ahead of it:
///
///     auto boxes = [&](Index i) { return std::tuple{box(...), box(...)}; };
///     for (auto [i, a, b] : pipeline(rounds, 4, boxes)) ...
///
/// `boxes(i)` returns round `i`'s box, or a tuple of boxes, and the loop gets a slab of each.
/// Fetching starts at this call, and up to `stages` rounds are in shared memory at once, as far as
/// they fit. The result never depends on `stages`.
///
/// Throws if the loop writes an array or a variable that `boxes` reads, or if it has a `break_`,
/// `continue_` or `return_`.
template <std::invocable<const Index&> F>
auto pipeline(detail::IndexArgument rounds, int stages, F boxes, detail::Caller here = {}) {
  using Boxes = decltype(detail::as_boxes(boxes(std::declval<const Index&>())));
  detail::at(here);
  return Pipeline(rounds.ref, stages, std::move(boxes), static_cast<const Boxes*>(nullptr));
}

/// Lets a product of `float`s keep only the first 10 of each factor's 23 bits of fraction.
inline constexpr struct Tf32 {
} tf32;

/// The matrix product `a b`, or `a b + c`. `a` is a `Tile` or a `Slab`. Products of 16-bit floats
/// are added up in `float`, and those of small integers in `int32_t`. Throws if the shapes do not
/// multiply.
template <class A, class T>
Tile<detail::ProductOf<T>> product(const A& a, const Slab<T>& b, detail::Caller here = {});
template <class A, class T>
Tile<detail::ProductOf<T>> product(const A& a, const Slab<T>& b,
                                   const Tile<detail::ProductOf<T>>& c, detail::Caller here = {});
template <class A>
Tile<float> product(const A& a, const Slab<float>& b, const Tile<float>& c, Tf32 /*allowed*/,
                    detail::Caller here = {});

/// Stores a tile in a box of the same shape.
template <class From, class T>
void copy(const Tile<From>& tile, const Box<T>& box, detail::Caller here = {}) {
  static_assert(!std::is_const_v<T>,
                "knap: this box is read-only; take it from a View<T>, not a View<const T>");
  detail::check_conversion<std::remove_const_t<T>, From>();
  detail::at(here);
  detail::store_box(tile.knap_tile(), box.knap_box());
}

/// Each element's row, as a tile of one column.
template <class T>
Tile<int32_t> row_ids(const Tile<T>& tile, detail::Caller here = {}) {
  detail::at(here);
  return Tile<int32_t>(detail::tile_ids(tile.knap_tile(), 0));
}
/// Each element's column, as a tile of one row.
template <class T>
Tile<int32_t> col_ids(const Tile<T>& tile, detail::Caller here = {}) {
  detail::at(here);
  return Tile<int32_t>(detail::tile_ids(tile.knap_tile(), 1));
}

/// A tile of one column, with `start` and each row's elements combined by `op`, which must be
/// associative and commutative.
template <class T, detail::ScalarOperand Start, class Op>
Tile<T> reduce_rows(const Tile<T>& tile, Start start, Op op, detail::Caller here = {}) {
  const Var<T> first(start, here);
  return Tile<T>(detail::reduced_rows(tile.knap_tile(), first.knap_ref(),
                                      detail::applier<T, T, T>(std::move(op))));
}

/// Applies `f` to the elements of up to three tiles. It may be called more than once for an
/// element, so it should have no side effects.
template <class A, class F>
auto transform(const Tile<A>& a, F f, detail::Caller here = {}) {
  return detail::on_tiles(here, f, a);
}
template <class A, class B, class F>
auto transform(const Tile<A>& a, const Tile<B>& b, F f, detail::Caller here = {}) {
  return detail::on_tiles(here, f, a, b);
}
template <class A, class B, class C, class F>
auto transform(const Tile<A>& a, const Tile<B>& b, const Tile<C>& c, F f,
               detail::Caller here = {}) {
  return detail::on_tiles(here, f, a, b, c);
}

// Elementwise functions. `transform` applies any other function.

/// Each element converted to `T`.
template <class T, class From>
Tile<T> cast(const Tile<From>& tile, detail::Caller here = {}) {
  return detail::on_tiles(here, [](const auto& x) { return cast<T>(x); }, tile);
}
/// `yes` where `test` is true, and `no` elsewhere. Each is a tile or a number.
template <class Test, detail::TileOperand Yes, detail::TileOperand No>
auto select(const Tile<Test>& test, const Yes& yes, const No& no, detail::Caller here = {}) {
  return detail::on_tiles(here, [](const auto&... x) { return knap::select(x...); }, test, yes, no);
}

#define KNAP_DETAIL_OF_ONE(name)                                                \
  template <class T>                                                            \
  auto name(const Tile<T>& tile, detail::Caller here = {}) {                    \
    return detail::on_tiles(here, [](const auto& x) { return name(x); }, tile); \
  }
#define KNAP_DETAIL_OF_TWO(name, ...)                                                              \
  template <class A, class B>                                                                      \
    requires detail::TileOperands<A, B>                                                            \
  auto name(const A& a, const B& b, detail::Caller here = {}) {                                    \
    return detail::on_tiles(here, [](const auto& x, const auto& y) { return __VA_ARGS__; }, a, b); \
  }

/// Applies the function of this name to each element.
/// @{
KNAP_DETAIL_OF_ONE(abs)
KNAP_DETAIL_OF_ONE(sqrt)
KNAP_DETAIL_OF_ONE(rsqrt)
KNAP_DETAIL_OF_ONE(tanh)
KNAP_DETAIL_OF_ONE(exp)
KNAP_DETAIL_OF_ONE(exp2)
KNAP_DETAIL_OF_ONE(log)
KNAP_DETAIL_OF_ONE(log2)
KNAP_DETAIL_OF_TWO(min, knap::min(x, y))
KNAP_DETAIL_OF_TWO(max, knap::max(x, y))
/// @}

#undef KNAP_DETAIL_OF_ONE
#undef KNAP_DETAIL_OF_TWO

// Implementation. Nothing below this line is part of the interface.

namespace detail {

template <class T, class A>
Tile<ProductOf<T>> product_of(const A& a, const Slab<T>& b, const TileRef& c, bool allows_tf32,
                              SourceLocation here) {
  static_assert(std::same_as<A, Tile<T>> || std::same_as<A, Slab<T>>,
                "knap: a product takes a Tile or a Slab, and a Slab of the same type; stage a box, "
                "and cast a tile");
  at(here);
  if constexpr (std::same_as<A, Tile<T>>) {
    return Tile<ProductOf<T>>(multiplied(a.knap_tile(), b.knap_slab(), c, allows_tf32));
  } else if constexpr (std::same_as<A, Slab<T>>) {
    return Tile<ProductOf<T>>(multiplied(a.knap_slab(), b.knap_slab(), c, allows_tf32));
  } else {
    return Tile<ProductOf<T>>(c);
  }
}

}  // namespace detail

template <class A, class T>
Tile<detail::ProductOf<T>> product(const A& a, const Slab<T>& b, detail::Caller here) {
  return detail::product_of(a, b, nullptr, false, here);
}

template <class A, class T>
Tile<detail::ProductOf<T>> product(const A& a, const Slab<T>& b,
                                   const Tile<detail::ProductOf<T>>& c, detail::Caller here) {
  return detail::product_of(a, b, c.knap_tile(), false, here);
}

template <class A>
Tile<float> product(const A& a, const Slab<float>& b, const Tile<float>& c, Tf32 /*allowed*/,
                    detail::Caller here) {
  return detail::product_of(a, b, c.knap_tile(), true, here);
}

}  // namespace knap
