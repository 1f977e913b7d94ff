#include "library/algorithms/runs.hpp"

#include "knap/unique.hpp"

namespace knap::library {

namespace {

/// Each key's neighbour on one side. The key at that end is its own neighbour.
HostArray neighbours(const ArrayCall& call, const HostArray& keys, Side side) {
  const int64_t last = keys->size() - 1;
  if (last < 1) return keys;
  const auto part = [&](int64_t begin, int64_t end) {
    return detail::sliced(keys, begin, end, 1, call.options);
  };
  // A CPU can load two slices as vectors, but would gather at a clamped index.
  if (!call.is_on_gpu()) {
    return side == Side::before
               ? detail::concatenated(part(0, 1), part(0, last), call.options)
               : detail::concatenated(part(1, last + 1), part(last, last + 1), call.options);
  }
  const auto beside = [&](const Scalars& position) {
    const Index i = as<int64_t>(position[0]);
    return detail::scalars_of(side == Side::before ? max(i - 1, 0) : min(i + 1, param(last)));
  };
  const HostArray all = positions(call, keys->size());
  return gathered_unchecked(keys, detail::transformed({all}, {beside, all->layout}, call.options),
                            call.options);
}

}  // namespace

HostArray run_edges(const ArrayCall& call, const HostArray& keys, Side side, const Apply& equal) {
  const auto differ = [&](const Scalars& all) {
    const auto key = all.begin() + std::ssize(all) / 2 + 1;
    const Scalars theirs(all.begin() + 1, key);
    const Scalars own(key, all.end());
    Var<bool> differs =
        as<int64_t>(all[0]) == (side == Side::before ? Index(0) : param(keys->size() - 1));
    if (equal) return detail::scalars_of(differs || !as<bool>(combine(equal, theirs, own)[0]));
    for (size_t i = 0; i < own.size(); ++i)
      differs = differs || as<bool>(detail::apply(ScalarOp::ne, ir::promoted(type_of(own[i])),
                                                  {own[i], theirs[i]}));
    return detail::scalars_of(differs);
  };
  return detail::transformed({positions(call, keys->size()), neighbours(call, keys, side), keys},
                             {differ, &detail::layout_of<bool>()}, call.options);
}

}  // namespace knap::library

knap::detail::HostArray knap::detail::first_of_runs(const HostArray& a, const Apply& equal,
                                                    SourceLocation here) {
  using namespace library;
  const ArrayCall call({a}, here);
  const HostArray keys = packed(a, here);
  const HostArray marked = zipped(keys, run_edges(call, keys, Side::before, equal), here);
  const auto is_first = [](const Scalars& all) { return Scalars{all.back()}; };
  return taken_from(filtered(marked, {is_first, &layout_of<bool>()}, here), 0, *a->layout, here);
}
