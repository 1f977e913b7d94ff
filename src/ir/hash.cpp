#include "ir/hash.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "ir/print.hpp"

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
    const std::array<uint64_t, sizeof...(Fields)> words{static_cast<uint64_t>(fields)...};
    XXH3_128bits_update(&state_, words.data(), sizeof(words));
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
             module.checked, module.debug, module.may_read_unwritten, module.texts.size(),
             module.functions.size());
  hasher.add_all(module.form.group_size.sizes);
  hasher.add_all(module.declarations);
  for (const std::string& text : module.texts) hasher.add_all(text);
  for (const Function& function : module.functions) {
    hasher.add(function.name, function.parameters.size(), function.ops.size(),
               function.always_inline);
    hasher.add_all(function.results);
    for (const Parameter& p : function.parameters) {
      hasher.add(p.role, p.type, p.space, p.writable, p.name, p.word, p.element_size, p.lowest,
                 p.highest, p.zero_bits);
    }
    for (const Op& op : function.ops) {
      hasher.add(op.code, op.type, op.operation, op.atomic, op.shuffle, op.space, op.scope,
                 op.addressing, op.downward, op.pure, op.managed, op.per_subgroup, op.order,
                 op.index, op.bits, op.guard, op.name);
      hasher.add_all(op.args);
      if (!module.debug) continue;
      hasher.add(op.location.line());
      hasher.add_all(std::string_view(op.location.file_name()));
    }
  }
  return hasher.finish();
}

Hash fingerprint(const Module& module) {
  Hasher hasher;
  const auto add_names = [&](auto... each) { (hasher.add_all(name_of(each)), ...); };
  hasher.add(module.form.grouped, module.form.rank, module.math, module.max_registers,
             module.checked, module.functions.size());
  hasher.add_all(module.form.group_size.sizes);
  hasher.add_all(module.name());
  for (const Text each : module.declarations) hasher.add_all(module.texts[each]);
  for (const Function& function : module.functions) {
    hasher.add(function.parameters.size(), function.ops.size());
    for (const Parameter& p : function.parameters)
      hasher.add(p.role, p.writable, p.word, p.element_size);
    for (const Op& op : function.ops) {
      add_names(op.code, op.type, op.space);
      hasher.add(op.downward, op.pure, op.managed, op.scope, op.order, op.bits, op.guard);
      hasher.add_all(op.args);
      if (op.code == Code::compute) add_names(op.operation);
      if (op.code == Code::atomic) add_names(op.atomic);
      if (op.code == Code::shuffle) add_names(op.shuffle);
      if (op.code == Code::intrinsic) {
        add_names(op.intrinsic());
      } else if (op.code >= Code::raw && op.code <= Code::assertion) {
        hasher.add_all(module.texts[op.index]);
      } else {
        hasher.add(op.index);
      }
    }
  }
  return hasher.finish();
}

Hash hash_of_bytes(std::string_view bytes) {
  const XXH128_hash_t digest = XXH3_128bits(bytes.data(), bytes.size());
  return {digest.low64, digest.high64};
}

}  // namespace knap::ir
