#include "library/fft/axis_work.hpp"

#include "library/graph/epilogue.hpp"
#include "library/graph/output.hpp"

namespace knap::library::fft {
namespace {

/// Sees arrays that differ only along the axis as `Lines`. The inner dimension is the batch's
/// fastest, with all that continue it in every array.
class Batch {
 public:
  Batch(int axis, const HostArray& in, const HostArray& out,
        std::initializer_list<HostArray> others, SourceLocation here)
      : axis_(axis), order_(memory_order(out)), here_(here) {
    std::erase(order_, axis);
    if (const auto fastest = std::ranges::find(order_, in->fastest_dimension);
        out->fastest_dimension == axis && fastest != order_.end())
      std::rotate(fastest, fastest + 1, order_.end());
    const auto count = static_cast<int>(order_.size());
    order_.push_back(axis);
    Seams free =
        rearranged(in, order_, here)->free_seams & rearranged(out, order_, here)->free_seams;
    for (const HostArray& each : others) {
      if (each != nullptr && !is_accumulator(each))
        free &= rearranged(each, order_, here)->free_seams;
    }
    first_inner_ = std::max(count - 1, 0);
    while (first_inner_ > 0 && (free >> (first_inner_ - 1) & 1) != 0) --first_inner_;
  }

  bool is_across(const HostArray& a) const {
    return order_.size() > 1 && a->fastest_dimension != axis_;
  }

  Lines lines_of(const HostArray& a, bool is_across) const {
    const auto count = static_cast<int>(order_.size()) - 1;
    const Seams before_inner = first_inner_ > 0 ? 1U << (first_inner_ - 1) : 0;
    const HostArray joined =
        merged(rearranged(a, order_, here_), all_seams(std::max(count, 1)) & ~before_inner, here_);
    const int axis = joined->span.rank - 1;
    const int inner = axis > 0 ? axis - 1 : new_dimension, outer = axis > 1 ? 0 : new_dimension;
    return {rearranged(joined,
                       is_across ? Dimensions{outer, axis, inner} : Dimensions{outer, inner, axis},
                       here_),
            is_across};
  }

 private:
  int axis_;
  /// The batch's dimensions from the slowest, and then the axis.
  Dimensions order_;
  int first_inner_;
  SourceLocation here_;
};

bool holds_complex(const HostArray& a, Scalar type) {
  return a->layout->size == complex_layout(type).size &&
         std::ranges::equal(a->layout->fields, complex_layout(type).fields,
                            [](const detail::Field& x, const detail::Field& y) {
                              return x.type == y.type && x.offset == y.offset;
                            });
}

/// Runs steps whose transforms do not fit a group. The steps between two transforms are computed
/// as the second reads its input.
class PassSequence {
 public:
  PassSequence(const ArrayCall& call, const Pass& whole)
      : call_(call), whole_(whole), next_(whole) {
    next_.inside.clear();
  }

  void run(const std::vector<int>& lengths) {
    const auto is_transform = [](const Step& step) { return step.kind == Step::Kind::transform; };
    const Steps& steps = whole_.inside;
    for (auto step = steps.begin(); step != steps.end(); ++step) {
      if (!is_transform(*step)) {
        next_.before.push_back(*step);
        continue;
      }
      const bool is_last = std::none_of(step + 1, steps.end(), [&](const Step& each) {
        return is_transform(each) || each.reads_elsewhere();
      });
      next_.whole = step->length;
      next_.done = 1;
      for (const int64_t length : lengths) {
        if (next_.done > 1) {
          next_.inside = {{Step::Kind::twiddle,
                           length,
                           0,
                           {Table::Kind::between_passes, next_.done * length, length}}};
        }
        next_.inside.push_back({Step::Kind::transform, length, 1});
        const bool ends_transform = next_.done * length == next_.whole;
        if (ends_transform && (is_last || can_mirror(steps.end() - step - 1)))
          return finish({step + 1, steps.end()});
        run_into_scratch(ends_transform);
        next_.done *= length;
      }
    }
    next_.whole = 0;
    finish({});
  }

 private:
  /// Whether the next pass can do the steps that are left, by holding lines in pairs.
  bool can_mirror(std::ptrdiff_t left) const {
    return left == 1 && whole_.inside.back().kind == Step::Kind::split_pairs && call_.is_on_gpu() &&
           call_.options.math != Math::reproducible && next_.done % 2 == 0 && !next_.in.is_across;
  }

  void finish(Steps after) {
    next_.after = std::move(after);
    run_pass(call_, next_);
  }

  /// The last pass of a transform writes the elements that it has read, so it can work in place.
  void run_into_scratch(bool is_in_place) {
    Pass pass = next_;
    pass.out = is_in_place ? next_.in : scratch();
    pass.epilogue =
        accumulator_array(complex_layout(pass.type), extents_of(pass.out.array), call_.options);
    pass.out_packing = Packing::whole;
    pass.first_kept = 0;
    run_pass(call_, pass);
    next_.in = pass.out;
    next_.in_packing = Packing::whole;
    next_.in_length = next_.whole;
    next_.before.clear();
    next_.inside.clear();
  }

  Lines scratch() const {
    const Lines& out = whole_.out;
    const bool can_use_output =
        out.array->kind().is_memory && holds_complex(out.array, whole_.type) &&
        out.length() == next_.whole && !may_clobber(out.array, {next_.in.array}) &&
        std::ranges::none_of(whole_.inside, &Step::reads_elsewhere);
    if (can_use_output) return out;
    Extents shape = extents_of(out.array);
    shape.sizes[out.axis()] = next_.whole;
    return {call_.allocate(complex_layout(whole_.type), shape), out.is_across};
  }

  const ArrayCall& call_;
  const Pass& whole_;
  Pass next_;
};

void transform_axis(const ArrayCall& call, const HostArray& in, const AxisWork& work,
                    const HostArray& epilogue, const HostArray& out, Scalar type) {
  const Batch batch(work.axis, in, out, {work.middle, epilogue}, call.options);
  const bool is_out_across = batch.is_across(out);
  const bool reads_pairs = work.first.is_in_pairs() && !work.first.is_inverse;
  const Transform& last = work.last();
  Pass pass{.type = type,
            .in = batch.lines_of(in, in->largest_span > 0 ? batch.is_across(in) : is_out_across),
            .in_packing = reads_pairs ? Packing::pairs : Packing::whole,
            .in_length = reads_pairs ? work.first.length / 2 : work.first.input_length(),
            .is_user_across = is_out_across,
            .out = batch.lines_of(out, is_out_across),
            .epilogue = batch.lines_of(epilogue, is_out_across).array,
            .out_packing = !last.is_real || !last.is_inverse ? Packing::whole
                           : last.is_in_pairs()              ? Packing::pairs
                                                             : Packing::real_parts,
            .first_kept = work.first_kept};
  add_steps(pass.inside, work.first);
  if (work.second) {
    pass.inside.push_back({.kind = Step::Kind::user,
                           .length = work.first.output_length(),
                           .array = batch.lines_of(work.middle, is_out_across).array});
    add_steps(pass.inside, *work.second);
  }
  const std::vector<int> lengths =
      fft_passes({call.target(), call.options.math, type}, first_transform(pass.inside).length,
                 neighbours_of(pass.in, pass.out));
  lengths.size() == 1 ? run_pass(call, std::move(pass)) : PassSequence(call, pass).run(lengths);
}

/// Whether one pass should do the work of two neighbouring axes.
bool make_a_plane(const ArrayCall& call, const HostArray& in, const HostArray& out,
                  const AxisWork& a, const AxisWork& b, Scalar type) {
  const auto is_plain = [&](const AxisWork& each) {
    const int64_t length = each.first.length;
    return !each.first.is_real && !each.second && !each.kept && length > 1 && is_smooth(length) &&
           length == in->span.extents[each.axis];
  };
  const int axis = std::min(a.axis, b.axis);
  if (std::abs(a.axis - b.axis) != 1 || !is_plain(a) || !is_plain(b)) return false;
  const int last = in->span.rank - 1;
  const bool is_contiguous =
      axis + 1 == last && in->fastest_dimension == last && out->fastest_dimension == last;
  const bool has_gaps = (in->largest_span > 0 && (in->partly_free_seams >> axis & 1) == 0);
  return !has_gaps && fuses_plane({call.target(), call.options.math, type},
                                  a.first.length * b.first.length, is_contiguous ? 1 : INT64_MAX);
}

}  // namespace

void transform_axes(const ArrayCall& call, HostArray in, const std::vector<AxisWork>& axes,
                    const HostArray& epilogue, const HostArray& out, Scalar type) {
  const SourceLocation here = call.options;
  const Layout& complex = complex_layout(type);
  for (size_t i = 0; i < axes.size(); ++i) {
    const AxisWork& work = axes[i];
    const bool is_plane =
        i + 1 < axes.size() && make_a_plane(call, in, out, work, axes[i + 1], type);
    const bool is_last = i + (is_plane ? 2 : 1) == axes.size();
    Extents shape = extents_of(in);
    shape.sizes[work.axis] = work.kept.value_or(work.last().output_length());
    const bool fits_output = out->span.extents == shape.sizes && holds_complex(out, type);
    const HostArray to = is_last || fits_output                     ? out
                         : i > 0 && in->span.extents == shape.sizes ? in
                                                                    : call.allocate(complex, shape);
    if (may_clobber(to, {in, true})) in = call.evaluated(in);
    const HostArray steps = is_last ? epilogue : accumulator_array(complex, shape, here);
    if (is_plane) {
      const int axis = std::min(work.axis, axes[++i].axis);
      const int64_t rows = shape[axis];
      const auto joined = [&](const HostArray& a) { return merged(a, 1U << axis, here); };
      transform_axis(call, joined(in),
                     {axis, {rows * shape[axis + 1], work.first.is_inverse, false, rows}},
                     joined(steps), joined(to), type);
    } else {
      transform_axis(call, in, work, steps, to, type);
    }
    in = to;
  }
}

}  // namespace knap::library::fft
