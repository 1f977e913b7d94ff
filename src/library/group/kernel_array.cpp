// Making arrays from others, inside a kernel.
#include "library/group/kernel_array.hpp"

#include "library/unlisted.hpp"
#include "trace/lambdas.hpp"
#include "trace/recorder.hpp"

namespace knap::library {
namespace {

using detail::ExecutionScope;
using detail::KernelArray;
using detail::KernelArrayNode;
using tracing::Recorder;

int64_t upper_bound_of(const Recorder& r, ir::Value value, int depth) {
  const ir::Op& op = r.function[value];
  if (op.code == ir::Opcode::constant)
    return std::clamp<int64_t>(static_cast<int64_t>(op.bits), 0, Length::unbounded);
  if (depth == 0 || op.code != ir::Opcode::compute || !ir::is_integer(r.type_of(op.args.back())))
    return Length::unbounded;
  const int64_t a = upper_bound_of(r, op.args[0], depth - 1);
  if (op.is(ScalarOp::convert))
    return ir::size_of(op.type) > ir::size_of(r.type_of(op.args[0])) ? a : Length::unbounded;
  const int64_t b = upper_bound_of(r, op.args.back(), depth - 1);
  return op.is(ScalarOp::min)   ? std::min(a, b)
         : op.is(ScalarOp::max) ? std::max(a, b)
                                : Length::unbounded;
}

std::optional<int64_t> known(ScalarRef ref) {
  Recorder& r = Recorder::current();
  return r.known(r.read(ref, Scalar::i64));
}

KernelArray push_array(Length size, const Layout& layout,
                       std::function<void(ExecutionScope, const Writer&)> push) {
  return std::make_shared<KernelArrayNode>(KernelArrayNode{size, &layout, {}, std::move(push)});
}

Length sum_of(const Length& a, const Length& b) {
  const int64_t bound = std::min(a.bound + b.bound, Length::unbounded);
  return a.is_fixed() && b.is_fixed() ? Length{bound} : Length::of(a.get() + b.get(), bound);
}

/// Asserts that `a` has from 0 to `most_more` more elements than `b`. The next wait reports a
/// failure.
void require_sizes(const Length& a, const Length& b, int most_more, std::string format) {
  Recorder& r = Recorder::current();
  const std::array sizes{a.get(), b.get()};
  const Var<bool> agree = cast<uint64_t>(sizes[0] - sizes[1]) <= static_cast<uint64_t>(most_more);
  r.require(r.read(agree.knap_ref()), std::move(format),
            {r.read(sizes[0].knap_ref()), r.read(sizes[1].knap_ref())});
}

constexpr const char* different_sizes =
    "these arrays have {} and {} elements; slice the longer one";
constexpr const char* cannot_interleave =
    "arrays of {} and {} elements cannot be interleaved; the first has as many as the second, or "
    "one more";

/// Sizes that differ at run time are reported, and the kernel continues with the smallest.
Length common_length(std::span<const KernelArray> arrays) {
  Length size = arrays[0]->size;
  for (const KernelArray& each : arrays.subspan(1)) {
    if (!size.is_fixed() || !each->size.is_fixed()) {
      require_sizes(size, each->size, 0, different_sizes);
      size = Length::of(min(size.get(), each->size.get()), std::min(size.bound, each->size.bound));
    } else if (size.bound != each->size.bound) {
      Recorder::current().fail(different_sizes, size.bound, each->size.bound);
    }
  }
  return size;
}

KernelArray mapped(std::vector<KernelArray> inputs, const Layout& layout, const Apply& function) {
  const Length size = common_length(inputs);
  const auto f = std::make_shared<const Apply>(function);
  if (!inputs[0]->at) {
    return push_array(
        size, layout, [a = filled(inputs[0]), f](ExecutionScope scope, const Writer& write) {
          a->push(scope, [&](const Index& i, const Scalars& value) { write(i, (*f)(value)); });
        });
  }
  return pull_array(size, layout, [inputs = std::move(inputs), f](const Index& i) {
    Scalars all;
    for (const KernelArray& each : inputs) std::ranges::copy(each->at(i), std::back_inserter(all));
    return (*f)(all);
  });
}

KernelArray strided(const KernelArray& a, const Length& first, int64_t step, const Length& size) {
  return pull_array(size, *a->layout,
                    [=](const Index& i) { return a->at(first.get() + i * step); });
}

/// Merges two arrays. Element `i` of `first` goes to `step * i`, and element `i` of `second` to
/// `step * i + offset`.
KernelArray merged(const KernelArray& first, const KernelArray& second, int step,
                   const Length& offset) {
  const Layout& layout = with_unlisted_of_both(*first->layout, *second->layout);
  return push_array(sum_of(first->size, second->size), layout,
                    [=, &layout, a = filled(first), b = filled(second)](ExecutionScope scope,
                                                                        const Writer& write) {
                      a->push(scope, [&](const Index& i, const Scalars& value) {
                        write(i * step, conformed(value, *a->layout, layout));
                      });
                      b->push(scope, [&](const Index& i, const Scalars& value) {
                        write(i * step + offset.get(), conformed(value, *b->layout, layout));
                      });
                    });
}

}  // namespace

KernelArray filled(const KernelArray& a) {
  if (!a->has_holes) return a;
  return push_array(a->size, *a->layout, [a](ExecutionScope scope, const Writer& write) {
    each_index(scope, a->size,
               [&](const Index& i) { write(i, detail::constants(*a->layout, nullptr)); });
    if (scope == ExecutionScope::group) optional_barrier();
    a->push(scope, write);
  });
}

KernelArray listed_only(const KernelArray& a) {
  if (a->layout->whole == nullptr) return a;
  return mapped({a}, with_no_unlisted(*a->layout), [&layout = *a->layout](const Scalars& value) {
    return listed_part(value, layout);
  });
}

detail::ViewId view_as(detail::ViewId view, const Layout& layout) {
  if (layout.whole == nullptr) return view;
  Recorder& r = Recorder::current();
  tracing::ViewState state = r.use(view);
  state.layout = &layout;
  return r.new_view(std::move(state));
}

Length Length::of(const Index& size) {
  Recorder& r = Recorder::current();
  const ir::Value value = r.read(size.knap_ref());
  const int64_t bound = upper_bound_of(r, value, 6);
  return r.known(value) ? Length{bound} : of(max(size, 0), bound);
}

Length Length::of(const Index& size, int64_t bound) { return {bound, Index(size).knap_ref()}; }

KernelArray pull_array(Length size, const Layout& layout, std::function<Scalars(const Index&)> at) {
  const auto node =
      std::make_shared<KernelArrayNode>(KernelArrayNode{size, &layout, std::move(at), {}});
  node->push = [self = node.get()](ExecutionScope scope, const Writer& write) {
    each_index(scope, self->size, [&](const Index& i) { write(i, self->at(i)); });
  };
  return node;
}

}  // namespace knap::library

namespace knap::detail {

using namespace library;

KernelArray array_of(ViewId given, const Layout& type) {
  // Assigning an element does not write its unlisted bytes, so a Shared array may lack them.
  Recorder& r = Recorder::current();
  const ir::Value array = r.use(given).array;
  const auto copied = r.copied_layouts.find(array);
  const Layout& layout = r.function[array].space == Space::global ? with_all_unlisted(type)
                         : copied != r.copied_layouts.end()       ? *copied->second
                                                                  : type;
  const ViewId view = view_as(given, layout);
  return pull_array(Length::of(as<int64_t>(view_size(view))), layout, [view](const Index& i) {
    return copy(element(view, std::array{i.knap_ref()}));
  });
}

KernelArray generated(ScalarRef size, const Callable& f) {
  if (known(size).value_or(0) < 0) Recorder::current().fail("an array's size cannot be negative");
  return pull_array(Length::of(as<int64_t>(size)), *f.result,
                    [apply = f.apply](const Index& i) { return apply({i.knap_ref()}); });
}

KernelArray transformed(std::initializer_list<KernelArray> inputs, const Callable& f,
                        SourceLocation here) {
  at(here);
  std::vector<KernelArray> listed;
  for (const KernelArray& each : inputs) listed.push_back(listed_only(each));
  return mapped(std::move(listed), *f.result, f.apply);
}

KernelArray regrouped(std::initializer_list<KernelArray> inputs, size_t first, const Layout& layout,
                      SourceLocation here) {
  at(here);
  std::vector<const Layout*> layouts;
  for (const KernelArray& each : inputs) layouts.push_back(each->layout);
  const Regrouping part = regrouping(layouts, first, layout);
  return mapped(inputs, *part.layout,
                [part](const Scalars& all) { return converted(all, *part.layout, part.first); });
}

KernelArray sliced(const KernelArray& a, ScalarRef begin, ScalarRef end, int64_t step) {
  if (step == 0) Recorder::current().fail("the step of a slice is 0");
  const std::optional<int64_t> first = known(begin);
  const std::optional<int64_t> stop = known(end);
  if (first && stop) {
    const UntypedSpan whole{.memory = nullptr, .extents = {a->size.bound}};
    const UntypedSpan part = whole.slice(*first, *stop, step, Recorder::current().kernel.location);
    return strided(a, {*first}, step, {part.size()});
  }
  const Index count =
      (as<int64_t>(end) - as<int64_t>(begin) + (step > 0 ? step - 1 : step + 1)) / step;
  const int64_t bound =
      a->size.bound == Length::unbounded ? a->size.bound : divide_up(a->size.bound, std::abs(step));
  return strided(a, Length::of(as<int64_t>(begin), Length::unbounded), step,
                 Length::of(clamp(count, 0, bound), bound));
}

KernelArray reversed(const KernelArray& a, SourceLocation here) {
  at(here);
  return pull_array(a->size, *a->layout,
                    [a](const Index& i) { return a->at(a->size.get() - 1 - i); });
}

KernelArray gathered(const KernelArray& values, const KernelArray& indices, SourceLocation here) {
  at(here);
  return mapped({indices}, *values->layout, [values](const Scalars& i) {
    return values->at(as<int64_t>(copy(i[0], Scalar::i64)));
  });
}

KernelArray concatenated(const KernelArray& a, const KernelArray& b, SourceLocation here) {
  at(here);
  return merged(a, b, 1, a->size);
}

KernelArray interleaved(const KernelArray& a, const KernelArray& b, SourceLocation here) {
  at(here);
  const int64_t more = a->size.bound - b->size.bound;
  if (!a->size.is_fixed() || !b->size.is_fixed()) {
    require_sizes(a->size, b->size, 1, cannot_interleave);
  } else if (more != 0 && more != 1) {
    Recorder::current().fail(cannot_interleave, a->size.bound, b->size.bound);
  }
  return merged(a, b, 2, {1});
}

KernelArray filtered(const KernelArray& a, const Callable& keep, SourceLocation here) {
  at(here);
  // Each element is read twice, so an array that turns out to have side effects is stored first.
  Recorder& r = Recorder::current();
  const std::string site = fmt::format("{}:{}", ir::to_string(here), here.column());
  const KernelArray all = r.kernel.must_store.contains(site) ? force_array(ExecutionScope::group, a)
                                                             : pulled(ExecutionScope::group, a);
  const auto is_kept = [&](const Index& i) {
    const ir::Value first = r.function.size();
    const Scalars value = all->at(i);
    if (tracing::has_effect(r.kernel.module, r.function, first)) r.kernel.must_store.insert(site);
    return as<bool>(keep.apply(listed_part(value, *a->layout))[0]);
  };
  const Layout& count = layout_of<int>();
  const KernelArray ones = pull_array(sum_of(all->size, {1}), count, [&](const Index& i) {
    return scalars_of(select(i > 0, [&] { return cast<int>(is_kept(i - 1)); }, 0));
  });
  const KernelArray before =
      scan_array(ExecutionScope::group, ones, {}, {by_scalar(ScalarOp::add), &count});
  const auto kept_before = [before](const Index& i) { return as<int>(before->at(i)[0]); };
  const Length size = Length::of(kept_before(all->size.get()), all->size.bound);
  return push_array(size, *a->layout,
                    [all, kept_before](ExecutionScope scope, const Writer& write) {
                      each_index(scope, all->size, [&](const Index& i) {
                        const Var<int> position = kept_before(i);
                        if_(kept_before(i + 1) != position, [&] { write(position, all->at(i)); });
                      });
                    });
}

KernelArray scattered(const KernelArray& values, const KernelArray& indices,
                      std::optional<int64_t> size, SourceLocation here) {
  at(here);
  if (size.value_or(0) < 0) Recorder::current().fail("an array's size cannot be negative");
  const Length count = common_length(std::array{values, indices});
  const Length out_size = size ? Length{*size} : count;
  const auto push = [=](ExecutionScope scope, const Writer& write) {
    each_index(scope, count, [&](const Index& i) {
      const Index to = as<int64_t>(copy(indices->at(i)[0], Scalar::i64));
      if_(to >= 0 && to < out_size.get(), [&] { write(to, values->at(i)); });
    });
  };
  return std::make_shared<KernelArrayNode>(
      KernelArrayNode{out_size, values->layout, {}, push, true});
}

std::array<KernelArray, 2> halves_of(const KernelArray& a) {
  const Length& size = a->size;
  const auto half = [&](int extra) {
    const int64_t bound = size.bound == Length::unbounded ? size.bound : (size.bound + extra) / 2;
    return size.is_fixed() ? Length{bound} : Length::of((size.get() + extra) / 2, bound);
  };
  return {strided(a, {0}, 1, half(0)), strided(a, half(0), 1, half(1))};
}

KernelArray block_of(const KernelArray& a, int64_t size, ScalarRef number, const Scalars& padding) {
  if (size < 0) Recorder::current().fail("a block's size cannot be negative");
  const Length first = Length::of(as<int64_t>(number) * size, Length::unbounded);
  if (padding.empty())
    return strided(a, first, 1, Length::of(clamp(a->size.get() - first.get(), 0, size), size));
  return pull_array({size}, *a->layout,
                    [=, outside = conformed(copy(padding), with_no_unlisted(*a->layout),
                                            *a->layout)](const Index& i) {
                      Scalars value = copy(outside);
                      const Index at = first.get() + i;
                      if_(cast<uint64_t>(at) < cast<uint64_t>(a->size.get()),
                          [&] { assign_each(value, a->at(at)); });
                      return value;
                    });
}

ScalarRef size_of(const KernelArray& a) { return a->size.get().knap_ref(); }

int64_t static_size_of(const KernelArray& a) {
  if (!a->size.is_fixed())
    Recorder::current().fail("this array's size is known only at run time; use size()");
  return a->size.bound;
}

Scalars element_of(const KernelArray& a, ScalarRef index) {
  return listed_part(a->at(as<int64_t>(copy(index, Scalar::i64))), *a->layout);
}

}  // namespace knap::detail
