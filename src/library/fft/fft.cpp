// The node of a Fourier transform, and the fusing of two that follow each other.
#include "knap/detail/fft.hpp"

#include "library/algorithms/axes.hpp"
#include "library/fft/axis_work.hpp"
#include "library/graph/computed_node.hpp"
#include "library/graph/epilogue.hpp"
#include "library/graph/formula.hpp"

namespace knap::library::fft {
namespace {

/// The inputs are the spectrum and two weights. The first is for the frequencies that are their own
/// mirror images along the axis, which is the constant. The size is the transform's length.
Scalars weighted_element(const Formula& f) {
  const Index k = f.index(f.constant(0));
  const Scalars weights = f.load(1, 0), z = f.own(0).value;
  const ScalarRef weight =
      select_each((k == 0) | (2 * k == f.size(0)), {weights[0]}, {weights[1]})[0];
  return combine(by_scalar(ScalarOp::mul), z, {weight, weight});
}

HostArray weighted_spectrum(const ArrayCall& call, const HostArray& spectrum, int axis,
                            int64_t length, double at_ends, double inner) {
  const std::array wide{at_ends, inner};
  const std::array narrow{static_cast<float>(at_ends), static_cast<float>(inner)};
  const Layout& complex = *spectrum->layout;
  const HostArray weights = detail::host_value(
      complex, complex.size == sizeof wide ? static_cast<const void*>(&wide) : &narrow);
  return formula_array(call, complex, extents_of(spectrum), weighted_element,
                       {{spectrum, weights}, {length}, {axis}});
}

/// The inputs are the array, then the steps between two transforms if there are two, and last the
/// epilogue.
struct FourierNode final : ComputedNode<FourierNode> {
  static constexpr NodeKind properties{
      .name = "fft", .must_be_stored = true, .has_epilogue = true, .stores_any_layout = true};

  static constexpr bool is_linear = true;

  // A tape has to see the steps between two transforms.
  void push(const ArrayCall& call, const HostArray& out) const override {
    if (!axes[0].second || !tape::is_followed(call, {clone(), out}))
      return ComputedNode::push(call, out);
    FourierNode first = *this, second = *this;
    first.axes[0].second.reset();
    first.inputs.pop_back();
    first.layout = inputs[1]->layout;
    first.span = inputs[1]->span;
    second.axes = {{axes[0].axis, axes[0].last()}};
    second.inputs = {first.stored(call), inputs[2]};
    second.push(call, out);
  }

  void compute(const ArrayCall& call, const HostArray& given) const {
    const HostArray out = shaped_destination(given, call.options);
    const auto is_clobbered = [&](const HostArray& each) { return may_clobber(out, {each}); };
    if (out == nullptr || std::any_of(inputs.begin() + 1, inputs.end(), is_clobbered))
      return copy_elements(call, stored(call), given);
    std::vector<AxisWork> work = axes;
    if (work[0].second) work[0].middle = inputs[1];
    with_kernels_compiled_together(
        [&] { transform_axes(call, inputs[0], work, inputs.back(), out, type); });
  }

  std::vector<HostArray> gradients(const ArrayCall& call, const tape::Backward& from) const {
    const SourceLocation here = call.options;
    std::vector<int64_t> dimensions;
    int64_t points = 1;
    const AxisWork& halved = axes[0].first.is_inverse ? axes.back() : axes[0];
    for (const AxisWork& each : axes) {
      points *= each.first.length;
      dimensions.insert(&each == &halved ? dimensions.end() : dimensions.begin(), each.axis);
    }
    const Transform& own = halved.first;
    const Layout& complex = complex_layout(type);
    const double scale =
        own.is_inverse ? 1 / static_cast<double>(points) : static_cast<double>(points);
    const auto weighted = [&](const HostArray& spectrum) {
      const double inner = !own.is_real ? scale : own.is_inverse ? 2 * scale : scale / 2;
      return weighted_spectrum(call, call.readable(spectrum), halved.axis, own.length, scale,
                               inner);
    };
    using enum detail::FourierKind;
    if (own.is_inverse)
      return {weighted(detail::fourier_transform(from.gradients[0], dimensions,
                                                 own.is_real ? real : forward, 0, complex, here))};
    return {detail::fourier_transform(weighted(from.gradients[0]), dimensions,
                                      own.is_real ? inverse_real : inverse, own.length,
                                      own.is_real ? layout_for({type}) : complex, here)};
  }

  std::vector<AxisWork> axes;
  Scalar type = Scalar::none;
};

/// If `a` is elementwise steps on a transform along the same axis, makes `node` do both.
void fuse_with_input(FourierNode& node, const HostArray& a, SourceLocation here) {
  // Another reader of the first transform has to repeat it, which is cheap only in one pass.
  constexpr int64_t longest = 1 << 15;
  AxisWork& own = node.axes[0];
  if (node.axes.size() > 1 || own.first.length > longest || a->layout->fields.size() != 2 ||
      has_effect(*a))
    return;
  const HostArray fused = with_fused_epilogue(a, here);
  if (&fused->kind() != &FourierNode::properties) return;
  const auto& earlier = static_cast<const FourierNode&>(*fused);
  const AxisWork& other = earlier.axes[0];
  if (earlier.axes.size() > 1 || other.second || other.axis != own.axis ||
      earlier.type != node.type || (other.first.is_real && other.first.is_inverse) ||
      other.first.complex_length() != own.first.complex_length())
    return;
  own = {.axis = own.axis, .first = other.first, .second = own.first};
  node.inputs = earlier.inputs;
}

}  // namespace

void check_length(int64_t length, SourceLocation here) {
  if (length > int64_t{1} << 31)
    ir::fail(here, "a transform of {} points is past the limit of 2^31", length);
}

}  // namespace knap::library::fft

namespace knap::detail {

using namespace library;
using namespace library::fft;

HostArray fourier_transform(const HostArray& a, AxisList given_axes, FourierKind kind,
                            int64_t real_length, const Layout& result, SourceLocation here) {
  const bool is_inverse = kind == FourierKind::inverse || kind == FourierKind::inverse_real;
  const bool is_real = kind == FourierKind::real || kind == FourierKind::inverse_real;
  const Dimensions axes = checked_axes(a, given_axes, here);
  const auto halved = static_cast<int>((given_axes.back() + a->span.rank) % a->span.rank);
  const auto half_of = [](int64_t length) { return length == 0 ? 0 : length / 2 + 1; };
  Extents shape = extents_of(a);
  if (kind == FourierKind::inverse_real) {
    if (real_length < 0) ir::fail(here, "a real transform cannot have {} points", real_length);
    if (half_of(real_length) != shape[halved]) {
      ir::fail(here,
               "{} real points have a spectrum of {}, but this array of {} has {} along axis {}",
               real_length, half_of(real_length), describe(shape), shape[halved], halved);
    }
  }
  const int64_t points = kind == FourierKind::inverse_real ? real_length : shape[halved];
  if (is_real) shape.sizes[halved] = is_inverse ? points : half_of(points);

  const auto node = new_node<FourierNode>(result, shape, {a});
  node->type = result.fields[0].type;
  for (const int axis : axes | std::views::reverse) {
    if (!is_real || axis != halved) node->axes.push_back({axis, {shape[axis], is_inverse}});
  }
  if (is_real)
    node->axes.insert(is_inverse ? node->axes.end() : node->axes.begin(),
                      {halved, {points, is_inverse, true}});
  for (const AxisWork& each : node->axes) check_length(each.first.length, here);
  fuse_with_input(*node, a, here);
  node->inputs.push_back(accumulator_array(result, shape, here));
  return finished(node, here);
}

}  // namespace knap::detail
