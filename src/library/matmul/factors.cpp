#include "library/matmul/factors.hpp"

#include "library/graph/output.hpp"
#include "runtime/memory/memory.hpp"

namespace knap::library {

HostArray with_matrices_transposed(const HostArray& a, SourceLocation here) {
  Dimensions order = dimensions_below(a->span.rank);
  std::swap(order.back(), order[order.size() - 2]);
  return rearranged(a, order, here);
}

bool is_regular_memory(const HostArray& a) {
  if (!a->kind().is_memory) return false;
  // A kernel gets no dimension along which a batch is broadcast.
  UntypedSpan distinct = a->span;
  for (int d = 0; d < distinct.rank - 2; ++d) {
    if (distinct.strides[d] == 0) distinct.extents[d] = 1;
  }
  return detail::is_regular(distinct);
}

HostArray regular_copy(const ArrayCall& call, const HostArray& a) {
  const Extents shape = extents_of(a);
  const int last = shape.rank - 1;
  const int64_t per_chunk = ir::wide_bytes / a->layout->size;
  Extents padded = shape;
  padded.sizes[last] = divide_up(shape[last], per_chunk) * per_chunk;
  // Long rows start on cache lines.
  Extents pitched = padded;
  if (padded[last] > 64 * per_chunk)
    pitched.sizes[last] = divide_up(padded[last], 8 * per_chunk) * 8 * per_chunk;
  const HostArray whole = call.allocate(*a->layout, pitched);
  const auto columns = [&](int64_t first, int64_t end) {
    UntypedSpan span = whole->span;
    span.byte_offset += first * span.element_size;
    span.extents[last] = end - first;
    return span_of(span, *a->layout);
  };
  constexpr uint64_t zero = 0;
  if (padded[last] > shape[last])
    detail::fill_array(columns(shape[last], padded[last]), &zero, call.options);
  copy_elements(call, a, columns(0, shape[last]));
  return columns(0, padded[last]);
}

BoxState box_of(const Array& matrix, const Cell& corner, TileShape shape, const Cell& extents) {
  if (const std::optional<detail::ViewId> view = matrix.view())
    return *detail::make_box(*view, corner, shape);
  BoxState box{matrix.layout().fields[0].type, shape, corner, extents};
  box.compute = [matrix](const std::vector<Cell>& cells) {
    std::vector<Position> positions;
    positions.reserve(cells.size());
    for (const auto& [row, col] : cells) positions.push_back({row, col});
    Scalars values;
    for (const Element& each : matrix.read(positions)) values.push_back(each.value[0]);
    return values;
  };
  return box;
}

}  // namespace knap::library
