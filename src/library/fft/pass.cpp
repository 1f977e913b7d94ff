// Chooses the form and the launch of a pass.
#include "library/fft/pass.hpp"

#include "library/fft/pass_kernel.hpp"
#include "library/graph/whole_accesses.hpp"
#include "runtime/memory/memory.hpp"

namespace knap::library::fft {
namespace {

/// If the lines are contiguous memory of one type of number: their pairs. Otherwise null.
HostArray as_pairs(const Lines& lines) {
  const ArrayNode& a = *lines.array;
  if (!a.kind().is_memory || lines.is_across || a.layout->fields.size() != 1) return nullptr;
  UntypedSpan span = a.span;
  const Layout& pair = complex_layout(a.layout->fields[0].type);
  if (span.strides[2] != 1 || span.extents[2] % 2 != 0 || pair.size != 2 * span.element_size ||
      detail::address_of(span) % pair.size != 0)
    return nullptr;
  for (const int d : {0, 1}) {
    if (span.extents[d] > 1 && span.strides[d] % 2 != 0) return nullptr;
    span.strides[d] /= 2;
  }
  span.extents[2] /= 2;
  span.element_size = pair.size;
  return span_of(span, pair, a.is_writable);
}

int64_t count_of(Packing packing, int64_t complex) {
  return packing == Packing::pairs ? 2 * complex : complex;
}

}  // namespace

const Layout& complex_layout(Scalar type) { return layout_for({type, type}); }

int64_t neighbours_of(const Lines& in, const Lines& out) {
  return in.is_across || out.is_across ? out.inner() : 1;
}

void run_pass(const ArrayCall& call, Pass p) {
  const Part part = p.inside.empty() ? Part::elements
                    : p.whole == 0   ? Part::only
                    : p.done == 1    ? Part::first
                                     : Part::later;
  const int64_t results = !p.after.empty()         ? p.after.back().length
                          : part == Part::elements ? p.before.back().length
                          : part == Part::only     ? p.inside.back().length
                                                   : p.whole;
  Form form{.in_length = p.before.empty() && part != Part::only ? 0 : p.in_length,
            .type = p.type,
            .part = part,
            .in_packing = p.in_packing,
            .out_packing = p.out_packing,
            .is_in_across = p.in.is_across,
            .is_out_across = p.out.is_across,
            .is_user_across = p.is_user_across,
            .is_padded = p.in.length() < count_of(p.in_packing, p.in_length),
            .is_cropped = p.out.length() < count_of(p.out_packing, std::max(results, p.whole))};
  if (const HostArray pairs = p.in_packing == Packing::pairs ? as_pairs(p.in) : nullptr) {
    p.in.array = pairs;
    form.in_packing = Packing::whole;
  }
  if (p.out_packing == Packing::pairs && p.first_kept % 2 == 0 &&
      p.epilogue->layout->fields.size() == 1) {
    if (const HostArray pairs = as_pairs(p.out)) {
      p.out.array = pairs;
      p.first_kept /= 2;
      form.joins_pairs = true;
    }
  }

  const int64_t outer = p.out.array->span.extents[0], inner = p.out.inner();
  HostSizes sizes{.first = inner,
                  .second = 1,
                  .third = 1,
                  .count = outer * inner,
                  .in_extent = p.in.length(),
                  .first_kept = p.first_kept,
                  .out_extent = p.out.length(),
                  .stride = 0,
                  .done = p.done};
  detail::Shape shape =
      Items{outer, p.out.is_across ? results : inner, p.out.is_across ? inner : results};
  if (part != Part::elements) {
    const Step& transform = first_transform(p.inside);
    const int64_t length = transform.length;
    int64_t neighbours = neighbours_of(p.in, p.out);
    if (part != Part::only) {
      sizes.stride = p.whole / length;
      const int64_t low = part == Part::first ? sizes.stride : p.done, high = sizes.stride / low;
      form.is_inner_fastest =
          p.in.is_across && (call.is_on_gpu() || inner >= call.target().subgroup_size);
      std::tie(sizes.first, sizes.second, sizes.third) =
          form.is_inner_fastest ? std::tuple(inner, low, high) : std::tuple(low, high, inner);
      sizes.count *= sizes.stride;
      form.is_mirrored = !p.after.empty() && p.after[0].reads_elsewhere();
      neighbours = INT64_MAX;
    }
    const FftSchedule schedule =
        fft_schedule({call.target(), call.options.math, p.type},
                     {static_cast<int>(length), static_cast<int>(transform.operand), neighbours,
                      form.is_mirrored});
    set_stages(p.inside, schedule, !call.is_on_gpu(), call.options.math);
    form.lines = schedule.lines;
    form.items_per_line = schedule.items_per_line;
    form.is_huge = sizes.count > INT32_MAX;
    shape = call.is_on_gpu() ? detail::Shape(Groups{divide_up(sizes.count, int64_t{form.lines}),
                                                    form.lines * form.items_per_line})
                             : detail::Shape(Groups{{sizes.count / sizes.first,
                                                     divide_up(sizes.first, int64_t{form.lines})},
                                                    {1, call.target().subgroup_size}});
  }
  for (Steps* steps : {&p.before, &p.inside, &p.after}) {
    for (Step& step : *steps) {
      if (step.array != nullptr) step.array = with_whole_accesses(call, step.array);
      if (step.table.kind != Table::Kind::none) step.array = on_device(call, step.table, p.type);
    }
  }
  launch_pass(call, shape, form, sizes, p);
}

}  // namespace knap::library::fft
