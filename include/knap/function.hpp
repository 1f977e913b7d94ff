#pragma once

#include <memory>
#include <string>

#include "knap/control.hpp"
#include "knap/kernel.hpp"

namespace knap {
namespace detail {

template <class T>
void pass_to_function(std::vector<Passed>& passed, const Var<T>& value, bool assigned) {
  for (const Place place : places_of(value))
    passed.push_back({.place = place, .assigned = assigned});
}

template <class T, int Rank>
void pass_to_function(std::vector<Passed>& passed, const View<T, Rank>& view, bool) {
  passed.push_back({.view = view.knap_id()});
}

template <class Whole>
void pass_to_function(std::vector<Passed>& passed, const Whole& whole, bool assigned) {
  const auto pass_all = [&](const auto&... each) {
    (pass_to_function(passed, each, assigned), ...);
  };
  if constexpr (requires { std::tuple_size<Whole>::value; }) {
    std::apply(pass_all, whole);
  } else {
    std::apply(pass_all, tie_members<member_count<Whole>()>(whole));
  }
}

template <class P>
inline constexpr bool is_output =
    std::is_lvalue_reference_v<P> && !std::is_const_v<std::remove_reference_t<P>>;

/// Tells the tracer which variables a return hands back beside its value.
void set_outputs(std::span<const Passed> parameters);

}  // namespace detail

/// A real device function, for where inlining a helper at every call costs too much. It takes what
/// a kernel takes; a `Var<T>&` parameter is copied in at the call and out at the return.
template <class Signature>
class Function;

template <class Result, class... Parameters>
class Function<Result(Parameters...)> {
  using Value = detail::Held<Result>;

 public:
  template <std::invocable<Parameters...> Lambda>
  Function(std::string name, Lambda lambda, detail::Origin origin = detail::Origin::user)
      : body_(std::make_shared<const detail::FunctionBody>(detail::FunctionBody{
            std::move(name), result_layout(),
            [lambda = std::move(lambda)]() mutable { trace(lambda); }, origin})) {}

  /// Records a call.
  auto operator()(Parameters... arguments, detail::Here here = detail::Here::current()) const {
    detail::at(here);
    const detail::Places results = detail::call(body_, passed(arguments...));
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

  static std::vector<detail::Passed> passed(const std::remove_cvref_t<Parameters>&... each) {
    std::vector<detail::Passed> all;
    (detail::pass_to_function(all, each, detail::is_output<Parameters>), ...);
    return all;
  }

  template <class Lambda>
  static void trace(Lambda& lambda) {
    auto made = detail::make_parameters<std::remove_cvref_t<Parameters>...>();
    std::apply(
        [&](auto&... each) {
          detail::set_outputs(passed(each...));
          if constexpr (std::is_void_v<Result>) {
            lambda(std::forward<Parameters>(each)...);
            return_();
          } else {
            return_(lambda(std::forward<Parameters>(each)...));
          }
        },
        made);
  }

  detail::SharedFunction body_;
};

template <class Lambda>
Function(std::string, Lambda) -> Function<detail::SignatureOf<Lambda>>;

}  // namespace knap
