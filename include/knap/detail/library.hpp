// The type-erased interface to lazy arrays and their algorithms, which src/library implements. Each
// step is declared twice under one name: for a `HostArray`, and for a `KernelArray`.
#pragma once

#include "knap/detail/accumulate.hpp"
#include "knap/detail/apply.hpp"
#include "knap/detail/call_options.hpp"
#include "knap/detail/untyped_span.hpp"

namespace knap::detail {

class DeviceState;

struct ArrayNode;
/// A whole array on the host, as a node in a graph of steps.
using HostArray = std::shared_ptr<const ArrayNode>;

HostArray array_of(const UntypedSpan& span, const Layout& layout, bool writable);
HostArray generated(DeviceState& device, Extents shape, int rank, const Callable& f,
                    SourceLocation here);
HostArray transformed(std::initializer_list<HostArray> inputs, const Callable& f,
                      SourceLocation here);
/// `transformed`, after the inputs have been broadcast to one shape.
HostArray broadcast_and_transformed(std::initializer_list<HostArray> inputs, const Callable& f,
                                    SourceLocation here);
/// An array of one element that is on no device. Kernels get the element as an argument.
HostArray host_value(const Layout& layout, const void* value);
/// Concatenates the scalars of the inputs' elements, and takes those from position `first` on as an
/// element of `layout`. This implements `zip`, `unzip` and conversions.
HostArray regrouped(std::initializer_list<HostArray> inputs, size_t first, const Layout& layout,
                    SourceLocation here);
HostArray sliced(const HostArray& a, int64_t begin, int64_t end, int64_t step, SourceLocation here);
HostArray reversed(const HostArray& a, SourceLocation here);
HostArray permuted(const HostArray& a, std::span<const int64_t> order, SourceLocation here);
HostArray gathered(const HostArray& values, const HostArray& indices, SourceLocation here);
HostArray concatenated(const HostArray& a, const HostArray& b, SourceLocation here);
HostArray interleaved(const HostArray& a, const HostArray& b, SourceLocation here);
HostArray filtered(const HostArray& a, const Callable& keep, SourceLocation here);
/// `flags` is a pull array of `bool`.
HostArray flagged(const HostArray& a, const HostArray& flags, SourceLocation here);
HostArray scattered(const HostArray& values, const HostArray& indices, std::optional<int64_t> size,
                    SourceLocation here);
/// The array's extents, as a span without memory.
UntypedSpan shape_of(const HostArray& a);

// Array calls. A function with the parameter `out` writes there, or to a new array if `out` is
// null.

UntypedSpan evaluate_array(const HostArray& array, CallOptions options);
/// Returns the number of elements, or writes that number to `count` if `count` is not null.
int64_t copy_array(const HostArray& array, const HostArray& to, const HostArray& count,
                   CallOptions options);
/// As `copy_array`, but this throws unless the two have one shape.
void assign_array(const HostArray& array, const HostArray& to, SourceLocation here);
void fill_array(const HostArray& to, const void* value, CallOptions options);
/// The start value of a reduction.
struct Start {
  const void* value;
  /// Whether using the value many times equals using it once, which allows a simpler kernel.
  bool may_repeat;
};
UntypedSpan reduce_array(const HostArray& a, Start start, const Callable& op, const HostArray& out,
                         CallOptions options);
UntypedSpan reduce_array_rows(const HostArray& a, Start start, const Callable& op,
                              const Layout& result, const HostArray& out, CallOptions options);
/// An array that holds the total, or an empty array if `a` is empty. Waits to find out which.
UntypedSpan total_if_any(const HostArray& a, const Callable& op, CallOptions options);
/// `argmin` or `argmax`, where `extreme` is `min` or `max`.
int64_t find_extreme(const HostArray& a, ScalarOp extreme, const HostArray& out,
                     CallOptions options);
/// The scan is inclusive if `start` is null.
UntypedSpan scan_array(const HostArray& a, const void* start, const Callable& op,
                       const HostArray& out, CallOptions options);
/// A histogram with `count` bins of the type `total`. The weights may be null.
UntypedSpan count_bins(const HostArray& given_bins, const HostArray& given_weights, int64_t count,
                       const Layout& total, const HostArray& out, CallOptions options);
/// The first key and the total of each run of equal keys. `pair` is the layout of the two together.
std::array<UntypedSpan, 2> totals_by_key(const HostArray& given_keys, const HostArray& given_values,
                                         const Callable& op, const Layout& pair,
                                         CallOptions options);
/// The same with a destination. The number of runs is treated as `copy_array` treats its own.
int64_t copy_totals_by_key(const HostArray& given_keys, const HostArray& given_values,
                           const Callable& op, const Layout& pair, const HostArray& to,
                           const HostArray& given_count, CallOptions options);

/// Whether a fold of this type must take the order that gives the same bits everywhere.
bool is_in_fixed_order(const Layout& total, CallOptions options);

/// How a process reaches an array of which several processes each have a part. All of them call
/// these functions together.
struct Shards {
  DeviceState& device;
  /// Given the size of this part: where the part begins, and the size of the whole.
  std::function<std::array<int64_t, 2>(int64_t size)> locate;
  /// Given this part: the elements of the whole from `begin` to `end`.
  std::function<HostArray(const HostArray& own, const Layout& layout, int64_t begin, int64_t end)>
      fetch;
};
/// These fold in that order, as one device would fold the whole array.
UntypedSpan reduce_in_global_order(const Shards& shards, const HostArray& own, Start start,
                                   const Callable& op, CallOptions options);
UntypedSpan scan_in_global_order(const Shards& shards, const HostArray& own, const void* start,
                                 const Callable& op, CallOptions options);

/// A sort order. If `comes_before` is empty, the keys are compared directly.
struct Order {
  bool descending = false;
  Apply comes_before = {};
};

/// A function from the scalars of two keys to whether the first key comes before the second.
Apply comparison_for(const Order& order);

/// `values` may be null.
void sort_arrays(const HostArray& keys, const HostArray& values, const Order& order,
                 CallOptions options);

struct KernelArrayNode;
/// An array inside a kernel.
using KernelArray = std::shared_ptr<const KernelArrayNode>;

KernelArray array_of(ViewId given, const Layout& type);
KernelArray generated(ScalarRef size, const Callable& f);
KernelArray transformed(std::initializer_list<KernelArray> inputs, const Callable& f,
                        SourceLocation here);
KernelArray regrouped(std::initializer_list<KernelArray> inputs, size_t first, const Layout& layout,
                      SourceLocation here);
KernelArray sliced(const KernelArray& a, ScalarRef begin, ScalarRef end, int64_t step);
KernelArray reversed(const KernelArray& a, SourceLocation here);
KernelArray gathered(const KernelArray& values, const KernelArray& indices, SourceLocation here);
KernelArray concatenated(const KernelArray& a, const KernelArray& b, SourceLocation here);
KernelArray interleaved(const KernelArray& a, const KernelArray& b, SourceLocation here);
KernelArray filtered(const KernelArray& a, const Callable& keep, SourceLocation here);
KernelArray scattered(const KernelArray& values, const KernelArray& indices,
                      std::optional<int64_t> size, SourceLocation here);
std::array<KernelArray, 2> halves_of(const KernelArray& a);
/// Positions past the end of `a` hold `padding`. If `padding` is empty, the block stops there.
KernelArray block_of(const KernelArray& a, int64_t size, ScalarRef number, const Scalars& padding);
ScalarRef size_of(const KernelArray& a);
int64_t static_size_of(const KernelArray& a);
Scalars element_of(const KernelArray& a, ScalarRef index);

/// Whether one work-item or the whole work-group processes an array.
enum class ExecutionScope : uint8_t { item, group };

KernelArray force_array(ExecutionScope scope, const KernelArray& a);
void copy_array(const KernelArray& from, ViewId view);
/// `start` may be empty here and in `scan_array`, whose scan is then inclusive.
Scalars reduce_array(ExecutionScope scope, const KernelArray& a, const Scalars& start,
                     const Callable& op);
KernelArray scan_array(ExecutionScope scope, const KernelArray& a, const Scalars& start,
                       const Callable& op);
KernelArray sort_array(const KernelArray& a, const Order& order);

// These take one value from each work-item of a work-group.

Scalars reduce_items(const Scalars& value, const Apply& op);
Scalars scan_items(const Scalars& value, const Scalars& start, const Apply& op);
Scalars sort_items(const Scalars& value, const Order& order);
Scalars broadcast_from(const Scalars& value, ScalarRef item);

}  // namespace knap::detail
