// Copies between spans and host memory, pinned memory or other spans. A span with gaps is staged in
// a dense array on the device, so that only its own elements are read, written or sent.
#include <map>
#include <mutex>

#include "knap/item.hpp"
#include "knap/stream.hpp"
#include "runtime/streams/command.hpp"
#include "runtime/streams/recording.hpp"
#include "trace/recorder.hpp"

namespace knap::detail {
namespace {

using runtime::Command;

/// Copies one view of `layout` to another, of rank 3 or more. The launch's first dimension covers
/// all but the views' last two.
KernelState& copy_kernel(const Layout& layout, int rank, SourceLocation here) {
  static auto* const mutex = new std::mutex;
  static auto* const kernels =
      new std::map<std::pair<const Layout*, int>, std::shared_ptr<KernelState>>;
  const auto body = [&layout, rank] {
    begin_parameter(0);
    const ViewId from = view_parameter(layout, rank, false);
    begin_parameter(1);
    const ViewId to = view_parameter(layout, rank, true);
    Scalars position{item_id(0).knap_ref(), item_id(1).knap_ref(), item_id(2).knap_ref()};
    for (int d = rank - 3; d > 0; --d) {
      const ScalarRef rest = position[0];
      position[0] = apply(ScalarOp::rem, Scalar::i64, {rest, view_extent(from, d)});
      position.insert(position.begin(),
                      apply(ScalarOp::div, Scalar::i64, {rest, view_extent(from, d)}));
    }
    const Scalars values = copy(element(from, position));
    assign_each(element(to, position), values);
    // `read_densely` reports uninitialised elements instead, at the line of each call.
    for (ir::Op& op : tracing::Recorder::current().function.ops)
      op.may_be_unwritten = op.code == ir::Opcode::load;
  };
  const std::lock_guard lock(*mutex);
  std::shared_ptr<KernelState>& kernel = (*kernels)[{&layout, rank}];
  if (kernel == nullptr)
    kernel =
        make_kernel("copy", body, {.parameter_names = {"from", "to"}, .retrace = false}, 2, here);
  return *kernel;
}

/// The same elements with leading extents of 1, so that the last dimension stays the fastest.
UntypedSpan with_three_dimensions(UntypedSpan span) {
  for (; span.rank < 3; ++span.rank) {
    span.extents = {1, span.extents[0], span.extents[1]};
    span.strides = {0, span.strides[0], span.strides[1]};
  }
  return span;
}

int64_t bytes_in(const UntypedSpan& span) { return span.size() * span.element_size; }

/// The two spans must have the same shape, and not be empty.
void copy_elements(StreamState& stream, const UntypedSpan& from, const UntypedSpan& to,
                   const Layout& type, SourceLocation here) {
  const Layout& layout = type.whole != nullptr ? *type.whole : type;
  const UntypedSpan source = with_three_dimensions(from);
  const UntypedSpan destination = with_three_dimensions(to);
  const int64_t height = source.extents[source.rank - 2];
  const int64_t width = source.extents[source.rank - 1];
  const Items items(source.size() / (height * width), height, width);
  launch_with({stream.device, &stream}, copy_kernel(layout, source.rank, here), {items, here},
              [&](Arguments& arguments) {
                add_view(arguments, layout, source, false);
                add_view(arguments, layout, destination, true);
              });
}

UntypedSpan dense_like(StreamState& stream, const UntypedSpan& span, bool zeroed,
                       SourceLocation here) {
  UntypedSpan dense =
      allocate_scratch({stream.device, &stream}, span.element_size, span.shape(), here);
  if (zeroed) clear({stream.device, &stream}, dense, here);
  return dense;
}

/// If a tape is watching: tells it that the span's elements leave the device, and hides how they
/// do.
[[nodiscard]] runtime::ObserverScope sending(const UntypedSpan& span, const Layout& layout,
                                             SourceLocation here) {
  if (runtime::Observer* observer = runtime::observer_for(span.memory->device))
    observer->send(span, layout, here);
  return runtime::ObserverScope(nullptr);
}

/// If a tape is watching, has it call `fill` and returns true.
template <class Fill>
bool is_received_by_tape(StreamRef where, const UntypedSpan& to, const Layout& layout,
                         SourceLocation here, Fill fill) {
  runtime::Observer* observer = runtime::observer_for(where.device);
  if (observer != nullptr) observer->receive(where, to, layout, fill, here);
  return observer != nullptr;
}

/// Calls `use` with the address of the span's elements, packed first if the span has gaps.
template <class Use>
void read_densely(StreamState& stream, const UntypedSpan& span, const Layout& layout,
                  SourceLocation here, Use use) {
  // Elements that are seen as bytes, as MPI sees them, may include padding that nothing writes.
  if (stream.device.driver->tracks_writes && span.element_size == span.memory->element_size) {
    stream.device.wait_at_exit();
    runtime::submit(stream,
                    {.kind = Command::Kind::inspect,
                     .read = std::make_shared<runtime::Read>(runtime::Read{span, &layout, here})});
  }
  UntypedSpan dense = span;
  if (span.spacing() != 1) {
    dense = dense_like(stream, span, true, here);  // zeroed for the padding between members
    copy_elements(stream, span, dense, layout, here);
  }
  stream.device.at(here, [&](runtime::Driver&) {
    runtime::note_use(stream, dense.memory, false);
    use(address_of(dense));
  });
}

/// Calls `fill` with an address for packed elements, and unpacks them if the span has gaps.
template <class Fill>
void write_densely(StreamState& stream, const UntypedSpan& span, const Layout& layout,
                   SourceLocation here, Fill fill) {
  const bool has_gaps = span.spacing() != 1;
  const UntypedSpan dense = has_gaps ? dense_like(stream, span, false, here) : span;
  stream.device.at(here, [&](runtime::Driver&) {
    runtime::note_use(stream, dense.memory, true);
    fill(address_of(dense));
  });
  if (has_gaps) copy_elements(stream, dense, span, layout, here);
}

/// For a blocking copy: returns one of the streams that use the memory, after waiting for the rest.
StreamState& stream_of(const Allocation& memory, SourceLocation here) {
  const runtime::StreamSet users =
      memory.users == 0 ? memory.device.main_stream().bit : memory.users.load();
  StreamState& first = memory.device.streams.first_of(users);
  memory.device.wait(users & ~first.bit, here);
  return first;
}

/// Checks the sizes and the devices, and returns whether there is anything to copy.
bool check_pinned_copy(StreamState& stream, const PinnedSlice& host, const UntypedSpan& span,
                       SourceLocation here) {
  if (host.count != span.size())
    ir::fail(here, "the pinned array has {} elements, and the span {}", host.count, span.size());
  if (host.count == 0) return false;
  span.memory->device.own_stream(&stream, here);
  host.memory->device.own_stream(&stream, here);
  return true;
}

/// Copies between devices in pieces, so that the host needs little memory.
void copy_through_host(StreamState& source, const UntypedSpan& from, StreamState& destination,
                       const UntypedSpan& to, const Layout& layout, SourceLocation here) {
  constexpr int64_t piece = 16 << 20;
  const int64_t bytes = bytes_in(from);
  std::vector<std::byte> bounce(static_cast<size_t>(std::min(bytes, piece)));
  read_densely(source, from, layout, here, [&](runtime::Address first) {
    source.wait(here);
    write_densely(destination, to, layout, here, [&](runtime::Address address) {
      for (int64_t done = 0; done < bytes; done += piece) {
        const int64_t size = std::min(piece, bytes - done);
        source.timeline.measure("download", size,
                                [&] { source.queue->download(bounce.data(), first + done, size); });
        destination.timeline.measure("upload", size, [&] {
          destination.queue->upload(address + done, bounce.data(), size);
        });
      }
    });
  });
  destination.wait(here);
}

}  // namespace

void download(const UntypedSpan& span, const Layout& layout, void* host, SourceLocation here) {
  if (span.memory == nullptr) return;
  const runtime::ObserverScope unseen = sending(span, layout, here);
  runtime::refuse_while_recording(span.memory->device, here);
  StreamState& stream = stream_of(*span.memory, here);
  if (span.size() == 0) return stream.wait(here);
  read_densely(stream, span, layout, here, [&](runtime::Address first) {
    stream.wait(here);
    const int64_t bytes = bytes_in(span);
    stream.timeline.measure("download", bytes, [&] { stream.queue->download(host, first, bytes); });
  });
}

void upload(const UntypedSpan& span, const Layout& layout, const void* host, int64_t count,
            SourceLocation here) {
  if (count != span.size())
    ir::fail(here, "{} elements are uploaded to an array of {}", count, span.size());
  if (count == 0) return;
  DeviceState& device = span.memory->device;
  if (is_received_by_tape(device, span, layout, here,
                          [&] { upload(span, layout, host, count, here); }))
    return;
  const int64_t bytes = bytes_in(span);
  const runtime::RecordingPause pause(span);
  if (runtime::recording_for(device) != nullptr) {
    const PinnedSlice kept = pin(device, layout.size, count, here);
    std::memcpy(kept.data, host, static_cast<size_t>(bytes));
    return upload_later(device.main_stream(), kept, span, layout, here);
  }
  StreamState& stream = stream_of(*span.memory, here);
  write_densely(stream, span, layout, here, [&](runtime::Address address) {
    stream.timeline.measure("upload", bytes, [&] { stream.queue->upload(address, host, bytes); });
  });
  if (span.spacing() != 1) device.at(here, [&](runtime::Driver&) { stream.synchronize(); });
}

void upload_later(StreamState& stream, const PinnedSlice& from, const UntypedSpan& to,
                  const Layout& layout, SourceLocation here) {
  if (!check_pinned_copy(stream, from, to, here)) return;
  if (is_received_by_tape({stream.device, &stream}, to, layout, here,
                          [&] { upload_later(stream, from, to, layout, here); }))
    return;
  const auto offset = static_cast<uint64_t>(from.data - from.memory->block->data);
  write_densely(stream, to, layout, here, [&](runtime::Address address) {
    runtime::submit(stream, {Command::Kind::upload, address, offset, bytes_in(to), from.memory});
  });
}

void download_later(StreamState& stream, const UntypedSpan& from, const PinnedSlice& to,
                    const Layout& layout, SourceLocation here) {
  if (!check_pinned_copy(stream, to, from, here)) return;
  const runtime::ObserverScope unseen = sending(from, layout, here);
  const auto offset = static_cast<uint64_t>(to.data - to.memory->block->data);
  read_densely(stream, from, layout, here, [&](runtime::Address first) {
    runtime::submit(stream, {Command::Kind::download, offset, first, bytes_in(from), to.memory});
  });
}

void copy_span(StreamState& stream, const UntypedSpan& from, const UntypedSpan& to,
               const Layout& layout, SourceLocation here) {
  if (from.size() != to.size())
    ir::fail(here, "{} elements are copied to an array of {}", from.size(), to.size());
  if (to.size() == 0) return;
  DeviceState& source = from.memory->device;
  DeviceState& destination = to.memory->device;
  if (&stream.device != &source) destination.own_stream(&stream, here);
  if (&source != &destination) {
    for (const DeviceState* each : {&source, &destination})
      runtime::refuse_while_recording(*each, here);
    if (is_received_by_tape(destination, to, layout, here,
                            [&] { copy_span(stream, from, to, layout, here); }))
      return;
    const runtime::ObserverScope unseen = sending(from, layout, here);
    const auto side = [&](const Allocation& memory) -> StreamState& {
      return &memory.device == &stream.device ? stream : stream_of(memory, here);
    };
    return copy_through_host(side(*from.memory), from, side(*to.memory), to, layout, here);
  }
  if (runtime::Observer* observer = runtime::observer_for(source))
    return observer->copy({source, &stream}, from, to, layout, here);
  read_densely(stream, from, layout, here, [&](runtime::Address first) {
    const int64_t bytes = bytes_in(from);
    const bool overlaps = may_overlap(from, to);
    const UntypedSpan apart = overlaps ? dense_like(stream, from, false, here) : UntypedSpan{};
    if (overlaps) {
      runtime::note_use(stream, apart.memory, true);
      runtime::submit(stream, {Command::Kind::copy, address_of(apart),
                               std::exchange(first, address_of(apart)), bytes});
    }
    write_densely(stream, to, layout, here, [&](runtime::Address address) {
      runtime::submit(stream, {Command::Kind::copy, address, first, bytes});
    });
  });
}

}  // namespace knap::detail
