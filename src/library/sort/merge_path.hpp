// What the merge sorts share: the search for where a part of a merge's result comes from.
#pragma once

#include "library/values.hpp"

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
/// its result has reached `position`. Each step makes `arity - 1` comparisons, whose loads overlap.
template <class Integer>
Var<Integer> split_of(const std::function<Scalars(const Var<Integer>&)>& load,
                      const Apply& comes_before, const Var<Integer>& begin,
                      const Var<Integer>& middle, const Var<Integer>& end,
                      const Var<Integer>& position, int arity) {
  Var<Integer> low = max(begin, position - (end - middle));
  Var<Integer> high = min(position, middle);
  while_([&] { return low < high; },
         [&] {
           const Var<Integer> from = low;
           const Var<Integer> length = high - low;
           Var<bool> is_found = false;
           for (int k = 1; k < arity; ++k) {
             const Var<Integer> left = from + (length * k >> std::countr_zero<unsigned>(arity));
             const Scalars right = load(middle + position - left - 1);
             const Var<bool> is_past = precedes(comes_before, right, load(left));
             high = select(is_past & !is_found, left, high);
             is_found |= is_past;
             low = select(is_found, min(low, high), left + 1);
           }
         });
  return low;
}

}  // namespace knap::library
