// The types of arithmetic: C++'s rules, less the mixtures that are usually mistakes.
#pragma once

#include <concepts>
#include <type_traits>

#include "knap/detail/scalar.hpp"
#include "knap/vec.hpp"

namespace knap {

template <class T>
class Var;

namespace detail {

struct Promoted;

template <class T>
T held_by(const Var<T>&);

/// A `Var`, or a class derived from one.
template <class V>
concept Symbolic = requires(const V& v) { held_by(v); };

template <class V>
struct HeldBy {
  using type = V;
};
template <Symbolic V>
struct HeldBy<V> {
  using type = decltype(held_by(std::declval<const V&>()));
};
template <class V>
  requires(std::is_enum_v<V> && std::is_convertible_v<V, int>)
struct HeldBy<V> {
  using type = decltype(+V{});
};

/// `T` for a `Var<T>`, and a host type itself.
template <class V>
using Held = typename HeldBy<std::remove_cvref_t<V>>::type;

template <class T>
inline constexpr int vec_length = 0;
template <class T, int N>
inline constexpr int vec_length<Vec<T, N>> = N;

template <class V>
concept ScalarOperand = Number<Held<V>>;
template <class V>
concept HostNumber = ScalarOperand<V> && !Symbolic<V>;
template <class V>
concept VecOperand = (vec_length<Held<V>> > 0);
template <class V>
concept Operand = ScalarOperand<V> || VecOperand<V>;

template <class V>
concept SignedVar = Symbolic<V> && std::signed_integral<Held<V>> && !std::same_as<V, Promoted>;

/// The type that `a + b` is computed in.
template <class A, class B>
struct Common {
  using Usual = decltype(Held<A>{} + Held<B>{});
  static constexpr bool host_double =
      (!Symbolic<A> && std::same_as<A, double>) || (!Symbolic<B> && std::same_as<B, double>);
  static constexpr bool integer_var =
      (Symbolic<A> && std::integral<Held<A>>) || (Symbolic<B> && std::integral<Held<B>>);
  static constexpr bool narrow_var =
      (Symbolic<A> && sizeof(Held<A>) <= 4) || (Symbolic<B> && sizeof(Held<B>) <= 4);

  static_assert(!(host_double && integer_var),
                "knap: an integer Var with a host double would compute in double; write a float "
                "constant such as 0.5f, or cast<double>(v)");
  static_assert(
      !(std::unsigned_integral<Usual> && (SignedVar<A> || SignedVar<B>)),
      "knap: C++ would make this signed Var unsigned; say which is meant with cast<T>(v)");

  using type = std::conditional_t<host_double && narrow_var, float, Usual>;
};

/// As `Common`, but two operands of one type keep it, as in `?:` and `std::min`.
template <class A, class B>
struct Either : Common<A, B> {};
template <class A, class B>
  requires std::same_as<Held<A>, Held<B>>
struct Either<A, B> {
  using type = Held<A>;
};

/// What holds a result of type `T`: an `int` that no signed `Var` went into may meet unsigned.
template <class T, class... From>
using Result =
    std::conditional_t<std::same_as<T, int> && (Symbolic<From> || ...) && !(SignedVar<From> || ...),
                       Promoted, Var<T>>;

template <class To, class From>
constexpr void check_conversion() {
  static_assert(!(Real<From> && std::integral<To>),
                "knap: a float does not become an integer by itself; write cast<T>(v)");
}

}  // namespace detail
}  // namespace knap
