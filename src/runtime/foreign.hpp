// Memory that someone else owns.
#pragma once

#include <list>

#include "knap/native.hpp"
#include "runtime/streams.hpp"

namespace knap::runtime {

/// What an allocation holds in place of a block of the pool.
struct Loan {
  /// The driver's.
  std::shared_ptr<const void> claim;
  native::Owner owner;
};

/// Keeps owners until the work on their memory is done, so that dropping a span need not wait.
class Owners {
 public:
  explicit Owners(Streams& streams) : streams_(streams) {}

  void drop_after(StreamSet users, native::Owner owner) noexcept;
  void drop_finished() noexcept;

 private:
  struct Kept {
    native::Owner owner;
    std::vector<std::shared_ptr<Marker>> after;
  };

  Streams& streams_;
  std::mutex mutex_;
  std::list<Kept> kept_;
};

/// Memory of this shape, whose first element is `offset` bytes past a pointer or into a `cl_mem`.
detail::Window foreign_window(detail::DeviceState& device, const void* handle, uint64_t offset,
                              detail::Window shape, const detail::Layout& layout,
                              detail::Here here);

}  // namespace knap::runtime
