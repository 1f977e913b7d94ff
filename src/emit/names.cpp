#include "emit/names.hpp"

#include <algorithm>
#include <array>

namespace knap::emitter {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
bool is_alphanumeric(char c) { return is_digit(c) || is_upper(c) || (c >= 'a' && c <= 'z'); }

/// Keywords, predefined macros, and the built-in and helper names that emitted code uses.
constexpr std::string_view reserved_words =
    " abs alignas alignof and and_eq any_lane asm auto bitand bitor blockDim blockIdx bool break"
    " case catch ceil ceilf char class co_await co_return co_yield compl concept const const_cast"
    " consteval constexpr constinit continue decltype default delete do double dynamic_cast else"
    " enum errno explicit export extern fabs fabsf false float floor floorf fma fmaf fmax fmaxf"
    " fmin fminf for friend goto gridDim i386 if inline int l lane_bits lanes linux long longlong"
    " main math_errhandling max memcpy min mutable namespace new noexcept not not_eq nullptr"
    " operator or or_eq private protected public register reinterpret_cast requires restrict"
    " return rint rintf shared_memory short signed sizeof sqrt sqrtf static static_assert"
    " static_cast struct sub switch template this thread_local threadIdx throw true trunc truncf"
    " try typedef typeid typename typeof typeof_unqual uchar uint ulong ulonglong union unix"
    " unsigned ushort using vbool virtual void volatile warpSize while xor xor_eq ";

bool is_listed(std::string_view word) {
  return reserved_words.find(" " + std::string(word) + " ") != std::string_view::npos;
}

bool is_reserved(std::string_view name) {
  // Vector and matrix types, such as float4, ivec2 and half4x4.
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789x") + 1);
  const bool is_sized_type =
      is_digit(name.back()) && ((stem.size() > 2 && is_listed(stem)) || stem.ends_with("vec") ||
                                stem.ends_with("mat") || stem == "half" || stem == "bfloat");
  // Helpers and types such as add_i32 and vf32, and GLSL's many image and sampler names.
  constexpr std::array parts{"i32",     "u32",     "f32",     "i64",   "u64", "f64", "i16",
                             "u16",     "i8",      "u8",      "_bool", "1D",  "2D",  "3D",
                             "sampler", "subpass", "eBuffer", "eCube", "EXT", "NV"};
  constexpr std::array prefixes{"atom",  "cuda",      "gl_",    "cl_",     "as_",
                                "simd_", "sub_group", "intel_", "native_", "knap_table"};
  return is_listed(name) || is_sized_type || name.ends_with("_t") ||
         std::ranges::any_of(parts, [&](const char* s) { return name.find(s) != name.npos; }) ||
         std::ranges::any_of(prefixes, [&](const char* s) { return name.starts_with(s); });
}

/// Keeps letters, digits and single underscores. The first letter is made lower case, to avoid
/// macros.
std::string identifier(std::string_view wanted) {
  constexpr size_t longest = 64;
  std::string name;
  for (const char c : wanted) {
    if (name.size() == longest) break;
    if (is_alphanumeric(c)) {
      name += c;
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  if (name.ends_with('_')) name.pop_back();
  if (name.empty() || is_digit(name[0])) name.insert(0, "v");
  if (is_upper(name[0])) name[0] = static_cast<char>(name[0] - 'A' + 'a');
  return is_reserved(name) ? "my_" + name + (name.ends_with("_t") ? "_" : "") : name;
}

}  // namespace

bool Names::try_take(const std::string& name) {
  if (!taken_.insert(name).second) return false;
  in_order_.push_back(name);
  return true;
}

std::string Names::take(std::string_view wanted) {
  std::string name = identifier(wanted);
  return try_take(name) ? name : numbered(name.ends_with('_') ? name : name + "_");
}

std::string Names::numbered(std::string_view stem) {
  int& number = last_number_[std::string(stem)];
  for (;;) {
    std::string name = std::string(stem) + std::to_string(++number);
    if (try_take(name)) return name;
  }
}

std::string Names::counter() {
  for (const char* name : {"i", "j", "k"}) {
    if (try_take(name)) return name;
  }
  return numbered("i");
}

void Names::avoid_words_in(std::string_view text) {
  std::string word;
  for (const char c : std::string(text) + " ") {
    if (is_alphanumeric(c) || c == '_') {
      word += c;
    } else if (!word.empty()) {
      taken_.insert(word);
      word.clear();
    }
  }
}

void Names::close_scope() {
  for (; in_order_.size() > scopes_.back(); in_order_.pop_back()) taken_.erase(in_order_.back());
  scopes_.pop_back();
}

}  // namespace knap::emitter
