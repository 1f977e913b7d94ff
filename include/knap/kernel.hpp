#pragma once

#include <functional>
#include <memory>
#include <string>

#include "knap/detail/parameters.hpp"
#include "knap/options.hpp"
#include "knap/shape.hpp"
#include "knap/target.hpp"

namespace knap {
namespace detail {

class KernelState;

std::shared_ptr<KernelState> make_kernel(std::string name, std::function<void()> trace,
                                         Options options, int parameter_count, SourceLocation here);
std::string emit(KernelState& kernel, const Target& target, const Shape& shape, bool any_views);

template <class Signature>
Signature* signature_of(const std::function<Signature>&);

template <class Lambda>
struct Deduce {
  static_assert(
      requires(Lambda lambda) { std::function(lambda); },
      "knap: give each of the lambda's parameters a type, such as View<float>, not auto");
  using type = std::remove_pointer_t<decltype(signature_of(std::function(std::declval<Lambda>())))>;
};

template <class Lambda>
using SignatureOf = typename Deduce<Lambda>::type;

}  // namespace detail

/// A named lambda to launch. It is traced and compiled at its first launch for each device and
/// group shape, so it should capture by value. Copies share what has been compiled.
template <class Signature>
class Kernel;

template <class Result, class... Parameters>
class Kernel<Result(Parameters...)> {
  static_assert(std::is_void_v<Result>, "knap: a kernel returns nothing; write to a View");

 public:
  /// The name appears in messages, profiles and generated source.
  template <std::invocable<Parameters...> Lambda>
  Kernel(std::string name, Lambda lambda, Options options = {},
         detail::SourceLocation here = detail::SourceLocation::current())
      : state_(detail::make_kernel(
            std::move(name),
            [lambda = std::move(lambda)]() mutable {
              auto made = detail::make_parameters<std::remove_cvref_t<Parameters>...>();
              std::apply([&](auto&... each) { lambda(std::forward<Parameters>(each)...); }, made);
            },
            std::move(options), sizeof...(Parameters), here)) {}

  // No move: a kernel that has been moved from stays usable.
  Kernel(const Kernel&) = default;
  Kernel& operator=(const Kernel&) = default;
  ~Kernel() = default;

  detail::KernelState& knap_state() const { return *state_; }
  const std::shared_ptr<detail::KernelState>& knap_shared_state() const { return state_; }

 private:
  std::shared_ptr<detail::KernelState> state_;
};

template <class Lambda>
Kernel(std::string, Lambda, Options = {}) -> Kernel<detail::SignatureOf<Lambda>>;

/// What emitted source may take for granted about the views that it is given.
enum class Views : uint8_t {
  whole_buffers,  ///< as a launch on distinct buffers of up to 2^30 scalars would find
  any,            ///< nothing: any strides, alignment, overlap and size
};

/// The kernel's source in the target's language. No device is needed.
template <class Signature>
std::string emit(const Kernel<Signature>& kernel, const Target& target, const detail::Shape& shape,
                 Views views = Views::whole_buffers) {
  return detail::emit(kernel.knap_state(), target, shape, views == Views::any);
}

}  // namespace knap
