// nanobind's casters for knap's types, and the wrapper behind `python::def`.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "knap/detail/python.hpp"
#include "knap/knap.hpp"

namespace knap::detail {

/// An argument that is not yet a span. Any object passes as one, so that the error can name it.
template <class T, int Rank>
struct Offered {
  nanobind::handle array;
};

template <class P>
struct Received {
  using type = P;
};
template <class T, int Rank>
struct Received<Span<T, Rank>> {
  using type = Offered<T, Rank>;
};

template <class P>
struct HostSide {
  static_assert(sizeof(P*) == 0,
                "knap: this kernel has a parameter that is neither a Var nor a View; export a "
                "function that launches it");
};
template <class T>
struct HostSide<Var<T>> {
  using type = T;
};
template <class T, int Rank>
struct HostSide<View<T, Rank>> {
  static_assert(
      Rank <= max_launch_rank,
      "knap: a launch has at most three dimensions; export a function that launches this kernel");
  using type = Span<T, Rank>;
};
template <class P>
using HostParameter = typename HostSide<std::remove_cvref_t<P>>::type;

template <class T>
T or_raise(T result) {
  if (!result) throw nanobind::python_error();
  return result;
}

template <class... Extra>
std::vector<std::string> argument_names(size_t count, const Extra&... extra) {
  std::vector<std::string> names;
  [[maybe_unused]] const auto add = [&](const auto& each) {
    if constexpr (requires { each.name_; }) names.push_back(std::string("'") + each.name_ + "'");
  };
  (add(extra), ...);
  while (names.size() < count) names.push_back(std::to_string(names.size() + 1));
  return names;
}

template <class... Given>
Extents common_extents(const std::vector<std::string>& names, const Given&... given) {
  static_assert((AnyArray<Given> || ...),
                "knap: this kernel has no View, so its launch has no shape; export a function that "
                "launches it");
  std::vector<std::pair<std::string, Extents>> arrays;
  size_t number = 0;
  const auto add = [&](const auto& each) {
    if constexpr (requires { each.knap_span(); })
      arrays.emplace_back(names[number], each.knap_span().shape());
    ++number;
  };
  (add(given), ...);
  const auto describe = [](const auto& array) {
    std::string text = "argument " + array.first + " has ";
    for (int d = 0; d < array.second.rank; ++d)
      text += (d > 0 ? " x " : "") + std::to_string(array.second[d]);
    return text + " elements";
  };
  for (const auto& each : arrays) {
    if (each.second != arrays[0].second)
      throw nanobind::value_error((describe(each) + ", and " + describe(arrays[0])).c_str());
  }
  return arrays[0].second;
}

template <class T, int Rank>
Span<T, Rank> accepted(PythonCall& call, Offered<T, Rank> offered, const std::string& name) {
  return Span<T, Rank>(
      or_raise(call.take(offered.array.ptr(), span_type<T, Rank>(), name.c_str())).value());
}
template <class T>
T accepted(PythonCall& /*call*/, T value, const std::string& /*name*/) {
  return value;
}

/// A result whose call is kept open until nanobind has converted it.
template <class T>
struct Returned {
  std::shared_ptr<PythonCall> call;
  T value;
};

template <bool TakesDevice, class... Parameters, class F, class... Extra>
void bind_with(nanobind::module_& module, const char* name, F function, const Extra&... extra) {
  module.def(
      name,
      [function = std::move(function), names = argument_names(sizeof...(Parameters), extra...)](
          typename Received<Parameters>::type... given) {
        const std::shared_ptr<PythonCall> call = or_raise(join_call());
        [[maybe_unused]] auto next_name = names.begin();
        std::tuple<Parameters...> arguments{accepted(*call, std::move(given), *next_name++)...};
        const std::optional<Device> dev = TakesDevice ? or_raise(call->device()) : std::nullopt;
        const auto run = [&] {
          const nanobind::gil_scoped_release unlocked;
          if constexpr (TakesDevice) {
            return std::apply([&](auto&... each) { return function(dev.value(), each...); },
                              arguments);
          } else {
            return std::apply(function, arguments);
          }
        };
        if constexpr (std::is_void_v<decltype(run())>) {
          run();
        } else {
          return Returned<decltype(run())>{call, run()};
        }
      },
      extra...);
}

template <class Result, class... Parameters, class... Extra>
void bind_function(nanobind::module_& module, const char* name,
                   std::function<Result(Parameters...)> function, const Extra&... extra) {
  bind_with<false, std::remove_cvref_t<Parameters>...>(module, name, std::move(function), extra...);
}
template <class Result, class First, class... Parameters, class... Extra>
  requires std::same_as<std::remove_cvref_t<First>, Device>
void bind_function(nanobind::module_& module, const char* name,
                   std::function<Result(First, Parameters...)> function, const Extra&... extra) {
  bind_with<true, std::remove_cvref_t<Parameters>...>(module, name, std::move(function), extra...);
}

}  // namespace knap::detail

namespace nanobind::detail {

template <class T, int Rank>
struct type_caster<knap::Span<T, Rank>> {
  using Span = knap::Span<T, Rank>;
  NB_TYPE_CASTER(Span, const_name("knap.Array"))

  bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    call = knap::detail::join_call();
    const auto span = call == nullptr
                          ? std::nullopt
                          : call->take(source.ptr(), knap::detail::span_type<T, Rank>(), "");
    if (span) value = Span(*span);
    PyErr_Clear();
    return span.has_value();
  }

  static handle from_cpp(const Span& span, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    const auto call = knap::detail::join_call();
    return call == nullptr ? nullptr
                           : call->give(span.knap_span(), knap::detail::span_type<T, Rank>());
  }

  std::shared_ptr<knap::detail::PythonCall> call;
};

template <class T, int Rank>
struct type_caster<knap::Buffer<T, Rank>> : type_caster<knap::Span<T, Rank>> {};

template <class T, int Rank>
struct type_caster<knap::detail::Offered<T, Rank>> {
  using Offered = knap::detail::Offered<T, Rank>;
  NB_TYPE_CASTER(Offered, const_name("knap.Array"))

  bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    value.array = source;
    return true;
  }
};

template <class T>
struct type_caster<knap::detail::Returned<T>> {
  static constexpr auto Name = make_caster<T>::Name;

  static handle from_cpp(knap::detail::Returned<T>&& result, rv_policy policy,
                         cleanup_list* cleanup) noexcept {
    return make_caster<T>::from_cpp(std::move(result.value), policy, cleanup);
  }
};

template <class T, int N>
struct type_caster<knap::Vec<T, N>> {
  using Vec = knap::Vec<T, N>;
  using Parts = make_caster<std::array<T, N>>;
  NB_TYPE_CASTER(Vec, Parts::Name)

  bool from_python(handle source, uint32_t flags, cleanup_list* cleanup) noexcept {
    Parts parts;
    if (!parts.from_python(source, flags, cleanup)) return false;
    for (int i = 0; i < N; ++i) value[i] = parts.value[i];
    return true;
  }

  static handle from_cpp(const Vec& vec, rv_policy policy, cleanup_list* cleanup) noexcept {
    std::array<T, N> parts;
    for (int i = 0; i < N; ++i) parts[i] = vec[i];
    return Parts::from_cpp(parts, policy, cleanup);
  }
};

}  // namespace nanobind::detail
