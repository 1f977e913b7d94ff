// Memory that someone else owns.
#pragma once

#include <list>

#include "knap/native.hpp"
#include "runtime/streams/streams.hpp"

namespace knap::runtime {

/// What an allocation holds in place of a block of the pool.
struct ForeignMemory {
  /// The driver's.
  std::shared_ptr<const void> claim;
  native::Owner owner;
};

/// Keeps owners until the work on their memory is done, so that dropping a span need not wait.
class DeferredReleases {
 public:
  explicit DeferredReleases(Streams& streams) : streams_(streams) {}

  void drop_after(StreamSet users, native::Owner owner) noexcept;
  void drop_finished() noexcept;

 private:
  struct Kept {
    native::Owner owner;
    std::vector<std::shared_ptr<QueueEvent>> after;
  };

  Streams& streams_;
  std::mutex mutex_;
  std::list<Kept> kept_;
};

/// Memory of this shape, whose first element is `offset` bytes past a pointer or into a `cl_mem`.
detail::UntypedSpan foreign_span(detail::DeviceState& device, const void* handle, uint64_t offset,
                                 detail::UntypedSpan shape, const detail::Layout& layout,
                                 detail::SourceLocation here);

}  // namespace knap::runtime
