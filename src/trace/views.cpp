// Views and their elements.
#include "trace/views.hpp"

#include <algorithm>

#include "ir/evaluate.hpp"
#include "knap/detail/untyped_span.hpp"
#include "trace/ids.hpp"

namespace knap {

ir::Scalar tracing::array_type(const detail::Layout& layout) {
  if (layout.fields.empty()) return Scalar::u8;
  const Scalar first = ir::stored(layout.fields[0].type);
  const bool alike = std::ranges::all_of(
      layout.fields, [&](const detail::Field& field) { return ir::stored(field.type) == first; });
  return alike ? first : Scalar::u8;
}

namespace detail {

using ir::Opcode;
using ir::Value;
using tracing::Dimension;
using tracing::ParentBound;
using tracing::Recorder;
using tracing::ScalarState;
using tracing::ViewState;

namespace {

/// Index arithmetic with constant folding, so that a view's shape is known while tracing.
class Indexing {
 public:
  explicit Indexing(Recorder& r) : r_(r) {}

  Value add(Value a, Value b, bool addressing = true) const {
    if (r_.known(a) == 0) return b;
    if (r_.known(b) == 0) return a;
    return combine(ScalarOp::add, a, b, addressing);
  }

  Value mul(Value a, Value b, bool addressing = true) const {
    if (r_.known(a) == 1 || r_.known(b) == 0) return b;
    if (r_.known(b) == 1 || r_.known(a) == 0) return a;
    return combine(ScalarOp::mul, a, b, addressing);
  }

  Value combine(ScalarOp operation, Value a, Value b, bool addressing = false) const {
    const std::optional<int64_t> x = r_.known(a);
    const std::optional<int64_t> y = r_.known(b);
    if (x && y) {
      return r_.constant(
          Scalar::i64, ir::evaluate(operation, Scalar::i64, Scalar::i64, to_bits(*x), to_bits(*y)));
    }
    const Value value = r_.compute(operation, {a, b});
    r_.function[value].addressing = addressing;
    return value;
  }

  Value size(const ViewState& view) const {
    Value product = view.dimensions[0].extent;
    for (const Dimension& d : std::span(view.dimensions).subspan(1))
      product = mul(product, d.extent, false);
    return product;
  }

  /// Adds the conditions for `index` to be in range in the parent views of `dimension`.
  void add_limits(const Dimension& dimension, Value index, ir::Operands& conditions) const {
    for (const ParentBound& limit : dimension.limits) {
      conditions.push_back(add(limit.first, mul(index, limit.step, false), false));
      conditions.push_back(limit.extent);
    }
  }

  /// Makes index `i` of a dimension refer to its old index `first + i * step`.
  void restrict(ViewState& view, size_t d, Value first, Value step, Value extent) const {
    Dimension& dimension = view.dimensions[d];
    view.offset = add(view.offset, mul(first, dimension.stride));
    for (ParentBound& limit : dimension.limits) {
      limit.first = add(limit.first, mul(first, limit.step, false), false);
      limit.step = mul(limit.step, step, false);
    }
    // The first limit is the whole array's. Keep that limit and the most recent ones.
    constexpr size_t max_limits = 4;
    if (dimension.limits.size() == max_limits) dimension.limits.erase(dimension.limits.begin() + 1);
    dimension.limits.push_back({first, step, dimension.extent});
    dimension.stride = mul(dimension.stride, step);
    dimension.extent = extent;
  }

 private:
  Recorder& r_;
};

std::vector<Value> read_all(Recorder& r, std::span<const ScalarRef> scalars) {
  std::vector<Value> values;
  for (const ScalarRef ref : scalars) values.push_back(r.read(ref, Scalar::i64));
  return values;
}

Scalars bind_element(Recorder& r, const ViewState& view, std::span<const Value> indices) {
  const Indexing indexing(r);
  ir::Op bounds{.code = Opcode::bounds,
                .type = Scalar::boolean,
                .index = static_cast<uint32_t>(indices.size())};
  Value position = view.offset;
  for (size_t d = 0; d < indices.size(); ++d) {
    position = indexing.add(position, indexing.mul(indices[d], view.dimensions[d].stride));
    bounds.args.append({indices[d], view.dimensions[d].extent});
  }
  for (size_t d = 0; d < indices.size(); ++d)
    indexing.add_limits(view.dimensions[d], indices[d], bounds.args);
  bounds.args.append(view.conditions);
  const Value guard = r.add(std::move(bounds));

  Scalars scalars;
  for (const Field& field : view.layout->fields) {
    const int64_t size = ir::size_of(field.type);
    if (field.offset % size != 0 || view.layout->size % size != 0) {
      r.fail(
          "a view's elements must have naturally aligned members, so a packed struct cannot be "
          "one");
    }
    Value index = position;
    if (view.layout->size != size) {
      index = indexing.add(indexing.mul(position, r.integer(view.layout->size / size)),
                           r.integer(field.offset / size));
    }
    scalars.push_back(r.new_scalar({.kind = ScalarState::Kind::element,
                                    .type = field.type,
                                    .value = index,
                                    .array = view.array,
                                    .bounds = guard,
                                    .is_listed = field.is_listed}));
  }
  return scalars;
}

/// Row-major dimensions whose elements are `spacing` apart.
std::vector<Dimension> dense_dimensions(Recorder& r, std::span<const Value> extents,
                                        Value spacing) {
  std::vector<Dimension> dimensions(extents.size());
  for (size_t d = extents.size(); d-- > 0;) {
    dimensions[d] = {extents[d], spacing};
    if (d > 0) spacing = Indexing(r).mul(spacing, extents[d]);
  }
  return dimensions;
}

/// Requires `outer.stride == inner.extent * inner.stride`. If that is not known while tracing, each
/// launch checks it.
void require_even_spacing(Recorder& r, const Dimension& outer, const Dimension& inner) {
  const ir::Op& stride = r.function[outer.stride];
  const bool made_so =
      (stride.is(ScalarOp::mul) && stride.args == ir::Operands{inner.stride, inner.extent}) ||
      (outer.stride == inner.extent && r.known(inner.stride) == 1);
  if (made_so || r.known(outer.extent) == 1) return;
  const std::optional<int64_t> extent_in_elements =
      r.known(Indexing(r).mul(inner.stride, inner.extent));
  if (extent_in_elements && extent_in_elements == r.known(outer.stride)) return;

  const std::array values{outer.stride, inner.extent, inner.stride};
  const auto is_argument = [&](Value v) { return r.function[v].code == Opcode::parameter; };
  if (r.body != nullptr || !std::ranges::all_of(values, is_argument)) {
    r.fail(
        "reshape needs elements that are known to be evenly spaced, and this view's are not; "
        "reshape before taking a tile or transposing, or index it by row and column");
  }
  const auto word = [&](Value v) { return r.function.parameters[r.function[v].index].word; };
  r.kernel.module.contiguity_checks.push_back(
      {word(values[0]), word(values[1]), word(values[2]), r.kernel.location});
}

}  // namespace

ViewId new_array(Space space, const Layout& layout, std::span<const int64_t> extents,
                 std::string_view name) {
  Recorder& r = Recorder::current();
  if (space == Space::shared) tracing::require_groups(r, "Shared");
  int64_t bytes = layout.size;
  std::vector<Value> sizes;
  for (const int64_t extent : extents) {
    if (extent < 0 || __builtin_mul_overflow(bytes, extent, &bytes) || bytes > int64_t{1} << 40) {
      r.fail("a {} array cannot have the extents {}", ir::name_of(space),
             fmt::join(extents, " x "));
    }
    sizes.push_back(r.integer(extent));
  }
  const Value array =
      r.add({.code = Opcode::allocate,
             .type = tracing::array_type(layout),
             .space = space,
             .index = static_cast<uint32_t>(layout.size),
             .bits = static_cast<uint64_t>(bytes),
             .name = name.empty() ? 0 : r.kernel.module.add_text(std::string(name))});
  return r.new_view({array, &layout, r.integer(0), dense_dimensions(r, sizes, r.integer(1))});
}

Scalars element(ViewId view, std::span<const ScalarRef> indices) {
  Recorder& r = Recorder::current();
  return bind_element(r, r.use(view), read_all(r, indices));
}

Scalars flat_element(ViewId view, ScalarRef flat) {
  Recorder& r = Recorder::current();
  const ViewState& state = r.use(view);
  std::vector<Value> indices(state.dimensions.size(), r.read(flat, Scalar::i64));
  for (size_t d = indices.size() - 1; d > 0; --d) {
    indices[d - 1] = r.compute(ScalarOp::div, {indices[d], state.dimensions[d].extent});
    indices[d] = r.compute(ScalarOp::rem, {indices[d], state.dimensions[d].extent});
  }
  return bind_element(r, state, indices);
}

ScalarRef view_extent(ViewId view, int dimension) {
  Recorder& r = Recorder::current();
  const std::vector<Dimension>& dimensions = r.use(view).dimensions;
  if (dimension < 0 || dimension >= std::ssize(dimensions)) {
    r.fail("there is no dimension {} in a view of rank {}", dimension, dimensions.size());
  }
  return r.new_variable(dimensions[static_cast<size_t>(dimension)].extent);
}

ScalarRef view_size(ViewId view) {
  Recorder& r = Recorder::current();
  return r.new_variable(Indexing(r).size(r.use(view)));
}

ViewId slice_view(ViewId view, ScalarRef begin, ScalarRef end, ScalarRef step) {
  Recorder& r = Recorder::current();
  const Indexing indexing(r);
  ViewState sliced = r.use(view);
  const Value first = r.read(begin, Scalar::i64);
  const Value stop = r.read(end, Scalar::i64);
  const Value stride = r.read(step, Scalar::i64);
  if (r.known(stride) == 0) r.fail("the step of a slice is 0");

  using enum ScalarOp;
  Value count = indexing.combine(sub, stop, first);
  if (r.known(stride) != 1) {
    const Value sign =
        indexing.combine(max, indexing.combine(min, stride, r.integer(1)), r.integer(-1));
    count = indexing.combine(div, indexing.combine(add, count, indexing.combine(sub, stride, sign)),
                             stride);
  }
  count = indexing.combine(max, count, r.integer(0));

  const std::optional<int64_t> extent = r.known(sliced.dimensions[0].extent);
  if (const std::optional<int64_t> n = r.known(count); n > 0 && r.known(first) && r.known(stride)) {
    const Value last = indexing.add(first, indexing.mul(r.integer(n.value_or(0) - 1), stride));
    for (const int64_t index : {r.known(first).value_or(0), r.known(last).value_or(0)}) {
      if (index >= 0 && index < extent.value_or(INT64_MAX)) continue;
      r.fail("the slice reaches index {}, which is out of range{}", index,
             extent ? fmt::format(" for an extent of {}", *extent) : "");
    }
  }
  indexing.restrict(sliced, 0, first, stride, count);
  return r.new_view(std::move(sliced));
}

ViewId tile_view(ViewId view, std::span<const ScalarRef> origin,
                 std::span<const ScalarRef> extents) {
  Recorder& r = Recorder::current();
  ViewState tile = r.use(view);
  const std::vector<Value> firsts = read_all(r, origin);
  const std::vector<Value> sizes = read_all(r, extents);
  for (size_t d = 0; d < firsts.size(); ++d) {
    if (r.known(sizes[d]).value_or(0) < 0) r.fail("a tile's extent is negative");
    Indexing(r).restrict(tile, d, firsts[d], r.integer(1), sizes[d]);
  }
  return r.new_view(std::move(tile));
}

ViewId reverse_view(ViewId view) {
  Recorder& r = Recorder::current();
  ViewState reversed = r.use(view);
  const Value extent = reversed.dimensions[0].extent;
  const Value back = r.integer(-1);
  Indexing(r).restrict(reversed, 0, Indexing(r).add(extent, back), back, extent);
  return r.new_view(std::move(reversed));
}

ViewId transpose_view(ViewId view) {
  Recorder& r = Recorder::current();
  ViewState transposed = r.use(view);
  std::ranges::reverse(transposed.dimensions);
  return r.new_view(std::move(transposed));
}

ViewId permute_view(ViewId view, std::span<const int64_t> order) {
  Recorder& r = Recorder::current();
  check_permutation(order, r.kernel.location);
  const ViewState source = r.use(view);
  ViewState permuted = source;
  for (size_t d = 0; d < order.size(); ++d) permuted.dimensions[d] = source.dimensions[order[d]];
  return r.new_view(std::move(permuted));
}

ViewId fix_dimension(ViewId view, int dimension, ScalarRef index) {
  Recorder& r = Recorder::current();
  const Indexing indexing(r);
  ViewState fixed = r.use(view);
  const auto gone = fixed.dimensions.begin() + dimension;
  const Value at = r.read(index, Scalar::i64);
  fixed.offset = indexing.add(fixed.offset, indexing.mul(at, gone->stride));
  fixed.conditions.append({at, gone->extent});
  indexing.add_limits(*gone, at, fixed.conditions);
  fixed.dimensions.erase(gone);
  return r.new_view(std::move(fixed));
}

ViewId reshape_view(ViewId view, std::span<const ScalarRef> extents) {
  Recorder& r = Recorder::current();
  const Indexing indexing(r);
  const ViewState source = r.use(view);
  for (size_t d = 1; d < source.dimensions.size(); ++d) {
    require_even_spacing(r, source.dimensions[d - 1], source.dimensions[d]);
  }
  ViewState reshaped = source;
  reshaped.dimensions = dense_dimensions(r, read_all(r, extents), source.dimensions.back().stride);

  const Value had = indexing.size(source);
  const Value has = indexing.size(reshaped);
  if (r.known(had) && r.known(has) && r.known(had) != r.known(has)) {
    r.fail("reshape asks for {} elements from a view of {}", r.known(has).value_or(0),
           r.known(had).value_or(0));
  }
  reshaped.conditions.append({indexing.add(has, r.integer(-1), false), had});
  return r.new_view(std::move(reshaped));
}

}  // namespace detail
}  // namespace knap
