// The gradients of memory, during one backward pass. A block has a *twin* with the same layout, and
// a second of twice the size for 16-bit floats. Only some ranges of a twin are *valid*; the others
// count as zero, so most gradients are never cleared.
#pragma once

#include "library/graph/nodes.hpp"
#include "library/tape/blocks.hpp"

namespace knap::library::tape {

class Adjoints {
 public:
  explicit Adjoints(StreamRef stream) : where(stream) {}

  /// Whether any of the place's gradient may differ from zero.
  bool has(const Place& place) const;

  enum class Access : uint8_t { read, update, fill };
  /// The gradient of the place's scalars of one type, as elements of `twin_layout`. The caller may
  /// `fill` a place that is dense, has no other type, and `has` nothing.
  UntypedSpan twin(const Place& place, Scalar type, Access access, SourceLocation here);

  /// The gradient in the place's own type. It is valid until the next change.
  HostArray read(const Place& place, const CallOptions& options);
  /// The same in new memory, or in the twin's own if that holds just this. It is then `zero`.
  UntypedSpan take(const Place& place, const CallOptions& options);
  /// `share` has the place's shape, and as many scalars.
  void add(const Place& place, const HostArray& share, const CallOptions& options);
  /// As `add`, before the pass. `cotangent` must not change during the pass.
  void seed(const Place& place, const HostArray& cotangent, const CallOptions& options);
  void zero(const Place& place, const CallOptions& options);
  /// Zeroes the whole range, gaps included.
  void drop(const Place& place);

  /// The options with this pass's stream.
  CallOptions on_stream(CallOptions options) const {
    options.stream = where.stream;
    return options;
  }

  const StreamRef where;

 private:
  struct BlockTwin {
    Contents contents;
    Ranges<> valid;
    /// The memory is the caller's cotangent, which must not change.
    bool is_borrowed = false;
  };
  using Key = std::pair<const Block*, int>;

  /// By block and scale.
  std::map<Key, BlockTwin> twins_;
};

/// The distinct types of a layout's floats.
std::vector<Scalar> float_types_of(const Layout& layout);

}  // namespace knap::library::tape
