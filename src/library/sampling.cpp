// Borders, and separable interpolation.
#include "knap/sampling.hpp"

#include "library/values.hpp"

namespace knap::library {
namespace {

Index modulo(const Index& i, const Index& period) {
  const Index rest = i % period;
  return select(rest < 0, rest + period, rest);
}

Index brought_inside(const Index& i, const Index& extent, Border border) {
  switch (border) {
    case Border::clamp: break;
    case Border::wrap: return modulo(i, extent);
    case Border::mirror: {
      const Index phase = modulo(i, 2 * extent);
      return min(phase, 2 * extent - 1 - phase);
    }
  }
  return clamp(i, 0, extent - 1);
}

template <class Real>
class Interpolator {
 public:
  using Values = std::vector<Var<Real>>;

  Interpolator(const Apply& read, const Scalars& position, int taps) : read_(read), taps_(taps) {
    // Larger floats are whole numbers far apart. The bound lets their indices stay in 32 bits.
    using Whole = std::conditional_t<std::same_as<Real, float>, int32_t, int64_t>;
    constexpr Whole farthest = std::numeric_limits<Whole>::max() / 2;
    for (const ScalarRef each : position) {
      const Var<Real> x = as<Real>(detail::copy(each, detail::scalar<Real>));
      const Var<Real> below = floor(x);
      first_.emplace_back(clamp(cast<Whole>(below), -farthest, farthest) - (taps / 2 - 1));
      fractions_.push_back(x - below);
    }
  }

  /// Interpolates along the dimensions that `indices` does not yet fix.
  Values from(const Scalars& indices) const {
    const size_t d = indices.size();
    Values result;
    if (d == first_.size()) {
      for (const ScalarRef each : read_(indices))
        result.push_back(as<Real>(detail::copy(each, detail::scalar<Real>)));
      return result;
    }
    std::vector<Values> taps;
    taps.reserve(taps_);
    for (int k = 0; k < taps_; ++k)
      taps.push_back(from(detail::joined({indices, {(first_[d] + k).knap_ref()}})));
    for (size_t c = 0; c < taps[0].size(); ++c) {
      result.push_back(taps_ == 2
                           ? linear(taps[0][c], taps[1][c], fractions_[d])
                           : cubic(taps[0][c], taps[1][c], taps[2][c], taps[3][c], fractions_[d]));
    }
    return result;
  }

 private:
  // Both work on differences, so that a constant array gives exactly its constant.
  static Var<Real> linear(const Var<Real>& a, const Var<Real>& b, const Var<Real>& t) {
    return a + t * (b - a);
  }

  static Var<Real> cubic(const Var<Real>& before, const Var<Real>& a, const Var<Real>& b,
                         const Var<Real>& after, const Var<Real>& t) {
    const Var<Real> u = 1 - t;
    const Var<Real> bend = t * u / 2;
    const Var<Real> rise = b - a;
    return a + t * rise + bend * u * (a - before - rise) + bend * t * (rise - (after - b));
  }

  const Apply& read_;
  int taps_;
  std::vector<Index> first_;
  Values fractions_;
};

template <class Real>
Scalars interpolated_in(const Apply& read, const Scalars& position, int taps) {
  Scalars scalars;
  for (const Var<Real>& each : Interpolator<Real>(read, position, taps).from({}))
    scalars.push_back(each.knap_ref());
  return scalars;
}

}  // namespace
}  // namespace knap::library

namespace knap::detail {

using namespace library;

Scalars read_with_border(ViewId view, std::span<const ScalarRef> indices, Border border,
                         const Scalars& outside) {
  Scalars inside;
  Var<bool> is_inside = true;
  for (const ScalarRef each : indices) {
    const Index i = as<int64_t>(each);
    const Index extent = as<int64_t>(view_extent(view, static_cast<int>(inside.size())));
    is_inside &= (i >= 0) & (i < extent);
    inside.push_back(brought_inside(i, extent, border).knap_ref());
  }
  if (outside.empty()) return copy(element(view, inside));
  const Scalars value = copy(outside);
  if_(is_inside, [&] { assign_each(value, element(view, indices)); });
  return value;
}

Scalars interpolated(const Apply& read, const Scalars& position, int taps, Scalar real) {
  return (real == Scalar::f64 ? interpolated_in<double> : interpolated_in<float>)(read, position,
                                                                                  taps);
}

}  // namespace knap::detail
