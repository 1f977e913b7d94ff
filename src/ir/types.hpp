#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "ir/table.hpp"
#include "knap/detail/operation.hpp"
#include "knap/detail/scalar.hpp"

namespace knap::ir {

using detail::Atomic;
using detail::from_bits;
using detail::Scalar;
using detail::ScalarOp;
using detail::Shuffle;
using detail::Space;
using detail::to_bits;

enum class ScalarKind : uint8_t { none, boolean, signed_integer, unsigned_integer, real };

struct ScalarInfo {
  /// Bundles store the name and fingerprints hash it, so it must not change.
  std::string_view name;
  ScalarKind kind;
  int size;
};

constexpr std::optional<ScalarInfo> describe_scalar(Scalar type) {
  using enum ScalarKind;
  switch (type) {
    case Scalar::none: return ScalarInfo{"none", none, 0};
    case Scalar::boolean: return ScalarInfo{"bool", boolean, 1};
    case Scalar::i8: return ScalarInfo{"i8", signed_integer, 1};
    case Scalar::u8: return ScalarInfo{"u8", unsigned_integer, 1};
    case Scalar::i16: return ScalarInfo{"i16", signed_integer, 2};
    case Scalar::u16: return ScalarInfo{"u16", unsigned_integer, 2};
    case Scalar::i32: return ScalarInfo{"i32", signed_integer, 4};
    case Scalar::u32: return ScalarInfo{"u32", unsigned_integer, 4};
    case Scalar::i64: return ScalarInfo{"i64", signed_integer, 8};
    case Scalar::u64: return ScalarInfo{"u64", unsigned_integer, 8};
    case Scalar::f32: return ScalarInfo{"f32", real, 4};
    case Scalar::f64: return ScalarInfo{"f64", real, 8};
    case Scalar::f16: return ScalarInfo{"f16", real, 2};
    case Scalar::bf16: return ScalarInfo{"bf16", real, 2};
  }
  return std::nullopt;
}

inline constexpr auto scalar_table = make_table<Scalar, describe_scalar>();

constexpr const ScalarInfo& info_of(Scalar type) { return scalar_table[static_cast<size_t>(type)]; }
constexpr std::string_view name_of(Scalar type) { return info_of(type).name; }
constexpr int size_of(Scalar type) { return info_of(type).size; }
constexpr int bits_of(Scalar type) { return 8 * size_of(type); }
constexpr bool is_float(Scalar type) { return info_of(type).kind == ScalarKind::real; }
constexpr bool is_half(Scalar type) { return is_float(type) && size_of(type) == 2; }
constexpr bool is_signed(Scalar type) { return info_of(type).kind == ScalarKind::signed_integer; }
constexpr bool is_integer(Scalar type) {
  return is_signed(type) || info_of(type).kind == ScalarKind::unsigned_integer;
}

constexpr Scalar unsigned_of_size(int bytes) {
  if (bytes <= 2) return bytes == 1 ? Scalar::u8 : Scalar::u16;
  return bytes == 4 ? Scalar::u32 : Scalar::u64;
}

/// A bool is stored as one byte in memory and in arguments, because few targets can store their
/// native bool type.
constexpr Scalar stored(Scalar type) { return type == Scalar::boolean ? Scalar::u8 : type; }

/// The type in which arithmetic on `type` is done.
constexpr Scalar promoted(Scalar type) {
  if (size_of(type) >= 4) return type;
  return is_half(type) ? Scalar::f32 : Scalar::i32;
}

/// Calls `visit` with a zero of the host type for `type`. A 16-bit float is passed as its bits.
template <class Visit>
decltype(auto) with_type(Scalar type, Visit&& visit) {
  switch (type) {
    case Scalar::boolean: return visit(bool{});
    case Scalar::i8: return visit(int8_t{});
    case Scalar::u8: return visit(uint8_t{});
    case Scalar::i16: return visit(int16_t{});
    case Scalar::f16:
    case Scalar::bf16:
    case Scalar::u16: return visit(uint16_t{});
    case Scalar::i32: return visit(int32_t{});
    case Scalar::u32: return visit(uint32_t{});
    case Scalar::i64: return visit(int64_t{});
    case Scalar::f32: return visit(float{});
    case Scalar::f64: return visit(double{});
    case Scalar::none:
    case Scalar::u64: break;
  }
  return visit(uint64_t{});
}

}  // namespace knap::ir
