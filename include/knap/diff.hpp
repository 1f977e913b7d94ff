// Derivatives inside a kernel, and a `Tape` for whole programs. docs/gradients.md has the
// conventions at kinks.
//
// In a kernel, each call takes a function `f` of one argument, which may be a number, a vector, a
// matrix, a struct or a tuple. What `f` captures is held constant. It may branch, loop, call
// `Function`s, and use `Local` arrays that it declares. The calls nest, which gives higher
// derivatives. Members that are not floats have a derivative of 0.
//
// A call throws, at the line in `f`, if something there cannot be differentiated. It also throws if
// `f` does not use its argument, or if the argument or the result has no floats.
//
// `knap/knap.hpp` does not include this header.
#pragma once

#include "knap/detail/diff.hpp"
#include "knap/detail/tape.hpp"
#include "knap/function.hpp"

namespace knap {

/// Forward mode: `f(x)`, and how fast it changes as `x` moves along `tangent`.
template <class F, class X, class Tangent>
auto jvp(F f, const X& x, const Tangent& tangent, detail::Caller here = {}) {
  using namespace detail;
  const auto [value, slope] =
      push_forward(erased_function<F, X>(f), scalars_at<PointOf<X>>(x, here),
                   scalars_at<PointOf<X>>(tangent, here));
  return std::pair(adopt<ValueAt<F, X>>(value), adopt<ValueAt<F, X>>(slope));
}

/// Reverse mode: `f(x)`, and the gradient in `x` of its dot product with `cotangent`.
template <class F, class X, class Cotangent>
auto vjp(F f, const X& x, const Cotangent& cotangent, detail::Caller here = {}) {
  using namespace detail;
  const auto [value, slope] = pull_back(erased_function<F, X>(f), scalars_at<PointOf<X>>(x, here),
                                        scalars_at<ValueAt<F, X>>(cotangent, here));
  return std::pair(adopt<ValueAt<F, X>>(value), adopt<PointOf<X>>(slope));
}

/// `f(x)`, which is one float, and its gradient, which has the type of `x`.
template <class F, class X>
auto value_and_grad(F f, const X& x, detail::Caller here = {}) {
  using Value = detail::ValueAt<F, X>;
  if constexpr (detail::is_one_float<Value>()) return knap::vjp(std::move(f), x, Value(1), here);
}

/// The gradient alone.
template <class F, class X>
auto grad(F f, const X& x, detail::Caller here = {}) {
  if constexpr (detail::is_one_float<detail::ValueAt<F, X>>())
    return knap::value_and_grad(std::move(f), x, here).second;
}

/// The same value, which derivatives treat as a constant.
template <class T>
Var<T> detach(const Var<T>& value, detail::Caller here = {}) {
  detail::at(here);
  return detail::adopt<T>(detail::detached(detail::scalars_of(value)));
}

/// A copy of the elements, which a tape treats as constants.
template <detail::OnHost A>
Buffer<detail::ElementOf<A>, detail::rank_of<A>> detach(const A& a,
                                                        detail::CallOptions options = {}) {
  return Buffer<detail::ElementOf<A>, detail::rank_of<A>>(
      detail::detached_array(detail::erased(a), options));
}

/// Runs launches, array calls and copies, and can then give the gradient of what they computed.
///
///     Tape tape(dev, {weights}, [&] {
///       dev.launch(model, Items{n}, weights, y);
///       sum(y * y, loss);
///     });
///     Buffer<float> slope = tape.gradient(loss, weights);
///
/// Any buffer may be overwritten, during the tape or after it, since the tape first copies what it
/// needs. Where a member takes several arrays as one argument, pass `std::tie(a, b)`.
class Tape {
 public:
  /// Calls `work` once. Gradients are by the contents that `inputs` have now. Throws if `work`
  /// takes a float that depends on them to the host or to another library, if another thread uses
  /// one, or if `work` records, replays or makes a tape.
  Tape(const Device& device, std::initializer_list<detail::TapeInput> inputs,
       const std::function<void()>& work, detail::Caller here = {})
      : Tape(device.main_stream(), inputs, work, here) {}
  /// The same, with gradients computed on `stream`. The work chooses its own streams.
  Tape(const Stream& stream, std::initializer_list<detail::TapeInput> inputs,
       const std::function<void()>& work, detail::Caller here = {})
      : stream_(stream),
        state_(detail::new_tape({stream_.device().knap_state(), &stream_.knap_state()}, here)) {
    detail::run_on_tape(*state_, {inputs.begin(), inputs.end()}, work);
  }

  /// Copies refer to the same tape. A move is a copy, so a moved-from tape stays usable.
  Tape(const Tape&) = default;
  Tape& operator=(const Tape&) = default;
  ~Tape() = default;

  /// The gradient of `loss`, which is one float, as the work left it. The result is a buffer of the
  /// input's type and shape, or a tuple of those. Throws if the loss does not depend on an input,
  /// or if the way from one passes through something that has no derivative.
  template <class T, int Rank, class Inputs>
  auto gradient(const Span<T, Rank>& loss, const Inputs& inputs, detail::Caller here = {}) const {
    detail::check_spans<Inputs>();
    static_cast<void>(detail::is_one_float<std::remove_const_t<T>>());
    return detail::typed_gradients(inputs,
                                   detail::gradients_on_tape(*state_, detail::erased(loss), nullptr,
                                                             detail::erased_each(inputs), here));
  }

  /// The gradient of the dot product of `output` with `cotangent`, which has the same shape.
  template <class T, int Rank, class Inputs>
  auto vjp(const Span<T, Rank>& output,
           const std::type_identity_t<Lazy<std::remove_const_t<T>, Rank>>& cotangent,
           const Inputs& inputs, detail::Caller here = {}) const {
    detail::check_spans<Inputs>();
    return detail::typed_gradients(
        inputs,
        detail::gradients_on_tape(*state_, detail::erased(output), detail::erased(cotangent),
                                  detail::erased_each(inputs), here));
  }

  /// For the tape's work: calls `step(i)` for each `i` below `count`. The tape then keeps about
  /// `2 * log2(count)` copies of the state and not one for each step, and queues the steps' work a
  /// few more times. It never calls `step` again.
  void steps(int64_t count, const std::function<void(int64_t)>& step,
             detail::Caller here = {}) const {
    detail::run_steps(*state_, count, step, here);
  }

  /// For the tape's work: calls `forwards`, which may use any library to compute all of `outputs`
  /// from `inputs`. Each gradient then calls `backwards` with read-only spans: the inputs as they
  /// were, and the outputs' gradients. It returns an array with each input's gradient, or a tuple
  /// of them. It must not refer to variables that are gone by then.
  template <class Inputs, class Outputs, class Backwards>
  void custom(const Inputs& inputs, const Outputs& outputs, const std::function<void()>& forwards,
              Backwards backwards, detail::Caller here = {}) const {
    using namespace detail;
    check_spans<Inputs>();
    check_spans<Outputs>();
    run_custom(*state_, erased_each(inputs), erased_each(outputs), forwards,
               erased_backwards(std::move(backwards), as_tuple_of_arrays(inputs),
                                as_tuple_of_arrays(outputs)),
               here);
  }

 private:
  Stream stream_;
  std::shared_ptr<detail::TapeState> state_;
};

}  // namespace knap
