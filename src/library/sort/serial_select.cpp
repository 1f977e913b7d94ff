// How one core selects the lowest keys of a row. Each round counts the keys that are left by their
// highest differing bits, and keeps only those that share them with the last chosen key.
#include "library/graph/kernel_plan.hpp"
#include "library/sort/sort.hpp"
#include "runtime/memory/memory.hpp"

namespace knap::library {
namespace {

constexpr int widest_select_digit = 11;

template <class Key>
struct Cutoff {
  /// The highest key that is chosen, and how many of those that equal it.
  Var<Key> last;
  Index equals;
};

/// Overwrites `length` elements of `scratch`, from `begin` on.
template <class Key>
Cutoff<Key> find_cutoff(const Array& keys, const Array& scratch, const Index& begin,
                        const Index& length, const Index& k) {
  Var<Key> low = ~Key{0}, high;
  const auto widen_bounds = [&](const Var<Key>& key) {
    low = min(low, key);
    high = max(high, key);
  };
  for (const auto& i : range(length)) {
    const Var<Key> key = as<Key>(keys.load(i)[0]);
    scratch.at<Key>(begin + i) = key;
    widen_bounds(key);
  }

  const Local<int64_t> counts(1 << widest_select_digit);
  Index end = begin + length, wanted = k;
  const auto narrow = [&] {
    // A table of counters should not be much longer than the keys.
    const Var<int> width =
        clamp(63 - countl_zero(cast<uint64_t>(end - begin)), 3, widest_select_digit);
    const Var<int> shift = max(int{8 * sizeof(Key)} - countl_zero(high - low) - width, 0);
    const auto digit = [&](const Var<Key>& key) { return cast<int64_t>((key - low) >> shift); };
    for (const auto& each : range(digit(high) + 1)) counts[each] = 0;
    for (const auto& i : range(begin, end)) counts[digit(scratch.at<Key>(i))] += 1;
    Index chosen;
    while_([&] { return counts[chosen] < wanted; }, [&] { wanted -= counts[chosen++]; });
    Index kept = begin;
    for (const auto& i : range(begin, end)) {
      const Var<Key> key = scratch.at<Key>(i);
      scratch.at<Key>(kept) = key;
      kept += cast<int64_t>(digit(key) == chosen);
    }
    end = kept;
    low = high = scratch.at<Key>(begin);
    for (const auto& i : range(begin, end)) widen_bounds(scratch.at<Key>(i));
  };
  while_([&] { return low != high; }, narrow);
  return {low, wanted};
}

/// Each item has `share` of the rows, and one row of `scratch`.
template <class Key>
void select_rows_serially(const Array& keys, const Array& payload, const Array& out,
                          const Array& scratch, const Index& rows, const Index& share,
                          const Index& length, const Index& k) {
  for (const auto& row : range(item_id() * share, min((item_id() + 1) * share, rows))) {
    const Array own = keys.row({row.knap_ref()});
    Cutoff<Key> cutoff = find_cutoff<Key>(own, scratch, item_id() * length, length, k);
    Index next = row * k;
    const Index full = next + k;
    for (const auto& i : range(length)) {
      const Var<Key> key = as<Key>(own.load(i)[0]);
      if_(key <= cutoff.last, [&] {
        cutoff.equals -= cast<int64_t>(key == cutoff.last);
        if_((key < cutoff.last) | (cutoff.equals >= 0), [&] {
          out.store(next++, payload.row({row.knap_ref()}).load(i));
          if_(next == full, [] { break_(); });
        });
      });
    }
  }
}

}  // namespace

void select_serially(const ArrayCall& call, const HostArray& keys, const HostArray& payload,
                     int64_t k, const HostArray& out) {
  const int64_t rows = keys->span.extents[0], length = keys->span.extents[1];
  const int64_t share = divide_up(rows, int64_t{4} * detail::host_threads(*call.device));
  const int64_t items = divide_up(rows, share);
  const HostArray scratch = call.allocate(*keys->layout, items * length);
  launch(call, {"serial_select", scalar_launch(call, items)},
         keys->layout->size == 8 ? select_rows_serially<uint64_t> : select_rows_serially<uint32_t>,
         In{keys}, In{payload}, Out{out}, Out{scratch}, rows, share, length, k);
}

}  // namespace knap::library
