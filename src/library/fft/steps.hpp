// Every kind of transform is a list of steps around forward, complex transforms of smooth lengths.
#pragma once

#include "library/fft/engine.hpp"

namespace knap::library::fft {

struct Transform {
  /// The number of points, which for a real transform are the real ones.
  int64_t length;
  bool is_inverse = false;
  bool is_real = false;
  /// If this is not 1, the points are a plane of so many rows, and both dimensions are transformed.
  int64_t rows = 1;

  int64_t spectrum_length() const { return is_real ? length / 2 + 1 : length; }
  int64_t input_length() const { return is_inverse ? spectrum_length() : length; }
  int64_t output_length() const { return is_inverse ? length : spectrum_length(); }
  /// Two neighbouring real numbers make one complex number, which halves the work.
  bool is_in_pairs() const { return is_real && length % 2 == 0; }
  /// The length of the complex transform inside.
  int64_t complex_length() const { return is_in_pairs() ? length / 2 : length; }
};

struct Step {
  enum class Kind : uint8_t {
    /// `operand` is `Transform::rows`.
    transform,
    /// Exchanges the real and imaginary parts. On both sides of a transform, that inverts it.
    swap,
    /// Divides by `operand`.
    scale,
    /// Multiplies by the table, and gives zeros past its `operand` elements.
    multiply,
    crop,
    /// The twiddle factors before a pass. Each is a product of two, for a multiple of `operand` and
    /// for the rest, unless `operand` is 1.
    twiddle,
    /// From the transform of pairs to half of the real numbers' spectrum, and back.
    split_pairs,
    join_pairs,
    /// From half of a real signal's spectrum to all of it.
    mirror,
    /// The user's elementwise steps, in `array`.
    user,
  };

  bool reads_elsewhere() const {
    return kind == Kind::split_pairs || kind == Kind::join_pairs || kind == Kind::mirror;
  }

  Kind kind;
  /// Of the result.
  int64_t length;
  int64_t operand = 0;
  /// A transform's table has its stages, once it has been scheduled.
  Table table = {};
  HostArray array = {};
};
using Steps = std::vector<Step>;

/// From `input_length()` elements, or their pairs, to `output_length()` elements or their pairs.
void add_steps(Steps& steps, const Transform& transform);

/// The steps must include a transform.
const Step& first_transform(const Steps& steps);

/// Gives each transform its stages. They all have the schedule's length.
void set_stages(Steps& steps, const FftSchedule& schedule, bool has_lanes, Math math);

/// A step, and what it reads in its kernel.
struct TracedStep {
  const Step& step;
  Lookup table = {};
  /// For a twiddle step: its table's shift, which the launch gives.
  std::function<Index()> shift = {};
  std::function<Complex(const Place&, const Complex&)> user = {};
};

/// Any step but a transform.
Signal applied(const TracedStep& step, const Signal& in, Scalar type);
Signal run_steps(Engine& engine, std::span<const TracedStep> steps, Signal signal, Scalar type);

/// Element `k` of a `split_pairs` step, from elements `k` and `-k` of the transform of the pairs.
Complex split_pair(const TracedStep& step, const Complex& own, const Complex& opposite,
                   const Index& k);

/// `read(j)` if `j` is inside its array, and otherwise zero. The array is not empty.
Complex read_where(const Var<bool>& is_inside, const Index& j, Scalar type, const Lookup& read);

}  // namespace knap::library::fft
