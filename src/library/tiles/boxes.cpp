#include "library/tiles/boxes.hpp"

namespace knap::library {
namespace {

Index index_of(ir::Value value) {
  return as<int64_t>(tracing::Recorder::current().new_variable(value));
}

}  // namespace

Window::Window(const BoxState& box) : shape_(box.shape) {
  for (int d = 0; d < 2; ++d) {
    const Index corner = as_index({box.corner[d]});
    const auto inside = [&](const Index& i) { return cast<int>(min(max(i, 0), box.shape[d])); };
    begin[d] = inside(-corner);
    end[d] = inside(as_index({box.extents[d]}) - corner);
  }
}

Var<bool> Window::has(const Var<int>& row, const Var<int>& col) const {
  return has(0, row) && has(1, col);
}

Var<bool> Window::is_whole() const {
  return end[0] - begin[0] == shape_[0] && end[1] - begin[1] == shape_[1];
}

Cell cell_of(const BoxState& box, const Var<int>& row, const Var<int>& col) {
  return {(as<int64_t>(box.corner[0]) + row).knap_ref(),
          (as<int64_t>(box.corner[1]) + col).knap_ref()};
}

Scalars read_cells(const BoxState& box, const std::vector<Cell>& cells) {
  if (!box.view) return box.compute(cells);
  Scalars values;
  for (const Cell& each : cells)
    values.push_back(detail::copy(detail::element(*box.view, each))[0]);
  return values;
}

void write_cell(const BoxState& box, const Cell& cell, ScalarRef value) {
  detail::assign(detail::element(box.view.value_or(detail::ViewId{}), cell)[0], value);
}

ScalarRef read_or_zero(const BoxState& box, const Window& window, const Var<int>& row,
                       const Var<int>& col) {
  const ScalarRef value = detail::constant(box.type, 0);
  if_(window.has(row, col),
      [&] { detail::assign(value, read_cells(box, {cell_of(box, row, col)})[0]); });
  return value;
}

std::vector<TileOperand> operands_of(const BoxState& box) {
  std::vector<TileOperand> all{box.corner[0], box.corner[1], box.extents[0], box.extents[1]};
  if (!box.view) return all;
  const tracing::ViewState view = tracing::Recorder::current().use(*box.view);
  for (const ir::Value each : {view.offset, view.dimensions[0].stride, view.dimensions[1].stride})
    all.emplace_back(index_of(each));
  all.emplace_back(*box.view);
  return all;
}

Var<bool> view_is_regular(int number) {
  tracing::Recorder& r = tracing::Recorder::current();
  return as<bool>(r.new_variable(r.add({.code = ir::Opcode::view_is_regular,
                                        .type = Scalar::boolean,
                                        .index = static_cast<uint32_t>(number)})));
}

std::optional<ArgumentBox> ArgumentBox::of(const BoxState& box) {
  tracing::Recorder& r = tracing::Recorder::current();
  if (!box.view || r.body != nullptr || box.type == Scalar::boolean) return std::nullopt;
  ArgumentBox found(box, r.use(*box.view));
  const ir::Op& array = r.function[found.view_.array];
  const ir::Op& stride = r.function[found.view_.dimensions[box.inner].stride];
  if (array.code != ir::Opcode::parameter || stride.code != ir::Opcode::parameter ||
      r.function.parameters[stride.index].role != ir::Role::last_stride)
    return std::nullopt;
  found.number_ = r.function.view_number(array.index);
  if (found.number_ >= 32) return std::nullopt;
  found.fixed_.resize((stride.index - array.index) / 2, ir::no_value);
  if (matrix_unit_of(target()) == MatrixUnit::warpgroup) found.find_map();
  return found;
}

// A view's extents and strides follow its array among the parameters, so a dimension that has not
// been cut is known by its extent.
void ArgumentBox::find_map() {
  const ir::Function& kernel = tracing::Recorder::current().function;
  const auto dimension_of = [&](ir::Value value, int after_extent) {
    const ir::Op& op = kernel[value];
    const int position = static_cast<int>(op.index - kernel[view_.array].index) - 1 - after_extent;
    const bool is_own = op.code == ir::Opcode::parameter && position >= 0 && position % 2 == 0 &&
                        position / 2 < std::ssize(fixed_);
    return is_own ? position / 2 : -1;
  };
  const auto whole_dimension = [&](const tracing::Dimension& d) {
    const int found = dimension_of(d.extent, 0);
    return d.limits.empty() && dimension_of(d.stride, 1) == found ? found : -1;
  };
  constexpr size_t max_rank = 5;
  if (fixed_.size() > max_rank || view_.conditions.size() + 4 != 2 * fixed_.size() ||
      whole_dimension(view_.dimensions[box_.inner]) < 0)
    return;
  for (size_t i = 0; i < view_.conditions.size(); i += 2) {
    const int d = dimension_of(view_.conditions[i + 1], 0);
    if (d < 0) return;
    fixed_[d] = view_.conditions[i];
  }
  outer_dimension_ = whole_dimension(view_.dimensions[1 - box_.inner]);
}

Var<bool> ArgumentBox::has_whole_runs(int count) const {
  Var<bool> all = view_is_regular(number_);
  for (const Index& each :
       {index_of(view_.offset), index_of(view_.dimensions[1 - box_.inner].stride),
        as_index({box_.corner[box_.inner]}), as_index({box_.extents[box_.inner]})})
    all = all && (each & (count - 1)) == 0;
  return all;
}

Index ArgumentBox::run_at(const Var<int>& outer, const Var<int>& inner, int count) const {
  const int shift = std::countr_zero<unsigned>(count);
  const Index stride = index_of(view_.dimensions[1 - box_.inner].stride) >> shift;
  // What differs between items is apart from what differs between a pipeline's rounds.
  const Index corner = ((index_of(view_.offset) + as<int64_t>(box_.corner[box_.inner])) >> shift) +
                       as<int64_t>(box_.corner[1 - box_.inner]) * stride;
  return corner + (outer * stride + (inner >> shift));
}

ScalarRef ArgumentBox::element(Scalar type, const Index& index) const {
  tracing::Recorder& r = tracing::Recorder::current();
  const detail::ViewId flat = r.new_view({view_.array,
                                          &layout_for({type}),
                                          r.integer(0),
                                          {{r.integer(ir::size_limit), r.integer(1)}}});
  return detail::element(flat, std::array{index.knap_ref()})[0];
}

Var<bool> ArgumentBox::has_aligned_corner() const {
  return (as<int64_t>(box_.corner[box_.inner]) &
          (ir::SlabLayout::chunk_bytes / ir::size_of(box_.type) - 1)) == 0;
}

ir::BoxForm ArgumentBox::form(int rows, int row_bytes) const {
  return {static_cast<uint8_t>(ir::size_of(box_.type)), static_cast<uint8_t>(fixed_.size()),
          static_cast<uint8_t>(outer_dimension_), static_cast<uint8_t>(row_bytes),
          static_cast<uint32_t>(rows)};
}

std::vector<TileOperand> ArgumentBox::coordinates(const Var<int>& outer,
                                                  const Var<int>& inner) const {
  // A regular view's extents are at most 2^30, so whatever is clamped stays outside.
  const auto narrowed = [](const Index& i) {
    return cast<int>(min(max(i, -ir::small_limit), ir::small_limit));
  };
  std::vector<TileOperand> all{narrowed(as<int64_t>(box_.corner[box_.inner])) + inner};
  for (int d = static_cast<int>(fixed_.size()) - 2; d >= 0; --d) {
    all.emplace_back(d == outer_dimension_
                         ? Var<int>(narrowed(as<int64_t>(box_.corner[1 - box_.inner])) + outer)
                         : narrowed(index_of(fixed_[d])));
  }
  return all;
}

}  // namespace knap::library
