// Erases the types of users' lambdas, so that the library's algorithms are compiled only once.
#pragma once

#include <functional>

#include "knap/aggregates.hpp"
#include "knap/math.hpp"

namespace knap::detail {

/// A `Var` that takes over `scalars` without copying them.
template <class T>
Var<T> adopt(const Scalars& scalars) {
  return Var<T>(Adopt(scalars));
}

/// The array element type for a lambda's result, which may be a pair or a tuple of `Var`s.
template <class V>
struct ElementFor {
  using type = Held<V>;
};

template <class... V>
struct ElementFor<std::tuple<V...>> {
  using type = std::tuple<typename ElementFor<std::remove_cvref_t<V>>::type...>;
};

template <class A, class B>
struct ElementFor<std::pair<A, B>> {
  using type = std::pair<typename ElementFor<std::remove_cvref_t<A>>::type,
                         typename ElementFor<std::remove_cvref_t<B>>::type>;
};

/// For a standard function object of one type, such as `std::plus<float>`: that `Argument` type,
/// and the `Transparent` form, which also takes `Var`s.
template <class F>
struct TypedFunctor {};

#define KNAP_DETAIL_TYPED(name)       \
  template <Storable T>               \
  struct TypedFunctor<std::name<T>> { \
    using Argument = T;               \
    using Transparent = std::name<>;  \
  };
// clang-format off
KNAP_DETAIL_TYPED(plus) KNAP_DETAIL_TYPED(minus) KNAP_DETAIL_TYPED(multiplies)
KNAP_DETAIL_TYPED(divides) KNAP_DETAIL_TYPED(modulus) KNAP_DETAIL_TYPED(negate)
KNAP_DETAIL_TYPED(bit_and) KNAP_DETAIL_TYPED(bit_or) KNAP_DETAIL_TYPED(bit_xor)
KNAP_DETAIL_TYPED(bit_not) KNAP_DETAIL_TYPED(logical_and) KNAP_DETAIL_TYPED(logical_or)
KNAP_DETAIL_TYPED(logical_not) KNAP_DETAIL_TYPED(equal_to) KNAP_DETAIL_TYPED(not_equal_to)
KNAP_DETAIL_TYPED(less) KNAP_DETAIL_TYPED(less_equal) KNAP_DETAIL_TYPED(greater)
KNAP_DETAIL_TYPED(greater_equal)
#undef KNAP_DETAIL_TYPED

/// Calls a user's function on `Var`s.
template <class F, class... V>
decltype(auto) call_on_vars(F& f, V&... vars) {
  // clang-format on
  using Typed = TypedFunctor<std::remove_const_t<F>>;
  if constexpr (requires { typename Typed::Argument; }) {
    using T = typename Typed::Argument;
    using Result = decltype(f((static_cast<void>(vars), T{})...));
    return Var<Result>(typename Typed::Transparent{}(Var<T>(vars)...));
  } else if constexpr (!requires { f(vars...); }) {
    constexpr bool is_generic = std::is_class_v<F> && !requires { &F::operator(); };
    static_assert(is_generic,
                  "knap: this function is called with a Var for each array or operand; give its "
                  "parameters the type auto, as in [](auto v), and not float or int");
    static_assert(!is_generic,
                  "knap: this function cannot be called with one Var for each array or operand");
    return Var<int>();
  } else if constexpr (std::is_void_v<decltype(f(vars...))>) {
    static_assert(
        sizeof(F*) == 0,
        "knap: this lambda must return a value; to only write to arrays, launch a Kernel");
    return Var<int>();
  } else {
    return f(vars...);
  }
}

/// The element type that `F` returns when it is called with a `Var` of each `T`.
template <class F, class... T>
using ResultOf = typename ElementFor<std::remove_cvref_t<decltype(call_on_vars(
    std::declval<F&>(), std::declval<Var<T>&>()...))>>::type;

/// Converts a lambda's result to `T`, and returns the scalars.
template <class T, class V>
Scalars scalars_as(const V& value) {
  if constexpr (Storable<Held<V>>) {
    return scalars_of(Var<T>(value));
  } else {
    return [&]<size_t... I>(std::index_sequence<I...>) {
      return joined({scalars_as<std::tuple_element_t<I, T>>(std::get<I>(value))...});
    }(std::make_index_sequence<std::tuple_size_v<T>>());
  }
}

/// Erases the type of `f`, which takes a `Var` of each `T` and whose result converts to `Result`.
template <class Result, class... T, class F>
Apply applier(F f) {
  using Function = std::remove_reference_t<std::unwrap_reference_t<F>>;
  using Returned [[maybe_unused]] =
      ResultOf<Function, T...>;  // a mistake is reported from here, with less context
  return [f = std::move(f)](const Scalars& given) mutable {
    const Scalars own = copy(given);
    std::array<size_t, sizeof...(T) + 1> starts{0, layout_of<T>().fields.size()...};
    for (size_t i = 1; i < starts.size(); ++i) starts[i] += starts[i - 1];
    const auto call = [&](Var<T>... each) {
      return scalars_as<Result>(call_on_vars<Function>(f, each...));
    };
    return [&]<size_t... I>(std::index_sequence<I...>) {
      return call(Var<T>(Adopt(own[starts[I]]))...);
    }(std::index_sequence_for<T...>());
  };
}

/// A type-erased lambda, with the layout of its result.
struct Callable {
  Apply apply;
  const Layout* result;
  /// Whether this is a binary operator that is known to be commutative.
  bool commutes = false;
  /// Identifies the operator's C++ type if that type alone determines the code, so that a trace can
  /// be reused. Null otherwise.
  const void* type = nullptr;
  /// Whether this adds two values, scalar by scalar.
  bool adds = false;
};

/// Like `applier`, but returns a `Callable`.
template <class Result, class... T, class F>
Callable callable(F f) {
  return {applier<Result, T...>(std::move(f)), &layout_of<Result>()};
}

/// The operators of `minimum` and `maximum`.
struct MinOp {
  auto operator()(const auto& a, const auto& b) const { return knap::min(a, b); }
};

struct MaxOp {
  auto operator()(const auto& a, const auto& b) const { return knap::max(a, b); }
};

/// Whether `Op` is one of these standard function objects, for `T` or for any type.
template <class Op, class T, template <class> class... Standard>
inline constexpr bool is_one_of =
    ((std::same_as<Op, Standard<void>> || std::same_as<Op, Standard<T>>) || ...);

/// Erases the type of a binary operator on `T`. The result refers to `op`, which must outlive it.
template <class T, class Op>
Callable operator_on(Op& op) {
  using Plain = std::remove_const_t<Op>;
  Callable erased = callable<T, T, T>(std::ref(op));
  erased.commutes =
      Operand<T> &&
      (std::same_as<Plain, MinOp> || std::same_as<Plain, MaxOp> ||
       is_one_of<Plain, T, std::plus, std::multiplies, std::bit_and, std::bit_or, std::bit_xor>);
  erased.adds = Operand<T> && is_one_of<Plain, T, std::plus>;
  static constexpr char type = 0;
  if (erased.commutes || (Operand<T> && is_one_of<Plain, T, std::minus>)) erased.type = &type;
  return erased;
}

}  // namespace knap::detail
