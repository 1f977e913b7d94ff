// The operators of scalar and vector Vars. An operator cannot have a defaulted parameter, so each
// takes its Var through a converting constructor, which can, and so learns the user's line.
// Other operands are taken by value here and in all public functions: a reference would oblige a
// lambda to capture the constants that it uses.
#pragma once

#include <algorithm>
#include <utility>

#include "knap/detail/builder.hpp"
#include "knap/detail/promotion.hpp"

namespace knap::detail {

/// Hands out places to the scalars of a Var under construction, which take them as they are.
class Adopt {
 public:
  explicit Adopt(const ScalarRef& ref) : next_(&ref) {}
  explicit Adopt(const Scalars& scalars) : next_(scalars.data()) {}
  ScalarRef next() const { return *next_++; }

 private:
  mutable const ScalarRef* next_;
};

template <ScalarOperand V>
ScalarRef ref_of(const V& value) {
  if constexpr (Symbolic<V>) {
    return value.knap_ref();
  } else {
    return constant(scalar<Held<V>>, to_bits<Held<V>>(value));
  }
}

template <class V>
decltype(auto) component(const V& value, int i) {
  if constexpr (VecOperand<V>) {
    return value[i];
  } else {
    return value;
  }
}

/// Applies `f` to each component. A scalar operand serves every component.
template <class F, class... V>
auto by_element(F f, const V&... operands) {
  constexpr int n = std::max({vec_length<Held<V>>...});
  static_assert(((!VecOperand<V> || vec_length<Held<V>> == n) && ...),
                "knap: these vectors have different lengths");
  using Element = Held<decltype(f(component(operands, 0)...))>;
  Scalars scalars;
  for (int i = 0; i < n; ++i) scalars.push_back(ref_of(f(component(operands, i)...)));
  return Var<Vec<Element, n>>(Adopt(scalars));
}

constexpr bool needs_integers(ScalarOp op) {
  return op == ScalarOp::rem || op == ScalarOp::bit_not ||
         (op >= ScalarOp::bit_and && op <= ScalarOp::shr);
}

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

/// An operand that is exactly a `V`.
template <class V>
struct Use {
  template <std::same_as<V> Same>
  Use(const Same& used, SourceLocation here = SourceLocation::current()) : var(used) {
    at(here);
  }
  const V& var;
};

/// The left side of a compound assignment.
template <class V>
struct Update {
  template <class Same>
    requires std::derived_from<Same, V> && (!std::is_const_v<Same>)
  Update(Same& updated, SourceLocation here = SourceLocation::current()) : var(updated) {
    at(here);
  }
  V& var;
};

/// What a `V` is compared with. Deducing its type instead would make `a == b` ambiguous with the
/// reversed form that C++20 adds.
template <class V, bool HostOnly = false>
struct Compared {
  template <ScalarOperand Other>
    requires(!HostOnly || HostNumber<Other>)
  Compared(Other other) : ref(ref_of(other)), type(scalar<typename Common<V, Other>::type>) {}
  ScalarRef ref;
  Scalar type;
};

#define KNAP_DETAIL_BINARY(op, operation)         \
  template <Operand B>                            \
  friend auto operator op(Use<V> a, B b) {        \
    return binary<ScalarOp::operation>(a.var, b); \
  }                                               \
  template <Operand A>                            \
    requires(!Symbolic<A>)                        \
  friend auto operator op(A a, Use<V> b) {        \
    return binary<ScalarOp::operation>(a, b.var); \
  }

// `b` is a copy so that it is read before the left side is evaluated, as in `x[k++] += k`.
#define KNAP_DETAIL_COMPOUND(op, operation)               \
  template <Operand B>                                    \
  friend V& operator op(Update<V> a, B b) {               \
    return a.var = binary<ScalarOp::operation>(a.var, b); \
  }

#define KNAP_DETAIL_COMPARISON(op, operation)                                       \
  friend Bool operator op(Use<V> a, Compared<V> b) {                                \
    return Bool(Adopt(apply(ScalarOp::operation, b.type, {ref_of(a.var), b.ref}))); \
  }                                                                                 \
  friend Bool operator op(Compared<V, true> a, Use<V> b) {                          \
    return Bool(Adopt(apply(ScalarOp::operation, a.type, {a.ref, ref_of(b.var)}))); \
  }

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
  friend auto operator+(Use<V> a) { return binary<ScalarOp::mul>(a.var, 1); }
  friend auto operator-(Use<V> a) { return unary<ScalarOp::neg>(a.var); }
  friend auto operator~(Use<V> a) { return unary<ScalarOp::bit_not>(a.var); }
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
  friend V& operator++(Update<V> a) { return a.var += 1; }
  friend V& operator--(Update<V> a) { return a.var -= 1; }
  friend V operator++(Update<V> a, int) {
    V before = a.var;
    a.var = before + 1;
    return before;
  }
  friend V operator--(Update<V> a, int) {
    V before = a.var;
    a.var = before - 1;
    return before;
  }
};

template <class V, class Bool = Var<bool>>
struct Comparisons {
  KNAP_DETAIL_COMPARISON(==, eq)
  KNAP_DETAIL_COMPARISON(!=, ne)
  KNAP_DETAIL_COMPARISON(<, lt)
  KNAP_DETAIL_COMPARISON(<=, le)
  KNAP_DETAIL_COMPARISON(>, gt)
  KNAP_DETAIL_COMPARISON(>=, ge)
  friend Bool operator!(Use<V> a) {
    return Bool(Adopt(apply(ScalarOp::bit_not, Scalar::boolean, {ref_of(a.var)})));
  }
};

#undef KNAP_DETAIL_BINARY
#undef KNAP_DETAIL_COMPOUND
#undef KNAP_DETAIL_COMPARISON

}  // namespace knap::detail
