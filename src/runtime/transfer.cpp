// Copies of spans: with the host, with pinned memory and with each other. A span with gaps goes
// through a dense array on the device, so that only its own elements are read, written or sent.
#include <map>
#include <mutex>

#include "knap/item.hpp"
#include "knap/stream.hpp"
#include "runtime/command.hpp"
#include "runtime/recording.hpp"
#include "trace/recorder.hpp"

namespace knap::detail {
namespace {

using runtime::Command;

/// Copies one rank-3 view of `layout` to another.
KernelState& copy_kernel(const Layout& layout, Here here) {
  static auto* const mutex = new std::mutex;
  static auto* const kernels = new std::map<const Layout*, std::shared_ptr<KernelState>>;
  const auto body = [&layout] {
    begin_parameter(0);
    const ViewId from = view_parameter(layout, 3, false);
    begin_parameter(1);
    const ViewId to = view_parameter(layout, 3, true);
    const std::array position{item_id(0).knap_place(), item_id(1).knap_place(),
                              item_id(2).knap_place()};
    const Places values = copy(element(from, position));
    assign_each(element(to, position), values);
    // `read_densely` reports what is unwritten, and at the line of each call.
    for (ir::Op& op : trace::Recorder::current().function.ops)
      op.may_be_unwritten = op.code == ir::Code::load;
  };
  const std::lock_guard lock(*mutex);
  std::shared_ptr<KernelState>& kernel = (*kernels)[&layout];
  if (kernel == nullptr)
    kernel = make_kernel("copy", body, {.parameter_names = {"from", "to"}}, 2, here);
  return *kernel;
}

/// The same elements with leading extents of 1, so that the last dimension stays the fastest.
Window as_rank_three(Window window) {
  for (; window.rank < 3; ++window.rank) {
    window.extents = {1, window.extents[0], window.extents[1]};
    window.strides = {0, window.strides[0], window.strides[1]};
  }
  return window;
}

int64_t bytes_in(const Window& window) { return window.size() * window.element_size; }

/// Between windows of one shape.
void copy_elements(StreamState& stream, const Window& from, const Window& to, const Layout& type,
                   Here here) {
  const Layout& layout = type.whole != nullptr ? *type.whole : type;
  const Window source = as_rank_three(from);
  const Window destination = as_rank_three(to);
  const Items items(source.extents[0], source.extents[1], source.extents[2]);
  launch_with({stream.device, &stream}, copy_kernel(layout, here), {items, here},
              [&](Arguments& arguments) {
                add_view(arguments, layout, source, false);
                add_view(arguments, layout, destination, true);
              });
}

Window dense_like(StreamState& stream, const Window& window, bool zeroed, Here here) {
  Extents extents(window.extents[0], window.extents[1], window.extents[2]);
  extents.rank = window.rank;
  Window dense = allocate_scratch({stream.device, &stream}, window.element_size, extents, here);
  if (zeroed) clear({stream.device, &stream}, dense, here);
  return dense;
}

/// Calls `use` with the address of the window's elements, side by side.
template <class Use>
void read_densely(StreamState& stream, const Window& window, const Layout& layout, Here here,
                  Use use) {
  if (stream.device.driver->tracks_writes) {
    stream.device.wait_at_exit();
    runtime::submit(
        stream, {.kind = Command::Kind::inspect,
                 .read = std::make_shared<runtime::Read>(runtime::Read{window, &layout, here})});
  }
  Window dense = window;
  if (window.spacing() != 1) {
    dense = dense_like(stream, window, true, here);  // zeroed for the padding between members
    copy_elements(stream, window, dense, layout, here);
  }
  stream.device.at(here, [&](runtime::Driver&) {
    runtime::note_use(stream, dense.memory, false);
    use(address_of(dense));
  });
}

/// Calls `fill` with an address, from which the elements then reach the window.
template <class Fill>
void write_densely(StreamState& stream, const Window& window, const Layout& layout, Here here,
                   Fill fill) {
  const bool has_gaps = window.spacing() != 1;
  const Window dense = has_gaps ? dense_like(stream, window, false, here) : window;
  stream.device.at(here, [&](runtime::Driver&) {
    runtime::note_use(stream, dense.memory, true);
    fill(address_of(dense));
  });
  if (has_gaps) copy_elements(stream, dense, window, layout, here);
}

/// For a copy that waits: a stream that the memory's work is on, once any others have finished.
StreamState& stream_of(const Allocation& memory, Here here) {
  const runtime::StreamSet users = memory.users == 0 ? runtime::main_stream : memory.users.load();
  StreamState& first = memory.device.streams.first_of(users);
  memory.device.wait(users & ~first.bit, here);
  return first;
}

/// Gives whether there is anything to copy.
bool check_pinned_copy(StreamState& stream, const PinnedSlice& host, const Window& window,
                       Here here) {
  if (host.count != window.size())
    ir::fail(here, "the pinned array has {} elements, and the span {}", host.count, window.size());
  if (host.count == 0) return false;
  window.memory->device.own_stream(&stream, here);
  host.memory->device.own_stream(&stream, here);
  return true;
}

/// In pieces, so that the host needs little memory.
void copy_through_host(StreamState& source, const Window& from, StreamState& destination,
                       const Window& to, const Layout& layout, Here here) {
  constexpr int64_t piece = 16 << 20;
  const int64_t bytes = bytes_in(from);
  std::vector<std::byte> bounce(static_cast<size_t>(std::min(bytes, piece)));
  read_densely(source, from, layout, here, [&](runtime::Address first) {
    source.wait(here);
    write_densely(destination, to, layout, here, [&](runtime::Address room) {
      for (int64_t done = 0; done < bytes; done += piece) {
        const int64_t size = std::min(piece, bytes - done);
        source.timeline.measure("download", size,
                                [&] { source.queue->download(bounce.data(), first + done, size); });
        destination.timeline.measure(
            "upload", size, [&] { destination.queue->upload(room + done, bounce.data(), size); });
      }
    });
  });
  destination.wait(here);
}

}  // namespace

void download(const Window& window, const Layout& layout, void* host, Here here) {
  if (window.memory == nullptr) return;
  runtime::refuse_while_recording(window.memory->device, here);
  StreamState& stream = stream_of(*window.memory, here);
  if (window.size() == 0) return stream.wait(here);
  read_densely(stream, window, layout, here, [&](runtime::Address first) {
    stream.wait(here);
    const int64_t bytes = bytes_in(window);
    stream.timeline.measure("download", bytes, [&] { stream.queue->download(host, first, bytes); });
  });
}

void upload(const Window& window, const Layout& layout, const void* host, int64_t count,
            Here here) {
  if (count != window.size())
    ir::fail(here, "{} elements are uploaded to an array of {}", count, window.size());
  if (count == 0) return;
  DeviceState& device = window.memory->device;
  const int64_t bytes = bytes_in(window);
  const runtime::FirstContents first_contents(window);
  if (runtime::recording_for(device) != nullptr) {
    const PinnedSlice kept = pin(device, layout.size, count, here);
    std::memcpy(kept.data, host, static_cast<size_t>(bytes));
    return upload_later(device.streams.main(), kept, window, layout, here);
  }
  StreamState& stream = stream_of(*window.memory, here);
  write_densely(stream, window, layout, here, [&](runtime::Address room) {
    stream.timeline.measure("upload", bytes, [&] { stream.queue->upload(room, host, bytes); });
  });
  if (window.spacing() != 1) device.at(here, [&](runtime::Driver&) { stream.settle(); });
}

void upload_later(StreamState& stream, const PinnedSlice& from, const Window& to,
                  const Layout& layout, Here here) {
  if (!check_pinned_copy(stream, from, to, here)) return;
  const auto offset = static_cast<uint64_t>(from.data - from.memory->block->data);
  write_densely(stream, to, layout, here, [&](runtime::Address room) {
    runtime::submit(stream, {Command::Kind::upload, room, offset, bytes_in(to), from.memory});
  });
}

void download_later(StreamState& stream, const Window& from, const PinnedSlice& to,
                    const Layout& layout, Here here) {
  if (!check_pinned_copy(stream, to, from, here)) return;
  const auto offset = static_cast<uint64_t>(to.data - to.memory->block->data);
  read_densely(stream, from, layout, here, [&](runtime::Address first) {
    runtime::submit(stream, {Command::Kind::download, offset, first, bytes_in(from), to.memory});
  });
}

void copy_span(StreamState& stream, const Window& from, const Window& to, const Layout& layout,
               Here here) {
  if (from.size() != to.size())
    ir::fail(here, "{} elements are copied to an array of {}", from.size(), to.size());
  if (to.size() == 0) return;
  DeviceState& source = from.memory->device;
  DeviceState& destination = to.memory->device;
  if (&stream.device != &source) destination.own_stream(&stream, here);
  if (&source != &destination) {
    for (const DeviceState* each : {&source, &destination})
      runtime::refuse_while_recording(*each, here);
    const auto side = [&](const Allocation& memory) -> StreamState& {
      return &memory.device == &stream.device ? stream : stream_of(memory, here);
    };
    return copy_through_host(side(*from.memory), from, side(*to.memory), to, layout, here);
  }
  read_densely(stream, from, layout, here, [&](runtime::Address first) {
    const int64_t bytes = bytes_in(from);
    const bool overlaps = may_overlap(from, to);
    const Window apart = overlaps ? dense_like(stream, from, false, here) : Window{};
    if (overlaps) {
      runtime::note_use(stream, apart.memory, true);
      runtime::submit(stream, {Command::Kind::copy, address_of(apart),
                               std::exchange(first, address_of(apart)), bytes});
    }
    write_densely(stream, to, layout, here, [&](runtime::Address room) {
      runtime::submit(stream, {Command::Kind::copy, room, first, bytes});
    });
  });
}

}  // namespace knap::detail
