#include "library/fft/steps.hpp"

namespace knap::library::fft {
namespace {

using Kind = Step::Kind;

/// Without scaling. Bluestein's method makes a transform of any length a convolution with a chirp.
void add_forward(Steps& steps, int64_t n, int64_t rows) {
  if (is_smooth(n)) return steps.push_back({Kind::transform, n, rows});
  const int64_t padded = fast_length(2 * n - 1);
  const Table chirp{Table::Kind::chirp, n};
  steps.insert(steps.end(),
               {{Kind::multiply, padded, n, chirp},
                {Kind::transform, padded, 1},
                {Kind::multiply, padded, padded, {Table::Kind::chirp_spectrum, n, padded}},
                {Kind::swap, padded},
                {Kind::transform, padded, 1},
                {Kind::swap, padded},
                {Kind::multiply, n, n, chirp}});
}

/// The `operand` of a twiddle step.
int64_t shared_twiddles(const FftSchedule& schedule, bool has_lanes, Math math) {
  if (has_lanes || math == Math::reproducible) return 1;
  int64_t step = 4;
  for (const int radix : std::span(schedule.radices).subspan(1)) step *= radix;
  return step;
}

/// Root `k` of a table in two levels, which begins at `first`.
Complex root_in_two_levels(const Lookup& table, int64_t first, const Var<int>& shift,
                           const Index& k) {
  const Index fine = Index(1) << shift;
  const Complex coarse = table(first + fine + (k >> shift));
  return coarse + coarse * table(first + (k & (fine - 1)));
}

Complex root_of(const TracedStep& s, const Index& k) {
  const int shift = s.step.table.shift();
  return shift == 0 ? s.table(k) : root_in_two_levels(s.table, 0, shift, k);
}

/// The twiddle factor between passes for element `r` of line `k`, times `z` if there is one.
Complex twiddled(const TracedStep& s, const std::optional<Complex>& z, const Index& k,
                 const Index& r) {
  const Complex fine = s.table(r * fine_twiddles + k % fine_twiddles);
  const Index coarse = cast<uint32_t>(k / fine_twiddles) * cast<uint32_t>(r);
  const Complex part = z ? *z * fine : fine;
  return part * root_in_two_levels(s.table, s.step.length * fine_twiddles,
                                   cast<int>(s.shift()) & 15, coarse & INT32_MAX);
}

bool runs_in_lanes() { return execution_of(target()) == Execution::simd; }

/// `read(is_usual ? usual : other)`. A CPU would gather at such an index.
Complex read_either(const Var<bool>& is_usual, const Index& usual, const Index& other, Scalar type,
                    const Lookup& read) {
  if (!runs_in_lanes()) return read(select(is_usual, usual, other));
  const Complex z = read_if(is_usual, type, [&] { return read(usual); });
  if_(!is_usual, [&] { detail::assign_each(z.scalars(), read(other).scalars()); });
  return z;
}

/// A real signal's first frequency is real, and so is the last for an even length. As in NumPy, any
/// imaginary part there is ignored.
Complex real_if(const Var<bool>& condition, const Complex& z) {
  return chosen(condition, Complex::of({z.re.ref}), z);
}

Complex element_of(const TracedStep& s, const Signal& in, const Place& p, Scalar type) {
  const Step& step = s.step;
  const Lookup read = [&](const Index& j) { return in.at(p.at(j)); };
  const Index& k = p.j;
  switch (step.kind) {
    case Kind::transform: break;
    case Kind::crop: return read(k);
    case Kind::swap: {
      const Complex z = read(k);
      return {z.im, z.re};
    }
    case Kind::scale: return read(k) * (1 / static_cast<double>(step.operand));
    case Kind::multiply: {
      const Lookup product = [&](const Index& j) {
        const Complex z = read(j);
        return z * s.table(j);
      };
      return step.operand < step.length ? read_where(k < step.operand, k, type, product)
                                        : product(k);
    }
    case Kind::twiddle: {
      const Complex z = read(k);
      if (step.operand == 1) return twiddled(s, z, p.line.low, k);
      // A work-item's elements share these factors, so it looks few of them up.
      const Index above = k / step.operand * step.operand;
      const Complex first = z * twiddled(s, std::nullopt, p.line.low, k - above);
      return chosen(above == 0, first, first * twiddled(s, std::nullopt, p.line.low, above));
    }
    case Kind::split_pairs: {
      const Complex a = read_either(k < in.length, k, 0, type, read);
      return split_pair(s, a, read_either(k > 0, in.length - k, 0, type, read), k);
    }
    case Kind::join_pairs: {
      const Complex a = real_if(k == 0, read(k));
      const Complex b = conjugate(real_if(k == 0, read(step.length - k)));
      const Complex odd = (a - b) * conjugate(root_of(s, k));
      return plus_i_times(a + b, odd);
    }
    case Kind::mirror: {
      const Complex z = read_either(k < in.length, k, step.length - k, type, read);
      return real_if(k == 0, chosen(k < in.length, z, conjugate(z)));
    }
    case Kind::user: return s.user(p, read(k));
  }
  ir::internal_error("a transform is not an engine's");
}

}  // namespace

Complex split_pair(const TracedStep& step, const Complex& own, const Complex& opposite,
                   const Index& k) {
  const Complex other = conjugate(opposite);
  const Complex odd = (own - other) * root_of(step, k);
  return minus_i_times(own + other, odd) * 0.5;
}

void add_steps(Steps& steps, const Transform& t) {
  const int64_t n = t.complex_length();
  const Table roots{Table::Kind::roots, t.length, n + 1};
  if (!t.is_inverse) {
    add_forward(steps, n, t.rows);
    if (t.is_in_pairs()) steps.push_back({Kind::split_pairs, n + 1, 0, roots});
    if (t.is_real && !t.is_in_pairs()) steps.push_back({Kind::crop, t.spectrum_length()});
    return;
  }
  if (t.is_in_pairs()) steps.push_back({Kind::join_pairs, n, 0, roots});
  if (t.is_real && !t.is_in_pairs()) steps.push_back({Kind::mirror, n});
  steps.push_back({Kind::swap, n});
  add_forward(steps, n, t.rows);
  steps.insert(steps.end(), {{Kind::swap, n}, {Kind::scale, n, t.length}});
}

const Step& first_transform(const Steps& steps) {
  return *std::ranges::find(steps, Kind::transform, &Step::kind);
}

// If a transform begins with the radix that the last ended with, the registers already hold its
// inputs. Reproducible results cannot depend on what comes before a transform.
void set_stages(Steps& steps, const FftSchedule& given, bool has_lanes, Math math) {
  FftSchedule schedule = given;
  for (Step& step : steps) {
    if (step.kind == Kind::twiddle) step.operand = shared_twiddles(schedule, has_lanes, math);
    if (step.kind != Kind::transform) continue;
    std::vector<Stage> stages = stages_of(schedule, has_lanes);
    const bool has_twiddles = std::ranges::any_of(stages, &Stage::has_twiddles);
    step.table = {has_twiddles ? Table::Kind::stages : Table::Kind::none, 0, 0, std::move(stages)};
    if (!has_lanes && math != Math::reproducible) std::ranges::reverse(schedule.radices);
  }
}

Signal applied(const TracedStep& step, const Signal& in, Scalar type) {
  return {step.step.length,
          [&step, in, type](const Place& p) { return element_of(step, in, p, type); },
          in.from == Signal::From::shared ? Signal::From::steps : in.from, true};
}

Signal run_steps(Engine& engine, std::span<const TracedStep> steps, Signal signal, Scalar type) {
  for (const TracedStep& each : steps) {
    if (each.step.reads_elsewhere()) signal = engine.readable(signal);
    signal = each.step.kind == Kind::transform
                 ? engine.transformed(signal, each.step.table.stages, each.table)
                 : applied(each, signal, type);
  }
  return signal;
}

// A GPU would wait for the loads of each branch in turn.
Complex read_where(const Var<bool>& is_inside, const Index& j, Scalar type, const Lookup& read) {
  if (runs_in_lanes()) return read_if(is_inside, type, [&] { return read(j); });
  return chosen(is_inside, read(select(is_inside, j, 0)), Complex::zero(type));
}

}  // namespace knap::library::fft
