#include "ir/hash.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstring>

namespace knap::ir {
namespace {

class Hasher {
 public:
  Hasher() {
    XXH3_INITSTATE(&state_);
    XXH3_128bits_reset(&state_);
  }

  template <class... Fields>
  void add(const Fields&... fields) {
    std::array<std::byte, (sizeof(Fields) + ...)> bytes;
    std::byte* next = bytes.data();
    ((std::memcpy(next, &fields, sizeof(Fields)), next += sizeof(Fields)), ...);
    append(bytes.data(), bytes.size());
  }

  template <class Container>
  void add_all(const Container& elements) {
    add(elements.size());
    append(std::to_address(elements.begin()), elements.size() * sizeof(elements[0]));
  }

  Hash finish() {
    flush();
    const XXH128_hash_t digest = XXH3_128bits_digest(&state_);
    return {digest.low64, digest.high64};
  }

 private:
  /// Buffers the bytes. Most fields are one byte, and calling the hash function for each is slow.
  void append(const void* bytes, size_t count) {
    if (pending_ + count > buffer_.size()) flush();
    if (count > buffer_.size()) {
      XXH3_128bits_update(&state_, bytes, count);
    } else if (count > 0) {
      std::memcpy(buffer_.data() + pending_, bytes, count);
      pending_ += count;
    }
  }
  void flush() { XXH3_128bits_update(&state_, buffer_.data(), std::exchange(pending_, 0)); }

  XXH3_state_t state_;
  std::array<std::byte, 1024> buffer_;
  size_t pending_ = 0;
};

}  // namespace

Hash hash(const Module& module) {
  Hasher hasher;
  hasher.add(module.form.grouped, module.form.rank, module.math, module.max_registers,
             module.checked, module.debug, module.texts.size(), module.functions.size());
  hasher.add_all(module.form.group_size.sizes);
  hasher.add_all(module.declarations);
  for (const std::string& text : module.texts) hasher.add_all(text);
  for (const Function& function : module.functions) {
    hasher.add(function.name, function.parameters.size(), function.ops.size(),
               function.always_inline);
    hasher.add_all(function.results);
    for (const Parameter& p : function.parameters) {
      const auto& [role, type, space, writable, is_staging, is_uniform, name, word, element_size,
                   lowest, highest, zero_bits] = p;
      hasher.add(role, type, space, writable, is_staging, name, word, element_size, lowest, highest,
                 zero_bits);
    }
    for (const Op& op : function.ops) {
      for_each_attribute([&](auto, auto, const auto& field) { hasher.add(field); }, op);
      hasher.add(op.guard, op.name);
      hasher.add_all(op.args);
      if (!module.debug) continue;
      hasher.add(op.location.line());
      hasher.add_all(std::string_view(op.location.file_name()));
    }
  }
  return hasher.finish();
}

Hash hash_of_bytes(std::string_view bytes) {
  const XXH128_hash_t digest = XXH3_128bits(bytes.data(), bytes.size());
  return {digest.low64, digest.high64};
}

}  // namespace knap::ir
