#pragma once

#include <memory>
#include <string>

#include "knap/control.hpp"
#include "knap/kernel.hpp"

namespace knap {
namespace detail {

/// `mode` says how the parameter is declared.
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

template <class P>
inline constexpr CallArgument mode_of{
    .assigned = std::is_reference_v<P> && !std::is_const_v<std::remove_reference_t<P>>,
    .is_reference = std::is_reference_v<P>};

/// Comes between a function's parameters and its body.
void begin_function_body();
/// Throws if the body has assigned to a `View&`, which could not reach the caller's.
void check_views_kept(std::span<const CallArgument> before, std::span<const CallArgument> after);

}  // namespace detail

/// A real device function, for where inlining a helper at every call costs too much. It takes what
/// a kernel takes; a `Var<T>&` parameter refers to the caller's variable or element, as in C++.
template <class Signature>
class Function;

template <class Result, class... Parameters>
class Function<Result(Parameters...)> {
  using Value = detail::Held<Result>;
  using Copy = std::conditional_t<std::is_reference_v<Result>, const Var<Value>, Var<Value>>;
  using Returned = std::conditional_t<std::is_void_v<Result>, void, Copy>;

 public:
  template <std::invocable<Parameters...> Lambda>
  Function(std::string name, Lambda lambda, detail::Origin origin = detail::Origin::user)
      : body_(std::make_shared<const detail::FunctionBody>(detail::FunctionBody{
            std::move(name), result_layout(),
            [lambda = std::move(lambda)]() mutable { trace(lambda); }, origin})) {}

  /// Records a call. A reference is returned as a copy, which therefore cannot be assigned to.
  Returned operator()(Parameters... arguments,
                      detail::SourceLocation here = detail::SourceLocation::current()) const {
    detail::at(here);
    const detail::Scalars results = detail::call(body_, passed(arguments...));
    if constexpr (!std::is_void_v<Result>) return Var<Value>(detail::Adopt(results));
  }

  const detail::SharedFunction& knap_body() const { return body_; }

 private:
  static const detail::Layout* result_layout() {
    if constexpr (std::is_void_v<Result>) {
      return nullptr;
    } else {
      return &detail::layout_of<Value>();
    }
  }

  static std::vector<detail::CallArgument> passed(const std::remove_cvref_t<Parameters>&... each) {
    std::vector<detail::CallArgument> all;
    (detail::pass_to_function(all, each, detail::mode_of<Parameters>), ...);
    return all;
  }

  template <class Lambda>
  static void trace(Lambda& lambda) {
    auto made = detail::make_parameters<std::remove_cvref_t<Parameters>...>();
    std::apply(
        [&](auto&... each) {
          const std::vector<detail::CallArgument> given = passed(each...);
          detail::begin_function_body();
          if constexpr (std::is_void_v<Result>) {
            lambda(std::forward<Parameters>(each)...);
            return_();
          } else {
            return_(lambda(std::forward<Parameters>(each)...));
          }
          // NOLINTNEXTLINE(bugprone-use-after-move): a Var or a View is the same after a move
          detail::check_views_kept(given, passed(each...));
        },
        made);
  }

  detail::SharedFunction body_;
};

template <class Lambda>
Function(std::string, Lambda) -> Function<detail::SignatureOf<Lambda>>;

}  // namespace knap
