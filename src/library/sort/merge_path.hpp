// What the merges and merge sorts share: the search for where a part of a merge's result comes
// from.
#pragma once

#include "library/group/searching.hpp"

namespace knap::library {

/// Two neighbouring runs of `width` elements, cut off at `size`.
struct RunPair {
  RunPair(const Index& first, const Index& width, const Index& size)
      : begin(first), middle(min(begin + width, size)), end(min(middle + width, size)) {}

  Index begin, middle, end;
};

inline Var<bool> precedes(const Apply& comes_before, const Scalars& a, const Scalars& b) {
  return as<bool>(combine(comes_before, a, b)[0]);
}

/// The merge path search. Returns the position in the first run from which the merge goes on when
/// its result has reached `position`.
template <class Integer>
Var<Integer> split_of(const std::function<Scalars(const Var<Integer>&)>& load,
                      const Apply& comes_before, const Var<Integer>& begin,
                      const Var<Integer>& middle, const Var<Integer>& end,
                      const Var<Integer>& position, Probes probes = {}) {
  return first_where<Integer>(max(begin, position - (end - middle)), min(position, middle), probes,
                              [&](const Var<Integer>& left) {
                                const Scalars right = load(middle + position - left - 1);
                                return precedes(comes_before, right, load(left));
                              });
}

}  // namespace knap::library
