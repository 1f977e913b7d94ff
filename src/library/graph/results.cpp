#include "library/graph/results.hpp"

#include "ir/evaluate.hpp"
#include "library/graph/kernel_plan.hpp"

namespace knap::library {
namespace {

const Layout& whole_of(ResultParts parts, const Destination& to) {
  if (parts.second == nullptr) return *parts.first;
  return *regrouping(std::array{parts.first, parts.second}, 0, *to.element).layout;
}

HostArray allocate_parts(const ArrayCall& call, ResultParts parts, const Extents& shape) {
  const HostArray first = call.allocate(*parts.first, shape);
  return zipped_if_any(
      first, parts.second != nullptr ? call.allocate(*parts.second, shape) : nullptr, call.options);
}

Results spans_of(const HostArray& a) {
  if (a->kind().is_memory) return {{a->span}, a->size()};
  return {{a->inputs[0]->span, a->inputs[1]->span}, a->size()};
}

bool clobbers_any(const HostArray& out, std::initializer_list<Reads> reads) {
  return std::ranges::any_of(
      reads, [&](const Reads& each) { return each.array != nullptr && may_clobber(out, each); });
}

void store_count(const Array& total, const Array& count, const Index& capacity) {
  const Index size = as_index(total.load(0));
  require(size <= capacity, "the result has {} elements, which do not fit a destination of {}",
          {size, capacity});
  count.store(0, detail::scalars_of(min(size, capacity)));
}

}  // namespace

Results write_result(const ArrayCall& call, const Destination& to, ResultParts parts,
                     const Extents& shape, std::initializer_list<Reads> reads,
                     const std::function<void(const HostArray&)>& compute) {
  if (to.out == nullptr) {
    const HostArray made = allocate_parts(call, parts, shape);
    if (made->size() > 0) compute(made);
    return spans_of(made);
  }
  const Layout& whole = whole_of(parts, to);
  HostArray out = Output(call, to.out, whole, shape).array();
  if (out->size() == 0) return {};
  const bool is_safe = !clobbers_any(out, reads);
  if (shape.rank == 1) out = flat(out, call.options);
  if (out->span.rank < shape.rank && out->kind().is_memory)
    out = span_of(out->span.reshape(shape, call.options), *out->layout);
  if (is_safe && out->span.rank == shape.rank) {
    compute(out);
  } else {
    const HostArray temporary = allocate_parts(call, parts, shape);
    compute(temporary);
    copy_elements(call, temporary, out);
  }
  return {.count = out->size()};
}

Results copy_result(const ArrayCall& call, const Destination& to, const HostArray& from) {
  return write_result(call, to, {from->layout}, extents_of(from), {{from, true}},
                      [&](const HostArray& out) { copy_elements(call, from, out); });
}

Results write_counted(const ArrayCall& call, const Destination& to, ResultParts parts,
                      int64_t bound, std::initializer_list<Reads> reads,
                      const CountingWriter& compute) {
  const SourceLocation here = call.options;
  const Layout& whole = whole_of(parts, to);
  const Layout& number = detail::layout_of<int64_t>();
  const HostArray out =
      to.out == nullptr ? nullptr : flat(checked_destination(to.out, whole, here), here);
  const HostArray count = to.count == nullptr ? nullptr : Output(call, to.count, number, 1).array();
  const bool is_safe = out != nullptr && !clobbers_any(out, reads);
  const bool fits = out != nullptr && out->size() >= bound;
  const bool counts_directly = count != nullptr && fits && is_safe && !clobbers_any(count, reads);
  const HostArray total = counts_directly ? count : call.allocate(number, 1);

  if (count != nullptr) {
    const HostArray written =
        is_safe ? out : allocate_parts(call, parts, std::min(bound, out->size()));
    compute(written, total);
    if (!is_safe) copy_prefix(call, truncated(written, total, here), out);
    if (!counts_directly)
      launch(call, differentiable("store_count", Items{1}), store_count, In{total}, Out{count},
             out->size());
    return {};
  }
  // A destination that may be too small is written only once the result is known to fit.
  const HostArray written = is_safe && fits ? out : allocate_parts(call, parts, bound);
  compute(written, total);
  const int64_t size = read_integer(call, total);
  if (written == out) return {.count = size};
  const HostArray result = detail::sliced(written, 0, size, 1, here);
  if (out == nullptr && size >= bound / 2) return spans_of(result);
  Results copied = write_result(call, to, parts, size, {}, [&](const HostArray& exact) {
    copy_elements(call, result, exact);
  });
  copied.count = size;
  return copied;
}

int64_t read_integer(const ArrayCall& call, const HostArray& a) {
  const Layout& number = detail::layout_of<int64_t>();
  const Scalar type = a->layout->fields[0].type;
  if (!a->kind().is_memory)
    return read_integer(call, call.evaluated(converted(a, number, call.options)));
  uint64_t bits = 0;
  detail::download(a->span.element(0, call.options), *a->layout, &bits, call.options);
  return static_cast<int64_t>(ir::evaluate(ScalarOp::convert, ir::stored(type), Scalar::i64, bits));
}

}  // namespace knap::library
