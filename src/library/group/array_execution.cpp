// Executes arrays inside a kernel, by a whole group or by one item.
#include "library/group/collectives.hpp"
#include "library/group/kernel_array.hpp"
#include "library/unlisted.hpp"
#include "trace/ids.hpp"
#include "trace/lambdas.hpp"
#include "trace/recorder.hpp"

namespace knap::library {
namespace {

using detail::ExecutionScope;
using detail::KernelArray;

void optional_barrier_for(ExecutionScope scope) {
  if (scope == ExecutionScope::group) optional_barrier();
}

KernelArray array_in(const ScratchArray& memory, const Length& size, const Layout& layout) {
  return pull_array(size, layout, [memory](const Index& i) { return memory.load(i); });
}

/// The elements that one item folds: `first`, `first + step` and so on, before `end`.
struct Run {
  Index first;
  Index end;
  int step;
  /// The number of elements if every item has the same number, and otherwise 0.
  int64_t count;
};

Run run_of(ExecutionScope scope, const Length& size, bool may_interleave) {
  const int items = scope == ExecutionScope::group ? items_in_group() : 1;
  const int64_t count = size.is_fixed() && size.bound % items == 0 ? size.bound / items : 0;
  if (scope == ExecutionScope::item) return {0, size.get(), 1, count};
  if (may_interleave) return {flat_local_id(), size.get(), items, count};
  const Index each = (size.get() + (items - 1)) / items;
  const Index first = flat_local_id() * each;
  return {first, count > 0 ? first + count : min(first + each, size.get()), 1, count};
}

constexpr int64_t longest_to_unroll = 16;

void each_after(const Run& run, int skipped, const std::function<void(const Index&)>& body) {
  if (run.count > 0 && run.count <= longest_to_unroll) {
    for (int64_t k = skipped; k < run.count; ++k) body(run.first + k * run.step);
    return;
  }
  for (const auto& i : range(run.first + skipped * run.step, run.end, run.step)) body(i);
}

/// Folds a run, and calls `seen` with each running total. Unless every item is known to have
/// elements, the result ends in a flag that says whether this item has any.
Scalars fold_run(const KernelArray& a, const Run& run, const Apply& op, const Writer& seen) {
  Scalars total = detail::constants(*a->layout, nullptr);
  const Var<bool> has_some = run.count > 0 ? Var<bool>(true) : run.first < run.end;
  if_(has_some, [&] {
    detail::assign_each(total, a->at(run.first));
    seen(run.first, total);
    each_after(run, 1, [&](const Index& i) {
      detail::assign_each(total, combine(op, total, a->at(i)));
      seen(i, total);
    });
  });
  if (run.count == 0) total.push_back(has_some.knap_ref());
  return detail::copy(total);
}

/// Bitonic sort, in the form where every comparison puts the lesser element first, which works for
/// any size. Each element carries its index to break ties, so the sort is stable.
void sort_in_place(const ScratchArray& memory, const Length& size, const Apply& comes_before) {
  const int levels = std::bit_width(static_cast<uint64_t>(std::max<int64_t>(size.bound, 1) - 1));
  const auto precedes = [&](const Scalars& a, const Scalars& b) {
    return as<bool>(combine(comes_before, {a.begin(), a.end() - 1}, {b.begin(), b.end() - 1})[0]);
  };
  for (const auto& level : range(levels)) {
    for (const auto& stage : range(level, -1, -1)) {
      optional_barrier();
      each_index(ExecutionScope::group, {(int64_t{1} << levels) / 2}, [&](const Index& number) {
        const Var<int> pair = cast<int>(number);
        const Var<int> distance = 1 << stage;
        const Var<int> low = 2 * pair - (pair & (distance - 1));
        const Var<int> high = low ^ select(stage == level, 2 * distance - 1, distance);
        if_(high < size.get(), [&] {
          const Scalars a = memory.load(low);
          const Scalars b = memory.load(high);
          const Var<bool> was_later = as<int>(a.back()) > as<int>(b.back());
          if_(precedes(select_each(was_later, a, b), select_each(was_later, b, a)) != was_later,
              [&] {
                memory.store(low, b);
                memory.store(high, a);
              });
        });
      });
    }
  }
}

/// Sets `flag` on each operation with the opcode `code` that `record` adds.
template <class Record>
void mark_new(ir::Opcode code, bool ir::Op::* flag, Record record) {
  std::vector<ir::Op>& ops = tracing::Recorder::current().function.ops;
  const size_t first = ops.size();
  record();
  for (ir::Op& op : std::span(ops).subspan(first)) {
    if (op.code == code) op.*flag = true;
  }
}

/// Records one of the implicit loops that `stage_copies` needs. The loop uses no `Var` from
/// outside, because a new slot would change the kernel's fingerprint.
void record_staging_loop(detail::ViewId view, ir::Value count) {
  tracing::Recorder& r = tracing::Recorder::current();
  const ir::Value first =
      r.convert(tracing::id_in_group(r, ir::Opcode::flat_local_id), Scalar::i64);
  const ir::Value step = r.integer(items_in_group());
  const ir::Value i = r.open({.code = ir::Opcode::for_,
                              .type = Scalar::i64,
                              .implicit = true,
                              .args = {first, count, step}});
  const Scalars element = detail::element(view, std::array{r.new_variable(i)});
  mark_new(ir::Opcode::load, &ir::Op::may_be_unwritten,
           [&] { detail::assign_each(element, element); });
  r.close();
}

/// Allocates memory for the upper bound of `size`.
ScratchArray memory_for(ExecutionScope scope, const Length& size, const Layout& layout,
                        std::string_view name) {
  if (size.bound == Length::unbounded) {
    tracing::Recorder::current().fail(
        "this array needs memory, but nothing bounds its size; take a block of it, or make it with "
        "a size such as min(n, 256)");
  }
  return {scope == ExecutionScope::group ? detail::Space::shared : detail::Space::local, layout,
          size.bound, name};
}

}  // namespace

void each_index(ExecutionScope scope, const Length& size,
                const std::function<void(const Index&)>& body) {
  const Run run = run_of(scope, size, true);
  if (run.count > 0 || size.bound > 4 * run.step) return each_after(run, 0, body);
  for (int64_t first = 0; first < size.bound; first += run.step) {
    const Index i = run.first + first;
    if_(i < run.end, [&] { body(i); });
  }
}

KernelArray pulled(ExecutionScope scope, const KernelArray& a) {
  return a->at ? a : detail::force_array(scope, a);
}

}  // namespace knap::library

namespace knap::detail {

using namespace library;

KernelArray force_array(ExecutionScope scope, const KernelArray& a) {
  optional_barrier_for(scope);
  const ScratchArray memory = memory_for(scope, a->size, *a->layout, "forced");
  filled(a)->push(scope, [&](const Index& i, const Scalars& value) { memory.store(i, value); });
  optional_barrier_for(scope);
  return array_in(memory, a->size, *a->layout);
}

void copy_array(const KernelArray& from, ViewId view) {
  tracing::Recorder& r = tracing::Recorder::current();
  const ViewId to = view_as(view, *from->layout);
  if (from->layout->whole != nullptr) r.copied_layouts[r.use(to).array] = from->layout;
  const Length capacity = Length::of(as<int64_t>(view_size(to)));
  const bool are_fixed = capacity.is_fixed() && from->size.is_fixed();
  if (are_fixed && capacity.bound < from->size.bound)
    r.fail("{} elements are copied to a view of {}", from->size.bound, capacity.bound);
  optional_barrier();
  const ir::Value count = r.read(min(from->size.get(), capacity.get()).knap_ref());
  record_staging_loop(to, from->has_holes ? count : r.integer(0));
  from->push(ExecutionScope::group, [&](const Index& i, const Scalars& value) {
    if_(are_fixed ? Var<bool>(true) : i < capacity.get(), [&] {
      mark_new(ir::Opcode::store, &ir::Op::staged,
               [&] { assign_each(element(to, std::array{i.knap_ref()}), value); });
    });
  });
  record_staging_loop(to, count);
  optional_barrier();
}

Scalars reduce_array(ExecutionScope scope, const KernelArray& array, const Scalars& start,
                     const Callable& op) {
  optional_barrier_for(scope);
  const KernelArray a = pulled(scope, listed_only(array));
  const Run run = run_of(scope, a->size, op.commutes);
  Scalars total = fold_run(a, run, op.apply, [](const Index&, const Scalars&) {});
  if (scope == ExecutionScope::group)
    total = reduce_items(total, run.count > 0 ? op.apply : skipping_absent(op.apply));
  if (run.count > 0) return start.empty() ? total : combine(op.apply, start, total);
  if (!start.empty())
    total = combine(skipping_absent(op.apply), joined({copy(start), scalars_of(true)}), total);
  total.pop_back();
  return total;
}

KernelArray scan_array(ExecutionScope scope, const KernelArray& array, const Scalars& start,
                       const Callable& op) {
  optional_barrier_for(scope);
  const KernelArray given = pulled(scope, listed_only(array));
  bool has_effect = false;
  const auto before = [&](const Index& i) {
    const tracing::Recorder& r = tracing::Recorder::current();
    const ir::Value first = r.function.size();
    Scalars value = given->at(i - 1);
    has_effect = tracing::has_effect(r.kernel.module, r.function, first);
    return value;
  };
  const KernelArray a =
      start.empty() ? given : pull_array(given->size, *given->layout, [&](const Index& i) {
        Scalars value = copy(start);
        if_(i > 0, [&] { assign_each(value, before(i)); });
        return value;
      });
  const ScratchArray memory = memory_for(scope, a->size, *a->layout, "scanned");
  const Run run = run_of(scope, a->size, false);

  const Scalars total = fold_run(
      a, run, op.apply, [&](const Index& i, const Scalars& so_far) { memory.store(i, so_far); });
  if (has_effect) {
    // An exclusive scan does not use the last element, but its lambda must run for its side effect.
    const Var<bool> is_mine =
        scope == ExecutionScope::item ? Var<bool>(true) : flat_local_id() == 0;
    if_(is_mine && given->size.get() > 0, [&] { given->at(given->size.get() - 1); });
  }
  if (scope == ExecutionScope::group) {
    Maybe earlier =
        across_items(total, run.count > 0 ? op.apply : skipping_absent(op.apply)).before;
    earlier.value.resize(a->layout->fields.size());
    if_(as<bool>(earlier.is_present), [&] {
      each_after(run, 0, [&](const Index& i) {
        memory.store(i, combine(op.apply, earlier.value, memory.load(i)));
      });
    });
    optional_barrier();
  }
  return array_in(memory, a->size, *a->layout);
}

KernelArray sort_array(const KernelArray& a, const Order& order) {
  std::vector<Scalar> types = types_of(*a->layout);
  types.push_back(Scalar::i32);
  optional_barrier();
  const ScratchArray memory =
      memory_for(ExecutionScope::group, a->size, layout_for(types), "sorted");
  filled(a)->push(ExecutionScope::group, [&](const Index& i, const Scalars& value) {
    memory.store(i, joined({value, scalars_of(cast<int>(i))}));
  });
  sort_in_place(memory, a->size, [&, compare = comparison_for(order)](const Scalars& both) {
    const auto middle = both.begin() + std::ssize(both) / 2;
    return combine(compare, listed_part({both.begin(), middle}, *a->layout),
                   listed_part({middle, both.end()}, *a->layout));
  });
  optional_barrier();
  return pull_array(a->size, *a->layout, [memory, &layout = *a->layout](const Index& i) {
    return converted(memory.element(i), layout);
  });
}

Scalars sort_items(const Scalars& value, const Order& order) {
  const KernelArray own =
      pull_array({items_in_group()}, layout_for(value), [&](const Index&) { return value; });
  return sort_array(own, order)->at(flat_local_id());
}

}  // namespace knap::detail
