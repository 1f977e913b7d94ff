// How each kind of kernel parameter is created during tracing, and what a launch may pass for it.
#pragma once

#include <tuple>
#include <utility>

#include "knap/buffer.hpp"
#include "knap/detail/kernel.hpp"
#include "knap/view.hpp"

namespace knap::detail {

/// Collects a launch's arguments in order.
class Arguments;
void add_value(Arguments& arguments, const Layout& layout, const void* value);
void add_view(Arguments& arguments, const Layout& layout, const UntypedSpan& span, bool writable);
[[noreturn]] void argument_out_of_range(const Arguments& arguments, Scalar type);

template <class T>
inline constexpr bool always_false = false;

/// `make()` creates a parameter of type `P` during tracing, and `pass()` adds its argument to a
/// launch.
template <class P>
struct Parameter {
  static_assert(!Storable<P>, "knap: a kernel takes a value as a Var; write Var<int>, and not int");
  static_assert(holds<Storable<P>>,
                "knap: a kernel's parameter is a Var<T>, a View<T>, or a struct, std::array or "
                "std::tuple of those; write View<float> for a pointer, a container or a Buffer");
  /// Lets callers stop here, so that the message above is not buried.
  using Invalid = void;
};

template <std::same_as<AutoParameters> P>
struct Parameter<P*> {
  static_assert(always_false<P>,
                "knap: give each of the lambda's parameters a type, such as View<float>, not auto");
  using Invalid = void;
};

template <class... P>
concept ValidParameters =
    (!requires { typename Parameter<std::remove_cvref_t<P>>::Invalid; } && ...);

template <class T>
struct Parameter<Var<T>> {
  static Var<T> make() { return Var<T>(Adopt(value_parameter(layout_of<T>()))); }

  template <class Given>
  static void pass(Arguments& arguments, const Given& given) {
    static_assert(std::is_convertible_v<const Given&, T>,
                  "knap: this argument does not convert to the type of the kernel's Var parameter");
    if constexpr (std::is_convertible_v<const Given&, T>) {
      check_conversion<T, Given>();
      const T value = static_cast<T>(given);
      if constexpr (std::integral<T> && std::integral<Given>) {
        if (std::cmp_not_equal(+value, +given)) argument_out_of_range(arguments, scalar<T>);
      }
      add_value(arguments, layout_of<T>(), &value);
    }
  }
};

template <class T, int Rank>
struct Parameter<View<T, Rank>> {
  using Element = std::remove_const_t<T>;

  static View<T, Rank> make() {
    return {view_parameter(layout_of<Element>(), Rank, !std::is_const_v<T>),
            SourceLocation::current()};
  }

  template <class Given>
  static void pass(Arguments& arguments, const Given& given) {
    if constexpr (requires { given.knap_span(); }) {
      static_assert(std::is_convertible_v<const Given&, Span<T, Rank>>,
                    "knap: a View parameter takes a Buffer or Span of the same element type and "
                    "rank, which is not const if the View is not");
      add_view(arguments, layout_of<Element>(), given.knap_span(), !std::is_const_v<T>);
    } else {
      static_assert(always_false<Given>,
                    "knap: a View parameter takes a Buffer or Span; write dev.upload(v) for host "
                    "data, or evaluate(a) for a lazy array");
    }
  }
};

template <class P, size_t N>
  requires(!Storable<P>)
struct Parameter<std::array<P, N>> {
  static std::array<P, N> make() {
    return []<size_t... I>(std::index_sequence<I...>) {
      return std::array<P, N>{(static_cast<void>(I), Parameter<P>::make())...};
    }(std::make_index_sequence<N>());
  }

  template <class Given>
  static void pass(Arguments& arguments, const std::array<Given, N>& given) {
    for (const Given& each : given) Parameter<P>::pass(arguments, each);
  }
};

/// Converts to any type, to count the members of an aggregate.
struct ConvertsToAny {
  template <class T>
  operator T() const;
};

/// The largest number of initialisers that `Struct` accepts. Too few can also fail, because a
/// `View` has no default constructor.
template <class Struct, class... Members>
consteval size_t member_count() {
  constexpr bool fits = requires { Struct{Members{}...}; };
  constexpr bool another_fits = requires { Struct{Members{}..., ConvertsToAny{}}; };
  if constexpr ((fits && !another_fits) || sizeof...(Members) > 12) {
    return sizeof...(Members);
  } else {
    return member_count<Struct, Members..., ConvertsToAny>();
  }
}

#define KNAP_DETAIL_TIE(count, ...)    \
  if constexpr (N == (count)) {        \
    const auto& [__VA_ARGS__] = whole; \
    return std::tie(__VA_ARGS__);      \
  } else

/// References to the `N` members of a struct or a tuple.
template <size_t N, class Struct>
auto tie_members(const Struct& whole) {
  KNAP_DETAIL_TIE(1, a)
  KNAP_DETAIL_TIE(2, a, b)
  KNAP_DETAIL_TIE(3, a, b, c)
  KNAP_DETAIL_TIE(4, a, b, c, d)
  KNAP_DETAIL_TIE(5, a, b, c, d, e)
  KNAP_DETAIL_TIE(6, a, b, c, d, e, f)
  KNAP_DETAIL_TIE(7, a, b, c, d, e, f, g)
  KNAP_DETAIL_TIE(8, a, b, c, d, e, f, g, h)
  KNAP_DETAIL_TIE(9, a, b, c, d, e, f, g, h, i)
  KNAP_DETAIL_TIE(10, a, b, c, d, e, f, g, h, i, j)
  KNAP_DETAIL_TIE(11, a, b, c, d, e, f, g, h, i, j, k)
  KNAP_DETAIL_TIE(12, a, b, c, d, e, f, g, h, i, j, k, l)
  static_assert(always_false<Struct>,
                "knap: a struct of views has 1 to 12 members; nest them for more");
}
#undef KNAP_DETAIL_TIE

/// A struct or tuple parameter, whose members are created and passed in order.
template <class Whole, class Tied>
struct ByMember;

template <class Whole, class... P>
struct ByMember<Whole, std::tuple<const P&...>> {
  static Whole make() { return Whole{Parameter<P>::make()...}; }

  template <class Given>
  static void pass(Arguments& arguments, const Given& given) {
    std::apply([&](const auto&... each) { (Parameter<P>::pass(arguments, each), ...); },
               tie_members<sizeof...(P)>(given));
  }
};

template <class... P>
struct Parameter<std::tuple<P...>> : ByMember<std::tuple<P...>, std::tuple<const P&...>> {};

template <class Struct>
  requires(std::is_aggregate_v<Struct> && std::is_class_v<Struct> && !Storable<Struct> &&
           !requires { std::tuple_size<Struct>::value; })
struct Parameter<Struct>
    : ByMember<Struct, decltype(tie_members<member_count<Struct>()>(std::declval<Struct>()))> {};

/// Creates a lambda's parameters from first to last, whatever the compiler's order of evaluation
/// is.
template <class... P>
std::tuple<P...> make_parameters() {
  return []<int... Position>(std::integer_sequence<int, Position...>) {
    return std::tuple<P...>{(begin_parameter(Position), Parameter<P>::make())...};
  }(std::make_integer_sequence<int, sizeof...(P)>());
}

}  // namespace knap::detail
