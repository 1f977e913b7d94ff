// Convolution and correlation, as a product between two transforms.
#include "knap/fft.hpp"
#include "library/algorithms/axes.hpp"
#include "library/fft/axis_work.hpp"
#include "library/graph/computed_node.hpp"
#include "library/graph/epilogue.hpp"
#include "library/graph/formula.hpp"

namespace knap::library::fft {
namespace {

/// Along one axis: the length of the transforms, and the part of their result that is kept.
struct Window {
  int axis;
  int64_t length;
  int64_t first;
  int64_t count;
};

/// Only the results outside the window may wrap around.
Window window_of(int axis, int64_t n, int64_t m, Convolution part, bool is_in_pairs) {
  if (part == Convolution::circular) return {axis, n, 0, n};
  const int64_t full = n + m - 1;
  const int64_t first = part == Convolution::full   ? 0
                        : part == Convolution::same ? (m - 1) / 2
                                                    : std::min(n, m) - 1;
  const int64_t count = part == Convolution::same ? n : full - 2 * first;
  const int64_t needed = std::max({full - first, first + count, n, m});
  return {axis, is_in_pairs ? 2 * fast_length(divide_up(needed, int64_t{2})) : fast_length(needed),
          first, n == 0 || m == 0 ? 0 : count};
}

Position position_of(const Formula& f, int rank) {
  Position position;
  for (int d = 0; d < rank; ++d) position.push_back(f.index(d).knap_ref());
  return position;
}

/// The constants are the rank, and a bit for each axis. The sizes are the extents.
Scalars reversed_and_conjugated(const Formula& f) {
  Position position = position_of(f, f.constant(0));
  for (int d = 0; d < f.constant(0); ++d) {
    if ((f.constant(1) >> d & 1) != 0) position[d] = (f.size(d) - 1 - f.index(d)).knap_ref();
  }
  const Scalars value = f.load(0, position);
  return value.size() == 1 ? value : conjugate(Complex::of(value)).scalars();
}

HostArray flipped(const ArrayCall& call, const HostArray& a, const std::vector<Window>& windows) {
  int axes = 0;
  for (const Window& each : windows) axes |= 1 << each.axis;
  return formula_array(
      call, *a->layout, extents_of(a), reversed_and_conjugated,
      {{a}, {a->span.extents.begin(), a->span.extents.end()}, {a->span.rank, axes}});
}

template <bool Conjugates>
Scalars complex_product(const Scalars& both) {
  const Complex a{{both[0]}, {both[1]}}, b{{both[2]}, {both[3]}};
  return (a * (Conjugates ? conjugate(b) : b)).scalars();
}

/// With the extents of `shape`, except along the axes.
HostArray with_batch_of(const HostArray& a, Extents shape, const std::vector<Window>& windows,
                        SourceLocation here) {
  for (const Window& each : windows) shape.sizes[each.axis] = a->span.extents[each.axis];
  return broadcast_to(a, shape, here);
}

struct Job {
  HostArray signal, filter;
  /// A real transform is along the first.
  std::vector<Window> windows;
  Scalar type;
  bool is_real;
  /// For a circular correlation.
  bool conjugates = false;
};

/// The signal goes forward along each axis and back again, and along the last in one go.
void convolve_whole(const ArrayCall& call, const Job& job, const HostArray& epilogue,
                    const HostArray& out) {
  const SourceLocation here = call.options;
  const Layout& complex = complex_layout(job.type);
  std::vector<AxisWork> work;
  Extents of_filter = extents_of(job.filter), of_product = extents_of(out);
  for (const Window& each : job.windows) {
    work.push_back({each.axis, {each.length, false, job.is_real && work.empty()}});
    of_filter.sizes[each.axis] = of_product.sizes[each.axis] = work.back().first.spectrum_length();
  }
  const HostArray spectrum = call.allocate(complex, of_filter);
  transform_axes(call, job.filter, work, accumulator_array(complex, of_filter, here), spectrum,
                 job.type);

  static constexpr std::array<char, 2> identities{};
  work.back().middle = detail::transformed(
      {accumulator_array(complex, of_product, here), broadcast_to(spectrum, of_product, here)},
      {job.conjugates ? complex_product<true> : complex_product<false>, &complex, false,
       &identities[job.conjugates ? 1 : 0]},
      here);
  for (size_t i = job.windows.size(); i-- > 0;) {
    const Window& window = job.windows[i];
    const Transform back{window.length, true, work[i].first.is_real};
    if (i + 1 == job.windows.size()) {
      work.back().second = back;
    } else {
      work.push_back({window.axis, back});
    }
    work.back().first_kept = window.first;
    work.back().kept = window.count;
  }
  transform_axes(call, with_batch_of(job.signal, extents_of(out), job.windows, here), work,
                 epilogue, out, job.type);
}

/// The constants are the signal's rank and the axis. The sizes are the step from one block to the
/// next, where the first begins, and the signal's length.
Scalars overlapping_blocks(const Formula& f) {
  const int rank = f.constant(0), axis = f.constant(1);
  Position position = position_of(f, rank + 1);
  const Index j = f.index(axis) * f.size(0) + f.index(axis + 1) + f.size(1);
  position.erase(position.begin() + axis);
  const Layout& layout = f.layout_of(0);
  const Var<bool> is_inside = (j >= 0) & (j < f.size(2));
  const Complex z = read_where(is_inside, j, layout.fields[0].type, [&](const Index& there) {
    position[axis] = there.knap_ref();
    return Complex::of(f.load(0, position));
  });
  return converted(z.scalars(), layout);
}

/// Overlap-save: a long signal is cut into blocks that each fit a group.
void convolve_in_blocks(const ArrayCall& call, Job job, int64_t block, const HostArray& epilogue,
                        const HostArray& out) {
  const SourceLocation here = call.options;
  const Window whole = job.windows[0];
  const int axis = whole.axis, rank = out->span.rank;
  // An even overlap and step keep real numbers in aligned pairs.
  const int64_t overlap = job.filter->span.extents[axis] / 2 * 2, step = block - overlap;
  Dimensions sources = dimensions_below(rank);
  sources.insert(sources.begin() + axis, new_dimension);
  const auto in_blocks = [&](const HostArray& a, int64_t length) {
    Extents shape = extents_of(rearranged(a, sources, here));
    shape.sizes[axis] = divide_up(whole.count, step);
    shape.sizes[axis + 1] = length;
    return shape;
  };
  job.signal = formula_array(
      call, *job.signal->layout, in_blocks(job.signal, block), overlapping_blocks,
      {{job.signal}, {step, whole.first - overlap, job.signal->span.extents[axis]}, {rank, axis}});
  job.filter = rearranged(job.filter, sources, here);
  job.windows = {{axis + 1, block, overlap, step}};
  const Layout& layout = job.is_real ? layout_for({job.type}) : complex_layout(job.type);
  const HostArray blocks = call.allocate(layout, in_blocks(out, step));
  convolve_whole(call, job, accumulator_array(layout, extents_of(blocks), here), blocks);
  UntypedSpan kept = merged(blocks, 1U << axis, here)->span;
  kept.extents[axis] = whole.count;
  copy_elements(call, epilogue_of(epilogue, span_of(kept, layout), here), out);
}

/// The constant is the rank. The sizes are a shift for each dimension, and then the input's
/// extents.
Scalars shifted_or_zero(const Formula& f) {
  const int rank = f.constant(0);
  Position position;
  Var<bool> is_inside = true;
  for (int d = 0; d < rank; ++d) {
    const Index j = f.index(d) + f.size(d);
    is_inside &= (j >= 0) & (j < f.size(rank + d));
    position.push_back(clamp(j, 0, f.size(rank + d) - 1).knap_ref());
  }
  return select_each(is_inside, f.load(0, position), detail::constants(f.layout_of(0), nullptr));
}

/// The inputs are the two arrays, which have one rank, and the epilogue.
struct ConvolutionNode final : ComputedNode<ConvolutionNode> {
  static constexpr NodeKind properties{
      .name = "convolve", .must_be_stored = true, .has_epilogue = true, .stores_any_layout = true};

  void compute(const ArrayCall& call, const HostArray& given) const {
    const HostArray out = shaped_destination(given, call.options);
    if (out == nullptr || may_clobber(out, {inputs[2]}))
      return copy_elements(call, stored(call), given);
    Job job{inputs[0], inputs[1], windows, type, is_real, correlates && is_circular};
    if (correlates && !is_circular) job.filter = flipped(call, job.filter, windows);
    const auto along = [&](const HostArray& a) { return a->span.extents[windows[0].axis]; };
    const bool is_turned =
        job.filter->size() > job.signal->size() ||
        (job.filter->size() == job.signal->size() && along(job.filter) > along(job.signal));
    if (is_turned && !job.conjugates) std::swap(job.signal, job.filter);
    const int64_t block = is_circular || windows.size() > 1 || span.rank == detail::max_rank
                              ? 0
                              : convolution_block(windows[0].length, along(job.filter));
    with_kernels_compiled_together([&] {
      block > 0 ? convolve_in_blocks(call, job, block, inputs[2], out)
                : convolve_whole(call, job, inputs[2], out);
    });
  }

  std::vector<HostArray> gradients(const ArrayCall& call, const tape::Backward& from) const {
    const SourceLocation here = call.options;
    std::vector<int64_t> axes;
    for (const Window& each : windows) axes.push_back(each.axis);
    const auto combined = [&](const HostArray& a, const HostArray& b, bool is_correlation) {
      return call.readable(
          detail::convolution(a, b, axes, is_circular ? Convolution::circular : Convolution::full,
                              is_correlation, *layout, here));
    };
    const HostArray& gradient = from.gradients[0];
    const bool is_flipped = correlates && !is_circular;
    const std::array operands{from.kept[0],
                              is_flipped ? flipped(call, from.kept[1], windows) : from.kept[1]};
    std::vector<HostArray> shares(2);
    for (size_t i = 0; i < 2; ++i) {
      if (!from.is_wanted[i]) continue;
      const HostArray& other = operands[1 - i];
      const bool conjugates = correlates && is_circular;
      const HostArray all = conjugates && i == 1 ? combined(other, gradient, true)
                                                 : combined(gradient, other, !conjugates);
      Extents shape = extents_of(all);
      std::vector<int64_t> shifts(shape.rank);
      for (const Window& each : windows) {
        shape.sizes[each.axis] = operands[i]->span.extents[each.axis];
        if (!is_circular) shifts[each.axis] = other->span.extents[each.axis] - 1 - each.first;
      }
      shifts.insert(shifts.end(), all->span.extents.begin(),
                    all->span.extents.begin() + shape.rank);
      shares[i] = tape::summed_to(call,
                                  formula_array(call, *layout, shape, shifted_or_zero,
                                                {{all}, std::move(shifts), {shape.rank}}),
                                  extents_of(operands[i]));
    }
    if (is_flipped && from.is_wanted[1]) shares[1] = flipped(call, shares[1], windows);
    return shares;
  }

  std::vector<Window> windows;
  Scalar type = Scalar::none;
  bool is_real = false;
  bool is_circular = false;
  bool correlates = false;
};

HostArray with_rank(const HostArray& a, int rank, SourceLocation here) {
  Dimensions sources = dimensions_below(a->span.rank);
  sources.insert(sources.begin(), static_cast<size_t>(rank - a->span.rank), new_dimension);
  return rearranged(a, sources, here);
}

}  // namespace
}  // namespace knap::library::fft

namespace knap::detail {

using namespace library;
using namespace library::fft;

HostArray convolution(const HostArray& given_a, const HostArray& given_b, AxisList given_axes,
                      Convolution part, bool correlates, const Layout& result,
                      SourceLocation here) {
  const HostArray& higher = given_a->span.rank >= given_b->span.rank ? given_a : given_b;
  const Dimensions axes = checked_axes(higher, given_axes, here);
  const int rank = higher->span.rank;
  const HostArray a = with_rank(given_a, rank, here), b = with_rank(given_b, rank, here);
  const auto refuse = [&](std::string_view reason) {
    ir::fail(here, "arrays of {} and {} elements cannot be {}; {}", describe_shape(given_a),
             describe_shape(given_b), correlates ? "correlated" : "convolved", reason);
  };
  const bool is_real = result.fields.size() == 1;
  Extents shape = extents_of(a);
  std::vector<Window> windows;
  for (int d = rank - 1; d >= 0; --d) {
    const int64_t n = a->span.extents[d], m = b->span.extents[d];
    if (std::ranges::count(axes, d) == 0) {
      if (n != m && n != 1 && m != 1)
        refuse("except along the axes, each pair of extents must be equal or include a 1");
      shape.sizes[d] = n == 1 ? m : n;
      continue;
    }
    if (part == Convolution::circular && (m > n || (m == 0 && n > 0)))
      refuse("for a circular result, the second must be neither empty nor longer than the first");
    windows.push_back(window_of(d, n, m, part, is_real && windows.empty()));
    check_length(windows.back().length, here);
    shape.sizes[d] = windows.back().count;
  }
  check_extents(shape, here);
  const auto node =
      new_node<ConvolutionNode>(result, shape, {a, b, accumulator_array(result, shape, here)});
  node->windows = std::move(windows);
  node->type = result.fields[0].type;
  node->is_real = is_real;
  node->is_circular = part == Convolution::circular;
  node->correlates = correlates;
  return finished(node, here);
}

}  // namespace knap::detail
