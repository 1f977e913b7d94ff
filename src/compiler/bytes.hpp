// Serialisation: little-endian integers and length-prefixed strings.
#pragma once

#include <bit>
#include <cstring>
#include <string>
#include <string_view>

#include "ir/hash.hpp"
#include "platform/system_error.hpp"

namespace knap::compiler {

static_assert(std::endian::native == std::endian::little);

class Writer {
 public:
  void number(uint64_t value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
  }
  void text(std::string_view value) {
    number(value.size());
    bytes += value;
  }
  void hash(ir::Hash value) {
    number(value.low);
    number(value.high);
  }

  std::string bytes;
};

class Malformed : public SystemError {
 public:
  Malformed() : SystemError("its contents do not follow the format") {}
};

/// Each function throws `Malformed` if the data has run out, or is out of range.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest(bytes) {}

  uint64_t number(uint64_t highest = UINT64_MAX, uint64_t lowest = 0) {
    uint64_t value = 0;
    std::memcpy(&value, take(sizeof(value)).data(), sizeof(value));
    if (value < lowest || value > highest) throw Malformed();
    return value;
  }
  std::string_view text() { return take(number()); }
  ir::Hash hash() { return {number(), number()}; }

  std::string_view rest;

 private:
  std::string_view take(uint64_t count) {
    if (count > rest.size()) throw Malformed();
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(count);
    return taken;
  }
};

}  // namespace knap::compiler
