// The operators of scalar and vector `Var`s.
//
// An operator cannot have a default argument, so each takes its `Var` through a converting
// constructor, which captures the caller's line. Other operands are taken by value, here and in all
// public functions, because a reference would force a lambda to capture the constants that it uses.
#pragma once

#include <algorithm>
#include <utility>

#include "knap/detail/builder.hpp"
#include "knap/detail/host_calls.hpp"
#include "knap/detail/promotion.hpp"

namespace knap::detail {

template <Note, class T>
using NotedVar = Var<T>;

/// `Var<bool>`, spelled so that the error for `if (a < b)` gives advice. A conversion to `bool`
/// could give it instead, but would make `flag && v` ambiguous with the built-in operator.
#define KNAP_DETAIL_TRUTH(Bool)                                                                  \
  ::knap::detail::NotedVar<                                                                      \
      "knap: a C++ if, while, for or ?: cannot test a Var; write if_, while_, range or select, " \
      "and drop the std:: of min, max and clamp",                                                \
      Bool>

/// A cursor over existing scalars. A `Var` that is constructed from it takes the next ones as its
/// own, without copying them.
class Adopt {
 public:
  explicit Adopt(const ScalarRef& ref) : next_(&ref) {}
  explicit Adopt(const Scalars& scalars) : next_(scalars.data()) {}
  ScalarRef next() const { return *next_++; }

 private:
  mutable const ScalarRef* next_;
};

/// The scalar of a `Var`, or a new constant for a host number.
template <ScalarOperand V>
ScalarRef ref_of(const V& value) {
  if constexpr (Symbolic<V>) {
    return value.knap_ref();
  } else {
    return constant(scalar<Held<V>>, to_bits<Held<V>>(value));
  }
}

/// The scalars of a `Var` or a host value. For a `Var`, these refer to the variable and are not
/// copies.
template <class V>
Scalars scalars_of(const V& value) {
  if constexpr (Symbolic<V>) {
    Scalars scalars;
    value.knap_collect(scalars);
    return scalars;
  } else {
    const Held<V> host = value;
    return constants(layout_of<Held<V>>(), &host);
  }
}

/// A `Var<T>` parameter that accepts conversions, because it takes no part in deducing `T`.
template <class T>
using VarArgument = std::type_identity_t<Var<T>>;

/// Element `i` of a vector, or a scalar itself.
template <class V>
constexpr decltype(auto) component(const V& value, int i) {
  if constexpr (VecOperand<V>) {
    return value[i];
  } else {
    return value;
  }
}

/// Applies `f` element by element. A scalar operand applies to every element. The result is a `Var`
/// if `f` returns `Var`s.
template <class F, class... V>
constexpr auto by_element(F f, const V&... operands) {
  constexpr int n = std::max({vec_length<Held<V>>...});
  static_assert(((!VecOperand<V> || vec_length<Held<V>> == n) && ...),
                "knap: these vectors have different lengths");
  using Element = decltype(f(component(operands, 0)...));
  if constexpr (Symbolic<Element>) {
    Scalars scalars;
    for (int i = 0; i < n; ++i) scalars.push_back(ref_of(f(component(operands, i)...)));
    return Var<Vec<Held<Element>, n>>(Adopt(scalars));
  } else {
    return tabulated<n>([&](int i) { return f(component(operands, i)...); });
  }
}

constexpr bool needs_integers(ScalarOp op) {
  return op == ScalarOp::rem || op == ScalarOp::bit_not ||
         (op >= ScalarOp::bit_and && op <= ScalarOp::shr);
}

/// Whether C++ would make a signed `Var` unsigned to compare it.
template <class A, class B>
concept MixedSigns =
    std::unsigned_integral<decltype(Held<A>{} + Held<B>{})> && (SignedVar<A> || SignedVar<B>);

/// The type in which two numbers are compared, or `none` if their true values are.
template <class A, class B>
consteval Scalar comparison_type() {
  if constexpr (MixedSigns<A, B>) {
    return Scalar::none;
  } else {
    return scalar<typename Common<A, B>::type>;
  }
}

inline ScalarRef compare(ScalarOp op, Scalar type, ScalarRef a, ScalarRef b) {
  return type == Scalar::none ? compare_mixed(op, a, b) : apply(op, type, {a, b});
}

/// Compares vectors element by element.
template <ScalarOp Op, class A, class B>
auto compare_elements(const A& a, const B& b) {
  return by_element(
      []<class X, class Y>(const X& x, const Y& y) {
        using Bool = Var<std::enable_if_t<ScalarOperand<X>, bool>>;
        return Bool(Adopt(compare(Op, comparison_type<X, Y>(), ref_of(x), ref_of(y))));
      },
      a, b);
}

/// Records a binary operation, after C++'s promotions and conversions.
template <ScalarOp Op, class A, class B>
auto binary(const A& a, const B& b) {
  if constexpr (VecOperand<A> || VecOperand<B>) {
    return by_element([](const auto& x, const auto& y) { return binary<Op>(x, y); }, a, b);
  } else {
    static_assert(!needs_integers(Op) || (std::integral<Held<A>> && std::integral<Held<B>>),
                  "knap: this operator takes integers");
    if constexpr (Op == ScalarOp::shl || Op == ScalarOp::shr) {
      using T = decltype(+Held<A>{});
      return Result<T, A>(Adopt(apply(Op, scalar<T>, {ref_of(a), ref_of(b)})));
    } else {
      using T = typename Common<A, B>::type;
      return Result<T, A, B>(Adopt(apply(Op, scalar<T>, {ref_of(a), ref_of(b)})));
    }
  }
}

/// Records a unary operation, after C++'s promotions.
template <ScalarOp Op, class A>
auto unary(const A& a) {
  if constexpr (VecOperand<A>) {
    return by_element([](const auto& x) { return unary<Op>(x); }, a);
  } else {
    static_assert(!needs_integers(Op) || std::integral<Held<A>>,
                  "knap: this operator takes integers");
    using T = decltype(+Held<A>{});
    return Result<T, A>(Adopt(apply(Op, scalar<T>, {ref_of(a)})));
  }
}

/// An operand whose type is exactly `V`. The conversion captures the caller's line.
template <class V>
struct VarOperand {
  template <std::same_as<V> Same>
  VarOperand(const Same& used, Caller here = {}) : var(used) {
    at(here);
  }
  const V& var;
};

#define KNAP_DETAIL_READ_ONLY \
  "this Var is read-only; to write an element, take a View<T>, not a View<const T>"

/// The left operand of a compound assignment, an increment or a decrement.
template <class V>
struct AssignedOperand {
  template <class Same>
    requires std::derived_from<Same, V> && (!std::is_const_v<Same>)
  AssignedOperand(Same& updated, Caller here = {}) : var(updated) {
    at(here);
  }
  template <std::derived_from<V> Same>
  AssignedOperand(const Same&) KNAP_DETAIL_MISTAKE(KNAP_DETAIL_READ_ONLY);
  V& var;
};

/// The other operand of a comparison with a `V`. Deducing its type instead would make `a == b`
/// ambiguous with the reversed form that C++20 adds.
template <class V, bool HostOnly = false>
struct ComparedOperand {
  template <ScalarOperand Other>
    requires(!HostOnly || HostNumber<Other>)
  ComparedOperand(Other other, Caller here = {}) : type(comparison_type<V, Other>()) {
    at(here);
    ref = ref_of(other);
  }
  ScalarRef ref;
  Scalar type;
};

#define KNAP_DETAIL_BINARY(op, operation)         \
  template <Operand B>                            \
  friend auto operator op(VarOperand<V> a, B b) { \
    return binary<ScalarOp::operation>(a.var, b); \
  }                                               \
  template <Operand A>                            \
    requires(!Symbolic<A>)                        \
  friend auto operator op(A a, VarOperand<V> b) { \
    return binary<ScalarOp::operation>(a, b.var); \
  }

// `b` is a copy so that it is read before the left side is evaluated, as in `x[k++] += k`.
#define KNAP_DETAIL_COMPOUND(op, operation)               \
  template <Operand B>                                    \
  friend V& operator op(AssignedOperand<V> a, B b) {      \
    return a.var = binary<ScalarOp::operation>(a.var, b); \
  }

#define KNAP_DETAIL_COMPARISON(op, operation)                                               \
  friend KNAP_DETAIL_TRUTH(Bool) operator op(VarOperand<V> a, ComparedOperand<V> b) {       \
    return Var<Bool>(Adopt(compare(ScalarOp::operation, b.type, ref_of(a.var), b.ref)));    \
  }                                                                                         \
  friend KNAP_DETAIL_TRUTH(Bool) operator op(ComparedOperand<V, true> a, VarOperand<V> b) { \
    return Var<Bool>(Adopt(compare(ScalarOp::operation, a.type, a.ref, ref_of(b.var))));    \
  }

/// `Arithmetic`, `Assignments` and `Comparisons` are empty bases that give `V` its operators.
template <class V>
struct Arithmetic {
  KNAP_DETAIL_BINARY(+, add)
  KNAP_DETAIL_BINARY(-, sub)
  KNAP_DETAIL_BINARY(*, mul)
  KNAP_DETAIL_BINARY(/, div)
  KNAP_DETAIL_BINARY(%, rem)
  KNAP_DETAIL_BINARY(&, bit_and)
  KNAP_DETAIL_BINARY(|, bit_or)
  KNAP_DETAIL_BINARY(^, bit_xor)
  KNAP_DETAIL_BINARY(<<, shl)
  KNAP_DETAIL_BINARY(>>, shr)
  friend auto operator+(VarOperand<V> a) { return binary<ScalarOp::mul>(a.var, 1); }
  friend auto operator-(VarOperand<V> a) { return unary<ScalarOp::neg>(a.var); }
  friend auto operator~(VarOperand<V> a) { return unary<ScalarOp::bit_not>(a.var); }
};

template <class V>
struct Assignments {
  KNAP_DETAIL_COMPOUND(+=, add)
  KNAP_DETAIL_COMPOUND(-=, sub)
  KNAP_DETAIL_COMPOUND(*=, mul)
  KNAP_DETAIL_COMPOUND(/=, div)
  KNAP_DETAIL_COMPOUND(%=, rem)
  KNAP_DETAIL_COMPOUND(&=, bit_and)
  KNAP_DETAIL_COMPOUND(|=, bit_or)
  KNAP_DETAIL_COMPOUND(^=, bit_xor)
  KNAP_DETAIL_COMPOUND(<<=, shl)
  KNAP_DETAIL_COMPOUND(>>=, shr)
  friend V& operator++(AssignedOperand<V> a) { return a.var += 1; }
  friend V& operator--(AssignedOperand<V> a) { return a.var -= 1; }
  friend V operator++(AssignedOperand<V> a, int) {
    V before = a.var;
    a.var = before + 1;
    return before;
  }
  friend V operator--(AssignedOperand<V> a, int) {
    V before = a.var;
    a.var = before - 1;
    return before;
  }
};

template <class V, class Bool = bool>
struct Comparisons {
  KNAP_DETAIL_COMPARISON(==, eq)
  KNAP_DETAIL_COMPARISON(!=, ne)
  KNAP_DETAIL_COMPARISON(<, lt)
  KNAP_DETAIL_COMPARISON(<=, le)
  KNAP_DETAIL_COMPARISON(>, gt)
  KNAP_DETAIL_COMPARISON(>=, ge)
  friend KNAP_DETAIL_TRUTH(Bool) operator!(VarOperand<V> a) {
    return Var<Bool>(Adopt(apply(ScalarOp::bit_not, Scalar::boolean, {ref_of(a.var)})));
  }
};

#undef KNAP_DETAIL_BINARY
#undef KNAP_DETAIL_COMPOUND
#undef KNAP_DETAIL_COMPARISON

}  // namespace knap::detail
