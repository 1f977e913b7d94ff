// `Function`, a device function that kernels call instead of inlining.
#pragma once

#include <memory>
#include <string>

#include "knap/control.hpp"
#include "knap/detail/apply.hpp"
#include "knap/detail/function.hpp"
#include "knap/kernel.hpp"

namespace knap {

/// Whether the check device compares a function's own rule with differences of the function.
enum class RuleCheck : uint8_t {
  differences,  ///< Compares them at each use of the rule.
  none,         ///< For a rule that is not meant to be the true derivative.
};

/// A device function, defined as in `Function f{"name", lambda}`. Use one where inlining a helper
/// at every call would cost too much. The lambda takes the same parameter types as a kernel, and
/// may return a value. A `Var<T>&` parameter refers to the caller's variable or element, as in C++.
///
/// A function is still inlined if it uses ids, `Shared`, barriers or subgroup operations.
template <class Signature>
class Function;

template <class Result, class... Parameters>
class Function<Result(Parameters...)> {
  static_assert(detail::holds<detail::ValidParameters<Parameters...>>,
                "knap: a Function takes the parameters that a kernel does");
  using Value = detail::Held<Result>;
  using Copy = std::conditional_t<std::is_reference_v<Result>, const Var<Value>, Var<Value>>;
  using Returned = std::conditional_t<std::is_void_v<Result>, void, Copy>;

 public:
  /// Keeps `lambda`, which is traced when a kernel calls the function. `name` appears in messages
  /// and in generated source. `origin` is for knap's own use.
  template <std::invocable<Parameters...> Lambda>
  Function(std::string name, Lambda lambda, detail::Origin origin = detail::Origin::user)
      : body_(std::make_shared<const detail::FunctionBody>(detail::FunctionBody{
            std::move(name), result_layout(),
            [lambda = std::move(lambda)]() mutable { trace(lambda); }, origin})) {}

  /// Calls the function from a kernel. A returned reference becomes a const copy, which cannot be
  /// assigned to. Throws outside a kernel, if the function calls itself, or if the function assigns
  /// to a `View&` parameter.
  Returned operator()(Parameters... arguments, detail::Caller here = {}) const {
    detail::at(here);
    const detail::Scalars results = detail::call(body_, passed(arguments...));
    if constexpr (!std::is_void_v<Result>) return Var<Value>(detail::Adopt(results));
  }

  /// The same function, whose derivative in diff.hpp is `rule` and not that of its
  /// body. `rule(arguments..., tangents...)` returns the result's tangent. The function must take
  /// only `Var`s, and assign to none.
  template <class Rule>
  Function with_jvp(Rule rule, RuleCheck check = RuleCheck::differences) const {
    return with_rule<Var<Value>, std::remove_cvref_t<Parameters>...>(detail::jvp_rule,
                                                                     std::move(rule), check);
  }
  /// As `with_jvp`, where `rule(arguments..., cotangent)` returns the argument's cotangent, or a
  /// `std::tuple` of one for each argument. Either rule serves both modes.
  template <class Rule>
  Function with_vjp(Rule rule, RuleCheck check = RuleCheck::differences) const {
    using All = detail::OneOrTuple<detail::Held<std::remove_cvref_t<Parameters>>...>;
    return with_rule<Var<All>, Var<Value>>(detail::vjp_rule, std::move(rule), check);
  }

  // For knap's own use.
  const detail::SharedFunction& knap_body() const { return body_; }

 private:
  template <class Gives, class... Seeds, class Rule>
  Function with_rule(detail::RuleDirection direction, Rule rule, RuleCheck check) const {
    static_assert(((detail::Symbolic<std::remove_cvref_t<Parameters>> &&
                    !detail::mode_of<Parameters>.assigned) &&
                   ...),
                  "knap: a Function with a rule takes only Vars, by value or by const reference");
    const Function<Gives(std::remove_cvref_t<Parameters>..., Seeds...)> traced(
        body_->name + "_rule",
        [rule = std::move(rule)](std::remove_cvref_t<Parameters>... arguments,
                                 Seeds... seeds) mutable {
          return Gives(
              detail::Adopt(detail::scalars_as<detail::Held<Gives>>(rule(arguments..., seeds...))));
        });
    Function ruled = *this;
    ruled.body_ = detail::with_users_rule(*body_, direction, traced.knap_body(),
                                          check == RuleCheck::differences);
    return ruled;
  }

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
