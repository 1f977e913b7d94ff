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
        next_.inside.push_back({Step::Kind::transform, length});
        const bool ends_transform = next_.done * length == next_.whole;
        if (is_last && ends_transform) return finish({step + 1, steps.end()});
        run_into_scratch(ends_transform);
        next_.done *= length;
      }
    }
    next_.whole = 0;
    finish({});
  }

 private:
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

void transform_axis(const ArrayCall& call, HostArray in, const AxisWork& work,
                    const HostArray& epilogue, const HostArray& out, Scalar type) {
  if (may_clobber(out, {in, true})) in = call.evaluated(in);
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
      fft_passes({call.target(), call.options.math, type},
                 std::ranges::find(pass.inside, Step::Kind::transform, &Step::kind)->length,
                 neighbours_of(pass.in, pass.out));
  lengths.size() == 1 ? run_pass(call, std::move(pass)) : PassSequence(call, pass).run(lengths);
}

}  // namespace

void transform_axes(const ArrayCall& call, HostArray in, const std::vector<AxisWork>& axes,
                    const HostArray& epilogue, const HostArray& out, Scalar type) {
  const Layout& complex = complex_layout(type);
  bool is_own = false;
  for (const AxisWork& work : std::span(axes).first(axes.size() - 1)) {
    Extents shape = extents_of(in);
    shape.sizes[work.axis] = work.kept.value_or(work.last().output_length());
    const bool fits_output = out->span.extents == shape.sizes && holds_complex(out, type);
    const HostArray to = fits_output ? out
                         : is_own && in->span.extents == shape.sizes
                             ? in
                             : call.allocate(complex, shape);
    transform_axis(call, in, work, accumulator_array(complex, shape, call.options), to, type);
    in = to;
    is_own = true;
  }
  transform_axis(call, in, axes.back(), epilogue, out, type);
}

}  // namespace knap::library::fft
