#pragma once

#include <array>
#include <string_view>

#include "knap/aggregates.hpp"
#include "knap/range.hpp"
#include "knap/shape.hpp"

namespace knap {

/// In a kernel: a strided window on global, shared or local memory. Copying one copies no elements.
template <class T, int Rank = 1>
class View {
  static_assert(Rank >= 1 && Rank <= 3, "knap: a view has one to three dimensions");
  using SourceLocation = detail::SourceLocation;
  using Position = detail::IndexArgument;
  using Value = std::remove_const_t<T>;
  /// What indexing gives: reading it loads and assigning to it stores.
  using Reference = std::conditional_t<std::is_const_v<T>, const Var<Value>&, Var<Value>&>;

 public:
  View(const View& other, SourceLocation here = SourceLocation::current())
      : View(other.id_, here) {}
  View(View&&) noexcept = default;
  ~View() = default;

  /// A view that can be written converts to one that cannot.
  template <class Writable>
    requires std::same_as<const Writable, T> && (!std::same_as<Writable, T>)
  View(const View<Writable, Rank>& other, SourceLocation here = SourceLocation::current())
      : View(other.knap_id(), here) {}

  /// Rebinds the view while tracing, so it is refused in a symbolic branch or loop that the view
  /// was declared outside of.
  View& operator=(View other) {
    detail::check_assignable(declared_, "View");
    id_ = other.id_;
    return *this;
  }

  /// An element, given an index for each dimension.
  Reference operator[](Position i) const {
    static_assert(Rank == 1, "knap: index this view as m(row, col), or take m.row(i)");
    return at({i.ref});
  }
  Reference operator()(Position i) const
    requires(Rank == 1)
  {
    return at({i.ref});
  }
  Reference operator()(Position row, Position col) const
    requires(Rank == 2)
  {
    return at({row.ref, col.ref});
  }
  Reference operator()(Position i, Position j, Position k) const
    requires(Rank == 3)
  {
    return at({i.ref, j.ref, k.ref});
  }

  /// The number of elements.
  Index size(SourceLocation here = SourceLocation::current()) const {
    detail::at(here);
    return Index(detail::Adopt(detail::view_size(id_)));
  }

  /// The number of indices in one dimension.
  Index extent(int dimension, SourceLocation here = SourceLocation::current()) const {
    detail::at(here);
    return Index(detail::Adopt(detail::view_extent(id_, dimension)));
  }

  /// The part of the first dimension that `range(begin, end, step)` names.
  View slice(Position begin, Position end, Position step,
             SourceLocation here = SourceLocation::current()) const {
    return {detail::slice_view(id_, begin.ref, end.ref, step.ref), here};
  }
  View slice(Position begin, Position end, SourceLocation here = SourceLocation::current()) const {
    return slice(begin, end, {1, here}, here);
  }

  /// The first dimension backwards.
  View reversed(SourceLocation here = SourceLocation::current()) const {
    detail::at(here);
    return {detail::reverse_view(id_), here};
  }

  /// The dimensions in the opposite order.
  View transposed(SourceLocation here = SourceLocation::current()) const {
    detail::at(here);
    return {detail::transpose_view(id_), here};
  }

  /// The same elements in row-major order, in another shape. They must be evenly spaced.
  template <detail::ScalarOperand... Rest>
  View<T, 1 + sizeof...(Rest)> reshape(Position first, Rest... rest) const {
    const std::array extents{first.ref, Position(rest).ref...};
    return {detail::reshape_view(id_, extents), SourceLocation::current()};
  }

  /// The view with its first index fixed.
  auto row(Position i, SourceLocation here = SourceLocation::current()) const {
    return View<T, Rank - 1>(detail::fix_dimension(id_, 0, i.ref), here);
  }

  /// The view with its last index fixed.
  auto col(Position j, SourceLocation here = SourceLocation::current()) const {
    return View<T, Rank - 1>(detail::fix_dimension(id_, Rank - 1, j.ref), here);
  }

  /// The box of `extents` at `origin`. It may hang over an edge, if that part is not touched.
  View tile(const std::array<Position, Rank>& origin, const std::array<Position, Rank>& extents,
            SourceLocation here = SourceLocation::current()) const {
    detail::at(here);
    return {detail::tile_view(id_, scalars(origin), scalars(extents)), here};
  }

  /// A range-for visits every element, in row-major order.
  detail::LoopIterator<View> begin(SourceLocation here = SourceLocation::current()) const {
    const Index count = size(here);
    const auto counter = detail::begin_range(detail::Scalar::i64, detail::ref_of(0),
                                             count.knap_ref(), detail::ref_of(1));
    return {*this, counter, here};
  }
  std::default_sentinel_t end() const { return {}; }

  View(detail::ViewId id, SourceLocation here) : id_(id) {
    detail::at(here);
    declared_ = detail::declare();
  }
  detail::ViewId knap_id() const { return id_; }
  detail::ScalarRef knap_begin_parallel(Scope scope) const {
    return detail::begin_parallel_range(scope, detail::Scalar::i64, detail::ref_of(0),
                                        detail::view_size(id_), detail::ref_of(1));
  }
  Reference knap_element(detail::ScalarRef flat) const {
    return detail::bind<Value>(detail::flat_element(id_, flat));
  }

 private:
  Reference at(const std::array<detail::ScalarRef, Rank>& indices) const {
    return detail::bind<Value>(detail::element(id_, indices));
  }

  static std::array<detail::ScalarRef, Rank> scalars(const std::array<Position, Rank>& positions) {
    std::array<detail::ScalarRef, Rank> result;
    for (int d = 0; d < Rank; ++d) result[d] = positions[d].ref;
    return result;
  }

  detail::ViewId id_;
  detail::Declaration declared_;
};

namespace detail {

/// A view that brings its own memory.
template <Space StreamRef, class T, int Rank>
class OwnArray : public View<T, Rank> {
 public:
  explicit OwnArray(Size size, std::string_view name = {})
    requires(Rank == 1)
      : OwnArray({size.value}, name, size.here) {}
  OwnArray(Size rows, Size cols, std::string_view name = {})
    requires(Rank == 2)
      : OwnArray({rows.value, cols.value}, name, rows.here) {}
  OwnArray(Size d0, Size d1, Size d2, std::string_view name = {})
    requires(Rank == 3)
      : OwnArray({d0.value, d1.value, d2.value}, name, d0.here) {}

  using View<T, Rank>::operator=;

 private:
  OwnArray(const std::array<int64_t, Rank>& extents, std::string_view name, SourceLocation here)
      : View<T, Rank>((detail::at(here), new_array(StreamRef, layout_of<T>(), extents, name)),
                      here) {}
};

}  // namespace detail

/// An array in the group's memory: `Shared<float, 2> tile(16, 16, "tile")`. It starts unwritten.
template <class T, int Rank = 1>
class Shared : public detail::OwnArray<detail::Space::shared, T, Rank> {
 public:
  using detail::OwnArray<detail::Space::shared, T, Rank>::OwnArray;
  using View<T, Rank>::operator=;
};

/// An array in the item's own memory. It starts unwritten.
template <class T, int Rank = 1>
class Local : public detail::OwnArray<detail::Space::local, T, Rank> {
 public:
  using detail::OwnArray<detail::Space::local, T, Rank>::OwnArray;
  using View<T, Rank>::operator=;
};

}  // namespace knap
