#include "ir/fingerprint.hpp"

#include "ir/hash.hpp"
#include "ir/print.hpp"
#include "ir/regions.hpp"

namespace knap::ir {
namespace {

class Digest {
 public:
  template <class... Numbers>
  void numbers(Numbers... each) {
    const std::array words{static_cast<uint64_t>(each)...};
    bytes_.append(reinterpret_cast<const char*>(words.data()), sizeof(words));
  }
  void add(Hash hash) { numbers(hash.low, hash.high); }
  void add(std::string_view text) {
    numbers(text.size());
    bytes_ += text;
  }

  /// Starts afresh.
  Hash take() {
    const Hash hash = hash_of_bytes(bytes_);
    bytes_.clear();
    return hash;
  }

 private:
  std::string bytes_;
};

void add_without_inputs(Digest& digest, const Op& op, const Module& module,
                        const std::vector<Hash>& callees) {
  for (const std::string_view name : {name_of(op.code), name_of(op.type), name_of(op.space)})
    digest.add(name);
  digest.numbers(op.downward, op.pure, op.managed, op.scope, op.order, op.bits, op.args.size(),
                 op.guard != no_value);
  switch (op.code) {
    case Code::compute: return digest.add(name_of(op.operation));
    case Code::intrinsic: return digest.add(name_of(op.intrinsic()));
    case Code::atomic: return digest.add(name_of(op.atomic));
    case Code::shuffle: return digest.add(name_of(op.shuffle));
    case Code::call: return digest.add(callees[op.index]);
    case Code::raw:
    case Code::print:
    case Code::assertion: return digest.add(module.texts[op.index]);
    default: return digest.numbers(op.index);
  }
}

Hash of_function(const Function& function, const Module& module, const std::vector<Hash>& callees) {
  Digest digest;
  for (const Parameter& p : function.parameters) {
    digest.add(name_of(p.type));
    digest.numbers(p.role, p.writable, p.word, p.element_size);
  }
  Hash effects = digest.take();
  const Regions regions(function);
  PerValue<Hash> values(function);
  for (Value v = 0; v < function.size(); ++v) {
    Op op = function[v];
    if (rounds_of(op)) op.args.truncate(plain_for_operands);  // the others say the same again
    if (op.implicit) {
      if (op.is_loop()) v = regions.end(v);
      continue;
    }
    const bool only_computes = op.is_pure() || (op.code == Code::call && op.pure);
    add_without_inputs(digest, op, module, callees);
    for_each_input(op, [&](Value input) { digest.add(values[input]); });
    if (!only_computes) digest.add(effects);
    values[v] = digest.take();
    if (!only_computes && op.code != Code::load && op.code != Code::get) effects = values[v];
  }
  return effects;
}

}  // namespace

Hash fingerprint(const Module& module) {
  std::vector<Hash> functions;
  functions.reserve(module.functions.size());
  for (const Function& each : module.functions)
    functions.push_back(of_function(each, module, functions));
  const auto& [grouped, rank, size] = module.form;
  Digest digest;
  digest.numbers(grouped, rank, size[0], size[1], size[2], module.math, module.max_registers,
                 module.checked);
  digest.add(module.name());
  digest.add(functions.back());
  for (const Text each : module.declarations) digest.add(module.texts[each]);
  return digest.take();
}

}  // namespace knap::ir
