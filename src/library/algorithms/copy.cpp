// `copy`, `evaluate` and `fill`.
#include "library/algorithms/filter.hpp"
#include "library/algorithms/transpose.hpp"
#include "library/graph/kernel_plan.hpp"
#include "library/graph/output.hpp"
#include "library/graph/results.hpp"
#include "library/policies/policies.hpp"
#include "library/tape/following.hpp"
#include "library/unlisted.hpp"

namespace knap::library {
namespace {

/// `in` may be null. In place, the output is in the cache already, and a struct is faster stored as
/// shuffled vectors.
bool should_stream(const ArrayCall& call, const HostArray& out, const HostArray& in) {
  return should_stream_output(call.target(), out->size() * out->layout->size) &&
         out->kind().is_memory && out->layout->fields.size() == 1 && out->span.spacing() == 1 &&
         (in == nullptr || !may_clobber(out, {in}));
}

void copy_one(const Array& from, const Array& to, bool streams) {
  Position position;
  for (int d = 0; d < to.rank(); ++d) position.push_back(item_id(d).knap_ref());

  const Scalars value = from.read({position})[0].value;
  with_streaming_stores(streams, [&] { to.write(position, value); });
}

int64_t count_kept(const ArrayCall& call, const HostArray& a) {
  if (a->prefix_length != nullptr)
    return std::clamp<int64_t>(read_integer(call, a->prefix_length), 0, a->size());
  const CallOptions& options = call.options;
  const Layout& count = detail::layout_of<int64_t>();
  const HostArray ones = detail::transformed(
      {a}, {[](const Scalars&) { return detail::scalars_of(int64_t{1}); }, &count}, options);
  const int64_t zero = 0;
  return detail::only_element<int64_t>(
      detail::reduce_array(ones, {&zero, true}, scalar_operator(ScalarOp::add, count), nullptr,
                           options),
      options);
}

int64_t copy_kept(const ArrayCall& call, const HostArray& from, const HostArray& to,
                  const HostArray& count) {
  const HostArray out = flat(checked_destination(to, *from->layout, call.options), call.options);
  if (may_clobber(out, {from}) || (count != nullptr && may_clobber(count, {from})))
    return detail::copy_array(call.evaluated(from), flat(to, call.options), count, call.options);
  if (out->size() < from->size()) {
    const Output must_fit(call, out, *from->layout, count_kept(call, from));
  }
  const HostArray total = count != nullptr ? count : call.allocate(detail::layout_of<int64_t>(), 1);
  compact(call, from, out, total);
  return count != nullptr ? 0 : read_integer(call, total);
}

/// For arrays of one shape: puts the dimensions in the destination's order, and merges them to at
/// most three.
void simplify(HostArray& from, HostArray& to, SourceLocation here) {
  const auto rearrange = [&](const Dimensions& order) {
    from = rearranged(from, order, here);
    to = rearranged(to, order, here);
  };
  const auto merge = [&](Seams seams) {
    from = merged(from, seams, here);
    to = merged(to, seams, here);
  };
  if (!from->is_flat() || !to->is_flat()) rearrange(memory_order(to));
  merge(from->free_seams & to->free_seams);
  const int rank = to->span.rank;
  if (rank <= detail::max_launch_rank) return;
  Dimensions order = dimensions_below(rank);
  if (const auto fastest = order.begin() + from->fastest_dimension; fastest < order.end() - 1)
    std::rotate(fastest, fastest + 1, order.end() - 1);
  rearrange(order);
  merge(all_seams(rank - 2));
}

}  // namespace

void copy_prefix(const ArrayCall& call, const HostArray& from, const HostArray& to) {
  const auto body = [](const Array& in, const Array& length, const Array& out, const Index& size) {
    for (const auto& i : parallel(range(min(as_index(length.load(0)), size))))
      out.store(i, in.load(i));
  };
  const int64_t size = std::min(from->size(), to->size());
  launch(call, differentiable("copy_prefix", looping_launch(call.target(), size)), body, In{from},
         In{from->prefix_length}, Out{to}, size);
}

void copy_elements(const ArrayCall& call, HostArray from, HostArray to) {
  const SourceLocation here = call.options;
  if (to->size() == 0) return;
  if (to->span.rank == 1 && from->span.rank > 1 && to->kind().is_memory)
    to = span_of(to->span.reshape(extents_of(from), here), *to->layout);
  if (from->span.rank != to->span.rank)
    return copy_elements(call, flat(from, here), flat(to, here));
  simplify(from, to, here);
  const int last = to->span.rank - 1;
  if (from->fastest_dimension != to->fastest_dimension && !tape::is_followed(call, {from, to}) &&
      copy_by_tiles(call, from, to))
    return;
  if (last > 0 && to->span.extents[last] < narrowest_row(call.target()))
    return copy_elements(call, flat(from, here), flat(to, here));
  launch(call, differentiable("copy", Items(extents_of(to))), copy_one, In{from}, Out{to},
         CompileTime{should_stream(call, to, from)});
}

}  // namespace knap::library

namespace knap::detail {

using namespace library;

// Counting a filter's elements first costs a pass, but saves the memory of the dropped elements.
UntypedSpan evaluate_array(const HostArray& array, CallOptions options) {
  const ArrayCall call({array}, options);
  const HostArray a = call.copyable(array, std::nullopt);
  if (a->kind().must_be_stored) return a->stored(call)->span;
  const HostArray out =
      call.allocate(*a->layout, a->is_sparse ? count_kept(call, a) : extents_of(a));
  if (a->is_sparse) {
    compact(call, a, out, call.allocate(layout_of<int64_t>(), 1));
  } else {
    copy_elements(call, a, out);
  }
  return out->span;
}

int64_t copy_array(const HostArray& array, const HostArray& to, const HostArray& count,
                   CallOptions options) {
  const ArrayCall call({array, to, count}, options);
  const HostArray counted =
      count == nullptr ? nullptr : Output(call, count, layout_of<int64_t>(), 1).array();
  const HostArray moved =
      have_same_unlisted(*array->layout, *to->layout) || array->layout->whole == nullptr
          ? array
          : converted(array, with_no_unlisted(*array->layout), options);
  const HostArray from = call.copyable(moved, to->size());
  if (from->is_sparse) return copy_kept(call, from, to, counted);
  const Output out(call, to, *from->layout, extents_of(from));
  if (from->kind().must_be_stored) {
    from->push(call, out.array());
  } else {
    out.write({from, true}, [&](const HostArray& result) { copy_elements(call, from, result); });
  }
  const int64_t size = out.array()->size();
  if (counted != nullptr) {
    launch(
        call, differentiable("store_count", Items{1}),
        [](const Array& destination, const Index& n) { destination.store(0, scalars_of(n)); },
        Out{counted}, size);
  }
  return size;
}

void assign_array(const HostArray& array, const HostArray& to, SourceLocation here) {
  if (array->size() != to->size())
    ir::fail(here, "the result has {} elements, and cannot be assigned to an array of {}",
             describe_shape(array), describe_shape(to));
  copy_array(array, to, nullptr, here);
}

void fill_array(const HostArray& to, const void* value, CallOptions options) {
  checked_destination(to, *to->layout, options);
  const ArrayCall call({to}, options);
  const auto store = [](const Array& out, const Scalars& each, bool streams) {
    with_streaming_stores(streams, [&] { out.store(item_id(), each); });
  };
  launch(call, differentiable("fill", Items{to->size()}), store,
         Out{flat_in_any_order(to, options)}, HostValue{*to->layout, value},
         CompileTime{should_stream(call, to, nullptr)});
}

}  // namespace knap::detail
