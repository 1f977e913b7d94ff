// The type-erased interface to pull and push arrays. What makes one from others is here twice,
// under one name: for whole arrays on the host, and for those inside a kernel.
#pragma once

#include "knap/detail/accumulate.hpp"
#include "knap/detail/apply.hpp"
#include "knap/detail/how.hpp"
#include "knap/detail/window.hpp"

namespace knap::detail {

class DeviceState;

struct ArrayNode;
using HostArray = std::shared_ptr<const ArrayNode>;

HostArray array_of(const Window& window, const Layout& layout, bool writable);
HostArray generated(DeviceState& device, Extents shape, int rank, const Callable& f, Here here);
HostArray transformed(std::initializer_list<HostArray> inputs, const Callable& f, Here here);
/// The scalars of the inputs, side by side and from number `first` on, as elements of `layout`.
HostArray regrouped(std::initializer_list<HostArray> inputs, size_t first, const Layout& layout,
                    Here here);
HostArray sliced(const HostArray& a, int64_t begin, int64_t end, int64_t step, Here here);
HostArray reversed(const HostArray& a, Here here);
HostArray gathered(const HostArray& values, const HostArray& indices, Here here);
HostArray concatenated(const HostArray& a, const HostArray& b, Here here);
HostArray interleaved(const HostArray& a, const HostArray& b, Here here);
HostArray filtered(const HostArray& a, const Callable& keep, Here here);
HostArray scattered(const HostArray& values, const HostArray& indices, std::optional<int64_t> size,
                    Here here);
/// Its extents, in a window that has no memory.
Window shape_of(const HostArray& a);

// Each of these that takes `out` writes there, or if that is null gives a new array.

Window evaluate_array(const HostArray& array, How how);
/// Gives the count, unless it is to go to `count`.
int64_t copy_array(const HostArray& array, const HostArray& to, const HostArray& count, How how);
void fill_array(const HostArray& to, const void* value, How how);
/// The value that a fold begins with.
struct Start {
  const void* value;
  /// Using it many times gives the same as using it once, which allows a simpler kernel.
  bool may_repeat;
};
Window reduce_array(const HostArray& a, Start start, const Callable& op, const HostArray& out,
                    How how);
Window reduce_array_rows(const HostArray& a, Start start, const Callable& op, const Layout& result,
                         const HostArray& out, How how);
/// An array of the total, or an empty one if there are no elements. It waits to know which.
Window total_if_any(const HostArray& a, const Callable& op, How how);
int64_t find_extreme(const HostArray& a, Operation extreme, const HostArray& out, How how);
/// It is inclusive if `identity` is null.
Window scan_array(const HostArray& a, const void* identity, const Callable& op,
                  const HostArray& out, How how);
/// The weights may be null.
Window count_bins(const HostArray& given_bins, const HostArray& given_weights, int64_t count,
                  const Layout& total, const HostArray& out, How how);
/// A push array of `pair`s: the key and the total of each run of equal keys.
HostArray totals_by_key(const HostArray& keys, const HostArray& values, const Callable& op,
                        const Layout& pair, How how);

/// Ascending, descending, or by a "comes before" lambda if there is one.
struct Order {
  bool descending = false;
  Apply comes_before = {};
};

/// From the scalars of two keys to whether the first comes before the second.
Apply comparison_for(const Order& order);

/// `values` may be null.
void sort_arrays(const HostArray& keys, const HostArray& values, const Order& order, How how);

struct KernelArrayNode;
using KernelArray = std::shared_ptr<const KernelArrayNode>;

KernelArray array_of(ViewId given, const Layout& type);
KernelArray generated(Place size, const Callable& f);
KernelArray transformed(std::initializer_list<KernelArray> inputs, const Callable& f, Here here);
KernelArray regrouped(std::initializer_list<KernelArray> inputs, size_t first, const Layout& layout,
                      Here here);
KernelArray sliced(const KernelArray& a, Place begin, Place end, int64_t step);
KernelArray reversed(const KernelArray& a, Here here);
KernelArray gathered(const KernelArray& values, const KernelArray& indices, Here here);
KernelArray concatenated(const KernelArray& a, const KernelArray& b, Here here);
KernelArray interleaved(const KernelArray& a, const KernelArray& b, Here here);
KernelArray filtered(const KernelArray& a, const Callable& keep, Here here);
KernelArray scattered(const KernelArray& values, const KernelArray& indices,
                      std::optional<int64_t> size, Here here);
std::array<KernelArray, 2> halves_of(const KernelArray& a);
/// Past the end it holds `padding`, or if that is empty it stops.
KernelArray block_of(const KernelArray& a, int64_t size, Place number, const Places& padding);
Place size_of(const KernelArray& a);
int64_t static_size_of(const KernelArray& a);
Places element_of(const KernelArray& a, Place index);

/// Who does the work on an array inside a kernel.
enum class Team : uint8_t { item, group };

KernelArray force_array(Team team, const KernelArray& a);
void copy_array(const KernelArray& from, ViewId view);
/// `identity` may be empty. Without one, a scan is inclusive.
Places reduce_array(Team team, const KernelArray& a, const Places& identity, const Callable& op);
KernelArray scan_array(Team team, const KernelArray& a, const Places& identity, const Callable& op);
KernelArray sort_array(const KernelArray& a, const Order& order);

// Over one value from each item of a group.

Places reduce_items(const Places& value, const Apply& op);
Places scan_items(const Places& value, const Places& identity, const Apply& op);
Places sort_items(const Places& value, const Order& order);
Places broadcast_from(const Places& value, Place item);

}  // namespace knap::detail
