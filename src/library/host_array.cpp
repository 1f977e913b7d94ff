// Making whole arrays from others.
#include "library/host_array.hpp"

#include "library/unlisted.hpp"

namespace knap::library {
namespace {

using Kind = ArrayNode::Kind;

void note_device(detail::DeviceState*& device, detail::DeviceState* other, Here here) {
  if (device != nullptr && other != nullptr && device != other) {
    ir::fail(here, "these arrays are on {} and on {}; download one and upload it to the other",
             Device(*device).name(), Device(*other).name());
  }
  if (other != nullptr) device = other;
}

Window shape_only(Extents shape) {
  return {.memory = nullptr, .rank = shape.rank, .extents = shape.sizes};
}

HostArray finished(ArrayNode node, Here here) {
  const bool has_effect = node.lambda != nullptr && node.lambda->has_effect;
  node.is_sparse = node.kind == Kind::filter || node.kind == Kind::mask;
  node.needs_storing = has_effect || node.kind == Kind::scatter;
  for (const HostArray& input : node.inputs) {
    node.needs_storing = node.needs_storing || input->needs_storing ||
                         (node.kind == Kind::interleave && input->is_sparse);
    note_device(node.device, input->device, here);
    node.is_sparse = node.is_sparse || input->is_sparse;
    node.is_flat = node.is_flat && input->is_flat;
    node.depth = std::max(node.depth, input->depth + 1);
    node.cost = std::min<int64_t>(node.cost + input->cost, INT32_MAX);
    node.widest_element = std::max(node.widest_element, input->widest_element);
  }
  if (node.lambda != nullptr) {
    node.cost += node.lambda->cost;
    for (const trace::Capture& each : node.lambda->captures)
      note_device(node.device, device_of(each.window), here);
  }
  // Flattening copies a node, and a copy would have its effect a second time.
  node.is_flat = node.window.rank == 1 || (node.is_flat && !has_effect &&
                                           node.kind != Kind::generate && node.kind != Kind::slice);
  constexpr int deepest = 256;
  if (node.depth > deepest)
    ir::fail(here, "an array is made in more than {} steps; evaluate it on the way", deepest);
  if (node.size() > ir::size_limit / 4) ir::fail(here, "an array has more than 2^45 elements");
  return std::make_shared<const ArrayNode>(std::move(node));
}

HostArray span_node(const Window& window, const Layout& layout, bool writable) {
  return std::make_shared<const ArrayNode>(
      ArrayNode{.kind = Kind::span,
                .layout = &layout,
                .window = window,
                .is_writable = writable,
                .device = device_of(window),
                .is_flat = window.rank == 1 || window.spacing(),
                .cost = std::ssize(layout.fields),
                .widest_element = layout.size});
}

HostArray reshaped(const HostArray& a, std::map<HostArray, HostArray>& done, Here here) {
  if (a->window.rank == 1) return a;
  if (a->kind == Kind::span)
    return span_node(a->window.reshape(a->size(), here), *a->layout, a->is_writable);
  HostArray& known = done[a];
  if (known != nullptr) return known;
  ArrayNode node = *a;
  node.window = shape_only(a->size());
  for (HostArray& input : node.inputs) input = reshaped(input, done, here);
  return known = std::make_shared<const ArrayNode>(std::move(node));
}

void require_same_shapes(std::span<const HostArray> arrays, Here here) {
  for (const HostArray& each : arrays) {
    if (each->window.extents == arrays[0]->window.extents) continue;
    ir::fail(here, "these arrays have {} and {} elements; slice the larger one",
             describe_shape(arrays[0]), describe_shape(each));
  }
}

/// A node with the shape of its inputs.
HostArray over_elements(ArrayNode node, Here here) {
  require_same_shapes(node.inputs, here);
  node.window = shape_only(extents_of(node.inputs[0]));
  return finished(std::move(node), here);
}

/// A `concat` or an `interleave`. The size of a filter is checked once it has been stored.
HostArray joined_node(Kind kind, const HostArray& a, const HostArray& b, Here here) {
  const int64_t more = a->size() - b->size();
  if (kind == Kind::interleave && !a->is_sparse && !b->is_sparse && more != 0 && more != 1) {
    ir::fail(here,
             "arrays of {} and {} elements cannot be interleaved; the first has as many as the "
             "second, or one more",
             a->size(), b->size());
  }
  return finished({.kind = kind,
                   .layout = &with_unlisted_of_both(*a->layout, *b->layout),
                   .window = shape_only(a->size() + b->size()),
                   .inputs = {flat(a, here), flat(b, here)},
                   .location = here},
                  here);
}

HostArray gather_node(const HostArray& values, const HostArray& indices, bool is_checked,
                      Here here) {
  return finished({.kind = Kind::gather,
                   .layout = values->layout,
                   .window = shape_only(extents_of(indices)),
                   .inputs = {flat(values, here), indices},
                   .location = is_checked ? std::optional(here) : std::nullopt},
                  here);
}

HostArray regroup_node(std::vector<HostArray> inputs, Regrouping part, bool keeps_unlisted,
                       Here here) {
  std::vector<Scalar> types;
  bool is_writable = true;
  for (const HostArray& each : inputs) {
    std::ranges::copy(types_of(*each->layout), std::back_inserter(types));
    is_writable = is_writable && each->is_writable;
  }
  return over_elements({.kind = Kind::regroup,
                        .layout = part.layout,
                        .window = {},
                        .inputs = std::move(inputs),
                        .first = static_cast<int64_t>(part.first),
                        .is_writable = is_writable && types == types_of(*part.layout),
                        .keeps_unlisted = keeps_unlisted},
                       here);
}

}  // namespace

Call::Call(std::initializer_list<HostArray> arrays, How asked) : how(asked) {
  for (const HostArray& each : arrays)
    note_device(device, each == nullptr ? nullptr : each->device, how);
  if (const trace::Recorder* outer = trace::Recorder::current_or_null()) {
    ir::fail(how,
             "an array call cannot be made while {:?} is traced; make it on the host, and pass its "
             "result",
             outer->kernel.definition.name);
  }
  if (device == nullptr)
    device = how.stream != nullptr ? device_of(*how.stream) : &Device::open(how).knap_state();
  check_stream({*device, how.stream}, how);
}

HostArray Call::allocate(const Layout& layout, Extents shape, bool zeroed) const {
  // Bytes that nothing will write must not show what the memory held before.
  zeroed = zeroed || layout.fields.size() < with_all_unlisted(layout).fields.size();
  const Window window = allocate_scratch({*device, how.stream}, layout.size, shape, how);
  if (zeroed) clear({*device, how.stream}, window, how);
  return span_of(window, layout);
}

std::shared_ptr<const trace::Lambda> Call::trace(std::initializer_list<const Layout*> parameters,
                                                 const Layout& result, const Apply& apply) const {
  return trace::trace_lambda(target(), parameters, result, apply, how);
}

std::shared_ptr<const trace::Lambda> Call::trace(const Callable& op) const {
  if (op.type == nullptr) return trace({op.result, op.result}, *op.result, op.apply);
  using Site = std::tuple<const void*, const char*, uint32_t>;
  static auto* const mutex = new std::mutex;
  static auto* const traced = new std::map<Site, std::shared_ptr<const trace::Lambda>>;
  const std::lock_guard lock(*mutex);
  auto& known = (*traced)[{op.type, how.file_name(), how.line()}];
  return known != nullptr ? known : known = trace({op.result, op.result}, *op.result, op.apply);
}

Extents extents_of(const HostArray& a) {
  Extents shape(a->window.extents[0], a->window.extents[1], a->window.extents[2]);
  shape.rank = a->window.rank;
  return shape;
}

std::string describe_shape(const HostArray& a) {
  return fmt::to_string(fmt::join(std::span(a->window.extents).first(a->window.rank), " x "));
}

HostArray span_of(const Window& window, const Layout& layout) {
  return span_node(window, layout, true);
}

HostArray rebuilt(const ArrayNode& node, std::vector<HostArray> inputs, Here here) {
  if (node.kind == Kind::concat || node.kind == Kind::interleave)
    return joined_node(node.kind, inputs[0], inputs[1], node.location.value_or(here));
  ArrayNode fresh{node.kind,          node.layout,         node.window,   std::move(inputs),
                  node.lambda,        node.first,          node.step,     node.is_writable,
                  node.is_open_ended, node.keeps_unlisted, node.location, node.device};
  const bool has_own_shape = node.kind == Kind::generate || node.kind == Kind::slice ||
                             node.kind == Kind::flatten || node.kind == Kind::scatter;
  if (!has_own_shape) fresh.window = shape_only(extents_of(fresh.inputs.back()));
  return finished(std::move(fresh), here);
}

HostArray flat(const HostArray& a, Here here) {
  if (a->window.rank == 1) return a;
  std::map<HostArray, HostArray> done;
  if (a->is_flat) return reshaped(a, done, here);
  return finished({Kind::flatten, a->layout, shape_only(a->size()), {a}}, here);
}

HostArray dense(const HostArray& a, How how) {
  return a->is_sparse ? evaluated(a, how) : flat(a, how);
}

HostArray evaluated(const HostArray& a, How how) {
  return span_of(detail::evaluate_array(a, how), *a->layout);
}

HostArray converted(const HostArray& a, const Layout& layout, Here here) {
  return a->layout == &layout ? a : regroup_node({a}, {&layout, 0}, false, here);
}

HostArray zipped(const HostArray& a, const HostArray& b, Here here) {
  std::vector<Scalar> types = types_of(*a->layout);
  std::ranges::copy(types_of(*b->layout), std::back_inserter(types));
  return regroup_node({a, b}, {&layout_for(types), 0}, true, here);
}

HostArray taken_from(const HostArray& a, size_t first, const Layout& layout, Here here) {
  return regroup_node({a}, {&layout, first}, true, here);
}

HostArray masked(const HostArray& a, const HostArray& flags, Here here) {
  return over_elements({Kind::mask, a->layout, {}, {a, flags}}, here);
}

HostArray gathered_unchecked(const HostArray& values, const HostArray& indices, Here here) {
  return gather_node(values, indices, false, here);
}

HostArray positions(const Call& call, int64_t size) {
  return finished({.kind = Kind::generate,
                   .layout = &detail::layout_of<int64_t>(),
                   .window = shape_only(size),
                   .device = call.device},
                  call.how);
}

}  // namespace knap::library

namespace knap::detail {

using namespace library;

HostArray array_of(const Window& window, const Layout& layout, bool writable) {
  return span_node(window, with_all_unlisted(layout), writable);
}

HostArray generated(DeviceState& device, Extents shape, int rank, const Callable& f, Here here) {
  if (shape.rank != rank)
    ir::fail(here, "generate is given {} extents, and a lambda of {} indices", shape.rank, rank);
  int64_t reach = 1;
  for (const int64_t extent : shape.sizes) {
    if (extent < 0 || __builtin_mul_overflow(reach, std::max<int64_t>(extent, 1), &reach))
      ir::fail(here, "an array cannot have the extents {}",
               fmt::join(std::span(shape.sizes).first(rank), " x "));
  }
  const std::vector indices(static_cast<size_t>(rank), &layout_of<int64_t>());
  return finished(
      {.kind = Kind::generate,
       .layout = f.result,
       .window = shape_only(shape),
       .lambda = trace::trace_lambda(Device(device).target(), indices, *f.result, f.apply, here),
       .device = &device},
      here);
}

HostArray transformed(std::initializer_list<HostArray> inputs, const Callable& f, Here here) {
  std::vector<const Layout*> layouts;
  for (const HostArray& each : inputs) layouts.push_back(&with_no_unlisted(*each->layout));
  const auto lambda =
      trace::trace_lambda(Call(inputs, here).target(), layouts, *f.result, f.apply, here);
  return over_elements({Kind::transform, f.result, {}, inputs, lambda}, here);
}

HostArray regrouped(std::initializer_list<HostArray> inputs, size_t first, const Layout& layout,
                    Here here) {
  std::vector<const Layout*> layouts;
  for (const HostArray& each : inputs) layouts.push_back(each->layout);
  return regroup_node(inputs, regrouping(layouts, first, layout), true, here);
}

HostArray sliced(const HostArray& a, int64_t begin, int64_t end, int64_t step, Here here) {
  const Window part = a->window.slice(begin, end, step, here);
  if (begin == 0 && step == 1 && end == a->window.extents[0]) return a;
  if (a->kind == Kind::span) return span_node(part, *a->layout, a->is_writable);
  if (!a->is_writable)
    return finished({Kind::slice, a->layout, part, {a}, nullptr, begin, step}, here);
  ArrayNode zip{.kind = Kind::regroup,
                .layout = a->layout,
                .window = {},
                .is_writable = true,
                .keeps_unlisted = true};
  for (const HostArray& each : a->inputs)
    zip.inputs.push_back(sliced(each, begin, end, step, here));
  return over_elements(std::move(zip), here);
}

HostArray reversed(const HostArray& a, Here here) {
  return sliced(a, a->window.extents[0] - 1, -1, -1, here);
}

HostArray gathered(const HostArray& values, const HostArray& indices, Here here) {
  return gather_node(values, indices, true, here);
}

HostArray concatenated(const HostArray& a, const HostArray& b, Here here) {
  return joined_node(Kind::concat, a, b, here);
}

HostArray interleaved(const HostArray& a, const HostArray& b, Here here) {
  return joined_node(Kind::interleave, a, b, here);
}

HostArray filtered(const HostArray& a, const Callable& keep, Here here) {
  return finished(
      {.kind = Kind::filter,
       .layout = a->layout,
       .window = shape_only(a->size()),
       .inputs = {flat(a, here)},
       .lambda = Call({a}, here).trace({&with_no_unlisted(*a->layout)}, *keep.result, keep.apply)},
      here);
}

HostArray scattered(const HostArray& values, const HostArray& indices, std::optional<int64_t> size,
                    Here here) {
  require_same_shapes(std::array{values, indices}, here);
  if (size.value_or(0) < 0) ir::fail(here, "an array's size cannot be negative");
  return finished(
      {.kind = Kind::scatter,
       .layout = values->layout,
       .window = shape_only(size.value_or(values->size())),
       .inputs = {flat(values, here), converted(flat(indices, here), layout_of<int64_t>(), here)},
       .is_open_ended = !size},
      here);
}

Window shape_of(const HostArray& a) { return shape_only(extents_of(a)); }

}  // namespace knap::detail
