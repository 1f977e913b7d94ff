// The optional arguments of an array call: an operator, a destination, a span for a count, and
// options. One signature takes any of them, in that order, where overloads would need eight.
#pragma once

#include "knap/algorithms.hpp"
#include "knap/stream.hpp"

namespace knap::detail {

/// Where a call's result goes. If `out` is null, the call makes new arrays.
struct Destination {
  HostArray out;
  /// Receives the number of elements, if that depends on the data. If it is null, the call waits.
  HostArray count;
  /// The type of the result's elements, which is a tuple if the result has two arrays.
  const Layout* element;
  CallOptions options;
};

struct Results {
  std::array<UntypedSpan, 2> arrays = {};
  int64_t count = 0;
};

/// The default of an optional argument. Braces cannot be deduced, so `{mode, stream}` also arrives
/// as one.
struct Omitted {
  Omitted() = default;
  Omitted(Math mode, const Stream& stream) : options(CallOptions(mode, stream)) {}

  std::optional<CallOptions> options;
};

/// Which optional arguments a call takes besides the options.
enum Takes : uint8_t { takes_functor = 1, takes_out = 2, takes_count = 4 };

template <int Accepted, class... Given>
class Optionals {
  enum Kind : uint8_t { functor, array, option };

  template <class G>
  static constexpr Kind kind_of =
      AnyArray<G>                                                       ? array
      : std::same_as<G, Omitted> || std::convertible_to<G, CallOptions> ? option
                                                                        : functor;
  static constexpr std::array<Kind, sizeof...(Given)> kinds{kind_of<Given>...};
  // Arguments that are out of order are ignored, so that the error below is the only one.
  static constexpr bool are_in_order = std::ranges::is_sorted(kinds);
  static constexpr size_t functors = are_in_order ? std::ranges::count(kinds, functor) : 0;
  static constexpr size_t arrays = are_in_order ? std::ranges::count(kinds, array) : 0;

  static_assert(are_in_order,
                "knap: the optional arguments go in this order: a lambda, a destination, a span "
                "for the count, options");
  static_assert(functors <= ((Accepted & takes_functor) != 0 ? 1 : 0),
                "knap: an argument here is neither a destination nor an option; is there one "
                "lambda too many?");
  static_assert(arrays <= std::popcount<unsigned>(Accepted & (takes_out | takes_count)),
                "knap: this call is given too many arrays");

  template <class T, size_t N = arrays>
  struct OutElement {
    using type = ElementOf<std::tuple_element_t<functors, std::tuple<Given...>>>;
  };
  template <class T>
  struct OutElement<T, 0> {
    using type = T;
  };

 public:
  Optionals(const CallOptions& last, const Given&... given) : options(last), given_(given...) {
    (note(given), ...);
  }

  static constexpr bool has_out = arrays > 0;
  /// The destination's element type, or `T` if there is none.
  template <class T>
  using Out = typename OutElement<T>::type;
  /// The accumulator `T`, widened for the destination.
  template <class T>
  using Widened = WidenedFor<T, Out<T>>;

  /// A copy of the operator or the order, or else `fallback`.
  template <class Default>
  auto functor_or(Default fallback) const {
    if constexpr (functors > 0) {
      return std::get<0>(given_);
    } else {
      return fallback;
    }
  }

  /// For a result with one array of each `T`.
  template <class T, class... Second>
  Destination to() const {
    using Element = std::conditional_t<sizeof...(Second) == 0, T, std::tuple<T, Second...>>;
    Destination where{nullptr, nullptr, &layout_of<Element>(), options};
    if constexpr (arrays > 0) where.out = destination<Element>(std::get<functors>(given_));
    if constexpr (arrays > 1) {
      static_assert(
          holds<IndexArray<std::tuple_element_t<functors + 1, std::tuple<Given...>>>>,
          "knap: a count goes to a span of integers; for two results, give a zip of two spans");
      where.count = destination<int64_t>(std::get<functors + 1>(given_));
    }
    return where;
  }

  /// What the call returns: a `Buffer` or a pair of them, or nothing if it has a destination.
  template <int Rank, class T, class... Second>
  auto buffers([[maybe_unused]] const Results& results) const {
    if constexpr (!has_out && sizeof...(Second) == 0) {
      return Buffer<T, Rank>(results.arrays[0]);
    } else if constexpr (!has_out) {
      return std::pair(Buffer<T, Rank>(results.arrays[0]),
                       Buffer<Second, Rank>(results.arrays[1])...);
    }
  }

  /// The same for a result whose size depends on the data. With only a destination, it is that
  /// size.
  template <class... T>
  auto counted(const Results& results) const {
    if constexpr (arrays == 1) {
      return results.count;
    } else {
      return buffers<1, T...>(results);
    }
  }

  /// The same for a single value.
  template <class T>
  auto value([[maybe_unused]] const Results& results) const {
    if constexpr (!has_out) return static_cast<T>(results.count);
  }

  CallOptions options;

 private:
  template <class G>
  void note([[maybe_unused]] const G& given) {
    if constexpr (std::same_as<G, Math>) {
      options.math = given;
    } else if constexpr (std::same_as<G, Omitted>) {
      if (given.options) options.math = given.options->math, options.stream = given.options->stream;
    } else if constexpr (std::derived_from<G, Stream>) {
      options.stream = &given.knap_state();
    } else if constexpr (kind_of<G> == option) {
      options = given;
    }
  }

  std::tuple<const Given&...> given_;
};

template <Takes... Accepted, class... Given>
Optionals<(0 | ... | Accepted), Given...> optionals(const CallOptions& last,
                                                    const Given&... given) {
  return {last, given...};
}

/// A pull array that the host holds: a `Buffer`, `Span` or `Lazy`.
template <class A>
concept HostPull = OnHost<A> && PullArray<A>;

/// An array on the host whose elements cannot be positions.
template <class A>
concept NoIndexArray = OnHost<A> && !IndexArray<A>;

/// `a`, whose elements are `T`s, in the type in which they are compared with `Other`s.
template <class T, class Other, class A>
HostArray comparable(const A& a, SourceLocation here) {
  if constexpr (std::same_as<T, Other>) {
    return erased(a);
  } else {
    static_assert(holds<(Number<T> && Number<Other>)>,
                  "knap: to compare elements of these two types, give a lambda");
    using Usual = UsualRule<T, Other>;
    // C++ would make a negative number a large one.
    constexpr bool loses_sign =
        std::same_as<Usual, uint32_t> && (std::signed_integral<T> || std::signed_integral<Other>);
    return regrouped({erased(a)}, 0, layout_of<std::conditional_t<loses_sign, int64_t, Usual>>(),
                     here);
  }
}

/// The test of whether two keys are in one run. Empty for the default, which compares all members.
template <class T, class Equal>
Apply equality_of(Equal& equal) {
  if constexpr (std::same_as<Equal, Omitted>) {
    return {};
  } else {
    return applier<bool, T, T>(std::ref(equal));
  }
}

}  // namespace knap::detail
