// The few functions that the library needs from the runtime, beyond the public API.
#pragma once

#include "knap/device.hpp"
#include "trace/trace.hpp"

namespace knap::detail {

/// Null for a span that is on no device.
DeviceState* device_of(const UntypedSpan& span);
DeviceState* device_of(const StreamState& stream);
/// The address of a span's first element.
uint64_t address_of(const UntypedSpan& span);
/// For two spans on one device. Compares addresses, because the same memory can be wrapped twice.
bool may_overlap(const UntypedSpan& a, const UntypedSpan& b);

/// Whether a span's rows are whole, aligned chunks of 16 bytes, and its extents and strides are
/// such as a tensor map can have.
bool is_regular(const UntypedSpan& span);

/// As `allocate`, for memory that queued work will write before anything reads it. During a
/// recording, the result may be a block that earlier work in the recording has finished with.
UntypedSpan allocate_scratch(StreamRef where, int64_t element_size, Extents extents,
                             SourceLocation here);

/// A new array of these bytes, which any stream may read. It is filled at once, even in a
/// recording.
UntypedSpan upload_constants(DeviceState& device, std::string_view bytes, SourceLocation here);

std::shared_ptr<KernelState> make_kernel(tracing::Definition definition);

/// Traces a launch's kernel, and returns the work of compiling it, which any thread may do.
std::function<void()> compile_job(StreamRef where, std::shared_ptr<KernelState> kernel,
                                  const Shape& shape, const std::function<void(Arguments&)>& add);

/// Queues the work at once, even in a recording, and unseen by a tape.
void unrecorded(const std::function<void()>& queue_work);

/// 64-bit words for one launch, in which bits 34 to 63 of every word differ from `epoch` at first.
/// The launch may leave `epoch` there and nothing else, so a few words can be reused without
/// clearing.
struct EpochWords {
  UntypedSpan words;
  uint32_t epoch;
};
EpochWords epoch_words(StreamRef where, int64_t count, SourceLocation here);

/// Whether the device is the stand-in on which a bundle is rehearsed.
bool is_stand_in(const DeviceState& device);
/// On a CPU, how many threads run a launch.
int host_threads(const DeviceState& device);
/// The size of the device's memory, in bytes.
int64_t memory_of(const DeviceState& device);
/// How many multiprocessors a GPU has, or 0 if that is not known.
int processors_of(const DeviceState& device);

/// Queues a copy of the bytes of one contiguous span to another.
void copy_bytes(StreamRef where, const UntypedSpan& from, const UntypedSpan& to,
                SourceLocation here);

/// Throws if the stream is another device's.
void check_stream(StreamRef where, SourceLocation here);
/// Queues the zeroing of a contiguous span. May also zero the bytes up to the next multiple of 4.
void clear(StreamRef where, const UntypedSpan& span, SourceLocation here);

}  // namespace knap::detail
