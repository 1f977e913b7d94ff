// Users' lambdas with their types erased, so that the library is compiled once.
#pragma once

#include <functional>

#include "knap/aggregates.hpp"
#include "knap/math.hpp"

namespace knap::detail {

template <class T>
Var<T> adopt(const Scalars& scalars) {
  return Var<T>(Adopt(scalars));
}

/// The element type for what a lambda returns, which may be a pair or a tuple of Vars.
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

template <class F, class... T>
using ResultOf =
    typename ElementFor<std::remove_cvref_t<std::invoke_result_t<F&, Var<T>&...>>>::type;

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

/// `f`, taking a `Var` of each `T` and giving a `Var<Result>`.
template <class Result, class... T, class F>
Apply applier(F f) {
  return [f = std::move(f)](const Scalars& given) mutable {
    const Scalars own = copy(given);
    std::array<size_t, sizeof...(T) + 1> starts{0, layout_of<T>().fields.size()...};
    for (size_t i = 1; i < starts.size(); ++i) starts[i] += starts[i - 1];
    const auto call = [&](Var<T>... each) { return scalars_as<Result>(f(each...)); };
    return [&]<size_t... I>(std::index_sequence<I...>) {
      return call(Var<T>(Adopt(own[starts[I]]))...);
    }(std::index_sequence_for<T...>());
  };
}

struct Callable {
  Apply apply;
  const Layout* result;
  /// For an operator: its operands may be taken in any order.
  bool commutes = false;
  /// Its code depends on nothing but its type, for which this stands.
  const void* type = nullptr;
};

template <class Result, class... T, class F>
Callable callable(F f) {
  return {applier<Result, T...>(std::move(f)), &layout_of<Result>()};
}

struct Least {
  auto operator()(const auto& a, const auto& b) const { return knap::min(a, b); }
};

struct Greatest {
  auto operator()(const auto& a, const auto& b) const { return knap::max(a, b); }
};

template <class Op, template <class> class... Standard>
inline constexpr bool is_one_of = (std::same_as<Op, Standard<void>> || ...);

template <class T, class Op>
Callable operator_on(Op& op) {
  using Plain = std::remove_const_t<Op>;
  Callable erased = callable<T, T, T>(std::ref(op));
  erased.commutes =
      Operand<T> &&
      (std::same_as<Plain, Least> || std::same_as<Plain, Greatest> ||
       is_one_of<Plain, std::plus, std::multiplies, std::bit_and, std::bit_or, std::bit_xor>);
  static constexpr char type = 0;
  if (erased.commutes) erased.type = &type;
  return erased;
}

}  // namespace knap::detail
