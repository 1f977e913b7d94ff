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
    XXH3_128bits_update(&state_, bytes.data(), bytes.size());
  }

  template <class Container>
  void add_all(const Container& elements) {
    add(elements.size());
    XXH3_128bits_update(&state_, std::to_address(elements.begin()),
                        elements.size() * sizeof(elements[0]));
  }

  Hash finish() const {
    const XXH128_hash_t digest = XXH3_128bits_digest(&state_);
    return {digest.low64, digest.high64};
  }

 private:
  XXH3_state_t state_;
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
      hasher.add(p.role, p.type, p.space, p.writable, p.is_shadow, p.name, p.word, p.element_size,
                 p.lowest, p.highest, p.zero_bits);
    }
    for (const Op& op : function.ops) {
      hasher.add(op.code, op.type, op.operation, op.atomic, op.shuffle, op.space, op.scope,
                 op.addressing, op.downward, op.pure, op.managed, op.per_subgroup, op.implicit,
                 op.staged, op.may_be_unwritten, op.order, op.index, op.bits, op.guard, op.name);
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
