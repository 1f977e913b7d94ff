// Where an array call's result goes, and what to do if that overlaps the call's inputs.
#pragma once

#include "library/graph/array_call.hpp"

namespace knap::library {

/// What a kernel reads while it writes a result.
struct Reads {
  HostArray array;
  /// Each element is read before the result at the same position is written, and never afterwards,
  /// so the call can work in place.
  bool is_in_step = false;
  /// An operator, whose captured spans are read too.
  const tracing::Lambda* lambda = nullptr;
};

/// The result of an array call: the start of the user's destination, or else a new array.
class Output {
 public:
  /// `destination` may be null. Otherwise this throws unless the result's type and shape fit it.
  Output(const ArrayCall& call, const HostArray& destination, const Layout& layout, Extents shape);

  const HostArray& array() const { return array_; }
  /// Flattens the array to rank 1, in row-major order.
  void flatten() { array_ = flat(array_, call_.options); }
  /// Whether the result can be written directly, without changing anything in `reads`.
  bool is_safe_from(const Reads& reads) const;
  /// Calls `compute` with an array to fill, of the result's shape. If writing the destination would
  /// change what is read, that array is a temporary, which is then copied to the destination.
  UntypedSpan write(const Reads& reads, const std::function<void(const HostArray&)>& compute) const;

 private:
  const ArrayCall& call_;
  bool is_new_;
  HostArray array_;
};

/// Throws unless `given` is made of writable spans that can hold elements of `layout`. The result
/// leaves out the unlisted bytes that `layout` lacks, so that writing it does not change them.
HostArray checked_destination(const HostArray& given, const Layout& layout, SourceLocation here);

/// Whether writing `out` could change what is read.
bool may_clobber(const HostArray& out, const Reads& reads);

/// `in` itself, or a copy if writing `out` could change `in`. Use this instead of `Output::write`
/// when only some of the destination's elements are written.
HostArray safe_to_read(const ArrayCall& call, const HostArray& in, const HostArray& out);

/// Copies between arrays of the same shape, of which neither drops elements.
void copy_elements(const ArrayCall& call, HostArray from, HostArray to);
/// Copies as many of the kept elements as fit, of an array that has a `prefix_length`.
void copy_prefix(const ArrayCall& call, const HostArray& from, const HostArray& to);

}  // namespace knap::library
