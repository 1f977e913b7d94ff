// A CPU's histogram. A vector cannot add to several bins at once, so a core goes through its chunk
// one element at a time, with bins of its own. Those are then added up in a fixed order.
#include "library/algorithms/histogram.hpp"
#include "library/graph/kernel_plan.hpp"
#include "library/policies/policies.hpp"
#include "runtime/memory/memory.hpp"

namespace knap::library {
namespace {

/// Each copy has one more bin, for the elements that are dropped or out of range. Neighbouring
/// elements use different copies, so that a run of equal bins is not one chain of additions.
void count_serially(const Array& in, const Array& partials, const Index& size, const Index& bins,
                    const Index& length, const Index& pitch, int copies, bool is_weighted) {
  const Layout& counter = partials.layout();
  const Index own = item_id() * copies * pitch;
  const Scalars zero = detail::constants(counter, nullptr);
  for (const auto& i : range(own, own + copies * pitch)) partials.store(i, zero);
  const auto count = [&](const Index& i, int copy) {
    const Element element = in.read({{i.knap_ref()}})[0];
    const Var<uint64_t> bin = cast<uint64_t>(as_index(element.value));
    const Index slot =
        own + copy * pitch +
        select(is_kept(element), cast<int64_t>(min(bin, cast<uint64_t>(bins))), bins);
    const Scalars amount = is_weighted ? converted(element.value, counter, 1)
                                       : converted({detail::ref_of(1)}, counter);
    partials.store(slot, combine(by_scalar(ScalarOp::add), partials.load(slot), amount));
  };
  const Index begin = item_id() * length;
  const Index end = min(begin + length, size);
  const Index rest = end - (end - begin) % copies;
  for (const auto& i : range(begin, rest, copies)) {
    for (int copy = 0; copy < copies; ++copy) count(i + copy, copy);
  }
  for (const auto& i : range(rest, end)) count(i, 0);
}

void add_copies(const Array& partials, const Array& totals, const Index& copies,
                const Index& pitch) {
  const Layout& sum = has_floats(partials.layout()) ? partials.layout() : totals.layout();
  const Scalars total = detail::copy(detail::constants(sum, nullptr));
  for (const auto& copy : range(copies))
    detail::assign_each(total, combine(by_scalar(ScalarOp::add), total,
                                       converted(partials.load(copy * pitch + item_id()), sum)));
  totals.store(item_id(), converted(total, totals.layout()));
}

/// A long chain of `float` additions would lose its small terms.
const Layout& partial_layout(const Layout& total, bool is_weighted, int64_t length) {
  if (!is_weighted && length <= UINT32_MAX) return detail::layout_of<uint32_t>();
  std::vector<Scalar> types = types_of(total);
  std::ranges::replace(types, Scalar::f32, Scalar::f64);
  return layout_for(types);
}

}  // namespace

HostArray count_bins_serially(const ArrayCall& call, const HostArray& in, bool is_weighted,
                              const Layout& total, int64_t bins) {
  const std::optional<SerialHistogramPolicy> policy =
      serial_histogram_policy(call.target(), bins, in->size(), in->cost,
                              is_weighted && has_floats(total), detail::host_threads(*call.device));
  if (!policy) return nullptr;
  const int64_t chunks = std::max<int64_t>(divide_up(in->size(), policy->chunk), 1);
  // Cores must not share a cache line.
  const int64_t pitch = (bins + 32) / 16 * 16;
  const HostArray partials = call.allocate(partial_layout(total, is_weighted, policy->chunk),
                                           chunks * policy->copies * pitch);
  launch(call, {"serial_histogram", scalar_launch(call, chunks)}, count_serially, In{in},
         Out{partials}, in->size(), bins, policy->chunk, pitch, CompileTime{policy->copies},
         CompileTime{is_weighted});
  const HostArray totals = call.allocate(total, bins);
  launch(call, {"add_copies", Items{bins}}, add_copies, In{partials}, Out{totals},
         chunks * policy->copies, pitch);
  return totals;
}

}  // namespace knap::library
