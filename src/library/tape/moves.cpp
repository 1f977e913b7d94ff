#include "library/tape/moves.hpp"

#include "library/graph/formula.hpp"
#include "library/graph/kernel_plan.hpp"
#include "library/sort/sort.hpp"

namespace knap::library::tape {
namespace {

/// `ends` has how many are kept up to each element, that one included.
void place_by_rank(const Array& in, const Array& ends, const Array& out, const Index& capacity,
                   bool others_follow) {
  const Element element = in.read({{item_id().knap_ref()}})[0];
  const Index end = as_index(ends.load(item_id()));
  const Index place =
      select(is_kept(element), end - 1,
             others_follow ? as_index(ends.load(item_count() - 1)) + item_id() - end : capacity);
  if_(place < capacity, [&] { out.store(place, element.value); });
}

}  // namespace

void compact(const ArrayCall& call, const HostArray& in, const HostArray& out,
             const HostArray& count, bool others_follow) {
  const int64_t size = in->size();
  const Layout& number = position_layout(size);
  const HostArray ends = call.allocate(number, size);
  {
    const ModeScope detached(Mode::detached);
    const auto flag = [](const Formula& f) { return detail::scalars_of(is_kept(f.own(0))); };
    detail::scan_array(formula_array(call, number, size, flag, {{in}}), nullptr,
                       scalar_operator(ScalarOp::add, number), ends, call.options);
    if (!others_follow) copy_elements(call, part_of(call, ends, size - 1, 1), count);
  }
  launch(call, differentiable("place", Items{size}), place_by_rank, In{in}, In{ends}, Out{out},
         out->size(), CompileTime{others_follow});
}

void sort(const ArrayCall& call, const HostArray& keys, const HostArray& values,
          const std::function<void(const HostArray& keys, const HostArray& origins)>& sort) {
  const HostArray origins = stored_positions(call, keys->size());
  {
    const ModeScope detached(Mode::detached);
    sort(call.evaluated(keys), origins);
  }
  // Each element is read once, so the gradient is reproducible in any mode.
  CallOptions options = call.options;
  options.math = Math::precise;
  for (const HostArray& each : {keys, values}) {
    if (each != nullptr)
      detail::copy_array(gathered_unchecked(each, origins, options), each, nullptr, options);
  }
}

void gather_prefix(const ArrayCall& call, const HostArray& from, const HostArray& origins,
                   const HostArray& count, const HostArray& out) {
  copy_prefix(call, truncated(gathered_unchecked(from, origins, call.options), count, call.options),
              out);
}

}  // namespace knap::library::tape
