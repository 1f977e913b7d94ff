// The interface between `Kernel` and the runtime, and the deduction of a lambda's signature.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "knap/options.hpp"
#include "knap/shape.hpp"
#include "knap/target.hpp"

namespace knap::detail {

class KernelState;

/// `trace` must create the kernel's parameters and run its lambda.
std::shared_ptr<KernelState> make_kernel(std::string name, std::function<void()> trace,
                                         Options options, int parameter_count, SourceLocation here);
std::string emit(KernelState& kernel, const Target& target, const Shape& shape, bool any_views);

template <class Signature>
Signature* signature_of(const std::function<Signature>&);

/// Stands for the parameters of a generic lambda, which cannot be deduced.
struct AutoParameters {};

template <class Lambda>
struct DeduceSignature {
  using type = void(AutoParameters*);
};

template <class Lambda>
  requires requires(Lambda lambda) { std::function(lambda); }
struct DeduceSignature<Lambda> {
  using type = std::remove_pointer_t<decltype(signature_of(std::function(std::declval<Lambda>())))>;
};

/// The function type of a lambda that is not generic.
template <class Lambda>
using SignatureOf = typename DeduceSignature<Lambda>::type;

}  // namespace knap::detail
