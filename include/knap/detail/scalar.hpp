// The scalar types, and their mapping to C++ types.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include "knap/detail/advice.hpp"
#include "knap/float16.hpp"

namespace knap::detail {

/// The types that the compiler works in. Every other type is split into these while tracing.
enum class Scalar : uint8_t {
  none,
  boolean,
  i8,
  u8,
  i16,
  u16,
  i32,
  u32,
  i64,
  u64,
  f32,
  f64,
  f16,
  bf16
};

template <class T>
concept HalfFloat = std::same_as<T, float16> || std::same_as<T, bfloat16>;
/// A floating-point type, including the 16-bit floats.
template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, double> || HalfFloat<T>;
/// `bool`, an integer of up to 64 bits, or a floating-point type.
template <class T>
concept Number =
    Real<T> || (std::integral<T> && sizeof(T) <= 8 && std::same_as<T, std::remove_cv_t<T>>);

template <Number T>
consteval Scalar scalar_of() {
  if (std::same_as<T, bool>) return Scalar::boolean;
  if (HalfFloat<T>) return std::same_as<T, float16> ? Scalar::f16 : Scalar::bf16;
  if (std::floating_point<T>) return sizeof(T) == 4 ? Scalar::f32 : Scalar::f64;
  switch (sizeof(T)) {
    case 1: return std::is_signed_v<T> ? Scalar::i8 : Scalar::u8;
    case 2: return std::is_signed_v<T> ? Scalar::i16 : Scalar::u16;
    case 4: return std::is_signed_v<T> ? Scalar::i32 : Scalar::u32;
    default: return std::is_signed_v<T> ? Scalar::i64 : Scalar::u64;
  }
}

/// The `Scalar` that represents `T`.
template <Number T>
inline constexpr Scalar scalar = scalar_of<T>();

/// A number as 64 bits. A signed integer is sign-extended, and any other type's bits are
/// zero-extended.
template <Number T>
constexpr uint64_t to_bits(T value) {
  if constexpr (std::same_as<T, float>) {
    return std::bit_cast<uint32_t>(value);
  } else if constexpr (std::same_as<T, double>) {
    return std::bit_cast<uint64_t>(value);
  } else if constexpr (HalfFloat<T>) {
    return std::bit_cast<uint16_t>(value);
  } else {
    return static_cast<uint64_t>(value);
  }
}

/// The inverse of `to_bits`.
template <Number T>
constexpr T from_bits(uint64_t bits) {
  if constexpr (std::same_as<T, float>) {
    return std::bit_cast<float>(static_cast<uint32_t>(bits));
  } else if constexpr (std::same_as<T, double>) {
    return std::bit_cast<double>(bits);
  } else if constexpr (HalfFloat<T>) {
    return std::bit_cast<T>(static_cast<uint16_t>(bits));
  } else {
    return static_cast<T>(bits);
  }
}

}  // namespace knap::detail
