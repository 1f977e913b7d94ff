// Copies between a span and the host. A span with gaps goes through a dense array on the device, so
// that only its own elements are read, written or sent.
#include <map>
#include <mutex>

#include "knap/item.hpp"
#include "runtime/device_state.hpp"
#include "trace/recorder.hpp"

namespace knap::detail {
namespace {

/// Copies one rank-3 view of `layout` to another.
KernelState& copy_kernel(const Layout& layout, Here here) {
  static auto* const mutex = new std::mutex;
  static auto* const kernels = new std::map<const Layout*, std::shared_ptr<KernelState>>;
  const auto body = [&layout] {
    trace::Recorder::current().kernel.module.may_read_unwritten = true;
    begin_parameter(0);
    const ViewId from = view_parameter(layout, 3, false);
    begin_parameter(1);
    const ViewId to = view_parameter(layout, 3, true);
    const std::array position{item_id(0).knap_place(), item_id(1).knap_place(),
                              item_id(2).knap_place()};
    const Places values = copy(element(from, position));
    assign_each(element(to, position), values);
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

void copy_on_device(const Window& from, const Window& to, const Layout& layout, Here here) {
  const Window source = as_rank_three(from);
  const Window destination = as_rank_three(to);
  const Items items(source.extents[0], source.extents[1], source.extents[2]);
  launch_with(from.memory->device, copy_kernel(layout, here), {items, here},
              [&](Arguments& arguments) {
                add_view(arguments, layout, source, false);
                add_view(arguments, layout, destination, true);
              });
}

Window dense_like(const Window& window, bool zeroed, Here here) {
  Extents extents(window.extents[0], window.extents[1], window.extents[2]);
  extents.rank = window.rank;
  return allocate(window.memory->device, window.element_size, extents, zeroed, here);
}

}  // namespace

void download(const Window& window, const Layout& layout, void* host, Here here) {
  if (window.memory == nullptr) return;
  Window dense = window;
  if (window.spacing() != 1) {
    dense = dense_like(window, true, here);  // zeroed for the padding between members
    copy_on_device(window, dense, layout, here);
  }
  window.memory->device.wait(here);
  if (dense.size() == 0) return;
  window.memory->device.at(here, [&](runtime::Driver& driver) {
    driver.download(host, address_of(dense), dense.size() * dense.element_size);
  });
}

void upload(const Window& window, const Layout& layout, const void* host, int64_t count,
            Here here) {
  if (count != window.size())
    ir::fail(here, "{} elements are uploaded to an array of {}", count, window.size());
  if (count == 0) return;
  const bool has_gaps = window.spacing() != 1;
  const Window dense = has_gaps ? dense_like(window, false, here) : window;
  window.memory->device.at(here, [&](runtime::Driver& driver) {
    driver.upload(address_of(dense), host, count * dense.element_size);
  });
  if (has_gaps) copy_on_device(dense, window, layout, here);
}

}  // namespace knap::detail
