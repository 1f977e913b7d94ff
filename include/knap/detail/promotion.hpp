// The result types of arithmetic. These follow C++, but reject mixtures that are usually mistakes.
#pragma once

#include <concepts>
#include <type_traits>

#include "knap/detail/scalar.hpp"
#include "knap/vec.hpp"

namespace knap {

template <class T>
class Var;

namespace detail {

struct PromotedInt;

template <class T>
T held_by(const Var<T>&);

/// A `Var`, or a class derived from one.
template <class V>
concept Symbolic = requires(const V& v) { held_by(v); };

/// At least one of the types is a `Var`, so a call on host values alone never picks a kernel
/// function.
template <class... V>
concept AnySymbolic = (Symbolic<V> || ...);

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

/// The value type of an operand: `T` for a `Var<T>`, the promoted integer for an unscoped enum, and
/// otherwise the type itself.
template <class V>
using Held = typename HeldBy<std::remove_cvref_t<V>>::type;

/// `N` for a `Vec<T, N>`, and 0 for any other type.
template <class T>
inline constexpr int vec_length = 0;
template <class T, int N>
inline constexpr int vec_length<Vec<T, N>> = N;

/// A number, as a `Var` or a host value.
template <class V>
concept ScalarOperand = Number<Held<V>>;
/// A number that is not a `Var`.
template <class V>
concept HostNumber = ScalarOperand<V> && !Symbolic<V>;
/// A `Vec`, as a `Var` or a host value.
template <class V>
concept VecOperand = (vec_length<Held<V>> > 0);
/// A number or a `Vec`, as a `Var` or a host value.
template <class V>
concept Operand = ScalarOperand<V> || VecOperand<V>;

/// A number or a `Vec` that is not a `Var`.
template <class V>
concept HostOperand = Operand<V> && !Symbolic<V>;

/// `Var<T>` if any of `Like` is a `Var`, and otherwise `T`. For code that serves both sides.
template <class T, class... Like>
using VarIf = std::conditional_t<AnySymbolic<Like...>, Var<T>, T>;

/// A `Var` that must not be converted to unsigned implicitly.
template <class V>
concept SignedVar = Symbolic<V> && std::signed_integral<Held<V>> && !std::same_as<V, PromotedInt>;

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

/// Like `Common`, but two operands of one type keep that type, as in `?:` and `std::min`.
template <class A, class B>
struct SameOrCommon : Common<A, B> {};
template <class A, class B>
  requires std::same_as<Held<A>, Held<B>>
struct SameOrCommon<A, B> {
  using type = Held<A>;
};

/// The class of a result of type `T` with operands of the types `From`. An `int` that comes from no
/// signed `Var` is a `PromotedInt`, which may be mixed with unsigned operands.
template <class T, class... From>
using Result =
    std::conditional_t<std::same_as<T, int> && (Symbolic<From> || ...) && !(SignedVar<From> || ...),
                       PromotedInt, Var<T>>;

/// Rejects an implicit conversion from a float to an integer.
template <class To, class From>
constexpr void check_conversion() {
  static_assert(!(Real<From> && std::integral<To>),
                "knap: a float does not become an integer by itself; write cast<T>(v)");
}

}  // namespace detail
}  // namespace knap
