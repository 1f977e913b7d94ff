// How the arguments of a `Function` are flattened into scalars and views.
#pragma once

#include <span>
#include <vector>

#include "knap/detail/parameters.hpp"

namespace knap::detail {

/// Appends the scalars or views of one argument. `mode` holds the flags that all of them get.
template <class T>
void pass_to_function(std::vector<CallArgument>& passed, const Var<T>& value, CallArgument mode) {
  for (const ScalarRef ref : scalars_of(value)) passed.emplace_back(mode).ref = ref;
}

template <class T, int Rank>
void pass_to_function(std::vector<CallArgument>& passed, const View<T, Rank>& view,
                      CallArgument mode) {
  passed.emplace_back(mode).view = view.knap_id();
}

template <class Whole>
void pass_to_function(std::vector<CallArgument>& passed, const Whole& whole, CallArgument mode) {
  const auto pass_all = [&](const auto&... each) { (pass_to_function(passed, each, mode), ...); };
  if constexpr (requires { std::tuple_size<Whole>::value; }) {
    std::apply(pass_all, whole);
  } else {
    std::apply(pass_all, tie_members<member_count<Whole>()>(whole));
  }
}

/// The flags for a parameter that is declared with the type `P`.
template <class P>
inline constexpr CallArgument mode_of{
    .assigned = std::is_reference_v<P> && !std::is_const_v<std::remove_reference_t<P>>,
    .is_reference = std::is_reference_v<P>};

template <class... T>
using OneOrTuple =
    std::conditional_t<sizeof...(T) == 1, std::tuple_element_t<0, std::tuple<T..., void>>,
                       std::tuple<T...>>;

/// `rule` takes the arguments and then the seeds.
SharedFunction with_users_rule(FunctionBody body, RuleDirection direction, SharedFunction rule,
                               bool is_tested);

/// Marks the end of a function's parameters and the start of its body.
void begin_function_body();
/// Throws if the body has assigned to a `View&` parameter, since that cannot change the caller's
/// view.
void check_views_kept(std::span<const CallArgument> before, std::span<const CallArgument> after);

}  // namespace knap::detail
