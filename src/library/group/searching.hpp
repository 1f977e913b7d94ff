// Searches of a range of integers, inside a kernel.
#pragma once

#include "library/values.hpp"

namespace knap::library {

/// The first number from `low` up to `high` for which `is_past` is true, or `high`. It must be true
/// for all later ones too. Each step makes `arity - 1` tests, whose loads overlap.
template <class Integer, class Test>
Var<Integer> first_where(Var<Integer> low, Var<Integer> high, int arity, Test is_past) {
  while_([&] { return low < high; },
         [&] {
           const Var<Integer> from = low;
           const Var<Integer> length = high - low;
           Var<bool> is_found = false;
           for (int k = 1; k < arity; ++k) {
             const Var<Integer> probe = from + (length * k >> std::countr_zero<unsigned>(arity));
             const Var<bool> has_passed = is_past(probe);
             high = select(has_passed & !is_found, probe, high);
             is_found |= has_passed;
             low = select(is_found, min(low, high), probe + 1);
           }
         });
  return low;
}

/// How many of the numbers from 0 up to `limit` pass before the first that fails. The steps double,
/// so a small answer is found quickly.
template <class Integer, class Test>
Var<Integer> gallop(const Var<Integer>& limit, Test passes) {
  Var<Integer> low = 0;
  Var<Integer> high = limit;
  while_([&] { return low < high; },
         [&] {
           const Var<Integer> probe = min(2 * low, (low + high) >> 1);
           const Var<bool> has_passed = passes(probe);
           high = select(has_passed, high, probe);
           low = select(has_passed, probe + 1, low);
         });
  return low;
}

}  // namespace knap::library
