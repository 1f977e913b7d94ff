// The typed layer between knap/arrays.hpp and the type-erased steps of library.hpp.
#pragma once

#include "knap/array_types.hpp"

namespace knap::detail {

/// Checks at compile time that the arrays can be combined element by element.
template <class A, class... Rest>
constexpr void check_side_by_side() {
  static_assert(((InKernel<A> == InKernel<Rest>) && ...),
                "knap: in a kernel, use a View parameter in place of a Buffer or Span");
  static_assert(((KindOf<A>::rank == KindOf<Rest>::rank) && ...),
                "knap: these arrays have different ranks");
  static_assert(
      sizeof...(Rest) == 0 || (PullArray<A> && ... && PullArray<Rest>),
      "knap: only pull arrays can be taken side by side; evaluate or force a push array first");
}

/// Wraps a lambda for an array of type `A`. On the host, the lambda is traced at once, so a
/// reference is enough. In a kernel, the lambda must be kept until the array is used.
template <class A, class F>
auto stored_lambda(F& f) {
  if constexpr (InKernel<A>) {
    return std::move(f);
  } else {
    return std::ref(f);
  }
}

/// `generate` with the fewest indices that `f` takes, starting from one for each `I`.
template <class... I, class F>
auto generate_with(DeviceState& device, Extents shape, F& f, SourceLocation here) {
  if constexpr (std::invocable<F&, Var<I>&...> || sizeof...(I) == max_rank) {
    using T = ResultOf<F, I...>;
    return Lazy<T, sizeof...(I)>(
        generated(device, shape, sizeof...(I), callable<T, I...>(std::ref(f)), here));
  } else {
    return generate_with<I..., int64_t>(device, shape, f, here);
  }
}

/// `transform` for any number of arrays.
template <class F, class A, class... Rest>
auto transform_all(SourceLocation here, F& f, const A& a, const Rest&... rest) {
  check_side_by_side<A, Rest...>();
  // `ResultOf`, written out so that an error in the lambda has one level less of context.
  using T = typename ElementFor<std::remove_cvref_t<decltype(call_on_vars(
      f, std::declval<Var<ElementOf<A>>&>(), std::declval<Var<ElementOf<Rest>>&>()...))>>::type;
  const Callable erased_f = callable<T, ElementOf<A>, ElementOf<Rest>...>(stored_lambda<A>(f));
  return typed<T, PullArray<A>, rank_of<A>>(
      transformed({erased(a), erased(rest)...}, erased_f, here), here);
}

/// `transform` of a tuple that holds the arrays and then the function. This cannot be inlined in
/// `transform`, whose default template arguments nvcc would then repeat on its definition.
template <class Tuple>
auto transform_tuple(SourceLocation here, const Tuple& all) {
  constexpr size_t arrays = std::tuple_size_v<Tuple> - 1;
  auto function = std::get<arrays>(all);
  return [&]<size_t... N>(std::index_sequence<N...>) {
    return detail::transform_all(here, function, std::get<N>(all)...);
  }(std::make_index_sequence<arrays>());
}

/// `zip` for any number of arrays.
template <class A, class... Rest>
auto zip_all(SourceLocation here, const A& a, const Rest&... rest) {
  check_side_by_side<A, Rest...>();
  using T = std::tuple<ElementOf<A>, ElementOf<Rest>...>;
  return typed<T, true, rank_of<A>>(
      regrouped({erased(a), erased(rest)...}, 0, layout_of<T>(), here), here);
}

template <class A, class B>
constexpr void check_same_element_type() {
  static_assert(std::same_as<ElementOf<A>, ElementOf<B>>,
                "knap: these arrays have different element types");
}

/// The default for an optional array argument. A parameter pack would be simpler, but no parameter
/// after a pack can capture the caller's line.
struct Absent {};

template <class A>
concept ArrayOrAbsent = AnyArray<A> || std::same_as<A, Absent>;

/// A tuple of references to the arguments that are not `Absent`.
template <class... Arguments>
auto without_absent(const Arguments&... arguments) {
  const auto wrapped = []<class A>(const A& argument) {
    if constexpr (std::same_as<A, Absent>) {
      return std::tuple();
    } else {
      return std::tie(argument);
    }
  };
  return std::tuple_cat(wrapped(arguments)...);
}

}  // namespace knap::detail
