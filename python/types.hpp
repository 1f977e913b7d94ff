// The types of element that Python's arrays and knap share.
#pragma once

#include <knap/complex.hpp>
#include <knap/knap.hpp>

#include "runtime/interop/dlpack_abi.hpp"

namespace knap::python {

struct Type {
  bool is_complex() const { return code == dlpack::TypeCode::complex; }
  bool is_float() const {
    return code == dlpack::TypeCode::ieee_float || code == dlpack::TypeCode::brain_float;
  }

  /// As in NumPy.
  const char* name;
  dlpack::TypeCode code;
  const detail::Layout* layout;
};

inline const auto& all_types() {
  using enum dlpack::TypeCode;
  using detail::layout_of;
  static const std::array types{Type{"bool", boolean, &layout_of<bool>()},
                                Type{"int8", signed_integer, &layout_of<int8_t>()},
                                Type{"int16", signed_integer, &layout_of<int16_t>()},
                                Type{"int32", signed_integer, &layout_of<int32_t>()},
                                Type{"int64", signed_integer, &layout_of<int64_t>()},
                                Type{"uint8", unsigned_integer, &layout_of<uint8_t>()},
                                Type{"uint16", unsigned_integer, &layout_of<uint16_t>()},
                                Type{"uint32", unsigned_integer, &layout_of<uint32_t>()},
                                Type{"uint64", unsigned_integer, &layout_of<uint64_t>()},
                                Type{"float16", ieee_float, &layout_of<float16>()},
                                Type{"bfloat16", brain_float, &layout_of<bfloat16>()},
                                Type{"float32", ieee_float, &layout_of<float>()},
                                Type{"float64", ieee_float, &layout_of<double>()},
                                Type{"complex64", complex, &layout_of<std::complex<float>>()},
                                Type{"complex128", complex, &layout_of<std::complex<double>>()}};
  return types;
}

/// Null if there is none.
template <class Test>
const Type* find_type(Test test) {
  const auto found = std::ranges::find_if(all_types(), test);
  return found == all_types().end() ? nullptr : &*found;
}

template <class T>
const Type& type_of() {
  return *find_type([](const Type& each) { return each.layout == &detail::layout_of<T>(); });
}

/// Calls `use` with a value of the type, which is one of `First` and `Rest`.
template <class First, class... Rest, class Use>
auto with_one_of(const Type& type, Use use) {
  if constexpr (sizeof...(Rest) > 0) {
    if (&type != &type_of<First>()) return with_one_of<Rest...>(type, use);
  }
  return use(First());
}

/// An array whose type is known only at run time.
struct Array {
  detail::HostArray node() const { return detail::array_of(span, *type->layout, is_writable); }
  Device device() const { return Device(span.device(detail::SourceLocation::current())); }
  int rank() const { return is_scalar ? 0 : span.rank; }

  detail::UntypedSpan span;
  const Type* type;
  /// It has no dimensions in Python, and one here.
  bool is_scalar = false;
  bool is_writable = true;
};

}  // namespace knap::python
