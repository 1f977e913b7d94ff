#!/usr/bin/python3
"""Prints src/library/math/coefficients.hpp. It needs mpmath (Debian's python3-mpmath)."""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mpmath import mp, mpf

mp.prec = 400
Curve = Callable[[mpf], mpf]


@dataclass(frozen=True)
class Format:
    name: str
    digits: int
    exponent_bits: int
    suffix: str

    def rounded(self, value: mpf, spare_bits: int = 0) -> mpf:
        with mp.workprec(self.digits - spare_bits):
            return +value

    def parts(self, value: mpf, count: int, spare_bits: int = 0) -> list[mpf]:
        """Numbers whose sum is the value. The first leaves room for an exact product."""
        parts = [self.rounded(value, spare_bits)]
        while len(parts) < count:
            parts.append(self.rounded(value - sum(parts)))
        return parts

    def literal(self, value: mpf) -> str:
        mantissa, exponent = float(value).hex().split("p")
        return f"{mantissa.rstrip('0').rstrip('.')}p{exponent}{self.suffix}"


@dataclass(frozen=True)
class Fit:
    """The shortest polynomial whose weighted error is below the tolerance, in units of
    2^-digits. The weight turns its error into the relative error of the final result."""

    name: str
    meaning: str
    curve: Curve
    weight: Curve
    low: mpf
    high: mpf
    tolerance: float


class Samples:
    """A fit at Chebyshev nodes. Lawson's reweighting takes least squares towards minimax."""

    COUNT = 240

    def __init__(self, fit: Fit) -> None:
        middle, half = mpf(fit.high + fit.low) / 2, mpf(fit.high - fit.low) / 2
        self.x = [middle + half * mp.cospi(mpf(2 * i + 1) / (2 * self.COUNT))
                  for i in range(self.COUNT)]
        self.y = [fit.curve(x) for x in self.x]
        self.weights = [fit.weight(x) for x in self.x]
        self.emphasis = [mpf(1)] * self.COUNT

    def errors(self, coefficients: list[mpf]) -> list[mpf]:
        return [abs(w * (mp.polyval(coefficients[::-1], x) - y))
                for x, y, w in zip(self.x, self.y, self.weights, strict=True)]

    def solve(self, size: int, fixed: list[mpf]) -> list[mpf]:
        terms = [e * w * w for e, w in zip(self.emphasis, self.weights, strict=True)]
        moments, targets = [], []
        for _ in range(2 * size):
            moments.append(mp.fsum(terms))
            targets.append(mp.fdot(terms, self.y))
            terms = [term * x for term, x in zip(terms, self.x, strict=True)]
        free = range(len(fixed), size)
        left = mp.matrix([[moments[i + j] for j in free] for i in free])
        right = [targets[i] - mp.fdot(fixed, moments[i:]) for i in free]
        return fixed + list(mp.lu_solve(left, right))

    def minimax(self, size: int, form: Format) -> list[mpf]:
        self.emphasis = [mpf(1)] * self.COUNT
        for _ in range(20):
            errors = self.errors(self.solve(size, []))
            worst = max(errors)
            self.emphasis = [e * (error / worst + 1e-3)
                             for e, error in zip(self.emphasis, errors, strict=True)]
        # Each coefficient is rounded in turn, and the later ones make up for it.
        fixed: list[mpf] = []
        while len(fixed) < size:
            fixed.append(form.rounded(self.solve(size, fixed)[len(fixed)]))
        return fixed


def derive(fit: Fit, form: Format) -> tuple[list[mpf], mpf]:
    samples = Samples(fit)
    unit = mpf(2) ** -form.digits
    fewest = 2
    while max(samples.errors(samples.solve(fewest, []))) > 3 * fit.tolerance * unit:
        fewest += 1
    for size in range(fewest, fewest + 4):
        coefficients = samples.minimax(size, form)
        error = max(samples.errors(coefficients)) / unit
        if error <= fit.tolerance:
            return coefficients, error
    raise SystemExit(f"{fit.name} does not reach its tolerance as {form.name}: {float(error)}")


def odd(name: str, function: Curve, reach: float, tolerance: float) -> Fit:
    return Fit(name, f"{name}(x) = x + x^3 P(x^2)",
               lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
               lambda z: z * mp.sqrt(z) / function(mp.sqrt(z)), 0, mpf(reach) ** 2, tolerance)


def scaled_log_erfc(t: mpf) -> mpf:
    x = 2 * (1 + t) / (1 - t)
    return mp.log((x + 2) * mp.erfc(x)) + x * x


def quantile_ratio(w: mpf) -> mpf:
    x = mp.sqrt(-mp.expm1(-w))
    return mp.sqrt(2) * mp.erfinv(x) / x


def log_gamma_rest(t: mpf) -> mpf:
    return (mp.loggamma(2 + t) / t - (1 - mp.euler)) / t


def stirling_rest(z: mpf) -> mpf:
    x = 1 / mp.sqrt(z)
    return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)


def fits(form: Format) -> list[Fit]:
    erf_is_one, erfc_is_zero, last_quantile = (
        (4, 10.1, 4.7) if form.digits == 24 else (6, 27.3, 6.7))
    return [
        Fit("exp", "exp(x) = 1 + x + x^2 P(x)", lambda x: (mp.expm1(x) - x) / x**2,
            lambda x: x**2 / mp.expm1(x), -0.3467, 0.3467, 0.3),
        Fit("log", "log(1 + x) = x + x^2 P(x)", lambda x: (mp.log1p(x) - x) / x**2,
            lambda x: x**2 / mp.log1p(x), -0.293, 0.4143, 0.15),
        Fit("wide_log", "log((1 + x) / (1 - x)) = 2 x + 2/3 x^3 + x^5 P(x^2)",
            lambda z: (2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 2 - 2 * z / 3) / z**2,
            lambda z: z**2 / 2, 0, 0.02945, 2.0 ** -(form.exponent_bits + 1)),
        odd("sin", mp.sin, 0.79, 0.15),
        Fit("cos", "cos(x) = 1 + x^2 P(x^2)", lambda z: (mp.cos(mp.sqrt(z)) - 1) / z,
            lambda z: z / mp.cos(mp.sqrt(z)), 0, 0.79**2, 0.15),
        odd("asin", mp.asin, 0.5, 0.3),
        odd("atan", mp.atan, 1, 0.5),
        odd("sinh", mp.sinh, 1, 0.5),
        odd("tanh", mp.tanh, 0.625, 0.3),
        Fit("erf", "erf(x) = x + x P(x^2)", lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1,
            lambda z: mp.sqrt(z) / mp.erf(mp.sqrt(z)), 0, 1, 0.5),
        Fit("erf_tail", "erf(1 + x) = 1 - exp(P(x))", lambda x: mp.log(mp.erfc(1 + x)),
            lambda x: mp.erfc(1 + x) / mp.erf(1 + x), 0, erf_is_one - 1, 0.5),
        Fit("erfc", "erfc(x) = exp(P((x - 2) / (x + 2)) - x^2) / (x + 2)", scaled_log_erfc,
            lambda _: mpf(1), -1, (erfc_is_zero - 2) / (erfc_is_zero + 2), 0.6),
        Fit("inverse_cbrt", "1 / cbrt(x), as a first guess", lambda x: 1 / mp.cbrt(x), mp.cbrt,
            1, 8, 0.004 * 2.0**form.digits),
        Fit("quantile", "sqrt(2) erfinv(x) = x P(w - 3), where w = -log(1 - x^2)",
            lambda v: quantile_ratio(v + 3), lambda v: 1 / quantile_ratio(v + 3), -3, 3.25, 2),
        Fit("quantile_tail", "sqrt(2) erfinv(x) = x P(sqrt(w) - 4)",
            lambda v: quantile_ratio((v + 4) ** 2), lambda v: 1 / quantile_ratio((v + 4) ** 2),
            -1.5, last_quantile - 4, 2),
        Fit("log_gamma", "lgamma(2 + x) = x (1 - euler) + x^2 P(x)", log_gamma_rest,
            lambda x: x**2 / mp.loggamma(1 + x), -0.5, 0.5, 0.5),
        Fit("stirling", "lgamma(x) = (x - 1/2) log(x) - x + log(2 pi) / 2 + P(1 / x^2) / x",
            stirling_rest, mp.sqrt, 0, 1 / 4.5**2, 0.05),
        Fit("log_sinc", "log(sin(pi x) / (pi x)) = x^2 P(x^2)",
            lambda z: mp.log(mp.sincpi(mp.sqrt(z))) / z, lambda z: z, 0, 0.25, 0.2),
    ]


def declared(comment: str, name: str, literals: Sequence[str]) -> str:
    listed = textwrap.indent(textwrap.fill(", ".join(literals), 92), " " * 6)
    return f"  /// {comment}\n  static constexpr std::array {name}{{\n{listed}}};"


def struct_for(form: Format) -> str:
    members = [
        declared("In parts.", name,
                 [form.literal(part) for part in form.parts(value, count, spare)])
        for name, value, count, spare in [
            ("ln_2", mp.ln2, 2, form.exponent_bits),
            ("log10_2", mp.log10(2), 2, form.exponent_bits),
            ("log2_e", 1 / mp.ln2, 2, 0), ("log10_e", 1 / mp.ln10, 2, 0),
            ("half_pi", mp.pi / 2, 3, 0), ("two_thirds", mpf(2) / 3, 2, 0),
            ("one_less_euler", 1 - mp.euler, 2, 0), ("half_log_2_pi", mp.log(2 * mp.pi) / 2, 2, 0)]]
    for fit in fits(form):
        coefficients, error = derive(fit, form)
        members.append(declared(f"{fit.meaning}, to 2^{float(mp.log(error, 2)) - form.digits:.1f}.",
                                fit.name, [form.literal(each) for each in coefficients]))
    count = 2 ** (form.exponent_bits - 1) // 32 + (3 if form.digits == 24 else 6)
    with mp.workprec(32 * count + 64):
        words = [f"{int(mp.ldexp(2 / mp.pi, 32 * (i + 1))) % 2**32:#010x}U" for i in range(count)]
    members.append(declared("The bits of 2 / pi after the point.", "two_over_pi", words))
    return f"template <>\nstruct Derived<{form.name}> {{\n" + "\n".join(members) + "\n};\n"


def main() -> None:
    print("// Written by scripts/derive_coefficients.py. Polynomials start at the constant term.\n"
          "#pragma once\n\n#include <array>\n\nnamespace knap::library::math {\n\n"
          "template <class T>\nstruct Derived;\n\n// clang-format off\n"
          "// NOLINTBEGIN(modernize-use-std-numbers)")
    print(struct_for(Format("float", 24, 8, "F")))
    print(struct_for(Format("double", 53, 11, "")), end="")
    print("// NOLINTEND(modernize-use-std-numbers)\n// clang-format on\n\n"
          "}  // namespace knap::library::math")


if __name__ == "__main__":
    main()
