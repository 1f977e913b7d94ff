#include "functions.hpp"

#include <fmt/format.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include <knap/all.hpp>

#include "call.hpp"

namespace knap::python {
namespace {

using detail::HostArray;
using detail::UntypedSpan;
using Here = detail::SourceLocation;
using Axis = std::optional<int64_t>;
using Arrays = std::vector<Array>;

/// Unlike `refuse`, this does not need the GIL.
[[noreturn]] void bad_value(const std::string& text) { throw nb::value_error(text.c_str()); }

void require_type(bool is_allowed, const Array& a, const char* name, const char* allowed) {
  if (!is_allowed)
    throw nb::type_error(
        fmt::format("argument '{}' must be {}, and is {}", name, allowed, a.type->name).c_str());
}

void require_real(const Array& a) { require_type(!a.type->is_complex(), a, "a", "real"); }

/// Whether `given` is the second choice.
bool is_second(std::string_view given, const char* name, std::string_view first,
               std::string_view second) {
  if (given != first && given != second)
    bad_value(
        fmt::format("argument '{}' must be '{}' or '{}', and is '{}'", name, first, second, given));
  return given == second;
}

HostArray converted(const HostArray& a, const Type& type) {
  return detail::regrouped({a}, 0, *type.layout, Here::current());
}
Array evaluated(const HostArray& a, const Type& type) {
  return {detail::evaluate_array(a, {}), &type};
}
Array as_type(const Array& a, const Type& type) {
  return a.type == &type ? a : evaluated(converted(a.node(), type), type);
}

template <class T>
Array untyped(const Span<T>& span) {
  return {span.knap_span(), &type_of<T>()};
}

detail::Destination new_array(const detail::Layout& element, detail::CallOptions options = {}) {
  return {nullptr, nullptr, &element, options};
}

Array flattened(const Array& a) {
  Array flat = a.span.size() == 0 || a.span.spacing() ? a : evaluated(a.node(), *a.type);
  flat.span = flat.span.reshape(a.span.size(), Here::current());
  flat.is_scalar = false;
  return flat;
}

/// Flattens the array if there is no axis, and returns the dimension.
int along(Array& a, Axis axis) {
  if (!axis) a = flattened(a);
  const int64_t rank = a.span.rank, given = axis.value_or(0);
  if (given < -rank || given >= rank)
    bad_value(fmt::format("axis {} is out of bounds for an array of rank {}", given, a.rank()));
  a.is_scalar = false;
  return static_cast<int>((given + rank) % rank);
}

Arrays sorted(Array a, Axis axis, bool descends) {
  require_real(a);
  const int dimension = along(a, axis);
  const Array copy = evaluated(a.node(), *a.type);
  detail::sort_along(copy.node(), nullptr, dimension, {descends}, {});
  return {copy};
}

Arrays sorting_positions(Array a, Axis axis, bool descends) {
  require_real(a);
  const int dimension = along(a, axis);
  const Type& index = type_of<int64_t>();
  return {{detail::sorting_positions(a.node(), dimension, {descends}, new_array(*index.layout))
               .arrays[0],
           &index}};
}

Arrays first_in_order(Array a, int64_t k, Axis axis, std::string_view mode) {
  require_real(a);
  const int dimension = along(a, axis);
  if (k < 0 || k > a.span.extents[dimension])
    bad_value(
        fmt::format("argument 'k' must be from 0 to {}, and is {}", a.span.extents[dimension], k));
  const auto [values, places] =
      detail::first_in_order(a.node(), k, dimension,
                             {is_second(mode, "mode", "smallest", "largest")},
                             new_array(*a.type->layout))
          .arrays;
  return {{values, a.type}, {places, &type_of<int64_t>()}};
}

/// Whether each sorted key differs from the one before. All NaNs are one key.
Buffer<bool> first_of_each(const Device& dev, const Array& keys) {
  return with_one_of<bool, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t,
                     float16, bfloat16, float, double>(*keys.type, [&]<class T>(T) {
    const Span<const T> all(keys.span);
    return evaluate(generate(dev, all.size(), [&](Index i) {
      const Var<T> before = all[max(i - 1, 0)];
      return i == 0 || (all[i] != before && before == before);  // NOLINT(misc-redundant-expression)
    }));
  });
}

Arrays distinct(const Array& a, bool gives_index, bool gives_inverse, bool gives_counts) {
  require_real(a);
  const Device dev = a.device();
  const int64_t size = a.span.size();
  const Array keys = flattened(evaluated(a.node(), *a.type));
  const bool needs_origins = gives_index || gives_inverse;
  const Buffer<int64_t> origins = evaluate(iota<int64_t>(dev, needs_origins ? size : 0));
  detail::sort_arrays(keys.node(), needs_origins ? detail::erased(origins) : nullptr, {}, {});
  const Buffer<bool> is_first = first_of_each(dev, keys);
  Arrays results{
      evaluated(detail::flagged(keys.node(), detail::erased(is_first), Here::current()), *a.type)};
  if (gives_index) results.push_back(untyped(evaluate(filter(origins, is_first))));
  if (gives_inverse) {
    const UntypedSpan ranks =
        evaluate(scatter(inclusive_scan(cast<int64_t>(is_first)) - 1, origins)).knap_span();
    results.push_back(
        {ranks.reshape(a.span.shape(), Here::current()), &type_of<int64_t>(), a.is_scalar});
  }
  if (gives_counts)
    results.push_back(untyped(run_lengths(inclusive_scan(cast<int64_t>(is_first))).second));
  return results;
}

Arrays running_sums(Array a, Axis axis) {
  const int dimension = along(a, axis);
  const bool keeps_type = a.type->is_float() || a.type->is_complex();
  const Type& result = keeps_type                                           ? *a.type
                       : a.type->code == dlpack::TypeCode::unsigned_integer ? type_of<uint64_t>()
                                                                            : type_of<int64_t>();
  const Type& total = result.layout->size == 2 ? type_of<float>() : result;
  const UntypedSpan sums =
      with_one_of<int64_t, uint64_t, float, double, std::complex<float>, std::complex<double>>(
          total, [&]<class T>(T) {
            std::plus<> add;
            return detail::scan_along(a.node(), dimension, nullptr, detail::operator_on<T>(add),
                                      new_array(*total.layout))
                .arrays[0];
          });
  return {as_type({sums, &total}, result)};
}

Arrays insertion_points(const Array& a, const Array& v, std::string_view side) {
  require_real(a);
  require_type(v.type == a.type, v, "v", a.type->name);
  if (a.rank() != 1) bad_value(fmt::format("argument 'a' must have rank 1, and has {}", a.rank()));
  const Type& index = type_of<int64_t>();
  return {{detail::search_sorted(a.node(), v.node(), {}, is_second(side, "side", "left", "right"),
                                 new_array(*index.layout))
               .arrays[0],
           &index, v.is_scalar}};
}

Arrays bin_totals(const Array& x, const std::optional<Array>& weights, int64_t least) {
  require_type(!x.type->is_float() && !x.type->is_complex(), x, "x", "of integers");
  if (x.rank() != 1) bad_value(fmt::format("argument 'x' must have rank 1, and has {}", x.rank()));
  if (least < 0) bad_value("argument 'minlength' must not be negative");
  if (weights) require_type(!weights->type->is_complex(), *weights, "weights", "real");
  if (weights && weights->span.shape() != x.span.shape())
    bad_value("argument 'weights' must have the shape of 'x'");
  const Lazy<int64_t> bins(converted(x.node(), type_of<int64_t>()));
  const uint64_t highest = maximum(cast<uint64_t>(bins));
  if (highest >= INT64_MAX) bad_value("argument 'x' must have no negative element");
  const int64_t count = std::max(least, bins.size() == 0 ? 0 : static_cast<int64_t>(highest) + 1);
  if (!weights) return {untyped(histogram(bins, count))};
  return {
      untyped(histogram(bins, Lazy<double>(converted(weights->node(), type_of<double>())), count))};
}

Arrays product(const Array& a, const Array& b) {
  require_real(a);
  require_type(b.type == a.type, b, "b", a.type->name);
  if (a.is_scalar || b.is_scalar) bad_value("matmul takes arrays of rank 1 or more");
  const Type& total = a.type->layout->size >= 4 ? *a.type
                      : a.type->is_float()      ? type_of<float>()
                                                : type_of<int32_t>();
  const HostArray sums =
      detail::matrix_product(a.node(), b.node(), *total.layout, false, Here::current());
  Array result = evaluated(&total == a.type ? sums : converted(sums, *a.type), *a.type);
  result.is_scalar = a.rank() == 1 && b.rank() == 1;
  return {result};
}

/// Cropped or padded with zeros.
Array with_length(Array a, int dimension, int64_t length) {
  Extents shape = a.span.shape();
  shape.sizes[dimension] = length;
  if (length <= a.span.extents[dimension]) {
    a.span.extents = shape.sizes;
    return a;
  }
  const Array padded{
      detail::allocate(a.device().knap_state(), a.span.element_size, shape, true, Here::current()),
      a.type};
  detail::copy_array(a.node(), with_length(padded, dimension, a.span.extents[dimension]).node(),
                     nullptr, {});
  return padded;
}

Arrays spectrum(Array a, std::optional<int64_t> n, int64_t axis,
                std::optional<std::string_view> norm, bool is_inverse) {
  const int64_t dimension = along(a, axis), length = n.value_or(a.span.extents[dimension]);
  if (length < 1) bad_value(fmt::format("a transform cannot have {} points", length));
  const std::string_view scaling = norm.value_or("backward");
  if (scaling != "backward" && scaling != "ortho" && scaling != "forward")
    bad_value(fmt::format("argument 'norm' must be 'backward', 'ortho' or 'forward', and is '{}'",
                          scaling));
  const double scale = std::pow(static_cast<double>(length), (scaling == "ortho"     ? 0.5
                                                              : scaling == "forward" ? 1
                                                                                     : 0) *
                                                                 (is_inverse ? 1 : -1));
  const bool is_single = a.type->is_complex() ? a.type->layout->size == 8
                                              : a.type->is_float() && a.type->layout->size <= 4;
  return with_one_of<float, double>(
      is_single ? type_of<float>() : type_of<double>(), [&]<class T>(T) {
        using Complex = std::complex<T>;
        const HostArray points = with_length(a, static_cast<int>(dimension), length).node();
        HostArray result = detail::fourier_transform(
            a.type->is_complex() ? points : converted(points, type_of<T>()), {&dimension, 1},
            is_inverse ? detail::FourierKind::inverse : detail::FourierKind::forward, 0,
            detail::layout_of<Complex>(), Here::current());
        if (scale != 1)
          result = detail::transformed({result}, detail::callable<Complex, Complex>([&](auto z) {
                                         return z * param(static_cast<T>(scale));
                                       }),
                                       Here::current());
        return Arrays{evaluated(result, type_of<Complex>())};
      });
}

/// One result is returned as it is, and several as a tuple.
nb::object run(const Call& call, const std::function<Arrays()>& work) {
  Arrays results;
  {
    const nb::gil_scoped_release unlocked;
    results = work();
  }
  nb::list all;
  for (Array& each : results) all.append(call.give_array(std::move(each)));
  return all.size() == 1 ? nb::object(all[0]) : nb::tuple(all);
}

/// For a function whose only array is its first argument.
template <class... Rest, class F>
auto of_one_array(F function) {
  return [function](nb::handle given, Rest... rest) {
    const std::shared_ptr<Call> call = Call::join();
    const Array a = call->take_array(given, "'a'");
    return run(*call, [&] { return function(a, rest...); });
  };
}

}  // namespace

void bind_functions(nb::module_& module) {
  using namespace nb::literals;
  // Every sort is stable.
  const auto ordering = [](auto function) {
    return of_one_array<Axis, bool, std::optional<bool>>(
        [function](const Array& a, Axis axis, bool descends, std::optional<bool>) {
          return function(a, axis, descends);
        });
  };
  module.def("sort", ordering(sorted), "a"_a, "axis"_a.none() = -1, nb::kw_only(),
             "descending"_a = false, "stable"_a = nb::none(), "A sorted copy, with NaNs last.");
  module.def("argsort", ordering(sorting_positions), "a"_a, "axis"_a.none() = -1, nb::kw_only(),
             "descending"_a = false, "stable"_a = nb::none(),
             "The positions of the elements in the order of a stable sort.");
  module.def("top_k", of_one_array<int64_t, Axis, std::string_view>(first_in_order), "a"_a, "k"_a,
             nb::kw_only(), "axis"_a.none() = -1, "mode"_a = "largest",
             "The k largest or smallest elements in order, and their positions.");
  module.def("unique", of_one_array<bool, bool, bool>(distinct), "a"_a, "return_index"_a = false,
             "return_inverse"_a = false, "return_counts"_a = false,
             "The distinct elements, sorted.");
  module.def("cumsum", of_one_array<Axis>(running_sums), "a"_a, "axis"_a = nb::none(),
             "The running sums.");
  for (const bool is_inverse : {false, true}) {
    module.def(
        is_inverse ? "ifft" : "fft",
        of_one_array<Axis, int64_t, std::optional<std::string_view>>(
            [is_inverse](const Array& a, auto... rest) {
              return spectrum(a, rest..., is_inverse);
            }),
        "a"_a, "n"_a = nb::none(), "axis"_a = -1, "norm"_a = nb::none(),
        is_inverse ? "The inverse of fft." : "The discrete Fourier transform along one axis.");
  }
  module.def(
      "searchsorted",
      [](nb::handle a, nb::handle v, std::string_view side) {
        const std::shared_ptr<Call> call = Call::join();
        const Arrays given{call->take_array(a, "'a'"), call->take_array(v, "'v'")};
        return run(*call, [&] { return insertion_points(given[0], given[1], side); });
      },
      "a"_a, "v"_a, "side"_a = "left", "Where each element of v would go in the sorted array a.");
  module.def(
      "bincount",
      [](nb::handle x, nb::handle weights, int64_t least) {
        const std::shared_ptr<Call> call = Call::join();
        const Array bins = call->take_array(x, "'x'");
        const auto amounts = weights.is_none()
                                 ? std::nullopt
                                 : std::optional(call->take_array(weights, "'weights'"));
        return run(*call, [&] { return bin_totals(bins, amounts, least); });
      },
      "x"_a, "weights"_a = nb::none(), "minlength"_a = 0,
      "How often each number occurs, or the sum of its weights.");
  module.def(
      "matmul",
      [](nb::handle a, nb::handle b) {
        const std::shared_ptr<Call> call = Call::join();
        const Arrays given{call->take_array(a, "'a'"), call->take_array(b, "'b'")};
        return run(*call, [&] { return product(given[0], given[1]); });
      },
      "a"_a, "b"_a, "The matrix product of two arrays of one type.");
}

}  // namespace knap::python
