// `Kernel`, which `Device::launch` runs, and `emit`, which shows its generated source.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "knap/detail/kernel.hpp"
#include "knap/detail/parameters.hpp"
#include "knap/options.hpp"
#include "knap/shape.hpp"
#include "knap/target.hpp"

namespace knap {

/// A named lambda that describes the work of one work-item, as in `Kernel k{"name", lambda}`. Each
/// parameter is a `Var<T>`, a `View<T, Rank>`, or a `std::array`, `std::tuple` or struct of those.
///
/// The lambda is traced and compiled at the first launch for each device and work-group shape, so
/// it should capture by value. Any thread may launch a kernel.
template <class Signature>
class Kernel;

template <class Result, class... Parameters>
class Kernel<Result(Parameters...)> {
  static_assert(std::is_void_v<Result>, "knap: a kernel returns nothing; write to a View");
  using IsValid = std::bool_constant<detail::ValidParameters<Parameters...>>;
  template <class Lambda>
  static constexpr bool fits = requires {
    requires IsValid::value;
    requires std::invocable<Lambda&, Parameters...>;
  };

 public:
  /// Keeps `lambda`, and traces nothing yet. `name` appears in messages, profiles and generated
  /// source. Throws if `options` has more names than there are parameters, or an invalid
  /// `max_registers`.
  template <class Lambda>
  Kernel(std::string name, Lambda lambda, Options options = {}, detail::Caller here = {})
      : state_(detail::make_kernel(
            std::move(name),
            [lambda = std::move(lambda)]() mutable {
              if constexpr (fits<Lambda>) {
                auto made = detail::make_parameters<std::remove_cvref_t<Parameters>...>();
                std::apply([&](auto&... each) { lambda(std::forward<Parameters>(each)...); }, made);
              }
            },
            std::move(options), sizeof...(Parameters), here)) {
    static_assert(!IsValid::value || fits<Lambda>,
                  "knap: this lambda does not take the kernel's parameters");
  }

  /// Copies share the compiled code. A move is a copy, so a moved-from kernel stays usable.
  Kernel(const Kernel&) = default;
  Kernel& operator=(const Kernel&) = default;
  ~Kernel() = default;

  // This only turns a mistake into advice.
  template <std::invocable<Parameters...> Lambda>
  explicit Kernel(Lambda)
      KNAP_DETAIL_MISTAKE("a kernel needs a name first, as in Kernel k{\"name\", lambda}");

  // For knap's own use.
  detail::KernelState& knap_state() const { return *state_; }
  const std::shared_ptr<detail::KernelState>& knap_shared_state() const { return state_; }

 private:
  std::shared_ptr<detail::KernelState> state_;
};

template <class Lambda>
Kernel(std::string, Lambda, Options = {}) -> Kernel<detail::SignatureOf<Lambda>>;
template <class Lambda>
  requires requires(Lambda lambda) { std::function(lambda); }
Kernel(Lambda) -> Kernel<detail::SignatureOf<Lambda>>;

/// What the source from `emit` may assume about its views.
enum class Views : uint8_t {
  whole_buffers,  ///< The views are whole, distinct buffers of up to 2^30 scalars.
  any,            ///< The views may have any strides, alignment, overlap and size.
};

/// Returns the kernel's source in the language of `target`, for a launch over `Items` or `Groups`.
/// Needs no device. Throws for a mistake in the kernel, or if the kernel or the shape does not fit
/// the target.
template <class Signature>
std::string emit(const Kernel<Signature>& kernel, const Target& target, const detail::Shape& shape,
                 Views views = Views::whole_buffers) {
  return detail::emit(kernel.knap_state(), target, shape, views == Views::any);
}

}  // namespace knap
