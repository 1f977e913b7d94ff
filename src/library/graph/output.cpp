#include "library/graph/output.hpp"

#include <set>

#include "library/unlisted.hpp"
#include "runtime/memory/memory.hpp"

namespace knap::library {
namespace {

void list_spans(const ArrayNode& out, std::vector<const UntypedSpan*>& spans) {
  if (out.kind().is_memory) spans.push_back(&out.span);
  for (const HostArray& part : out.inputs) list_spans(*part, spans);
}

/// Rebuilds the destination with only the unlisted bytes that `result` has from its listed scalar
/// `first` on.
HostArray with_unlisted_of(const HostArray& out, const Layout& result, size_t first,
                           SourceLocation here) {
  if (out->layout->whole == nullptr) return out;
  const Layout& layout = *regrouping(std::array{&result}, first, *out->layout).layout;
  if (out->kind().is_memory) return span_of(out->span, layout);
  const std::shared_ptr<ArrayNode> node = out->clone();
  node->layout = &layout;
  for (HostArray& part : node->inputs) {
    const size_t listed = with_no_unlisted(*part->layout).fields.size();
    part = with_unlisted_of(part, result, std::exchange(first, first + listed), here);
  }
  return finished(node, here);
}

class ClobberFinder {
 public:
  explicit ClobberFinder(const ArrayNode& out) { list_spans(out, written_); }

  bool is_hit(const tracing::Lambda* lambda) const {
    return lambda != nullptr &&
           std::ranges::any_of(lambda->captures, [&](const tracing::Capture& each) {
             return is_hit(each.span, false);
           });
  }

  bool is_hit(const ArrayNode& node, bool in_step) {
    if (node.kind().is_memory) return is_hit(node.span, in_step);
    if (!seen_.emplace(&node, in_step).second) return false;
    in_step = in_step && node.kind().is_elementwise;
    return is_hit(node.lambda.get()) ||
           std::ranges::any_of(node.inputs,
                               [&](const HostArray& each) { return is_hit(*each, in_step); });
  }

 private:
  bool is_hit(const UntypedSpan& read, bool in_step) const {
    return std::ranges::any_of(written_, [&](const UntypedSpan* each) {
      return may_overlap(*each, read) && !(in_step && *each == read);
    });
  }

  std::vector<const UntypedSpan*> written_;
  std::set<std::pair<const ArrayNode*, bool>> seen_;
};

HostArray prepare_output(const ArrayCall& call, const HostArray& to, const Layout& layout,
                         Extents shape) {
  if (to == nullptr) return call.allocate(layout, shape);
  const HostArray out = checked_destination(to, layout, call.options);
  const bool is_alike = out->span.rank == shape.rank;
  const int64_t size = shape.sizes.product();
  const detail::Sizes& capacity = out->span.extents;
  if (is_alike ? capacity[0] < shape[0] ||
                     !std::equal(capacity.begin() + 1, capacity.end(), shape.sizes.begin() + 1)
      : out->span.rank == 1 ? capacity[0] < size
                            : shape.rank > 1 || out->size() != size) {
    ir::fail(call.options, "the result has {} elements, which do not fit a destination of {}",
             describe(shape), describe_shape(out));
  }
  return is_alike || out->span.rank == 1
             ? detail::sliced(out, 0, is_alike ? shape[0] : size, 1, call.options)
             : out;
}

}  // namespace

HostArray checked_destination(const HostArray& given, const Layout& layout, SourceLocation here) {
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
  std::vector<const UntypedSpan*> spans;
  list_spans(*out, spans);
  for (size_t i = 0; i < spans.size(); ++i) {
    for (const UntypedSpan* other : std::span(spans).first(i)) {
      const bool have_no_gaps = std::abs(other->spacing().value_or(0)) == 1 &&
                                std::abs(spans[i]->spacing().value_or(0)) == 1;
      if (may_overlap(*other, *spans[i]) &&
          (have_no_gaps || address_of(*other) == address_of(*spans[i])))
        ir::fail(here, "two of the arrays that are to be written overlap each other");
    }
  }
  return out;
}

Output::Output(const ArrayCall& call, const HostArray& destination, const Layout& layout,
               Extents shape)
    : call_(call),
      is_new_(destination == nullptr),
      array_(prepare_output(call, destination, layout, shape)) {}

bool Output::is_safe_from(const Reads& reads) const {
  return is_new_ || !may_clobber(array_, reads);
}

UntypedSpan Output::write(const Reads& reads,
                          const std::function<void(const HostArray&)>& compute) const {
  if (is_safe_from(reads)) {
    compute(array_);
  } else {
    const HostArray temporary = call_.allocate(*array_->layout, extents_of(array_));
    compute(temporary);
    copy_elements(call_, temporary, array_);
  }
  return array_->span;
}

bool may_clobber(const HostArray& out, const Reads& reads) {
  ClobberFinder finder(*out);
  return finder.is_hit(reads.lambda) || finder.is_hit(*reads.array, reads.is_in_step);
}

HostArray safe_to_read(const ArrayCall& call, const HostArray& in, const HostArray& out) {
  return may_clobber(out, {in}) ? call.evaluated(in) : in;
}

}  // namespace knap::library
