// Memory that knap uses but does not own.
#pragma once

#include <list>

#include "knap/native.hpp"
#include "runtime/streams/streams.hpp"

namespace knap::runtime {

/// What an `Allocation` of foreign memory holds instead of a block from the pool.
struct ForeignMemory {
  /// The driver's claim on the memory; see `Adopted`.
  std::shared_ptr<const void> claim;
  native::Owner owner;
};

/// Keeps the owner of foreign memory alive until the work on that memory is done, so that
/// destroying a span need not wait.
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

/// Wraps foreign memory as a span of this shape. The first element is `offset` bytes past a
/// pointer, or that far into a `cl_mem`.
detail::UntypedSpan foreign_span(detail::DeviceState& device, const void* handle, uint64_t offset,
                                 detail::UntypedSpan shape, const detail::Layout& layout,
                                 detail::SourceLocation here);

}  // namespace knap::runtime
