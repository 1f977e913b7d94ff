#include "library/destination.hpp"

#include <set>

#include "library/unlisted.hpp"

namespace knap::library {
namespace {

void list_spans(const ArrayNode& out, std::vector<const Window*>& spans) {
  if (out.kind == ArrayNode::Kind::span) spans.push_back(&out.window);
  for (const HostArray& part : out.inputs) list_spans(*part, spans);
}

/// Spans that have just the unlisted bytes which `result` has, from its listed scalar `first` on.
HostArray with_unlisted_of(const HostArray& out, const Layout& result, size_t first, Here here) {
  if (out->layout->whole == nullptr) return out;
  ArrayNode node = *out;
  node.layout = regrouping(std::array{&result}, first, *out->layout).layout;
  if (node.kind == ArrayNode::Kind::span) return span_of(node.window, *node.layout);
  for (HostArray& part : node.inputs) {
    const size_t listed = with_no_unlisted(*part->layout).fields.size();
    part = with_unlisted_of(part, result, std::exchange(first, first + listed), here);
  }
  return rebuilt(node, node.inputs, here);
}

class ClobberFinder {
 public:
  explicit ClobberFinder(const ArrayNode& out) { list_spans(out, written_); }

  bool is_hit(const trace::Lambda* lambda) const {
    return lambda != nullptr &&
           std::ranges::any_of(lambda->captures, [&](const trace::Capture& each) {
             return is_hit(each.window, false);
           });
  }

  bool is_hit(const ArrayNode& node, bool in_step) {
    using Kind = ArrayNode::Kind;
    if (node.kind == Kind::span) return is_hit(node.window, in_step);
    if (!seen_.emplace(&node, in_step).second) return false;
    in_step = in_step && (node.kind == Kind::transform || node.kind == Kind::regroup);
    return is_hit(node.lambda.get()) ||
           std::ranges::any_of(node.inputs,
                               [&](const HostArray& each) { return is_hit(*each, in_step); });
  }

 private:
  bool is_hit(const Window& read, bool in_step) const {
    return std::ranges::any_of(written_, [&](const Window* each) {
      return may_overlap(*each, read) && !(in_step && *each == read);
    });
  }

  std::vector<const Window*> written_;
  std::set<std::pair<const ArrayNode*, bool>> seen_;
};

}  // namespace

HostArray destination_for(const HostArray& given, const Layout& layout, Here here) {
  if (!given->is_writable)
    ir::fail(here, "a destination is a Buffer, a Span that is not const, or a zip of those");
  const HostArray out = with_unlisted_of(
      given, have_same_unlisted(*given->layout, layout) ? layout : with_no_unlisted(*given->layout),
      0, here);
  const auto fits = [](const detail::Field& from, const detail::Field& to) {
    return !ir::is_float(from.type) || ir::is_float(to.type);
  };
  if (out->layout != &layout && !std::ranges::equal(layout.fields, out->layout->fields, fits))
    ir::fail(here, "the destination's elements have another type than the result's");
  if (out->inputs.empty()) return out;
  std::vector<const Window*> spans;
  list_spans(*out, spans);
  for (size_t i = 0; i < spans.size(); ++i) {
    for (const Window* other : std::span(spans).first(i)) {
      const bool have_no_gaps = std::abs(other->spacing().value_or(0)) == 1 &&
                                std::abs(spans[i]->spacing().value_or(0)) == 1;
      if (may_overlap(*other, *spans[i]) &&
          (have_no_gaps || address_of(*other) == address_of(*spans[i])))
        ir::fail(here, "two of the arrays that are to be written overlap each other");
    }
  }
  return out;
}

HostArray room_for(const Call& call, const HostArray& to, const Layout& layout, Extents shape) {
  if (to == nullptr) return call.allocate(layout, shape);
  const HostArray out = destination_for(to, layout, call.how);
  const bool is_alike = out->window.rank == shape.rank;
  const int64_t size = shape[0] * shape[1] * shape[2];
  const std::array<int64_t, 3>& room = out->window.extents;
  if (is_alike                ? room[0] < shape[0] || room[1] != shape[1] || room[2] != shape[2]
      : out->window.rank == 1 ? room[0] < size
                              : shape.rank > 1 || out->size() != size) {
    ir::fail(call.how, "the result has {} elements, which do not fit a destination of {}",
             fmt::join(std::span(shape.sizes).first(shape.rank), " x "), describe_shape(out));
  }
  return is_alike || out->window.rank == 1
             ? detail::sliced(out, 0, is_alike ? shape[0] : size, 1, call.how)
             : out;
}

bool may_clobber(const HostArray& out, const HostArray& in, bool in_step,
                 const trace::Lambda* lambda) {
  ClobberFinder finder(*out);
  return finder.is_hit(lambda) || finder.is_hit(*in, in_step);
}

void write_safely(const Call& call, const HostArray& out, bool is_safe,
                  const std::function<void(const HostArray&)>& write) {
  if (is_safe) return write(out);
  const HostArray apart = call.allocate(*out->layout, extents_of(out));
  write(apart);
  copy_elements(call, apart, out);
}

}  // namespace knap::library
