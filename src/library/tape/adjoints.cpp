#include "library/tape/adjoints.hpp"

#include "library/diff/rules.hpp"
#include "library/tape/reverse_kernel.hpp"
#include "runtime/memory/memory.hpp"

namespace knap::library::tape {
namespace {

int scale_of(Scalar type) { return ir::is_half(type) ? 2 : 1; }

/// In whole words, which is how memory is cleared.
Bytes in_twin(Bytes bytes, int scale) {
  return {bytes.begin * scale / 4 * 4, divide_up(bytes.end * scale, int64_t{4}) * 4};
}

/// Whether the layout is its own twin's.
bool is_plain(const Layout& layout) {
  return !layout.fields.empty() && ir::is_float(layout.fields[0].type) &&
         &twin_layout(layout, layout.fields[0].type) == &layout;
}

bool is_row_major(const UntypedSpan& span) { return span.size() == 1 || span.spacing() == 1; }

/// The scalars of `share` where the place has one type.
HostArray part_of(const HostArray& share, const Layout& layout, Scalar type, SourceLocation here) {
  const Layout& wanted = twin_layout(layout, type);
  if (wanted.fields.size() == layout.fields.size())
    return share->layout == &wanted ? share : taken_from(share, 0, wanted, here);
  const auto pick = [&](const Scalars& all) {
    Scalars some;
    for (size_t i = 0; const detail::Field& field : with_no_unlisted(layout).fields) {
      if (const ScalarRef each = all[i++]; field.type == type)
        some.push_back(detail::copy(each, diff::derivative_type(type)));
    }
    return some;
  };
  return detail::transformed({share}, {pick, &wanted}, here);
}

}  // namespace

std::vector<Scalar> float_types_of(const Layout& layout) {
  std::vector<Scalar> types;
  for (const detail::Field& each : layout.fields) {
    if (ir::is_float(each.type) && std::ranges::count(types, each.type) == 0)
      types.push_back(each.type);
  }
  return types;
}

bool Adjoints::has(const Place& place) const {
  return std::ranges::any_of(place.layout->fields, [&](const detail::Field& field) {
    const auto found = twins_.find({place.block.get(), scale_of(field.type)});
    return ir::is_float(field.type) && found != twins_.end() &&
           found->second.valid.overlaps(in_twin(place.bytes(), scale_of(field.type)));
  });
}

UntypedSpan Adjoints::twin(const Place& place, Scalar type, Access access, SourceLocation here) {
  const int scale = scale_of(type);
  UntypedSpan shape = place.shape;
  shape.byte_offset *= scale;
  shape.element_size *= scale;
  if (place.block == nullptr) return shape;
  BlockTwin& twin = twins_[{place.block.get(), scale}];
  const Bytes range = in_twin(place.bytes(), scale);
  if (twin.contents.memory == nullptr ||
      (twin.is_borrowed && (access != Access::read || !twin.valid.gaps(range).empty()))) {
    const Contents own =
        Contents::allocate(where, *place.block, in_twin(place.block->reach, scale), here);
    twin.contents.copy_to(where, own, here);
    twin.contents = own;
    twin.is_borrowed = false;
  }
  for (const Bytes gap : twin.valid.fill(range)) {
    if (access != Access::fill) detail::clear(where, twin.contents.bytes_at(gap), here);
  }
  return twin.contents.span_at(shape);
}

HostArray Adjoints::read(const Place& place, const CallOptions& options) {
  const Layout& layout = with_no_unlisted(*place.layout);
  const std::vector<Scalar> types = float_types_of(layout);
  HostArray all;
  for (const Scalar type : types) {
    const HostArray part =
        span_of(twin(place, type, Access::read, options), twin_layout(layout, type), false);
    all = all == nullptr ? part : zipped(all, part, options);
  }
  if (is_plain(layout)) return all;
  const auto assemble = [&](const Scalars& parts) {
    Scalars element = detail::constants(layout, nullptr);
    for (size_t next = 0; const Scalar type : types) {
      for (size_t i = 0; i < element.size(); ++i) {
        if (layout.fields[i].type == type) element[i] = detail::copy(parts[next++], type);
      }
    }
    return element;
  };
  return detail::transformed({all}, {assemble, &layout}, options);
}

UntypedSpan Adjoints::take(const Place& place, const CallOptions& options) {
  if (place.block == nullptr)
    return detail::allocate(where, place.layout->size, place.shape.shape(), false, options);
  const HostArray gradient = read(place, options);
  const bool is_whole = is_plain(*place.layout) && is_row_major(place.shape) &&
                        place.block->reach == place.bytes() &&
                        !twins_.at({place.block.get(), 1}).is_borrowed;
  UntypedSpan taken =
      is_whole ? gradient->span : detail::evaluate_array(gradient, on_stream(options));
  zero(place, options);
  return taken;
}

void Adjoints::seed(const Place& place, const HostArray& cotangent, const CallOptions& options) {
  if (!cotangent->kind().is_memory || cotangent->layout != place.layout ||
      !is_plain(*place.layout) || !is_row_major(cotangent->span) || !is_row_major(place.shape) ||
      twins_.contains({place.block.get(), 1}))
    return add(place, cotangent, options);
  BlockTwin& twin = twins_[{place.block.get(), 1}];
  twin = {{cotangent->span.memory, cotangent->span.byte_offset - place.shape.byte_offset,
           place.bytes()},
          {},
          true};
  twin.valid.fill(place.bytes());
}

void Adjoints::add(const Place& place, const HostArray& share, const CallOptions& options) {
  if (place.block == nullptr) return;
  if (place.overlaps_itself())
    ir::fail(options,
             "this view repeats elements, so it cannot be given a gradient for each; pass a view "
             "that has each once");
  for (const Scalar type : float_types_of(*place.layout)) {
    const Layout& layout = twin_layout(*place.layout, type);
    const bool fills =
        layout.fields.size() == place.layout->fields.size() && place.is_dense() && !has(place);
    const HostArray total =
        span_of(twin(place, type, fills ? Access::fill : Access::update, options), layout);
    const HostArray part = part_of(share, *place.layout, type, options);
    detail::copy_array(
        fills ? part
              : detail::transformed({total, part}, {by_scalar(ScalarOp::add), &layout}, options),
        total, nullptr, on_stream(options));
  }
}

void Adjoints::zero(const Place& place, const CallOptions& options) {
  if (!has(place)) return;
  if (place.is_dense()) return drop(place);
  for (const Scalar type : float_types_of(*place.layout)) {
    const Layout& layout = twin_layout(*place.layout, type);
    detail::fill_array(span_of(twin(place, type, Access::update, options), layout),
                       std::vector<std::byte>(layout.size).data(), on_stream(options));
  }
}

void Adjoints::drop(const Place& place) {
  for (const int scale : {1, 2}) {
    const auto found = twins_.find({place.block.get(), scale});
    if (found == twins_.end()) continue;
    found->second.valid.erase(in_twin(place.bytes(), scale));
    if (found->second.valid.is_empty()) twins_.erase(found);
  }
}

}  // namespace knap::library::tape
