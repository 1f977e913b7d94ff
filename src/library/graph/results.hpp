// Delivers a call's result to its `Destination`: in new arrays, or in the user's spans.
#pragma once

#include "knap/detail/optionals.hpp"
#include "library/graph/output.hpp"

namespace knap::library {

using detail::Destination;
using detail::Results;

/// The elements of a result: those of one array, or of two side by side.
struct ResultParts {
  const Layout* first;
  const Layout* second = nullptr;
};

/// Calls `compute` with an array of `shape` to fill. That array overlaps nothing in `reads`.
Results write_result(const ArrayCall& call, const Destination& to, ResultParts parts,
                     const Extents& shape, std::initializer_list<Reads> reads,
                     const std::function<void(const HostArray&)>& compute);

/// Copies a readable array that drops no elements.
Results copy_result(const ArrayCall& call, const Destination& to, const HostArray& from);

/// `compute(out, count)` must write as many elements as fit in `out`, which has rank 1, and the
/// number of all to `count`.
using CountingWriter = std::function<void(const HostArray&, const HostArray&)>;

/// For a result of at most `bound` elements, whose number depends on the data.
Results write_counted(const ArrayCall& call, const Destination& to, ResultParts parts,
                      int64_t bound, std::initializer_list<Reads> reads,
                      const CountingWriter& compute);

/// Waits, and returns the first element of an array of integers or `bool`s.
int64_t read_integer(const ArrayCall& call, const HostArray& a);

/// Both arrays side by side, or `first` if `second` is null. Throws if their shapes differ.
inline HostArray zipped_if_any(const HostArray& first, const HostArray& second,
                               SourceLocation here) {
  return second == nullptr ? first : zipped(first, second, here);
}

}  // namespace knap::library
