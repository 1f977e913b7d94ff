// The type-erased interface to `Tape`, which src/library/tape implements.
#pragma once

#include "knap/arrays.hpp"
#include "knap/stream.hpp"

namespace knap::detail {

class TapeState;

/// A `Buffer` or a `Span` of any type.
struct TapeInput {
  template <class T, int Rank>
  TapeInput(const Span<T, Rank>& span) : array(erased(span)) {}

  operator HostArray() const { return array; }

  HostArray array;
};

/// From the inputs and the outputs' gradients to the inputs' gradients.
using ErasedBackwards = std::function<std::vector<HostArray>(const std::vector<UntypedSpan>&)>;

std::shared_ptr<TapeState> new_tape(StreamRef where, SourceLocation here);
void run_on_tape(TapeState& tape, const std::vector<HostArray>& inputs,
                 const std::function<void()>& work);
void run_steps(TapeState& tape, int64_t count, const std::function<void(int64_t)>& step,
               SourceLocation here);
void run_custom(TapeState& tape, const std::vector<HostArray>& inputs,
                const std::vector<HostArray>& outputs, const std::function<void()>& forwards,
                ErasedBackwards backwards, SourceLocation here);
/// A null cotangent is 1, for an output of one float.
std::vector<UntypedSpan> gradients_on_tape(TapeState& tape, const HostArray& output,
                                           const HostArray& cotangent,
                                           const std::vector<HostArray>& inputs,
                                           SourceLocation here);
/// The sum over several outputs. An input that they do not depend on gets zeros, unless that is so
/// for all.
std::vector<UntypedSpan> gradients_of_outputs(TapeState& tape,
                                              const std::vector<HostArray>& outputs,
                                              const std::vector<HostArray>& cotangents,
                                              const std::vector<HostArray>& inputs,
                                              SourceLocation here);
UntypedSpan detached_array(const HostArray& a, CallOptions options);

/// A tuple of arrays as it is, or else a tuple of the one.
template <class A>
auto as_tuple_of_arrays(const A& a) {
  if constexpr (AnyArray<A>) {
    return std::tie(a);
  } else {
    return std::apply([](const auto&... each) { return std::tie(each...); }, a);
  }
}

template <class Arrays>
std::vector<HostArray> erased_each(const Arrays& arrays) {
  return std::apply([](const auto&... each) { return std::vector<HostArray>{erased(each)...}; },
                    as_tuple_of_arrays(arrays));
}

template <class A>
concept HostSpan = OnHost<A> && requires(const A& a) { a.knap_span(); };

template <class A>
using ReadOnly = Span<const ElementOf<A>, rank_of<A>>;

template <class Arrays>
constexpr void check_spans() {
  []<class... A>(std::type_identity<std::tuple<const A&...>>) {
    static_assert((HostSpan<A> && ...),
                  "knap: a tape takes a Buffer or a Span here, or std::tie of several; evaluate a "
                  "lazy array first");
  }(std::type_identity<decltype(as_tuple_of_arrays(std::declval<const Arrays&>()))>());
}

/// One buffer, or a tuple of them if `inputs` is a tuple.
template <class Inputs>
auto typed_gradients(const Inputs& inputs, const std::vector<UntypedSpan>& spans) {
  if constexpr (AnyArray<Inputs>) {
    return Buffer<ElementOf<Inputs>, rank_of<Inputs>>(spans[0]);
  } else {
    auto next = spans.begin();
    return std::apply(
        [&](const auto&... each) { return std::tuple{typed_gradients(each, {*next++})...}; },
        inputs);
  }
}

template <class F, class... In, class... Out>
ErasedBackwards erased_backwards(F backwards, std::tuple<const In&...> /*inputs*/,
                                 std::tuple<const Out&...> /*outputs*/) {
  return [backwards = std::move(backwards)](const std::vector<UntypedSpan>& spans) {
    auto next = spans.begin();
    const std::tuple<ReadOnly<In>..., ReadOnly<Out>...> arguments{ReadOnly<In>(*next++)...,
                                                                  ReadOnly<Out>(*next++)...};
    const auto shares = std::apply(backwards, arguments);
    []<class... Share>(std::tuple<const Share&...>) {
      static_assert(
          std::same_as<std::tuple<ElementOf<Share>...>, std::tuple<ElementOf<In>...>>,
          "knap: a custom rule returns an array for each input, with that input's type of element");
    }(as_tuple_of_arrays(shares));
    return erased_each(shares);
  };
}

}  // namespace knap::detail
