#pragma once

#include <string_view>

#include "knap/detail/operators.hpp"

namespace knap {

/// A symbolic `T`, which behaves in a kernel as a `T` does in C++. This is the form for numbers;
/// aggregates.hpp and struct.hpp have the others.
template <class T>
class Var : detail::Arithmetic<Var<T>>, detail::Assignments<Var<T>>, detail::Comparisons<Var<T>> {
  static_assert(detail::Number<T>,
                "knap: this type cannot be used in a kernel; for a struct, write "
                "KNAP_STRUCT(Type, members...) at global scope");
  using SourceLocation = detail::SourceLocation;

 public:
  /// Zero.
  Var(SourceLocation here = SourceLocation::current()) : Var(T{}, here) {}

  /// A new variable from a host number or a `Var` of another type.
  template <detail::ScalarOperand From>
    requires(!std::same_as<From, Var>)
  Var(From value, SourceLocation here = SourceLocation::current()) {
    detail::check_conversion<T, detail::Held<From>>();
    detail::at(here);
    place_ = detail::copy(detail::ref_of(value), detail::scalar<T>);
  }

  /// A new variable with a name for the generated source.
  template <detail::ScalarOperand From>
  Var(From value, std::string_view name, SourceLocation here = SourceLocation::current())
      : Var(value, here) {
    detail::set_name(place_, name);
  }

  Var(const Var& other, SourceLocation here = SourceLocation::current()) {
    detail::at(here);
    place_ = detail::copy(other.place_, detail::scalar<T>);
  }

  Var(Var&& other, SourceLocation here = SourceLocation::current()) noexcept {
    detail::at(here);
    place_ = detail::move(other.place_);
  }

  ~Var() { detail::release(place_); }

  // By value, so that the right side is read before the left is evaluated, as in `x[k++] = k`.
  Var& operator=(Var value) {
    detail::assign(place_, value.place_);
    return *this;
  }

  explicit Var(const detail::Adopt& scalars) : place_(scalars.next()) {}
  detail::ScalarRef knap_ref() const { return place_; }
  void knap_collect(detail::Scalars& scalars) const { scalars.push_back(place_); }

 private:
  detail::ScalarRef place_;
};

template <detail::Storable T>
Var(T) -> Var<T>;
template <detail::Number T>
Var(T, std::string_view) -> Var<T>;

/// The type of sizes and indices in a kernel.
using Index = Var<int64_t>;

namespace detail {

/// An `int` that is signed only because C++ promotes small unsigned types.
struct Promoted : Var<int>, Arithmetic<Promoted>, Comparisons<Promoted> {
  using SourceLocation = detail::SourceLocation;

  explicit Promoted(const Adopt& scalars) : Var<int>(scalars) {}
  Promoted(const Promoted& other, SourceLocation here = SourceLocation::current())
      : Var<int>(static_cast<const Var<int>&>(other), here) {}
  Promoted(Promoted&& other, SourceLocation here = SourceLocation::current()) noexcept
      : Var<int>(static_cast<Var<int>&&>(other), here) {}
  ~Promoted() = default;
  using Var<int>::operator=;
  Promoted& operator=(const Promoted& other) {
    Var<int>::operator=(other);
    return *this;
  }
};

/// The scalars of a `Var` or a host value. Those of a `Var` are not copies.
template <class V>
Scalars scalars_of(const V& value) {
  if constexpr (Symbolic<V>) {
    Scalars scalars;
    value.knap_collect(scalars);
    return scalars;
  } else {
    const Held<V> host = value;
    return constants(layout_of<Held<V>>(), &host);
  }
}

/// A parameter that converts, and takes no part in deducing `T`.
template <class T>
using Given = std::type_identity_t<Var<T>>;

/// A condition: any scalar, true unless it is zero.
struct Condition {
  template <ScalarOperand V>
  Condition(V value, SourceLocation here = SourceLocation::current()) {
    at(here);
    ref = copy(ref_of(value), Scalar::boolean);
  }
  ScalarRef ref;
};

/// The left side of `&&` or `||`. C++ converts to it before it evaluates the right side, so the
/// right side is recorded inside the branch that opens here.
template <bool Wanted>
struct ShortCircuit {
  template <ScalarOperand V>
  ShortCircuit(V value, SourceLocation here = SourceLocation::current())
      : result(begin_short_circuit(Condition(value, here).ref, Wanted)) {}
  ScalarRef result;
};

/// As `ShortCircuit`, for a right side that is a host value.
template <bool Wanted>
struct SymbolicShortCircuit : ShortCircuit<Wanted> {
  template <class T>
  SymbolicShortCircuit(const Var<T>& value, SourceLocation here = SourceLocation::current())
      : ShortCircuit<Wanted>(value, here) {}
};

template <bool Wanted, class V>
Var<bool> finish(ShortCircuit<Wanted> left, const V& right) {
  return Var<bool>(Adopt(end_short_circuit(left.result, ref_of(right), Wanted)));
}

}  // namespace detail

/// On the device, the right side runs only if the left is true.
template <detail::Number T>
Var<bool> operator&&(detail::ShortCircuit<true> left, const Var<T>& right) {
  return detail::finish(left, right);
}
inline Var<bool> operator&&(detail::SymbolicShortCircuit<true> left, bool right) {
  return detail::finish(left, right);
}

/// On the device, the right side runs only if the left is false.
template <detail::Number T>
Var<bool> operator||(detail::ShortCircuit<false> left, const Var<T>& right) {
  return detail::finish(left, right);
}
inline Var<bool> operator||(detail::SymbolicShortCircuit<false> left, bool right) {
  return detail::finish(left, right);
}

}  // namespace knap
