#include "library/diff/library_rules.hpp"

#include "knap/linalg.hpp"
#include "library/diff/program.hpp"

namespace knap::library::diff {
namespace {

using detail::ComplexFunction;
using detail::DerivativeRule;
using detail::MatrixRule;

/// Reads values of several types from one list of scalars.
class Unpacker {
 public:
  explicit Unpacker(Scalars scalars) : scalars_(std::move(scalars)) {}

  template <class T>
  Var<T> next() {
    const auto first =
        scalars_.begin() + std::exchange(used_, used_ + std::ssize(detail::layout_of<T>().fields));
    return detail::adopt<T>(detail::copy({first, scalars_.begin() + used_}));
  }

 private:
  Scalars scalars_;
  std::ptrdiff_t used_ = 0;
};

template <class T>
Var<std::complex<T>> complex_tangent(ComplexFunction function, Unpacker arguments, Unpacker results,
                                     Unpacker tangents) {
  using C = std::complex<T>;
  const Var<C> z = arguments.next<C>(), value = results.next<C>(), dz = tangents.next<C>();
  switch (function) {
    case ComplexFunction::exp: return value * dz;
    case ComplexFunction::log: return (T{1} / z) * dz;
    case ComplexFunction::sqrt: return (T{0.5} / value) * dz;
    case ComplexFunction::sin: return cos(z) * dz;
    case ComplexFunction::cos: return -sin(z) * dz;
    case ComplexFunction::pow: {
      const Var<C> w = arguments.next<C>();
      const Var<C> by_base = select(w == C{}, C{}, w * pow(z, w - T{1}));
      return by_base * dz + select(value == C{}, C{}, value * log(z)) * tangents.next<C>();
    }
    case ComplexFunction::quotient: break;
  }
  const Var<C> inverse = T{1} / arguments.next<C>();
  return (dz - value * tangents.next<C>()) * inverse;
}

/// Records a function that returns `count` of the `context` from `first` on, and has this rule.
/// The rule's arguments are the input and then the context.
Scalars with_rule(const char* name, const Scalars& input, const Scalars& context,
                  std::ptrdiff_t first, std::ptrdiff_t count, DerivativeRule::Map jvp) {
  const Scalar type = type_of(input[0]);
  const Layout& all = layout_for(std::vector(input.size() + context.size(), type));
  first += std::ssize(input);
  const auto body = std::make_shared<const detail::FunctionBody>(detail::FunctionBody{
      .name = name,
      .result = &layout_for(std::vector(static_cast<size_t>(count), type)),
      .trace =
          [&all, first, count] {
            const Scalars given = detail::value_parameter(all);
            detail::begin_function_body();
            detail::record_return({given.begin() + first, given.begin() + first + count});
          },
      .origin = detail::Origin::library_inlined,
      .rule = DerivativeRule{.jvp = std::move(jvp), .inputs = input.size()}});
  return detail::call(body, by_value(detail::joined({input, context})));
}

void require_here(const Var<bool>& condition, std::string message) {
  require(condition, std::move(message), {}, Recorder::current().kernel.location);
}

/// Each rule attaches the rules to its results again, so that it can be differentiated itself.
template <class T, int N>
struct Decompositions {
  using M = Mat<T, N, N>;
  using V = Vec<T, N>;

  static Var<M> matrix_of(const std::function<Var<T>(int, int)>& entry) {
    Var<M> m;
    for (int i = 0; i < N; ++i) {
      for (int j = 0; j < N; ++j) m(i, j) = entry(i, j);
    }
    return m;
  }

  static void require_distinct(const Var<V>& values, std::string message) {
    Var<T> largest = 0, gap = std::numeric_limits<T>::infinity();
    for (int i = 0; i < N; ++i) largest = max(largest, abs(values[i]));
    for (int i = 1; i < N; ++i) gap = min(gap, abs(values[i] - values[i - 1]));
    require_here(!(gap <= 8 * std::numeric_limits<T>::epsilon() * largest), std::move(message));
  }

  static Unpacker attached(MatrixRule rule, const Scalars& arguments) {
    const auto middle = arguments.begin() + N * N;
    return Unpacker(attach(rule, {arguments.begin(), middle}, {middle, arguments.end()}));
  }

  template <bool OfVectors>
  static Scalars of_eigensystem(const Scalars& arguments, const Scalars& /*results*/,
                                const Scalars& tangents) {
    Unpacker parts = attached(MatrixRule::eigensystem, arguments);
    const Var<V> values = parts.next<V>();
    const Var<M> q = parts.next<M>();
    const Var<M> p = transpose(q) * detail::symmetric_from_lower(Unpacker(tangents).next<M>()) * q;
    if (!OfVectors) return detail::scalars_of(diagonal(p));
    require_distinct(values, "two eigenvalues are equal, so their eigenvectors have no derivative");
    return detail::scalars_of(q * matrix_of([&](int i, int j) {
                                return i == j ? Var<T>(0) : p(i, j) / (values[j] - values[i]);
                              }));
  }

  template <bool OfVectors>
  static Scalars of_svd(const Scalars& arguments, const Scalars& /*results*/,
                        const Scalars& tangents) {
    Unpacker parts = attached(MatrixRule::svd, arguments);
    const Var<V> s = parts.next<V>();
    const Var<M> u = parts.next<M>(), v = parts.next<M>();
    const Var<M> p = transpose(u) * Unpacker(tangents).next<M>() * v;
    if (!OfVectors) return detail::scalars_of(diagonal(p));
    require_distinct(
        s, "two singular values are equal, so u and v have no derivative; polar has one there");
    const auto turn = [&](T sign) {
      return matrix_of([&](int i, int j) -> Var<T> {
        if (i == j) return 0;
        return (p(i, j) + p(j, i)) / (2 * (s[j] - s[i])) +
               sign * (p(i, j) - p(j, i)) / (2 * (s[i] + s[j]));
      });
    };
    return detail::joined({detail::scalars_of(u * turn(1)), detail::scalars_of(v * turn(-1))});
  }

  /// `r` turns by the skew matrix `w` for which `w s + s w` is twice the skew part of `rᵀ dm`.
  static Scalars of_polar(const Scalars& arguments, const Scalars& /*results*/,
                          const Scalars& tangents) {
    Unpacker parts = attached(MatrixRule::polar, arguments);
    const Var<M> r = parts.next<M>(), s = parts.next<M>();
    const Var<M> p = transpose(r) * Unpacker(tangents).next<M>();
    Var<M> w;
    if constexpr (N == 2) {
      w(1, 0) = (p(1, 0) - p(0, 1)) / (s(0, 0) + s(1, 1));
    } else {
      const Var<M> others = matrix_of([&](int i, int j) {
        return i == j ? s((i + 1) % 3, (i + 1) % 3) + s((i + 2) % 3, (i + 2) % 3) : -s(i, j);
      });
      const Var<V> axis =
          inverse(others) * Var<V>{p(2, 1) - p(1, 2), p(0, 2) - p(2, 0), p(1, 0) - p(0, 1)};
      w(2, 1) = axis[0];
      w(0, 2) = axis[1];
      w(1, 0) = axis[2];
    }
    w = w - transpose(w);
    return detail::joined({detail::scalars_of(r * w), detail::scalars_of(p - w * s)});
  }

  /// The values have a rule of their own, which holds even where the vectors have none.
  static Scalars attach(MatrixRule rule, const Scalars& m, const Scalars& parts) {
    const auto all = std::ssize(parts);
    if (rule == MatrixRule::polar) return with_rule("polar", m, parts, 0, all, of_polar);
    const bool is_svd = rule == MatrixRule::svd;
    return detail::joined({with_rule(is_svd ? "singular_values" : "eigenvalues", m, parts, 0, N,
                                     is_svd ? of_svd<false> : of_eigensystem<false>),
                           with_rule(is_svd ? "singular_vectors" : "eigenvectors", m, parts, N,
                                     all - N, is_svd ? of_svd<true> : of_eigensystem<true>)});
  }
};

Scalars of_eliminated(const Scalars& arguments, const Scalars& /*results*/,
                      const Scalars& tangents) {
  const Scalar type = type_of(arguments[0]);
  require_here(
      as<bool>(detail::apply(ScalarOp::ne, type, {arguments[0], detail::constant(type, 0)})),
      "the determinant of a singular matrix of over 4 by 4 cannot be differentiated");
  return tangents;
}

}  // namespace

DerivativeRule complex_rule(ComplexFunction function) {
  return {
      .jvp = [function](const Scalars& arguments, const Scalars& results, const Scalars& tangents) {
        const Unpacker a(arguments), b(results), c(tangents);
        return type_of(results[0]) == Scalar::f64
                   ? detail::scalars_of(complex_tangent<double>(function, a, b, c))
                   : detail::scalars_of(complex_tangent<float>(function, a, b, c));
      }};
}

}  // namespace knap::library::diff

knap::detail::Scalars knap::detail::with_matrix_rule(MatrixRule rule, const Scalars& input,
                                                     const Scalars& results) {
  using namespace library::diff;
  if (rule == MatrixRule::eliminated)
    return with_rule("determinant", input, results, 0, 1, of_eliminated);
  const bool is_double = library::type_of(input[0]) == Scalar::f64;
  const auto attach =
      input.size() == 4
          ? (is_double ? Decompositions<double, 2>::attach : Decompositions<float, 2>::attach)
          : (is_double ? Decompositions<double, 3>::attach : Decompositions<float, 3>::attach);
  return attach(rule, input, results);
}
