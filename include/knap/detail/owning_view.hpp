// The base of `Shared` and `Local`.
#pragma once

#include <array>
#include <string_view>

#include "knap/detail/builder.hpp"
#include "knap/shape.hpp"

namespace knap {
template <class T, int Rank>
class View;
}  // namespace knap

namespace knap::detail {

/// A view of a new array that its constructor declares in `MemorySpace`.
template <Space MemorySpace, class T, int Rank>
class OwningView : public View<T, Rank> {
 public:
  explicit OwningView(Size size, std::string_view name = {})
    requires(Rank == 1)
      : OwningView({size.value}, name, size.here) {}
  OwningView(Size rows, Size cols, std::string_view name = {})
    requires(Rank == 2)
      : OwningView({rows.value, cols.value}, name, rows.here) {}
  OwningView(Size d0, Size d1, Size d2, std::string_view name = {})
    requires(Rank == 3)
      : OwningView({d0.value, d1.value, d2.value}, name, d0.here) {}
  template <std::integral... Rest>
    requires(Rank > 3 && sizeof...(Rest) == Rank - 1)
  OwningView(Size first, Rest... rest)
      : OwningView({first.value, static_cast<int64_t>(rest)...}, {}, first.here) {}

  using View<T, Rank>::operator=;

 private:
  OwningView(const std::array<int64_t, Rank>& extents, std::string_view name, SourceLocation here)
      : View<T, Rank>((detail::at(here), new_array(MemorySpace, layout_of<T>(), extents, name)),
                      here) {}
};

}  // namespace knap::detail
