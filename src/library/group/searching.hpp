// Searches of a range of integers, inside a kernel.
#pragma once

#include "library/values.hpp"

namespace knap::library {

/// How many tests each step of a search makes at once.
struct Probes {
  /// One item makes `arity - 1` of them, whose loads overlap.
  int arity = 2;
  /// If more than 1, this many neighbouring lanes make one each. They must search for the same
  /// thing, and the whole subgroup must take part.
  int team = 1;
};

template <class Integer, class Test>
Var<Integer> first_for_team(Var<Integer> low, Var<Integer> high, int team, Test is_past) {
  while_([&] { return subgroup::any(low < high); },
         [&] {
           const Var<Integer> from = low, length = high - low;
           const auto probe = [&](const Var<int>& member) {
             return from + (length * member >> std::countr_zero<unsigned>(team));
           };
           Var<bool> has_passed = true;
           if_(length > 0, [&] { has_passed = is_past(probe(subgroup::lane() & (team - 1))); });
           const Var<int> failures =
               min(countr_zero(subgroup::ballot(has_passed) >> (subgroup::lane() & -team)), team);
           high = probe(failures);
           low = select(failures > 0, min(probe(failures - 1) + 1, high), low);
         });
  return low;
}

/// The first number from `low` up to `high` for which `is_past` is true, or `high`. It must be true
/// for all later ones too.
template <class Integer, class Test>
Var<Integer> first_where(Var<Integer> low, Var<Integer> high, Probes probes, Test is_past) {
  if (probes.team > 1) return first_for_team<Integer>(low, high, probes.team, is_past);
  const int arity = probes.arity;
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
