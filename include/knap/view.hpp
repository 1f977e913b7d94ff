// Arrays in memory as a kernel sees them: `View`, and the `Shared` and `Local` arrays that a kernel
// declares itself.
#pragma once

#include <array>
#include <string_view>

#include "knap/aggregates.hpp"
#include "knap/detail/owning_view.hpp"
#include "knap/range.hpp"
#include "knap/shape.hpp"

namespace knap {

/// A strided window on global, shared or local memory, inside a kernel. `View<const T>` is
/// read-only. Indices and bounds are integers, as `Var`s or host values. An out-of-range access is
/// undefined behaviour, which the check device and `Options::checked` detect. Members throw during
/// tracing.
template <class T, int Rank = 1>
class View {
  static_assert(Rank >= 1 && Rank <= detail::max_rank, "knap: a view has one to eight dimensions");
  using Position = detail::IndexArgument;
  using Value = std::remove_const_t<T>;
  /// The result of indexing. Reading it loads the element, and assigning to it stores the element.
  using Reference = std::conditional_t<std::is_const_v<T>, const Var<Value>&, Var<Value>&>;

 public:
  /// A copy refers to the same elements.
  View(const View& other, detail::Caller here = {}) : View(other.id_, here) {}
  View(View&&) noexcept = default;
  ~View() = default;

  /// Converts a writable view to a read-only view.
  template <class Writable>
    requires std::same_as<const Writable, T> && (!std::same_as<Writable, T>)
  View(const View<Writable, Rank>& other, detail::Caller here = {}) : View(other.knap_id(), here) {}

  /// Rebinds the view during tracing, and copies no elements. Throws inside a device branch or
  /// loop, if the view was declared outside that branch or loop.
  View& operator=(View other) {
    detail::check_assignable(declared_, "View");
    id_ = other.id_;
    return *this;
  }

  /// The element at one index for each dimension, as in `v[i]` or `m(row, col)`.
  Reference operator[](Position i) const {
    static_assert(Rank == 1, "knap: index this view as m(row, col), or take m.row(i)");
    return detail::bind<Value>(detail::element(id_, {&i.ref, 1}));
  }
  Reference operator()(Position i) const { return at(i.ref); }
  Reference operator()(Position row, Position col) const { return at(row.ref, col.ref); }
  Reference operator()(Position i, Position j, Position k) const { return at(i.ref, j.ref, k.ref); }
  template <detail::ScalarOperand... Rest>
    requires(sizeof...(Rest) > 0 && (std::integral<detail::Held<Rest>> && ...))
  Reference operator()(Position i, Position j, Position k, Rest... rest) const {
    return at(i.ref, j.ref, k.ref, detail::ref_of(rest)...);
  }

  /// The number of elements.
  Index size(detail::Caller here = {}) const {
    detail::at(here);
    return Index(detail::Adopt(detail::view_size(id_)));
  }

  /// The number of elements along one dimension. Throws if there is no such dimension.
  Index extent(int dimension, detail::Caller here = {}) const {
    detail::at(here);
    return Index(detail::Adopt(detail::view_extent(id_, dimension)));
  }

  /// The part of the first dimension that `range(begin, end, step)` covers. Throws if the step is
  /// the constant 0, or if constant bounds are known to be out of range.
  View slice(Position begin, Position end, Position step, detail::Caller here = {}) const {
    return {detail::slice_view(id_, begin.ref, end.ref, step.ref), here};
  }
  View slice(Position begin, Position end, detail::Caller here = {}) const {
    return slice(begin, end, {1, here}, here);
  }

  /// The view with its first dimension reversed.
  View reversed(detail::Caller here = {}) const {
    detail::at(here);
    return {detail::reverse_view(id_), here};
  }

  /// The view with its dimensions in the opposite order.
  View transposed(detail::Caller here = {}) const {
    detail::at(here);
    return {detail::transpose_view(id_), here};
  }

  /// The view with its dimensions reordered. Dimension 0 of `v.permuted(2, 0, 1)` is dimension 2 of
  /// `v`. Throws unless each dimension is named once.
  template <std::integral... Rest>
  View permuted(detail::Size first, Rest... rest) const {
    detail::at(first.here);
    return {detail::permute_view(id_, detail::permutation<Rank>(first.value, rest...)), first.here};
  }

  /// The same elements, in row-major order, with new extents. Throws if the sizes are known to
  /// differ, or if the elements are not evenly spaced. For a kernel argument, the launch checks the
  /// spacing.
  template <detail::ScalarOperand... Rest>
  View<T, 1 + sizeof...(Rest)> reshape(Position first, Rest... rest) const {
    const std::array extents{first.ref, Position(rest).ref...};
    return {detail::reshape_view(id_, extents), detail::SourceLocation::current()};
  }

  /// The view with its first index fixed at `i`.
  View<T, Rank - 1> row(Position i, detail::Caller here = {}) const {
    return View<T, Rank - 1>(detail::fix_dimension(id_, 0, i.ref), here);
  }

  /// The view with its last index fixed at `j`.
  View<T, Rank - 1> col(Position j, detail::Caller here = {}) const {
    return View<T, Rank - 1>(detail::fix_dimension(id_, Rank - 1, j.ref), here);
  }

  /// The box of size `extents` that starts at `origin`. The box may extend past an edge, if that
  /// part is never accessed. Throws if an extent is a negative constant.
  View tile(const std::array<Position, Rank>& origin, const std::array<Position, Rank>& extents,
            detail::Caller here = {}) const {
    detail::at(here);
    return {detail::tile_view(id_, scalars(origin), scalars(extents)), here};
  }

  /// A range-for over a view is a device loop, in which one work-item visits every element in
  /// row-major order.
  detail::LoopIterator<View> begin(detail::Caller here = {}) const {
    const Index count = size(here);
    const auto counter = detail::begin_range(detail::Scalar::i64, detail::ref_of(0),
                                             count.knap_ref(), detail::ref_of(1));
    return {*this, counter, here};
  }
  std::default_sentinel_t end() const { return {}; }

  // For knap's own use.
  View(detail::ViewId id, detail::SourceLocation here) : id_(id) {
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
  template <class... Indices>
  Reference at(Indices... indices) const {
    static_assert(sizeof...(Indices) == Rank,
                  "knap: a view takes one index for each of its dimensions; write View<float, 2> "
                  "for a matrix");
    return detail::bind<Value>(detail::element(id_, std::array{indices...}));
  }

  static std::array<detail::ScalarRef, Rank> scalars(const std::array<Position, Rank>& positions) {
    std::array<detail::ScalarRef, Rank> result;
    for (int d = 0; d < Rank; ++d) result[d] = positions[d].ref;
    return result;
  }

  detail::ViewId id_;
  detail::Declaration declared_;
};

/// An uninitialised array in the work-group's shared memory. The constructor takes `Rank` host
/// integers and, up to rank 3, an optional name, as in `Shared<float, 2> tile(16, 16, "tile")`. It
/// throws if the extents are invalid, or if the kernel is not launched over `Groups`.
template <class T, int Rank = 1>
class Shared : public detail::OwningView<detail::Space::shared, T, Rank> {
 public:
  using detail::OwningView<detail::Space::shared, T, Rank>::OwningView;
  using View<T, Rank>::operator=;
};

/// An uninitialised array that is private to the work-item. The constructor takes the same
/// arguments as that of `Shared`, and throws if the extents are invalid. A work-item may have 64
/// KiB of such arrays.
template <class T, int Rank = 1>
class Local : public detail::OwningView<detail::Space::local, T, Rank> {
 public:
  using detail::OwningView<detail::Space::local, T, Rank>::OwningView;
  using View<T, Rank>::operator=;
};

}  // namespace knap
